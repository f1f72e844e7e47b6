//! 0.22 does not note which signals its waits have used, so that is worked out by going through them again.

use itertools::Itertools;

use super::chunk::Chunk;
use super::position::PAST_VISIT;
use crate::engine::signal_wait::matched;
use crate::engine::{Signal, VisitId};
use crate::model::{Mode, Result, SignalWait, Status, StepKind, Workflow, WorkflowId};
use crate::store::signals;

pub fn mark_used(chunk: &mut Chunk, flows: &[Workflow]) -> Result<()> {
    let query =
        format!("SELECT DISTINCT workflow_id FROM {} WHERE {}", chunk.db.tables.signals, chunk.holds("workflow_id"));
    let signalled: Vec<WorkflowId> = chunk.db.rows(query, |mut row| row.get())?;
    for flow in flows.iter().filter(|flow| signalled.contains(&flow.id)) {
        let (passed, received) = (passed_steps(chunk, flow)?, signals::unused(chunk.db, flow.id)?);
        let used = used(flow, &passed, received);
        if !used.is_empty() {
            signals::mark_used(chunk.db, VisitId { workflow: flow.id, visit: PAST_VISIT }, &used)?;
        }
    }
    Ok(())
}

/// The waits that have ended, in order. Without a history, every step before the current one is taken to have.
fn passed_steps(chunk: &mut Chunk, flow: &Workflow) -> Result<Vec<u32>> {
    let Some(events) = chunk.old.get("workflow_events") else { return Ok((0..flow.at.step).collect()) };
    let query = format!(
        "SELECT step_index, event = 'workflow_resumed' FROM {events} WHERE workflow_id = {} ORDER BY id",
        flow.id
    );
    let events = chunk.db.rows(query, |mut row| (row.get(), row.flag()))?;
    if events.is_empty() {
        return Ok((0..flow.at.step).collect());
    }
    Ok(events.into_iter().filter_map(|(step, resumed)| resumed.then_some(step)).collect())
}

fn wait_at(flow: &Workflow, step: u32) -> Option<&SignalWait> {
    match &flow.plan.step(step)?.kind {
        StepKind::WaitForSignal(wait) => Some(wait),
        _ => None,
    }
}

fn used(flow: &Workflow, passed: &[u32], mut unused: Vec<Signal>) -> Vec<u64> {
    let ids =
        |wait, signals: &[Signal]| matched(wait, &flow.state, signals).iter().map(|signal| signal.id).collect_vec();
    // What the open wait shows as received stays so.
    let open = wait_at(flow, flow.at.step).filter(|_| flow.at.status == Status::WaitingForSignal);
    let counted = open.map(|wait| ids(wait, &unused)).unwrap_or_default();
    unused.retain(|signal| !counted.contains(&signal.id));
    let mut used = Vec::new();
    for wait in passed.iter().filter_map(|&step| wait_at(flow, step)) {
        let most = if wait.wait_mode == Mode::All { usize::MAX } else { 1 };
        used.extend(ids(wait, &unused).into_iter().sorted().take(most));
        unused.retain(|signal| !used.contains(&signal.id));
    }
    used
}
