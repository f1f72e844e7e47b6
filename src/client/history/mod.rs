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
use crate::store::Store;
pub use crate::store::tables::history::Subject;
use crate::store::tables::logs::Filter;
use crate::store::tables::{history, jobs, workflows};

/// How many rows one query reads.
const ROWS: u64 = 2000;

/// A page of a workflow's or machine's events, oldest first.
pub fn timeline(store: &mut Store, subject: Subject, limit: Option<u64>, offset: u64) -> Result<Vec<Tree>> {
    store.retry_idempotent(|store| page(store, subject, limit, offset))
}

fn page(store: &mut Store, subject: Subject, limit: Option<u64>, offset: u64) -> Result<Vec<Tree>> {
    let workflow = if let Subject::Workflow(id) = subject { Some(id) } else { None };
    let (after, skipped) = history::skip(store, subject, offset)?;
    let before = (after > 0).then(|| history::state_after(store, subject, after)).transpose()?.flatten();
    let (wanted, mut events) = (limit.map_or(u64::MAX, |limit| limit.saturating_add(skipped)), Vec::new());
    let mut most = ROWS.min(wanted);
    let rows = history::after(store, subject, after, most)?;
    let (plan, status) = workflow.map(|id| workflows::plan(store, id)).transpose()?.flatten().unwrap_or_default();
    let (mut builder, mut entries) =
        (TimelineBuilder::new(subject, plan, before.unwrap_or_default()), rows.read(store)?);
    loop {
        for entry in &entries {
            if (events.len() as u64) < wanted {
                builder.add(entry, &mut events);
            }
        }
        let missing = wanted.saturating_sub(events.len() as u64);
        let Some(last) = entries.last().filter(|_| missing > 0 && entries.len() as u64 == most) else { break };
        most = ROWS.min(missing);
        entries = history::after(store, subject, last.id, most)?.read(store)?;
    }
    // An attempt that is under way has no row yet.
    if (events.len() as u64) < wanted && workflow.is_some() && status != Status::Completed && !status.is_waiting() {
        let running = jobs::running(store, &Filter { workflow, ..Filter::default() })?;
        running.iter().for_each(|entry| builder.add(entry, &mut events));
    }
    Ok(events.into_iter().take(wanted.try_into().unwrap_or(usize::MAX)).skip(skipped as usize).collect())
}

/// The whole state, with its reserved keys, as the step last left it.
fn after_step(store: &mut Store, workflow: WorkflowId, step: i64) -> Result<Option<State>> {
    let Ok(step) = step.try_into() else { return Ok(None) };
    let Some(row) = history::end_of_step(store, workflow, step)? else { return Ok(None) };
    history::state_after(store, Subject::Workflow(workflow), row)
}

pub fn state_at_step(store: &mut Store, workflow: WorkflowId, step: i64) -> Result<Option<State>> {
    Ok(store.retry_idempotent(|store| after_step(store, workflow, step))?.map(|state| state.public().into_owned()))
}

pub fn state_at_event(store: &mut Store, machine: MachineId, event: u64) -> Result<Option<State>> {
    store.retry_idempotent(|store| match history::row_of_event(store, machine, event)? {
        Some(row) => history::state_after(store, Subject::Machine(machine), row),
        None => Ok(None),
    })
}

/// Erases the old events of all workflows or of all machines, as `sort` says, and returns how many.
/// Later events stay complete.
pub fn prune(store: &mut Store, sort: fn(u64) -> Subject, older_than: Duration) -> Result<u64> {
    let cutoff = store.retry_idempotent(|store| Ok(store.now() - older_than))?;
    let (mut after, mut total) = (sort(0), 0);
    loop {
        let old = store.retry_idempotent(|store| history::older_than(store, after, cutoff, 100))?;
        let Some(&(last, ..)) = old.last() else { return Ok(total) };
        store.transact(|store| {
            old.iter().try_for_each(|&(subject, row, _)| {
                let state = history::state_after(store, subject, row)?;
                history::forget_until(store, subject, row, state.as_ref())
            })
        })?;
        (after, total) = (last, total + old.iter().map(|(.., events)| events).sum::<u64>());
    }
}
