//! Works out how far a workflow had come, from the bookkeeping in its old state and from its jobs.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde::Deserialize;

use crate::engine::jobs::options;
use crate::engine::steps::workflow_wait::ids_in;
use crate::engine::{BranchResult, Undo};
use crate::model::{
    ForEach, JobId, JobStatus, Json, Kind, Mode, Plan, Progress, State, Status, StepKind, Workflow, WorkflowId,
};
use crate::store::legacy::step_jobs::StepJob;

/// What the tables show of a workflow's current step.
pub struct Traces {
    pub jobs: Vec<StepJob>,
    /// The newest child workflow that the step has started.
    pub child: Option<(WorkflowId, Status)>,
    /// The last job whose work a rewind has undone. 0.22 goes on counting this job and older ones.
    pub last_job_before_rewind: JobId,
}

/// The jobs and item results that carry over into the current visit.
#[derive(Default)]
pub struct Kept {
    pub jobs: Vec<StepJob>,
    /// The items' results, with the first success first.
    pub results: Vec<BranchResult>,
}

fn members(state: &State, key: &str) -> State {
    state.child(key).unwrap_or_default()
}

/// The progress that spans steps: budgets, loops, workflow groups and pruning. `here` is the current step, if known.
pub fn progress(plan: &Plan, here: Option<u32>, stored: &State) -> Progress {
    let mut progress = Progress { usage: stored.read("_workflow_counters").unwrap_or_default(), ..Progress::default() };
    progress.cleanup.compensated = stored.read("_compensated") == Some(true);

    let (repeats, groups) = (members(stored, "_repeat_steps"), members(stored, "_workflow_groups"));
    let ids = |state: &State, key: &str| state.read(key).and_then(|ids| ids_in(&ids));
    progress.workflow_groups = groups.keys().filter_map(|group| Some((group.clone(), ids(&groups, group)?))).collect();
    for (index, step) in (0..).zip(&plan.steps) {
        match &step.kind {
            // A loop that the workflow has left loses its count, since our engine starts a fresh one.
            StepKind::Repeat(repeat) => {
                let body = plan.position_of(&repeat.target_step).unwrap_or(index)..=index;
                let count = members(&repeats, &index.to_string()).read("iterations");
                let count = count.filter(|_| here.is_none_or(|here| body.contains(&here)));
                progress.repeats.extend(count.map(|count| (index, count)));
            }
            // In 0.22 a workflow group that no step starts is a key of the state, or else empty.
            StepKind::WaitForWorkflows(wait) => {
                let unstarted = wait.workflow_group_key.iter().filter(|group| !plan.starts_group(group));
                progress
                    .workflow_groups
                    .extend(unstarted.map(|group| (group.clone(), ids(stored, group).unwrap_or_default())));
            }
            _ => {}
        }
    }

    if plan.prune_after.is_some() {
        let (mut outputs, here) = (members(stored, "_step_outputs"), here.map_or_default(|step| step.to_string()));
        let under_way = outputs.read(&here).unwrap_or_default();
        outputs.remove(&here);
        progress.written = outputs.keys().filter_map(|step| outputs.read(step)).chain([under_way]).collect();
    }
    progress
}

/// The workflow's compensations, oldest first. There are none once they have run.
pub fn undos(stored: &State) -> Vec<Undo> {
    #[derive(Deserialize)]
    struct Noted {
        step_index: u32,
        handler: Arc<str>,
        state: Json,
    }
    let stack = stored.read::<Vec<Noted>>("_compensation_stack").filter(|_| stored.read("_compensated") != Some(true));
    let undo = |noted: Noted| Undo { step: noted.step_index, handler: noted.handler, state: noted.state.get().into() };
    stack.into_iter().flatten().map(undo).collect()
}

/// Sets up the current visit of a workflow that may still continue, and returns what carries over into it.
pub fn take_up(flow: &mut Workflow, stored: &State, traces: Traces) -> Kept {
    let Traces { mut jobs, child, last_job_before_rewind } = traces;
    jobs.retain(|job| job.id > last_job_before_rewind);
    let plan = flow.plan.clone();
    let is_queued = jobs.iter().any(StepJob::is_queued);
    let mut kept = match plan.step(flow.at.step).map(|step| &step.kind) {
        _ if flow.at.status.is_waiting() => Kept::default(),
        Some(StepKind::Single { .. }) => single(flow, jobs),
        Some(StepKind::Parallel { handlers }) if !jobs.is_empty() => parallel(flow, handlers, jobs),
        Some(StepKind::Delay { .. }) => {
            let kept = single(flow, jobs);
            flow.at.progress.visit.until = kept.jobs.first().map(|job| job.available_at);
            kept
        }
        Some(StepKind::ForEach(each)) => for_each(flow, each, stored, jobs, last_job_before_rewind),
        // A completed child is from an earlier round, since 0.22 moves the parent on in the same transaction.
        Some(StepKind::RunWorkflow { .. })
            if child.is_some_and(|(_, status)| !status.has_ended() || (status != Status::Completed && !is_queued)) =>
        {
            flow.at.progress.visit.child = child.map(|(id, _)| id);
            Kept::default()
        }
        _ => unopened(flow, jobs),
    };
    kept.jobs.sort_by_key(|job| job.id);
    kept
}

