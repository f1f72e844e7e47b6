//! Rewinding a workflow, and forking one.

use crate::client::follow_up;
use crate::engine::{Command, Event, VisitId, check_fork, copy_of};
use crate::model::{Entry, Logged, Result, Settings, State, Status, Workflow, WorkflowId, json};
use crate::store::tables::{branches, history, logs, signals, workflows};
use crate::store::{Lock, SqlRecords, Store};
use crate::{client, refuse};

pub fn rewind(store: &mut Store, settings: &Settings, id: WorkflowId, step: i64) -> Result<()> {
    store.transact(|store| {
        let flow = workflows::one(store, id, Lock::Update)?;
        let Some(mut state) = super::after_step(store, id, step)? else {
            refuse!(
                "The history of workflow {id} has no end of step {step}. Pick one that its timeline shows as completed."
            )
        };
        // Imported history holds only the public keys, so take the private ones from the current state.
        if history::is_imported(store, id, step as u32)? {
            state.extend(&flow.state.changes_from(&flow.state.public()));
        }
        let items = branches::of_visit(store, VisitId { workflow: id, visit: flow.at.visit })?;
        let mut ledger = client::ledger(store, settings);
        ledger.open([flow]);
        ledger.command(id, Command::Rewind { step: step as u32, state, items })?;
        follow_up::settle(&mut ledger, &mut SqlRecords::new(store, None)).map(drop)
    })
}

/// Copies a workflow. The copy runs, whatever the status of its source.
/// It gets no compensations: the steps so far ran once, so only the source can undo them.
pub fn fork(store: &mut Store, settings: &Settings, id: WorkflowId) -> Result<WorkflowId> {
    store.transact(|store| {
        let source = workflows::one(store, id, Lock::Update)?;
        check_fork(&source)?;
        let mut copy = [copy_of(&source, "fork", store.now())];
        let at = &mut copy[0].at;
        (at.status, at.error, at.ended_at) = (Status::Running, None, None);
        workflows::create(store, &mut copy)?;
        let [flow] = copy;
        let fork = flow.id;
        signals::unused(store, id)?
            .iter()
            .try_for_each(|signal| signals::add(store, fork, &signal.name, &signal.payload, false))?;

        let mut ledger = client::ledger(store, settings);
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
        logs::insert(store, &[entry(&source, "forked_workflow_id", fork), first])?;
        ledger.open([flow]);
        ledger.apply(fork, Event::Copied);
        follow_up::settle(&mut ledger, &mut SqlRecords::new(store, None)).map(|_| fork)
    })
}
