//! Jobs that belong to no workflow, and the callbacks about them.

use super::retry::{Fate, retry_or_bury, settle_callback};
use crate::engine::Rules;
use crate::engine::outbox::Outbox;
use crate::model::{Entry, Extras, Failure, Job, JobStatus, Kind, Logged, Outcome, Report, Time};

/// Applies the report of a job that belongs to no workflow.
pub fn reported(report: &Report, now: Time, rules: Rules, out: &mut Outbox) {
    let job = &report.job;
    if job.kind.is_callback() {
        if settle_callback(report, now, rules, out) {
            out.changes.new_jobs.extend(next_callback(job.extras().clone(), job, now));
        }
        return;
    }
    let status = match &report.outcome {
        Outcome::Returned(_) => {
            out.changes.completed.push(job.id);
            out.changes.entries.push(Entry::of_attempt(Logged::Completed, report, now));
            JobStatus::Completed
        }
        _ if retry_or_bury(report, false, now, rules, out) == Fate::Requeued => JobStatus::Pending,
        outcome => {
            let failure = outcome.failure().map(|failure| Failure { trace: None, ..failure.clone() });
            let extras =
                Extras { callbacks: job.extras().callbacks.clone(), about: Some(job.id), failure, ..Extras::default() };
            out.changes.new_jobs.extend(next_callback(extras, job, now));
            JobStatus::Buried
        }
    };
    out.changes.acted.extend((job.kind == Kind::Action).then(|| (report.clone(), status)));
    // A deleted job must not count as a failure in its batch.
    let status = if matches!(report.outcome, Outcome::Deleted) { JobStatus::Completed } else { status };
    out.changes.settled.push((job.clone(), status));
}

/// Builds a job for the first of `extras.callbacks`. That job carries the remaining callbacks.
pub fn next_callback(mut extras: Extras, after: &Job, now: Time) -> Option<Job> {
    let (kind, handler) = (!extras.callbacks.is_empty()).then(|| extras.callbacks.remove(0))?;
    Some(Job { payload: after.payload.clone(), extras: extras.stored(), ..Job::callback(kind, handler, now) })
}
