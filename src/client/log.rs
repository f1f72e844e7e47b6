//! The log as callers read it. One row is stored per attempt, and `started` and `retried` are derived from it.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::console::ProgressLog;
use super::retention;
use crate::model::{Entry, JobId, Kind, Logged, Result, WorkflowId};
use crate::store::Store;
use crate::store::tables::logs::{self, Filter};
use crate::store::tables::{history, jobs};

#[derive(Serialize)]
pub struct Line {
    id: u64,
    job_id: Option<JobId>,
    workflow_id: Option<WorkflowId>,
    step_index: Option<u32>,
    handler: Arc<str>,
    queue: Arc<str>,
    event: String,
    attempt: Option<u32>,
    duration_ms: Option<u32>,
    memory_peak_kb: Option<u32>,
    error_message: Option<String>,
    error_class: Option<String>,
    error_trace: Option<String>,
    context: Option<String>,
    created_at: String,
}

impl From<Entry> for Line {
    fn from(entry: Entry) -> Self {
        let failure = entry.failure.map(|failure| (Some(failure.message), failure.class, failure.trace));
        let (error_message, error_class, error_trace) = failure.unwrap_or_default();
        Self {
            id: entry.id,
            job_id: entry.job,
            workflow_id: entry.workflow,
            step_index: entry.step,
            handler: entry.handler,
            queue: entry.queue,
            event: entry.event.to_string(),
            attempt: entry.attempt,
            duration_ms: entry.duration_ms,
            memory_peak_kb: entry.memory_kb,
            error_message,
            error_class,
            error_trace,
            context: entry.context.map(|context| context.get().to_owned()),
            created_at: entry.at.text(),
        }
    }
}

/// Expands a stored entry into the entries that callers see, adding `started` and `retried`, in order.
fn expand(entry: Entry) -> Vec<Entry> {
    if entry.kind.is_none_or(Kind::is_callback) || entry.is_without_attempt() {
        return vec![entry];
    }
    let bare = Entry { duration_ms: None, memory_kb: None, failure: None, context: None, ..entry.clone() };
    let began = entry.began();
    let retried = (entry.event == Logged::Failed).then(|| Entry { event: Logged::Retried, ..bare.clone() });
    [Entry { event: Logged::Started, at: began, ..bare }, entry].into_iter().chain(retried).collect()
}

pub fn find(store: &mut Store, mut filter: Filter, event: Option<Logged>) -> Result<Vec<Line>> {
    filter.events = match event {
        None => Vec::new(),
        Some(Logged::Started) => vec![Logged::Started, Logged::Completed, Logged::Failed, Logged::Buried],
        Some(Logged::Retried) => vec![Logged::Retried, Logged::Failed],
        Some(event) => vec![event],
    };
    let (mut stored, running) =
        store.retry_idempotent(|store| Ok((logs::find(store, &filter)?, jobs::running(store, &filter)?)))?;
    if filter.newest_first {
        stored.reverse();
    }
    // An attempt that is under way has no row yet, but its claim shows that it started.
    let mut entries: Vec<Entry> = stored.into_iter().flat_map(expand).chain(running).collect();
    entries.retain(|entry| event.is_none_or(|event| entry.event == event));
    if filter.newest_first {
        entries.reverse();
    }
    Ok(entries.into_iter().take(filter.limit.map_or(usize::MAX, |limit| limit as usize)).map(Line::from).collect())
}

/// The log lines of these jobs, job by job.
pub(super) fn of_jobs(store: &mut Store, ids: &[JobId]) -> Result<Vec<Line>> {
    let (stored, mut running) = store
        .retry_idempotent(|store| Ok((history::of_jobs(store, ids)?, jobs::running(store, &Filter::default())?)))?;
    running.retain(|entry| entry.job.is_some_and(|job| ids.contains(&job)));
    Ok(stored.into_iter().flat_map(expand).chain(running).map(Line::from).collect())
}

/// Deletes old log rows by the same rules as retention, and returns how many.
pub fn purge(store: &mut Store, older_than: Duration) -> Result<u64> {
    let cutoff = store.retry_idempotent(|store| Ok(store.now() - older_than))?;
    let (mut after, mut total, mut progress) = (Some(Default::default()), 0, ProgressLog::default());
    while let Some(place) = after {
        let (next, deleted) = store.retry_idempotent(|store| retention::old_logs(store, place, cutoff))?;
        (after, total) = (next, total + deleted);
        progress.tell(format_args!("{total} log entries purged so far."));
    }
    Ok(total)
}
