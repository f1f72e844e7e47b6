//! History as callers read it. Only what each step returned is stored, so the states are rebuilt here.

mod events;
pub mod export;
mod import;
pub mod replay;
pub mod rewind;
pub mod trace;

use std::time::Duration;

use self::events::TimelineBuilder;
pub use self::import::Importer;
use crate::model::{MachineId, Result, State, Status, Tree, WorkflowId};
use crate::store::Db;
pub use crate::store::tables::history::Subject;
use crate::store::tables::logs::Filter;
use crate::store::tables::{history, jobs, workflows};

/// How many rows one query reads.
const ROWS: u64 = 2000;

/// The oldest first.
pub fn timeline(db: &mut Db, subject: Subject, limit: Option<u64>, offset: u64) -> Result<Vec<Tree>> {
    db.read(|db| page(db, subject, limit, offset))
}

fn page(db: &mut Db, subject: Subject, limit: Option<u64>, offset: u64) -> Result<Vec<Tree>> {
    let workflow = if let Subject::Workflow(id) = subject { Some(id) } else { None };
    let (after, skipped) = history::skip(db, subject, offset)?;
    let before = (after > 0).then(|| history::state_after(db, subject, after)).transpose()?.flatten();
    let (wanted, mut events) = (limit.map_or(u64::MAX, |limit| limit.saturating_add(skipped)), Vec::new());
    let mut most = ROWS.min(wanted);
    let rows = history::after(db, subject, after, most)?;
    let (plan, status) = workflow.map(|id| workflows::plan(db, id)).transpose()?.flatten().unwrap_or_default();
    let (mut builder, mut entries) = (TimelineBuilder::new(subject, plan, before.unwrap_or_default()), rows.read(db)?);
    loop {
        for entry in &entries {
            if (events.len() as u64) < wanted {
                builder.add(entry, &mut events);
            }
        }
        let missing = wanted.saturating_sub(events.len() as u64);
        let Some(last) = entries.last().filter(|_| missing > 0 && entries.len() as u64 == most) else { break };
        most = ROWS.min(missing);
        entries = history::after(db, subject, last.id, most)?.read(db)?;
    }
    // An attempt that is under way has no row yet.
    if (events.len() as u64) < wanted && workflow.is_some() && status != Status::Completed && !status.is_waiting() {
        let running = jobs::running(db, &Filter { workflow, ..Filter::default() })?;
        running.iter().for_each(|entry| builder.add(entry, &mut events));
    }
    Ok(events.into_iter().take(wanted.try_into().unwrap_or(usize::MAX)).skip(skipped as usize).collect())
}

/// The whole state, with its reserved keys, as the step last left it.
fn after_step(db: &mut Db, workflow: WorkflowId, step: i64) -> Result<Option<State>> {
    let Ok(step) = step.try_into() else { return Ok(None) };
    let Some(row) = history::end_of_step(db, workflow, step)? else { return Ok(None) };
    history::state_after(db, Subject::Workflow(workflow), row)
}

pub fn state_at_step(db: &mut Db, workflow: WorkflowId, step: i64) -> Result<Option<State>> {
    Ok(db.read(|db| after_step(db, workflow, step))?.map(|state| state.public().into_owned()))
}

pub fn state_at_event(db: &mut Db, machine: MachineId, event: u64) -> Result<Option<State>> {
    db.read(|db| match history::row_of_event(db, machine, event)? {
        Some(row) => history::state_after(db, Subject::Machine(machine), row),
        None => Ok(None),
    })
}

/// Forgets the old events of all subjects of one sort, and returns how many. Later events stay whole.
pub fn prune(db: &mut Db, sort: fn(u64) -> Subject, older_than: Duration) -> Result<u64> {
    let cutoff = db.read(|db| Ok(db.now() - older_than))?;
    let (mut after, mut total) = (sort(0), 0);
    loop {
        let old = db.read(|db| history::older_than(db, after, cutoff, 100))?;
        let Some(&(last, ..)) = old.last() else { return Ok(total) };
        db.transact(|db| {
            old.iter().try_for_each(|&(subject, row, _)| {
                let state = history::state_after(db, subject, row)?;
                history::forget_until(db, subject, row, state.as_ref())
            })
        })?;
        (after, total) = (last, total + old.iter().map(|(.., events)| events).sum::<u64>());
    }
}
