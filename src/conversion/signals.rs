//! Marks the signals that waits have used. 0.22 does not record that, so it is worked out by replaying the waits.

use itertools::Itertools;

use super::chunk::Chunk;
use crate::engine::steps::signal_wait::matched;
use crate::engine::{Signal, VisitId};
use crate::model::{Mode, Result, SignalWait, Status, StepKind, Workflow};
use crate::store::legacy::{PAST_VISIT, workflows};
use crate::store::tables::signals;

pub fn mark_used(chunk: &mut Chunk, flows: &[Workflow]) -> Result<()> {
    let signalled = workflows::signalled(chunk.store, &chunk.slice)?;
    for flow in flows.iter().filter(|flow| signalled.contains(&flow.id)) {
        // Without a history, every wait before the current step is taken to have ended.
        let passed =
            workflows::resumed_at(chunk.store, &chunk.slice, flow.id)?.unwrap_or_else(|| (0..flow.at.step).collect());
        let used = used(flow, &passed, signals::unused(chunk.store, flow.id)?);
        if !used.is_empty() {
            signals::mark_used(chunk.store, VisitId { workflow: flow.id, visit: PAST_VISIT }, &used)?;
        }
    }
    Ok(())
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
    // Signals that the open wait shows as received are left for it.
    let open = wait_at(flow, flow.at.step).filter(|_| flow.at.status == Status::WaitingForSignal);
    let counted = open.map_or_default(|wait| ids(wait, &unused));
    unused.retain(|signal| !counted.contains(&signal.id));
    let mut used = Vec::new();
    for wait in passed.iter().filter_map(|&step| wait_at(flow, step)) {
        let most = if wait.wait_mode == Mode::All { usize::MAX } else { 1 };
        used.extend(ids(wait, &unused).into_iter().sorted().take(most));
        unused.retain(|signal| !used.contains(&signal.id));
    }
    used
}
