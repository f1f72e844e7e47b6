//! Works out from history which compensations a workflow owed, and compares those that ran.

use std::collections::HashSet;

use itertools::Itertools;

use super::history::History;
use crate::engine::tests::memory::current_visit;
use crate::engine::tests::world::World;
use crate::model::{Job, JobId, JobStatus, Kind, Logged, Status, StepKind, Workflow};

/// A step's work, with the state it left if the workflow moved past it.
#[derive(Clone, Debug)]
struct Work {
    step: u32,
    state: Option<String>,
}

pub fn check(world: &World, flow: &Workflow, history: &History, returned: &HashSet<JobId>, late_items: &[Job]) {
    let rows =
        world.store.settled.values().filter(|row| row.job.workflow() == Some(flow.id) && &*row.job.handler == "Undo");
    for row in rows.clone().filter(|row| !returned.contains(&row.job.id)) {
        assert!(row.status == JobStatus::Buried, "compensation {} failed, and is not shown as owed", row.job.id);
    }
    let mut undone = rows.map(|row| (row.job.place.unwrap().step, row.job.payload.as_deref().unwrap())).collect_vec();
    let compensates =
        flow.at.status == Status::Cancelled || (flow.at.status == Status::Failed && flow.plan.compensate_on_failure);
    for item in late_items.iter().filter(|item| compensates && item.workflow() == Some(flow.id)) {
        let step = item.place.unwrap().step;
        if flow.plan.step(step).unwrap().compensation.is_some() {
            let own = undone
                .iter()
                .position(|(at, state)| *at == step && state.contains(&format!("\"job_id\":{}}}", item.id)));
            undone.remove(own.unwrap_or_else(|| panic!("the late item {} was not undone", item.id)));
        }
    }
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
    if has_current_step_worked(world, flow, returned) {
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

/// Whether a step that no single job stands for has done any work, though the workflow never moved past it.
fn has_current_step_worked(world: &World, flow: &Workflow, returned: &HashSet<JobId>) -> bool {
    let visit = &flow.at.progress.visit;
    match flow.step().map(|step| &step.kind) {
        Some(StepKind::ForEach(_)) if visit.reducing => true,
        Some(StepKind::Parallel { .. } | StepKind::ForEach(_)) => {
            let mut rows = world.store.settled.values().filter(|row| row.belongs_to(current_visit(flow)));
            rows.any(|row| row.job.kind != Kind::Delay && returned.contains(&row.job.id))
        }
        Some(StepKind::RunWorkflow { .. }) => visit.child.is_some_and(|child| world.status(child) == Status::Completed),
        Some(StepKind::StartWorkflows(_)) => visit.started.is_some(),
        _ => false,
    }
}
