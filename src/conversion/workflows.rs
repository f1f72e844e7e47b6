//! Converts workflows, with their compensations and their items' results.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::chunk::{Chunk, parse};
use super::definition::{may_keep_hash, split_state};
use super::position::{self, Kept, Traces};
use super::{history, signals};
use crate::client::history::Subject;
use crate::engine::VisitId;
use crate::model::{Error, JobId, Plan, Position, Result, State, Status, StepKind, Workflow, WorkflowId, json, limits};
use crate::store::Store;
use crate::store::legacy::VISIT;
use crate::store::legacy::step_jobs::{self, StepJob};
use crate::store::legacy::workflows::{self as old_workflows, OldWorkflow};
use crate::store::tables::{branches, definitions, undos, workflows};

/// Converts a workflow, and also returns its state as 0.22 stored it, bookkeeping included.
fn converted(chunk: &mut Chunk, old: OldWorkflow) -> Result<(Workflow, State)> {
    let OldWorkflow { id, name, status, step, parent, started_at, deadline, error, .. } = old;
    let stored = parse("state", &old.state)?;
    let (mut definition, state) = split_state(&name, &stored)?;
    limits::state("state", &state, chunk.store.data_bytes())?;
    definition.resolve_policies(&mut |class| Ok::<_, Error>(chunk.host.policy(class)))?;
    let plan = Arc::new(Plan::new(definition));
    let ended_at =
        if status == Status::Failed { old.failed_at } else { old.completed_at }.filter(|_| status.has_ended());
    let progress = position::progress(&plan, Some(step), &stored);
    let at = Position { status, step, visit: VISIT, deadline, ended_at, error, progress, ..Position::default() };
    let idempotency_key = stored.read("_idempotency_key");
    Ok((Workflow { id, name, plan, parent, idempotency_key, started_at, at, state, damage: None }, stored))
}

fn load(chunk: &mut Chunk) -> Result<Vec<(Workflow, State)>> {
    let rows = old_workflows::load(chunk.store, &chunk.slice)?;
    Ok(chunk.convert_each(rows, |old| old.id, converted))
}

pub fn check(chunk: &mut Chunk) -> Result<()> {
    load(chunk).map(drop)
}

pub fn convert(chunk: &mut Chunk) -> Result<()> {
    let (rows, mut jobs) = (load(chunk)?, step_jobs::current(chunk.store, &chunk.slice)?);
    let (mut flows, mut taken_up, mut plans) = (Vec::new(), Vec::new(), HashMap::new());
    for (mut flow, stored) in rows {
        keep_hash(chunk.store, &mut flow, &stored, &mut plans)?;
        if !flow.at.status.is_final() {
            let jobs = jobs.remove(&flow.id).unwrap_or_default();
            let Kept { jobs, results } = take_up(chunk, &mut flow, &stored, jobs)?;
            let visit = VisitId { workflow: flow.id, visit: VISIT };
            let results = results.into_iter().map(|ended| (visit, ended)).collect_vec();
            // Insert in two statements, so that the winning item gets the earliest end time.
            let (winner, others) = results.split_at(results.len().min(1));
            [winner, others].iter().try_for_each(|part| branches::insert(chunk.store, part))?;
            taken_up.extend(jobs.into_iter().filter(|job| !(job.is_queued() && flow.at.status.has_ended())));
        }
        position::undos(&stored).iter().try_for_each(|undo| undos::push(chunk.store, flow.id, undo))?;
        flows.push(flow);
    }
    workflows::restore(chunk.store, &flows)?;
    signals::mark_used(chunk, &flows)?;
    let open = flows.iter().filter(|flow| !flow.at.status.is_final());
    history::checkpoints(chunk, open.map(|flow| (Subject::Workflow(flow.id), &flow.state)))?;
    step_jobs::take_up(chunk.store, &chunk.slice, taken_up)
}

fn take_up(chunk: &mut Chunk, flow: &mut Workflow, stored: &State, jobs: Vec<StepJob>) -> Result<Kept> {
    let (mut traces, status) = (Traces { jobs, child: None, last_job_before_rewind: 0 }, flow.at.status);
    match flow.step().map(|step| &step.kind) {
        Some(StepKind::Parallel { .. } | StepKind::ForEach(_)) => {
            traces.last_job_before_rewind = old_workflows::last_job_before_rewind(chunk.store, &chunk.slice, flow)?;
        }
        Some(StepKind::RunWorkflow { .. }) => {
            traces.child = old_workflows::newest_child(chunk.store, &chunk.slice, flow)?
        }
        Some(StepKind::StartWorkflows(_)) => {
            if let Some(job) = traces.jobs.iter().find(|job| job.is_queued() && (job.attempts > 0 || job.alone)) {
                flow.at.progress.visit.started = Some(started_by(chunk, flow, job.id)?).filter(|ids| !ids.is_empty());
            }
        }
        _ => {}
    }
    let kept = position::take_up(flow, stored, traces);
    if flow.at.status != status {
        flow.at.ended_at = Some(chunk.store.now());
        chunk.note(flow.id, "It was running, but its step's job was buried. It is now failed, and can be retried.");
    }
    Ok(kept)
}

/// Gives the workflow's plan its 0.22 hash, if it can keep it.
/// `plans` caches the choice for each pair of an old hash and one of ours.
fn keep_hash(
    store: &mut Store,
    flow: &mut Workflow,
    stored: &State,
    plans: &mut HashMap<(Arc<str>, Arc<str>), Arc<Plan>>,
) -> Result<()> {
    let Some(hash) = stored.read::<Arc<str>>("_definition_hash") else { return Ok(()) };
    let key = (hash.clone(), flow.plan.hash.clone());
    if !plans.contains_key(&key) {
        let mut plan = flow.plan.clone();
        if may_keep_hash(store, &hash, json(&**plan).get())? {
            plan = Arc::new(Plan::stored((**plan).clone(), hash));
            definitions::save(store, &plan)?;
        }
        plans.insert(key.clone(), plan);
    }
    flow.plan = plans[&key].clone();
    Ok(())
}

/// The workflows that an interrupted job has already started.
/// 0.22 starts a step's workflows one by one, so the first few may exist.
fn started_by(chunk: &mut Chunk, flow: &Workflow, job: JobId) -> Result<Vec<WorkflowId>> {
    let children = old_workflows::started_since(chunk.store, &chunk.slice, flow, job)?;
    let by_item: HashMap<usize, WorkflowId> = children
        .into_iter()
        .filter(|(_, state)| state.read("_started_by_step_index") == Some(flow.at.step))
        .filter_map(|(id, state)| Some((state.read("start_item_index")?, id)))
        .collect();
    Ok((0..).map_while(|index| by_item.get(&index).copied()).collect())
}
