//! A batch counts its jobs, and calls back when one fails and when all have ended.

use std::sync::Arc;

use super::standalone::next_callback;
use crate::model::{Batch, Extras, Job, Kind, Time};

/// Returns the job that runs the callbacks now due, one after another.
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

/// A batch that has finished stays as it is.
pub fn cancel(batch: &mut Batch, now: Time) -> Option<Job> {
    if batch.finished_at.is_some() {
        return None;
    }
    (batch.cancelled_at, batch.finished_at) = (Some(now), Some(now));
    call_back(batch, [batch.options.finally.clone()], now)
}

/// One of its jobs that had ended is to run again.
pub fn uncount(batch: &mut Batch, had_failed: bool) {
    batch.pending_jobs += 1;
    batch.failed_jobs = batch.failed_jobs.saturating_sub(had_failed.into());
}

fn call_back(batch: &Batch, handlers: impl IntoIterator<Item = Option<Arc<str>>>, now: Time) -> Option<Job> {
    let callbacks = handlers.into_iter().flatten().map(|handler| (Kind::BatchCallback, handler)).collect();
    next_callback(Extras { callbacks, about: Some(batch.id), ..Extras::default() }, &Job::default(), now)
}
