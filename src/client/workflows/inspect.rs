//! What callers are shown of workflows and queues. Field names are those of the PHP API.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};
use strum::VariantNames;

use crate::engine::steps::{signal_wait, workflow_wait};
use crate::engine::{Signal, StatusRow};
use crate::model::{
    Cleanup, JobStatus, Mode, Result, SignalWait, State, Status, StepKind, Time, Workflow, WorkflowId, WorkflowWait,
};
use crate::store::overview::paging::{self, Filter, Listed};
use crate::store::tables::undos::{self, Owed};
use crate::store::tables::{artifacts, jobs, signals, workflows};
use crate::store::{Lock, Store};

/// The fields of `Queuety\WorkflowState`.
#[derive(Serialize)]
pub struct WorkflowView {
    workflow_id: WorkflowId,
    name: Arc<str>,
    status: String,
    current_step: u32,
    total_steps: usize,
    state: State,
    parent_workflow_id: Option<WorkflowId>,
    parent_step_index: Option<u32>,
    definition_version: Option<Arc<str>>,
    definition_hash: Arc<str>,
    idempotency_key: Option<Arc<str>>,
    budget: Option<Value>,
    current_step_name: Option<Arc<str>>,
    wait_type: Option<&'static str>,
    waiting_for: Option<Vec<String>>,
    wait_mode: Option<Mode>,
    wait_details: Option<Value>,
    artifact_count: usize,
    artifact_keys: Vec<Arc<str>>,
    error_message: Option<String>,
    deadline_at: Option<Time>,
    owed_compensations: Vec<Arc<str>>,
    failed_compensations: Vec<Arc<str>>,
}

struct Wait {
    kind: &'static str,
    names: Vec<String>,
    mode: Mode,
    details: Value,
}

pub fn workflow(store: &mut Store, id: WorkflowId) -> Result<Option<WorkflowView>> {
    Ok(store.retry_idempotent(|store| views(store, &[id]))?.pop())
}

/// Lists workflows, newest first.
pub fn workflows(store: &mut Store, status: Option<Status>, most: u64) -> Result<Vec<WorkflowView>> {
    let filter = Filter { status: status.map(|status| status.to_string()), ..Filter::default() };
    store.retry_idempotent(|store| {
        let ids = paging::newest(store, Listed::Workflows, &filter, most)?;
        views(store, &ids)
    })
}

pub fn time_left(store: &mut Store, id: WorkflowId) -> Result<Option<Duration>> {
    store.retry_idempotent(|store| Ok(workflows::deadline(store, id)?.map(|deadline| deadline.since(store.now()))))
}

/// How many jobs have each status.
pub fn stats(store: &mut Store, queue: Option<&str>) -> Result<State> {
    store.retry_idempotent(|store| jobs::count_by_status(store, queue)).map(|counts| by_status(&counts))
}

/// The counts with every status in order, and 0 for those that have none.
pub fn by_status(counts: &HashMap<String, i64>) -> State {
    JobStatus::VARIANTS.iter().fold(State::default(), |all, status| all.with(status, counts.get(*status).unwrap_or(&0)))
}

/// Loads the views of these workflows, newest first. A thousand take no more queries than one.
fn views(store: &mut Store, ids: &[WorkflowId]) -> Result<Vec<WorkflowView>> {
    let keys = artifacts::keys(store, ids)?;
    let mut flows = workflows::load(store, ids, Lock::None)?;
    flows.sort_by_key(|flow| Reverse(flow.id));
    let mut keys = keys.read(store)?;
    let waiting = |status| flows.iter().filter(move |flow| flow.at.status == status);
    let has_clean_up = |flow: &&Workflow| flow.at.progress.cleanup != Cleanup::default();
    let mut owed = undos::owed(store, &flows.iter().filter(has_clean_up).collect_vec())?;
    let has_seen_none = |flow: &&Workflow| flow.at.progress.visit.signals_seen.is_none();
    let signals = signals::unused_of(
        store,
        &waiting(Status::WaitingForSignal).filter(has_seen_none).map(|flow| flow.id).collect_vec(),
    )?;
    let awaited = waiting(Status::WaitingForWorkflows).flat_map(workflow_wait::awaited).flatten();
    let statuses = workflows::statuses(store, &awaited.unique().collect_vec(), false)?;
    let views = flows.into_iter().map(|flow| {
        let wait = match flow.step().filter(|_| flow.at.status.is_waiting()).map(|step| &step.kind) {
            Some(StepKind::WaitForSignal(wait)) => {
                Some(signal_details(&flow, wait, signals.get(&flow.id).map_or(&[], Vec::as_slice)))
            }
            Some(StepKind::WaitForWorkflows(wait)) => Some(workflow_details(&flow, wait, &statuses)),
            _ => None,
        };
        view(keys.remove(&flow.id).unwrap_or_default(), &owed.remove(&flow.id).unwrap_or_default(), wait, flow)
    });
    Ok(views.collect())
}

