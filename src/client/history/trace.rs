//! All that is stored about one workflow or machine, in one bundle.

use itertools::Itertools;
use serde_json::json;

use super::Subject;
use crate::client::jobs::views::JobView;
use crate::client::{log, machines};
use crate::engine::steps::workflow_wait;
use crate::model::{JobId, Json, MachineId, Result, State, Status, Time, Tree, Workflow, WorkflowId};
use crate::store::tables::logs::Filter;
use crate::store::tables::{artifacts, chunks, jobs, signals, workflows};
use crate::store::{Lock, Store};

/// The parts that a trace and an export share.
pub(super) struct Bundle {
    pub flow: Workflow,
    pub events: Vec<Tree>,
    pub parts: Vec<(&'static str, Tree)>,
}

pub(super) fn bundle(store: &mut Store, id: WorkflowId, artifact_key: &str) -> Result<Bundle> {
    let log = log::find(store, Filter { workflow: Some(id), ..Filter::default() }, None)?;
    store.retry_idempotent(|store| {
        let flow = workflows::one(store, id, Lock::None)?;
        let (events, job_ids) =
            (super::page(store, Subject::Workflow(id), None, 0)?, jobs::ids_of_workflow(store, id)?);
        let artifacts = artifacts::find(store, id, None, true)?.into_iter().map(|artifact| {
            let row = json!({
                "id": artifact.id,
                "workflow_id": id,
                artifact_key: artifact.key,
                "kind": artifact.kind,
                "content": artifact.content,
                "step_index": artifact.step,
                "created_at": artifact.created_at.text(),
                "updated_at": artifact.updated_at.text(),
            });
            State::from_fields(&row).with("metadata", &artifact.metadata)
        });
        let chunks = chunks::of_workflow(store, id)?.into_iter().map(|chunk| {
            let content = String::from_utf8_lossy(&chunk.content);
            json!({
                "job_id": chunk.job,
                "workflow_id": id,
                "step_index": flow.at.step,
                "chunk_index": chunk.index,
                "content": content,
                "created_at": chunk.created_at.map(Time::text),
            })
        });
        let signals = signals::all(store, id)?.into_iter().map(|(signal, used, at)| {
            State::from_fields(&json!({ "id": signal.id, "workflow_id": id, "signal_name": signal.name }))
                .with("payload", &signal.payload)
                .with("received_at", &at.text())
                .with("used", &used)
        });
        let awaited = (flow.at.status == Status::WaitingForWorkflows).then(|| workflow_wait::awaited(&flow).ok());
        let awaited = awaited.flatten().into_iter().flatten().map(
            |other| json!({ "waiting_workflow_id": id, "step_index": flow.at.step, "dependency_workflow_id": other }),
        );
        let parts = vec![
            ("events", Tree::List(events.clone())),
            ("jobs", job_rows(store, &job_ids)?),
            ("logs", Tree::of(&log)),
            ("artifacts", Tree::of(&artifacts.collect_vec())),
            ("chunks", Tree::of(&chunks.collect_vec())),
            ("signals", Tree::of(&signals.collect_vec())),
            ("wait_dependencies", Tree::of(&awaited.collect_vec())),
        ];
        Ok(Bundle { flow, events, parts })
    })
}

/// A workflow as a trace or an export shows it.
/// The state includes the definition under reserved keys, as in Queuety 0.22.
pub(super) fn workflow_row(flow: &Workflow) -> State {
    let (plan, at) = (&flow.plan, &flow.at);
    let state = (flow.state.clone().with("_steps", &plan.steps).with("_queue", &plan.queue))
        .with("_priority", &plan.priority)
        .with("_max_attempts", &plan.max_attempts);
    let ended = |failed: bool| at.ended_at.filter(|_| (at.status == Status::Failed) == failed).map(Time::text);
    let mut row = State::from_fields(&json!({ "id": flow.id, "name": flow.name, "status": at.status.to_string() }));
    row = row.with("state", &state);
    row.extend(&State::from_fields(&json!({
        "current_step": at.step,
        "total_steps": plan.steps.len(),
        "parent_workflow_id": flow.parent.map(|parent| parent.id),
        "parent_step_index": flow.parent.map(|parent| parent.step),
        "started_at": flow.started_at.text(),
        "completed_at": ended(false),
        "failed_at": ended(true),
        "error_message": at.error,
        "deadline_at": at.deadline.map(Time::text),
    })));
    row
}

/// These jobs, oldest first, with their times as text.
fn job_rows(store: &mut Store, ids: &[JobId]) -> Result<Tree> {
    let rows = jobs::records(store, ids)?.into_iter().rev().map(|record| {
        let row = State::from_fields(&JobView::from(record));
        let times = row.keys().filter(|key| key.ends_with("_at"));
        times.fold(row.clone(), |timed, key| timed.with(key, &row.read(key).map(Time::text)))
    });
    Ok(Tree::of(&rows.collect_vec()))
}

/// Groups events by the first of `keys`, with one map for each value, in order of first appearance.
fn grouped(events: &[Tree], keys: &[&str]) -> Tree {
    let mut groups = indexmap::IndexMap::<String, Vec<Tree>>::new();
    let read = |event: &Tree, key: &str| event.read::<serde_json::Value>(key).unwrap_or_default();
    events.iter().for_each(|event| groups.entry(read(event, keys[0]).to_string()).or_default().push(event.clone()));
    let groups = groups.into_values().map(|events| {
        let about = keys.iter().map(|&key| (key, Tree::of(&read(&events[0], key)))).collect_vec();
        let latest = events[events.len() - 1].clone();
        Tree::map(about.into_iter().chain([("events", Tree::List(events)), ("latest", latest)]))
    });
    Tree::List(groups.collect())
}

pub fn of_workflow(store: &mut Store, id: WorkflowId) -> Result<Tree> {
    let Bundle { flow, events, parts } = bundle(store, id, "artifact_key")?;
    let steps = grouped(&events, &["step_index", "step_name", "step_type", "handler"]);
    Ok(Tree::map([("workflow", Tree::State(workflow_row(&flow))), ("steps", steps)].into_iter().chain(parts)))
}

pub fn of_machine(store: &mut Store, id: MachineId) -> Result<Tree> {
    let (machine, events) = (machines::one(store, id)?, super::timeline(store, Subject::Machine(id), None, 0)?);
    let job_ids = events.iter().filter_map(|event| event.read("job_id")).unique().collect_vec();
    let lines = log::of_jobs(store, &job_ids)?;
    let noted = |key| {
        let references = events.iter().filter_map(|event| event.read::<Vec<Json>>(key));
        Tree::of(&references.flatten().collect_vec())
    };
    let row = (State::from_fields(&machines::summary(&machine)).with("state", &machine.state))
        .with("definition", &machine.definition.serialized())
        .with("error_message", &machine.error);
    Ok(Tree::map([
        ("machine", Tree::State(row)),
        ("states", grouped(&events, &["state_name"])),
        ("events", Tree::List(events.clone())),
        ("jobs", store.retry_idempotent(|store| job_rows(store, &job_ids))?),
        ("logs", Tree::of(&lines)),
        ("artifacts", noted("artifacts")),
        ("chunks", noted("chunks")),
    ]))
}
