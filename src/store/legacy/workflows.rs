//! Reads 0.22's workflows, and what the other tables show of each one's progress.

use std::sync::Arc;

use super::Slice;
use super::slice::utc;
use crate::model::{JobId, Parent, Result, State, Status, Time, Workflow, WorkflowId};
use crate::store::Store;
use crate::store::connection::sql::Text;

pub struct OldWorkflow {
    pub id: WorkflowId,
    pub name: Arc<str>,
    pub status: Status,
    pub step: u32,
    pub parent: Option<Parent>,
    pub started_at: Time,
    pub completed_at: Option<Time>,
    pub failed_at: Option<Time>,
    pub deadline: Option<Time>,
    pub error: Option<String>,
    /// The state as JSON, including the definition and 0.22's bookkeeping.
    pub state: Arc<str>,
}

pub fn load(store: &mut Store, slice: &Slice) -> Result<Vec<OldWorkflow>> {
    let query = format!(
        "SELECT id, name, status, current_step, parent_workflow_id, parent_step_index, {}, deadline_at, error_message, state FROM {}",
        ["started_at", "completed_at", "failed_at"].map(utc).join(", "),
        slice.rows()
    );
    store.db.rows(query, |mut row| OldWorkflow {
        id: row.get(),
        name: row.name(),
        status: row.get(),
        step: row.get(),
        parent: row.maybe().zip(row.maybe()).map(|(id, step)| Parent { id, step }),
        started_at: row.time().unwrap_or_default(),
        completed_at: row.time(),
        failed_at: row.time(),
        deadline: row.time(),
        error: row.string(),
        state: row.name(),
    })
}

/// The id of the last job from before the workflow's latest rewind, or zero if it was never rewound.
/// The log names the jobs that had run by then, and the rewind marked the others as superseded.
pub fn last_job_before_rewind(store: &mut Store, slice: &Slice, flow: &Workflow) -> Result<JobId> {
    let mut queries = vec![format!(
        "SELECT MAX(id) FROM {} FORCE INDEX (by_owner) WHERE workflow_id = {} AND error_message = 'Superseded by workflow rewind'",
        store.tables.jobs, flow.id
    )];
    if let Some(logs) = slice.old.get("logs") {
        let own = format!("{logs} WHERE workflow_id = {}", flow.id);
        queries.push(format!(
            "SELECT MAX(job_id) FROM {own} AND id < (SELECT MAX(id) FROM {own} AND event = 'workflow_rewound')"
        ));
    }
    Ok(store.db.rows(queries.join(" UNION ALL "), |mut row| row.get())?.into_iter().max().unwrap_or(0))
}

/// The newest child workflow that the current step has started, with its status.
pub fn newest_child(store: &mut Store, slice: &Slice, flow: &Workflow) -> Result<Option<(WorkflowId, Status)>> {
    let query = format!(
        "SELECT id, status FROM {} WHERE parent_workflow_id = {} AND parent_step_index = {} ORDER BY id DESC LIMIT 1",
        slice.old["workflows"], flow.id, flow.at.step
    );
    Ok(store.db.row(query)?.map(|mut row| (row.get(), row.get())))
}

/// The workflows that the current step of `flow` may have started since `job` was queued, each with its stored state.
pub fn started_since(
    store: &mut Store,
    slice: &Slice,
    flow: &Workflow,
    job: JobId,
) -> Result<Vec<(WorkflowId, State)>> {
    let mark = format!(r#""_started_by_workflow_id":{},"_started_by_step_index":{}"#, flow.id, flow.at.step);
    let query = format!(
        "SELECT id, state FROM {} WHERE id > {} AND started_at >= (SELECT created_at FROM {} WHERE id = {job}) \
         AND LOCATE('{mark}', state) ORDER BY id",
        slice.old["workflows"], flow.id, slice.old["jobs"]
    );
    store.db.rows(query, |mut row| (row.get(), State::parse(&row.name()).unwrap_or_default()))
}

/// The steps at which the workflow resumed after a wait, in order. `None` if it has no history.
pub fn resumed_at(store: &mut Store, slice: &Slice, id: WorkflowId) -> Result<Option<Vec<u32>>> {
    let Some(events) = slice.old.get("workflow_events") else { return Ok(None) };
    let query =
        format!("SELECT step_index, event = 'workflow_resumed' FROM {events} WHERE workflow_id = {id} ORDER BY id");
    let events = store.db.rows(query, |mut row| (row.get::<u32>(), row.flag()))?;
    let resumed = events.iter().filter_map(|&(step, resumed)| resumed.then_some(step));
    Ok((!events.is_empty()).then(|| resumed.collect()))
}

/// The slice's workflows that have signals in our table.
pub fn signalled(store: &mut Store, slice: &Slice) -> Result<Vec<WorkflowId>> {
    let query =
        format!("SELECT DISTINCT workflow_id FROM {} WHERE {}", store.tables.signals, slice.holds("workflow_id"));
    store.db.rows(query, |mut row| row.get())
}

/// The slice's converted workflows that have not ended, and need more than a signal to continue.
pub fn to_reopen(store: &mut Store, slice: &Slice) -> Result<Vec<WorkflowId>> {
    let query = format!(
        "SELECT id FROM {} WHERE {} AND status IN ('running', 'paused', 'waiting_for_workflows')",
        store.tables.workflows,
        slice.holds("id")
    );
    store.db.rows(query, |mut row| row.get())
}

/// The JSON that our table holds under a hash.
pub fn definition_under(store: &mut Store, hash: &str) -> Result<Option<Arc<str>>> {
    let query = format!("SELECT definition FROM {} WHERE hash = {}", store.tables.definitions, Text(hash));
    Ok(store.db.row(query)?.map(|mut row| row.name()))
}
