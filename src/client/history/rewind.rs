//! Rewinding a workflow, and forking one.

use crate::client::follow_up;
use crate::engine::{Command, Event, copy_of};
use crate::model::{Entry, Error, Logged, Result, Settings, State, Status, Workflow, WorkflowId, json};
use crate::store::tables::workflows::{self, Lock};
use crate::store::tables::{logs, signals};
use crate::store::{Db, SqlRecords};
use crate::{client, refuse};

pub fn rewind(db: &mut Db, settings: &Settings, id: WorkflowId, step: i64) -> Result<()> {
    db.transact(|db| {
        let flow = workflows::one(db, id, Lock::Wait)?;
        let Some(mut state) = super::after_step(db, id, step)? else {
            refuse!(
                "The history of workflow {id} has no end of step {step}. Pick one that its timeline shows as completed."
            )
        };
        // History that was imported holds only the public keys.
        state.extend(&flow.state.changes_from(&flow.state.public()));
        let mut ledger = client::ledger(db, settings);
        ledger.open([flow]);
        ledger.command(id, Command::Rewind { step: step as u32, state })?;
        follow_up::settle(&mut ledger, &mut SqlRecords::new(db, None))
    })
}

/// The copy runs, whatever the status of its source. The steps so far ran once, so only the source can undo them.
pub fn fork(db: &mut Db, settings: &Settings, id: WorkflowId) -> Result<WorkflowId> {
    db.transact(|db| {
        let source = workflows::one(db, id, Lock::Wait)?;
        if let Some(damage) = source.damage {
            return Err(Error::Refused(damage));
        }
        if source.at.progress.cleanup.compensated {
            refuse!("Workflow {id} has been compensated, so a fork would build on steps that were undone.");
        }
        let mut copy = [copy_of(&source, "fork", db.now())];
        let at = &mut copy[0].at;
        (at.status, at.error, at.ended_at) = (Status::Running, None, None);
        workflows::create(db, &mut copy)?;
        let [flow] = copy;
        let fork = flow.id;
        signals::unused(db, id)?
            .iter()
            .try_for_each(|signal| signals::add(db, fork, &signal.name, &signal.payload, false))?;

        let mut ledger = client::ledger(db, settings);
        let entry = |of: &Workflow, key: &str, other: WorkflowId| Entry {
            event: Logged::WorkflowForked,
            workflow: Some(of.id),
            handler: of.name.clone(),
            queue: of.plan.queue.clone(),
            context: Some(json(&State::of(key, &other))),
            at: ledger.now,
            ..Entry::default()
        };
        let first = Entry { snapshot: Some(flow.state.clone()), ..entry(&flow, "forked_from_workflow_id", id) };
        logs::insert(db, &[entry(&source, "forked_workflow_id", fork), first])?;
        ledger.open([flow]);
        ledger.apply(fork, Event::Copied);
        follow_up::settle(&mut ledger, &mut SqlRecords::new(db, None)).map(|()| fork)
    })
}
