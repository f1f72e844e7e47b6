//! The rows of the admin page's lists. They leave out states and payloads, which can be huge.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::count_of;
use crate::model::{BatchId, JobId, Plan, Position, Progress, Result, Status, Time, Workflow, WorkflowId};
use crate::store::connection::sql::{list, second};
use crate::store::tables::definitions;
use crate::store::{Row, Store};

fn newest_first<T>(store: &mut Store, source: String, ids: &[u64], read: impl FnMut(Row) -> T) -> Result<Vec<T>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    store.db.rows(format!("SELECT {source} WHERE id IN ({}) ORDER BY id DESC", list(ids)), read)
}

#[derive(Serialize)]
pub struct JobRow {
    id: JobId,
    handler: String,
    queue: String,
    status: String,
    attempts: u32,
    max_attempts: u32,
    workflow_id: Option<WorkflowId>,
    batch_id: Option<BatchId>,
    created_at: Option<Time>,
    available_at: Option<Time>,
    error: Option<String>,
}

pub fn jobs(store: &mut Store, ids: &[JobId]) -> Result<Vec<JobRow>> {
    let source = format!(
        "id, handler, queue, status, attempts, max_attempts, workflow_id, batch_id, created_at, available_at, \
         error_message FROM {}",
        store.tables.jobs
    );
    newest_first(store, source, ids, |mut row| JobRow {
        id: row.get(),
        handler: row.get(),
        queue: row.get(),
        status: row.get(),
        attempts: row.get(),
        max_attempts: row.get(),
        workflow_id: row.maybe(),
        batch_id: row.maybe(),
        created_at: row.time(),
        available_at: row.time(),
        error: row.string(),
    })
}

#[derive(Serialize)]
pub struct BatchRow {
    id: BatchId,
    name: Option<String>,
    total: u64,
    pending: u64,
    failed: u64,
    created_at: Option<Time>,
    finished_at: Option<Time>,
    cancelled: bool,
}

pub fn batches(store: &mut Store, ids: &[BatchId]) -> Result<Vec<BatchRow>> {
    let source = format!(
        "id, name, total_jobs, pending_jobs, failed_jobs, created_at, finished_at, cancelled_at IS NOT NULL FROM {}",
        store.tables.batches
    );
    newest_first(store, source, ids, |mut row| BatchRow {
        id: row.get(),
        name: row.string(),
        total: row.get(),
        pending: row.get(),
        failed: row.get(),
        created_at: row.time(),
        finished_at: row.time(),
        cancelled: row.flag(),
    })
}

#[derive(Serialize)]
pub struct MachineRow {
    id: u64,
    name: String,
    status: String,
    state_name: String,
    started_at: Option<Time>,
    updated_at: Option<Time>,
    error: Option<String>,
}

pub fn machines(store: &mut Store, ids: &[u64]) -> Result<Vec<MachineRow>> {
    let source = format!(
        "id, name, status, current_state, started_at, updated_at, error_message FROM {}",
        store.tables.state_machines
    );
    newest_first(store, source, ids, |mut row| MachineRow {
        id: row.get(),
        name: row.get(),
        status: row.get(),
        state_name: row.get(),
        started_at: row.time(),
        updated_at: row.time(),
        error: row.string(),
    })
}

#[derive(Serialize)]
pub struct WorkflowRow {
    pub id: WorkflowId,
    name: String,
    #[serde(serialize_with = "as_text")]
    pub status: Status,
    pub step: u32,
    total_steps: u32,
    visit: u64,
    parent_id: Option<WorkflowId>,
    key: Option<String>,
    pub started_at: Time,
    ended_at: Option<Time>,
    pub deadline_at: Option<Time>,
    error: Option<String>,
    #[serde(skip)]
    pub progress: Progress,
    #[serde(skip)]
    pub plan: Arc<Plan>,
    #[serde(skip)]
    is_damaged: bool,
}

impl WorkflowRow {
    /// Enough of the workflow to ask the engine what may be done to it.
    pub fn without_state(&self) -> Workflow {
        let (status, step, deadline, progress) = (self.status, self.step, self.deadline_at, self.progress.clone());
        let at = Position { status, step, deadline, progress, ..Position::default() };
        let damage = self.is_damaged.then(String::new);
        Workflow { id: self.id, plan: self.plan.clone(), at, damage, ..Workflow::default() }
    }
}

fn as_text<S: serde::Serializer>(status: &Status, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(status)
}

pub fn workflows(store: &mut Store, ids: &[WorkflowId]) -> Result<Vec<WorkflowRow>> {
    let source = format!(
        "definition_hash, progress, id, name, status, current_step, total_steps, visit, parent_workflow_id, idempotency_key, \
         started_at, COALESCE(completed_at, failed_at), deadline_at + INTERVAL deadline_us MICROSECOND, error_message \
         FROM {}",
        store.tables.workflows
    );
    let rows = newest_first(store, source, ids, |row| row)?;
    rows.into_iter()
        .map(|mut row| {
            let plan = definitions::load(store, &row.name())?;
            let progress = row.string().map_or(Some(Progress::default()), |text| serde_json::from_str(&text).ok());
            Ok(WorkflowRow {
                is_damaged: plan.is_none() || progress.is_none(),
                plan: plan.unwrap_or_default(),
                id: row.get(),
                name: row.get(),
                status: row.get(),
                step: row.get(),
                total_steps: row.get(),
                visit: row.get(),
                parent_id: row.maybe(),
                key: row.string(),
                started_at: row.time().unwrap_or_default(),
                ended_at: row.time(),
                deadline_at: row.time(),
                error: row.string(),
                progress: progress.unwrap_or_default(),
            })
        })
        .collect()
}

pub fn state_bytes(store: &mut Store, id: WorkflowId) -> Result<u64> {
    Ok(store
        .db
        .row(format!("SELECT LENGTH(state) FROM {} WHERE id = {id}", store.tables.workflows))?
        .unwrap_or_default()
        .get())
}

/// For each status of an unfinished workflow, those with the earliest deadlines.
pub fn earliest_deadlines(store: &mut Store, most: usize) -> Result<Vec<WorkflowId>> {
    let statuses = [Status::Running, Status::Paused, Status::WaitingForSignal, Status::WaitingForWorkflows];
    let parts = statuses.iter().map(|status| {
        format!(
            "(SELECT id FROM {} FORCE INDEX (by_deadline) WHERE status = '{status}' AND deadline_at IS NOT NULL \
             ORDER BY deadline_at, deadline_us LIMIT {most})",
            store.tables.workflows
        )
    });
    let query = parts.format(" UNION ALL ").to_string();
    store.db.rows(query, |mut row| row.get())
}

/// Counts the running workflows whose deadline lies in an earlier second than `time`.
pub fn count_overdue(store: &mut Store, time: Time, most: Option<u64>) -> Result<u64> {
    let source = format!(
        "{} FORCE INDEX (by_deadline) WHERE status = 'running' AND deadline_at < {}",
        store.tables.workflows,
        second(time)
    );
    Ok(store.db.row(format!("SELECT {}", count_of(&source, most)))?.unwrap_or_default().get())
}
