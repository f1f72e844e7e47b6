//! Counting a batch's jobs, and queuing its callbacks when the first fails and when all have ended.

use std::sync::Arc;

use super::standalone::next_callback;
use crate::model::{Batch, Extras, Job, Kind, Time};

/// Counts jobs that have ended. Returns the first of the callbacks now due, as a job that the others follow.
pub fn count(batch: &mut Batch, succeeded: u64, failed: u64, now: Time) -> Option<Job> {
    batch.pending_jobs = batch.pending_jobs.saturating_sub(succeeded + failed);
    batch.failed_jobs += failed;
    if batch.finished_at.is_some() {
        return None;
    }
    let options = batch.options.clone();
    let first_failure = failed > 0 && !std::mem::replace(&mut batch.caught, true);
    let finished = batch.pending_jobs == 0;
    batch.finished_at = finished.then_some(now);
    let succeeded = finished && (batch.failed_jobs == 0 || options.allow_failures);
    call_back(
        batch,
        [
            options.catch.filter(|_| first_failure),
            options.then.filter(|_| succeeded),
            options.finally.filter(|_| finished),
        ],
        now,
    )
}

/// Cancels a batch unless it has finished, and returns the job for its `finally` callback.
pub fn cancel(batch: &mut Batch, now: Time) -> Option<Job> {
    if batch.finished_at.is_some() {
        return None;
    }
    (batch.cancelled_at, batch.finished_at) = (Some(now), Some(now));
    call_back(batch, [batch.options.finally.clone()], now)
}

/// Counts a job that had ended as pending again, because it is being retried.
pub fn uncount(batch: &mut Batch, had_failed: bool) {
    batch.pending_jobs += 1;
    batch.failed_jobs = batch.failed_jobs.saturating_sub(had_failed.into());
}

fn call_back(batch: &Batch, handlers: impl IntoIterator<Item = Option<Arc<str>>>, now: Time) -> Option<Job> {
    // A callback then runs in place of those that can't be read, and fails with the cause.
    let unreadable = batch.damage.as_ref().and(batch.finished_at).map(|_| Arc::from("batch callbacks"));
    let callbacks =
        handlers.into_iter().chain([unreadable]).flatten().map(|handler| (Kind::BatchCallback, handler)).collect();
    next_callback(Extras { callbacks, about: Some(batch.id), ..Extras::default() }, &Job::default(), now)
}
