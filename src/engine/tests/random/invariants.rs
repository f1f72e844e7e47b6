//! What must hold after every transaction.

use std::collections::{BTreeMap, HashSet};
use std::iter::successors;

use itertools::Itertools;

use crate::engine::steps::workflow_wait::awaited;
use crate::engine::tests::memory::current_visit;
use crate::engine::tests::world::World;
use crate::model::{JobId, JobStatus, Kind, Mode, Status, StepKind, Time, Workflow, WorkflowId};

/// What a transaction was for, where that allows or demands more of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Retry(WorkflowId),
    Extension,
    Sweep,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
struct Outline {
    status: Status,
    step: u32,
    visit: u64,
    deadline: Option<Time>,
}

impl Outline {
    fn of(flow: &Workflow) -> Self {
        Self { status: flow.at.status, step: flow.at.step, visit: flow.at.visit, deadline: flow.at.deadline }
    }
}

pub struct Snapshot {
    flows: BTreeMap<WorkflowId, Outline>,
    newest_job: JobId,
    /// Parents that were retried while overdue, and so have yet to pass the retry on to their child.
    retrying: Vec<WorkflowId>,
}

impl Snapshot {
    pub fn of(world: &World) -> Self {
        let flows = world.store.flows.values().map(|flow| (flow.id, Outline::of(flow))).collect();
        let retrying = world.store.flows.values().filter(|flow| {
            let visit = &flow.at.progress.visit;
            !flow.at.status.has_ended() && visit.unopened && visit.child.is_some()
        });
        let newest_job = (world.store.live.len() + world.store.settled.len()) as JobId;
        Self { flows, newest_job, retrying: retrying.map(|flow| flow.id).collect() }
    }

    /// A line for each workflow that has moved since.
    pub fn changes(&self, world: &World) -> Vec<String> {
        let moved = world.store.flows.values().filter(|flow| self.flows.get(&flow.id) != Some(&Outline::of(flow)));
        let line = |flow: &Workflow| {
            format!(
                "    -> workflow {} is {} at step {}. {}",
                flow.id,
                flow.at.status,
                flow.at.step,
                world.error(flow.id)
            )
        };
        moved.map(line).collect()
    }
}

pub fn check_transaction(before: &Snapshot, world: &World, cause: Cause) {
    for flow in world.store.flows.values() {
        check_move(before, world, flow, cause);
        check_prospects(world, flow);
    }
    for row in world.store.live.range(before.newest_job + 1..).map(|(_, row)| row) {
        let flow = world.flow(row.job.workflow().unwrap());
        assert!(row.job.kind.is_callback() || flow.at.status != Status::Paused, "paused {} got a job", flow.id);
        if row.job.kind == Kind::Undo {
            check_turn_to_undo(world, flow);
        }
    }
}

fn check_move(before: &Snapshot, world: &World, flow: &Workflow, cause: Cause) {
    let Some(was) = before.flows.get(&flow.id) else { return };
    let (id, is) = (flow.id, Outline::of(flow));
    if was.status.has_ended() && (is.status, is.visit) != (was.status, was.visit) {
        let mut lineage = successors(Some(flow), |flow| flow.parent.map(|parent| world.flow(parent.id)));
        let retried = lineage.any(|flow| cause == Cause::Retry(flow.id) || before.retrying.contains(&flow.id));
        let allowed = was.status == Status::Failed && (retried || is.status == Status::Cancelled);
        assert!(allowed, "workflow {id} went from {} to {}", was.status, is.status);
    }
    let has_passed = |deadline: Option<Time>| deadline.is_some_and(|deadline| deadline <= world.now);
    if was.status == Status::Running && has_passed(was.deadline) {
        assert!(is.visit == was.visit && is.status != Status::Completed, "workflow {id} moved on though overdue");
        assert!(cause != Cause::Sweep || is.status.has_ended(), "the sweep spared workflow {id}");
    }
    if is.status == Status::Completed && was.status != Status::Completed {
        assert!(!has_passed(is.deadline), "workflow {id} completed after its deadline");
    }
    if cause != Cause::Extension && !flow.plan.stop_clock_while_waiting {
        assert_eq!(is.deadline, was.deadline, "the deadline of workflow {id} moved");
    }
}

