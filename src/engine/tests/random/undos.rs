//! Works out from history which compensations a workflow owed, and compares those that ran.

use std::collections::HashSet;

use itertools::Itertools;

use super::history::History;
use crate::engine::tests::memory::current_visit;
use crate::engine::tests::world::World;
use crate::model::{JobId, JobStatus, Kind, Logged, Status, StepKind, Workflow};

/// A step's work, with the state it left if the workflow moved past it.
#[derive(Clone, Debug)]
struct Work {
    step: u32,
    state: Option<String>,
}

pub fn check(world: &World, flow: &Workflow, history: &History, returned: &HashSet<JobId>) {
    let jobs = world.store.settled.values().map(|row| &row.job);
    let undone = jobs.filter(|job| job.workflow() == Some(flow.id) && &*job.handler == "Undo");
    let undone = undone.map(|job| (job.place.unwrap().step, job.payload.as_deref().unwrap())).collect_vec();
    let is_undone = |works: &[Work]| {
        let owed = works.iter().rev().filter(|work| flow.plan.step(work.step).unwrap().compensation.is_some());
        owed.clone().count() == undone.len()
            && owed
                .zip(&undone)
                .all(|(work, (step, state))| work.step == *step && work.state.as_ref().is_none_or(|left| left == state))
    };
    let orders = match flow.at.status {
        Status::Cancelled => possible_orders(world, flow, history, returned),
        Status::Failed if flow.plan.compensate_on_failure => possible_orders(world, flow, history, returned),
        _ => vec![Vec::new()],
    };
    assert!(orders.iter().any(|works| is_undone(works)), "workflow {} did {:?}, undid {undone:?}", flow.id, orders[0]);
}

/// The work done, oldest first. There is more than one answer only where the order of two events decides.
fn possible_orders(world: &World, flow: &Workflow, history: &History, returned: &HashSet<JobId>) -> Vec<Vec<Work>> {
    let mut works = Vec::new();
    for (entry, state) in &history.entries {
        // A plain step's handler has done its work each time it returned, whatever became of its output.
        let ran = entry.kind == Some(Kind::Step)
            && matches!(entry.event, Logged::Completed | Logged::Buried)
            && returned.contains(&entry.job.unwrap());
        if ran || state.is_some() {
            works.push(Work { step: entry.step.unwrap(), state: state.as_ref().map(|state| state.public().encode()) });
        }
    }
    let mut orders = Vec::new();
    if is_current_step_done(world, flow, history) {
        // A child that was retried by itself may have completed after its parent was cleaned up.
        let child = flow.at.progress.visit.child;
        if child.is_some_and(|child| !world.logged(child, Logged::WorkflowResumed).is_empty()) {
            orders.push(works.clone());
        }
        works.push(Work { step: flow.at.step, state: None });
    }
    // A cancel does not wait for a running step, which is undone whenever it ends.
    if flow.at.status == Status::Cancelled
        && let Some((late, earlier)) = works.split_last().filter(|(last, _)| last.state.is_none())
    {
        orders
            .extend((0..earlier.len()).map(|at| [&earlier[..at], std::slice::from_ref(late), &earlier[at..]].concat()));
    }
    orders.insert(0, works);
    orders
}

/// Whether a step that no single job stands for has done its work, though the workflow never moved past it.
fn is_current_step_done(world: &World, flow: &Workflow, history: &History) -> bool {
    let visit = &flow.at.progress.visit;
    match flow.step().map(|step| &step.kind) {
        Some(StepKind::Parallel { handlers }) => history.branches.len() == handlers.len(),
        Some(StepKind::ForEach(_)) if visit.reducing => true,
        Some(StepKind::ForEach(each)) if !visit.unopened => {
            let total = flow.state.read::<Vec<u32>>("items").unwrap_or_default().len();
            let rows = world.store.settled.values().filter(|row| row.belongs_to(current_visit(flow)));
            let succeeded = rows.filter(|row| row.job.kind == Kind::Item && row.status == JobStatus::Completed).count();
            succeeded >= each.mode.needed(total, each.quorum)
        }
        Some(StepKind::RunWorkflow { .. }) => visit.child.is_some_and(|child| world.status(child) == Status::Completed),
        Some(StepKind::StartWorkflows(_)) => visit.started.is_some(),
        _ => false,
    }
}