/// Marks the step as not yet opened, and keeps the queued job that was to begin it.
fn unopened(flow: &mut Workflow, jobs: Vec<StepJob>) -> Kept {
    flow.at.progress.visit.unopened = true;
    let opener = jobs.into_iter().find(|job| job.is_queued() && job.kind == Kind::Delay);
    Kept { jobs: opener.into_iter().collect(), ..Kept::default() }
}

/// Picks the one job to keep for a step, since a resume could queue a step twice in 0.22.
fn first_queued_or_last_buried(jobs: Vec<StepJob>) -> Option<StepJob> {
    let queued = jobs.iter().find(|job| job.is_queued());
    queued.or(jobs.last().filter(|job| job.status != JobStatus::Completed)).cloned()
}

/// Fails a running workflow whose job was buried by hand, so that the job is not run after all.
fn fail_if_buried(flow: &mut Workflow, jobs: &[StepJob]) {
    if let Some(buried) = jobs.iter().find(|job| !job.is_queued()).filter(|_| flow.at.status == Status::Running) {
        flow.at.status = Status::Failed;
        flow.at.error = Some(buried.error.clone().unwrap_or_else(|| format!("Job {} was buried.", buried.id)));
    }
}

fn single(flow: &mut Workflow, jobs: Vec<StepJob>) -> Kept {
    let jobs = Vec::from_iter(first_queued_or_last_buried(jobs));
    flow.at.progress.visit.unopened = !jobs.iter().any(StepJob::is_queued);
    fail_if_buried(flow, &jobs);
    Kept { jobs, ..Kept::default() }
}

fn parallel(flow: &mut Workflow, handlers: &[Arc<str>], jobs: Vec<StepJob>) -> Kept {
    let mut kept = Kept::default();
    for (branch, handler) in handlers.iter().enumerate() {
        // Match jobs to branches by position: 0.22 queues all branches together and in order, and again on a retry.
        let twins = |part: &[Arc<str>]| part.iter().filter(|other| *other == handler).count();
        let own = jobs.iter().filter(|job| job.handler == *handler).skip(twins(&handlers[..branch]));
        let own: Vec<_> = own.step_by(twins(handlers)).cloned().collect();
        let has_succeeded = own.iter().any(|job| job.status == JobStatus::Completed);
        match first_queued_or_last_buried(own).filter(|_| !has_succeeded) {
            Some(job) => kept.jobs.push(StepJob { kind: Kind::Branch, branch: branch as u32, ..job }),
            // The branch succeeded. If it has no job at all, the job was purged after it completed.
            None => flow.at.progress.visit.done.push(branch as u32),
        }
    }
    if !kept.jobs.iter().any(StepJob::is_queued) {
        fail_if_buried(flow, &kept.jobs);
        flow.at.progress.visit.unopened = flow.at.status == Status::Paused;
    }
    kept
}

fn for_each(flow: &mut Workflow, each: &ForEach, stored: &State, jobs: Vec<StepJob>, stale_up_to: JobId) -> Kept {
    #[derive(Deserialize)]
    struct Ended {
        index: u32,
        job_id: JobId,
        output: Option<Json>,
        error_message: Option<String>,
    }
    let runtime = members(&members(stored, "_for_each_steps"), &flow.at.step.to_string());
    // Bookkeeping that is marked as settled is from an earlier round.
    if runtime.is_empty() || runtime.read("settled") == Some(true) {
        return unopened(flow, jobs);
    }
    let entries = [members(&runtime, "results"), members(&runtime, "failures")];
    let ended = entries.iter().flat_map(State::values).filter_map(|json| serde_json::from_str(json.get()).ok());
    let result = |Ended { index, job_id, output, error_message }| BranchResult {
        branch: index,
        job: job_id,
        result: error_message.map_or_else(|| Ok(output.map_or("[]".into(), |output| output.get().into())), Err),
    };
    let mut results: Vec<_> = ended.map(result).filter(|ended| ended.job > stale_up_to).collect();
    let winner = runtime.read("winner_index");
    results.sort_by_key(|ended| Some(ended.branch) != winner);

    // Take back what 0.22 charged for these items, since the engine charges for all items when the step settles.
    let charged =
        results.iter().filter(|ended| ended.result.is_ok()).count() as u64 * options::cost(flow, &each.class, 0);
    let usage = &mut flow.at.progress.usage;
    usage.cost_units = usage.cost_units.saturating_sub(charged);

    let ended: HashSet<u32> = results.iter().map(|ended| ended.branch).collect();
    let mut by_item: BTreeMap<u32, Vec<StepJob>> = BTreeMap::new();
    for job in jobs.into_iter().filter(|job| job.kind == Kind::Item) {
        if !(job.is_queued() && ended.contains(&job.branch)) {
            by_item.entry(job.branch).or_default().push(StepJob { alone: job.alone || each.mode != Mode::All, ..job });
        }
    }
    Kept { jobs: by_item.into_values().filter_map(first_queued_or_last_buried).collect(), results }
}