/// Something is still to come for every unfinished workflow, and nothing for a finished one.
fn check_prospects(world: &World, flow: &Workflow) {
    let (id, jobs) = (flow.id, world.store.jobs_of(current_visit(flow)).collect_vec());
    let mut queued = jobs.iter().filter(|row| row.status == JobStatus::Pending);
    assert!(jobs.iter().map(|row| row.job.place.unwrap().branch).all_unique(), "workflow {id} has a job twice");
    match flow.at.status {
        Status::Running => {
            let child = flow.at.progress.visit.child.map(|child| world.flow(child));
            assert!(!jobs.is_empty() || child.is_some_and(|child| is_active(world, child)), "workflow {id} is stuck");
            assert!(queued.all(|row| !row.held), "running workflow {id} has a held job");
        }
        Status::Paused => assert!(queued.all(|row| row.held), "paused workflow {id} has an open job"),
        Status::WaitingForSignal => assert!(!has_its_signals(world, flow), "workflow {id} missed its signals"),
        Status::WaitingForWorkflows => check_workflow_wait(world, flow),
        _ => assert!(queued.next().is_none(), "ended workflow {id} has a queued job"),
    }
}

/// It has not ended, or it or its child is still cleaning up.
fn is_active(world: &World, flow: &Workflow) -> bool {
    !flow.at.status.has_ended()
        || !flow.at.progress.cleanup.set_aside.is_empty()
        || world.store.live.values().any(|row| row.job.workflow() == Some(flow.id))
        || flow.at.progress.visit.child.is_some_and(|child| is_active(world, world.flow(child)))
}

fn has_its_signals(world: &World, flow: &Workflow) -> bool {
    let StepKind::WaitForSignal(wait) = &flow.step().unwrap().kind else { panic!("{} is at no such wait", flow.id) };
    let unused = world.store.signals.iter().filter(|row| row.workflow == flow.id && !row.used);
    let names: HashSet<_> = unused.map(|row| &row.signal.name).collect();
    let mut present = wait.signal_names.iter().map(|name| names.contains(name));
    if wait.wait_mode == Mode::All { present.all(|is| is) } else { present.any(|is| is) }
}

fn check_workflow_wait(world: &World, flow: &Workflow) {
    let StepKind::WaitForWorkflows(wait) = &flow.step().unwrap().kind else { panic!("{} is at no such wait", flow.id) };
    let ids = awaited(flow).unwrap();
    let statuses = ids.iter().filter_map(|id| Some(world.store.flows.get(id)?.at.status)).collect_vec();
    let completed = statuses.iter().filter(|&&status| status == Status::Completed).count();
    let open = statuses.iter().filter(|status| !status.has_ended()).count();
    let needed = wait.wait_mode.needed(ids.len(), wait.quorum);
    assert!(completed < needed, "workflow {} slept through the end of its wait", flow.id);
    assert!(completed + open >= needed, "workflow {} waits for what can't happen", flow.id);
}

fn check_turn_to_undo(world: &World, flow: &Workflow) {
    let undoing =
        world.store.live.values().filter(|row| row.job.kind == Kind::Undo && row.job.workflow() == Some(flow.id));
    let in_turn = undoing.filter(|row| !flow.at.progress.cleanup.set_aside.contains(&row.job.id));
    assert_eq!(in_turn.count(), 1, "workflow {} undoes two steps at once", flow.id);
    if flow.at.status == Status::Failed {
        let descendants = successors(Some(flow), |flow| flow.at.progress.visit.child.map(|child| world.flow(child)));
        // A child that a caller has retried or cancelled by itself goes its own way.
        let awaited = descendants.take_while(|one| one.id == flow.id || one.at.progress.cleanup.patient);
        let running = awaited.flat_map(|flow| world.store.jobs_of(current_visit(flow))).count();
        assert_eq!(running, 0, "workflow {} is undone before its late step ended", flow.id);
    }
}

/// With no job left, a workflow has ended, or waits without being caught in a cycle that it can't leave.
pub fn check_at_rest(world: &World) {
    let mut stuck = world.store.flows.values().filter(|flow| !flow.at.status.has_ended()).collect_vec();
    let mut hopeful: HashSet<_> =
        world.store.flows.values().filter(|flow| flow.at.status == Status::Completed).map(|flow| flow.id).collect();
    while let Some(index) = stuck.iter().position(|flow| may_go_on(flow, &hopeful)) {
        hopeful.insert(stuck.swap_remove(index).id);
    }
    assert!(stuck.is_empty(), "workflows {:?} wait for ever", stuck.iter().map(|flow| flow.id).collect_vec());
}

/// Whether it does if the `hopeful` workflows complete.
fn may_go_on(flow: &Workflow, hopeful: &HashSet<WorkflowId>) -> bool {
    let Some(step) = flow.step().filter(|step| step.time_out.is_none() && !flow.at.progress.visit.unopened) else {
        return true;
    };
    let ids = awaited(flow).unwrap();
    let needed = match &step.kind {
        StepKind::WaitForWorkflows(wait) => wait.wait_mode.needed(ids.len(), wait.quorum),
        _ => ids.len(),
    };
    ids.iter().filter(|id| hopeful.contains(id)).count() >= needed
}
