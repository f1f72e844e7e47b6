//! Moves workflows' converted jobs from the past visit, where they are first stored, into the current one.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::{PAST_VISIT, Slice, VISIT};
use crate::model::{JobId, JobStatus, Kind, Result, SUPERSEDED, Time, WorkflowId};
use crate::store::Store;
use crate::store::connection::sql::second;

/// One of the jobs that were made since the workflow last came to its current step.
#[derive(Clone, Debug)]
pub struct StepJob {
    pub id: JobId,
    pub kind: Kind,
    pub handler: Arc<str>,
    pub status: JobStatus,
    pub branch: u32,
    pub available_at: Time,
    pub attempts: u32,
    pub alone: bool,
    pub error: Option<String>,
}

impl StepJob {
    pub fn is_queued(&self) -> bool {
        self.status == JobStatus::Pending
    }
}

/// For each workflow that may yet run a step, the jobs of its current step that are newer than any of another step.
pub fn current(store: &mut Store, slice: &Slice) -> Result<HashMap<WorkflowId, Vec<StepJob>>> {
    let source = format!(
        "{} w STRAIGHT_JOIN {} j FORCE INDEX (by_owner) ON j.workflow_id = w.id WHERE {} AND w.status NOT IN ('completed', 'cancelled')",
        slice.old["workflows"],
        store.tables.jobs,
        slice.holds("w.id")
    );
    let query = format!("SELECT w.id, MAX(j.id) FROM {source} AND j.step_index <> w.current_step GROUP BY w.id");
    let floors = store.db.rows(query, |mut row| (row.get(), row.get()))?;
    let floors: HashMap<WorkflowId, JobId> = floors.into_iter().collect();
    let query = format!(
        "SELECT w.id, j.id, j.kind, j.handler, j.status, j.branch, j.available_at, j.attempts, j.alone, j.error_message \
         FROM {source} AND j.step_index = w.current_step"
    );
    let jobs = store.db.rows(query, |mut row| {
        let (workflow, id, kind, handler) = (row.get(), row.get(), row.get(), row.name());
        let (status, branch, available_at) = (row.get(), row.get(), row.time().unwrap_or_default());
        let (attempts, alone, error) = (row.get(), row.flag(), row.string());
        (workflow, StepJob { id, kind, handler, status, branch, available_at, attempts, alone, error })
    })?;
    let current = jobs.into_iter().filter(|(workflow, job)| floors.get(workflow).is_none_or(|&floor| job.id > floor));
    Ok(current.sorted_by_key(|(_, job)| job.id).into_group_map())
}

/// Moves these jobs into the current visit, and buries the workflows' other queued jobs, which would run a step twice
/// or run one that the workflow has left.
pub fn take_up(store: &mut Store, slice: &Slice, taken_up: Vec<StepJob>) -> Result<()> {
    let table = &store.tables.jobs;
    let rows = taken_up.into_iter().map(|job| {
        let (kind, alone) = (format!("'{}'", job.kind), u8::from(job.alone).to_string());
        (
            job.id,
            vec![("visit", VISIT.to_string()), ("kind", kind), ("branch", job.branch.to_string()), ("alone", alone)],
        )
    });
    store.db.update_rows(table, rows)?;
    store.db.send(format!(
        "UPDATE {table} FORCE INDEX (by_owner) SET status = 'buried', failed_at = {}, error_message = '{SUPERSEDED}' \
         WHERE {} AND visit = {PAST_VISIT} AND status = 'pending'",
        second(store.now()),
        slice.holds("workflow_id")
    ))
}