fn view(artifact_keys: Vec<Arc<str>>, owed: &[Owed], wait: Option<Wait>, flow: Workflow) -> WorkflowView {
    let state = flow.state.public().into_owned();
    let budget = flow.plan.workflow_budget.is_set().then(|| {
        joined([
            json!(flow.plan.workflow_budget),
            json!(flow.at.progress.usage),
            json!({ "public_state_bytes": state.encode().len() }),
        ])
    });
    let step_name = flow.step().map(|step| step.name.clone());
    WorkflowView {
        workflow_id: flow.id,
        status: flow.at.status.to_string(),
        current_step: flow.at.step,
        total_steps: flow.plan.steps.len(),
        state,
        parent_workflow_id: flow.parent.map(|parent| parent.id),
        parent_step_index: flow.parent.map(|parent| parent.step),
        definition_version: flow.plan.definition_version.clone(),
        definition_hash: flow.plan.hash.clone(),
        budget,
        wait_type: wait.as_ref().map(|wait| wait.kind),
        wait_mode: wait.as_ref().map(|wait| wait.mode),
        waiting_for: wait.as_ref().map(|wait| wait.names.clone()),
        wait_details: wait.map(|wait| {
            let times_out_at = flow.at.progress.visit.until.map(Time::text);
            joined([
                json!({ "step_name": step_name }),
                wait.details,
                json!({ "wait_mode": wait.mode, "times_out_at": times_out_at }),
            ])
        }),
        current_step_name: step_name,
        artifact_count: artifact_keys.len(),
        artifact_keys,
        deadline_at: flow.at.deadline,
        owed_compensations: owed.iter().map(|owed| owed.handler.clone()).collect(),
        failed_compensations: owed
            .iter()
            .filter(|owed| owed.failed_job.is_some())
            .map(|owed| owed.handler.clone())
            .collect(),
        error_message: flow.at.error,
        idempotency_key: flow.idempotency_key,
        name: flow.name,
    }
}

/// The members of several objects, without those that are null.
fn joined(mut objects: [Value; 3]) -> Value {
    let members = objects.iter_mut().filter_map(Value::as_object_mut).flat_map(std::mem::take);
    Value::Object(members.filter(|(_, value)| !value.is_null()).collect())
}

fn signal_details(flow: &Workflow, wait: &SignalWait, signals: &[Signal]) -> Wait {
    let matched = match &flow.at.progress.visit.signals_seen {
        Some(seen) => seen.matched.iter().map(|(_, name)| name).collect_vec(),
        None => signal_wait::matched(wait, &flow.state, signals).iter().map(|signal| &signal.name).collect_vec(),
    };
    let details = json!({
        "result_key": wait.result_key,
        "human_wait": wait.human_wait,
        "match_payload": wait.match_payload,
        "matched": matched,
        "remaining": wait.signal_names.iter().filter(|name| !matched.contains(name)).collect_vec(),
        "correlation_key": wait.correlation_key,
        "correlation_value": wait.correlation_key.as_ref().and_then(|key| flow.state.read::<Value>(key)),
    });
    Wait {
        kind: "signal",
        names: wait.signal_names.iter().map(ToString::to_string).collect(),
        mode: wait.wait_mode,
        details,
    }
}

fn workflow_details(flow: &Workflow, wait: &WorkflowWait, statuses: &HashMap<WorkflowId, StatusRow>) -> Wait {
    let ids = workflow_wait::awaited(flow).unwrap_or_default();
    let those = |test: fn(Status) -> bool| {
        ids.iter()
            .filter(|id| test(statuses.get(id).map_or(Status::Failed, |row| row.status)))
            .map(ToString::to_string)
            .collect_vec()
    };
    let details = json!({
        "group_key": wait.workflow_group_key,
        "result_key": wait.result_key,
        "quorum": wait.quorum,
        "matched": those(|status| status == Status::Completed),
        "remaining": those(|status| !status.has_ended()),
        "failed": those(|status| matches!(status, Status::Failed | Status::Cancelled)),
    });
    Wait { kind: "workflow", names: those(|_| true), mode: wait.wait_mode, details }
}
