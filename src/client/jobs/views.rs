//! Single jobs as callers see them.

use std::sync::Arc;

use serde::Serialize;

use crate::model::{BatchId, JobId, JobStatus, Kind, Result, State, Time, WorkflowId};
use crate::store::Store;
use crate::store::overview::paging;
use crate::store::tables::jobs::{self, Record};

/// The fields of `Queuety\Job`.
#[derive(Serialize)]
pub struct JobView {
    id: JobId,
    queue: Arc<str>,
    handler: Arc<str>,
    payload: State,
    priority: u8,
    status: String,
    attempts: u32,
    max_attempts: u32,
    available_at: Time,
    reserved_at: Option<Time>,
    completed_at: Option<Time>,
    failed_at: Option<Time>,
    error_message: Option<String>,
    workflow_id: Option<WorkflowId>,
    step_index: Option<u32>,
    created_at: Time,
    payload_hash: Option<String>,
    depends_on: Option<JobId>,
    batch_id: Option<BatchId>,
    heartbeat_data: Option<State>,
    concurrency_group: Option<Arc<str>>,
    concurrency_limit: Option<u32>,
    cost_units: u32,
}

impl From<Record> for JobView {
    fn from(record: Record) -> Self {
        let (extras, job) = (record.job.extras().clone(), record.job);
        let payload = match (job.kind, job.payload.as_deref()) {
            (Kind::Item, Some(item)) => State::parse(&format!(r#"{{"item":{item}}}"#)).ok(),
            (_, payload) => payload.and_then(|payload| State::parse(payload).ok()),
        };
        Self {
            id: job.id,
            workflow_id: job.workflow(),
            step_index: job.place.map(|place| place.step),
            queue: job.queue,
            handler: job.handler,
            payload: payload.unwrap_or_default(),
            priority: job.priority,
            status: record.status.to_string(),
            attempts: job.attempts,
            max_attempts: job.max_attempts,
            available_at: job.available_at,
            reserved_at: record.reserved_at,
            completed_at: record.completed_at,
            failed_at: record.failed_at,
            error_message: record.error,
            created_at: record.created_at,
            payload_hash: extras.unique,
            depends_on: record.depends_on,
            batch_id: job.batch,
            heartbeat_data: record.heartbeat.and_then(|data| State::parse(&data).ok()),
            concurrency_group: extras.limits.concurrency_group,
            concurrency_limit: extras.limits.concurrency,
            cost_units: extras.limits.cost.unwrap_or(1),
        }
    }
}

pub fn find(store: &mut Store, id: JobId) -> Result<Option<JobView>> {
    store.retry_idempotent(|store| Ok(jobs::records(store, &[id])?.pop().map(JobView::from)))
}

/// Lists jobs, newest first.
pub fn list(store: &mut Store, queue: Option<&str>, status: Option<JobStatus>, most: u64) -> Result<Vec<JobView>> {
    store.retry_idempotent(|store| {
        let ids = paging::newest_jobs(store, queue, status, most)?;
        Ok(jobs::records(store, &ids)?.into_iter().map(JobView::from).collect())
    })
}
