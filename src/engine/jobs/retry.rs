//! Whether a job that did not succeed runs again, and when.

use std::time::Duration;

use crate::engine::outbox::Outbox;
use crate::engine::{Requeue, Rules, StatusRow};
use crate::model::{Backoff, Entry, Job, JobStatus, Kind, Logged, Outcome, Report, Status, Time};

/// How long a job waits after Queuety could not reach its own database for it.
const POSTPONEMENT: Duration = Duration::from_secs(1);

/// What became of a job that did not succeed.
#[derive(PartialEq)]
pub enum Fate {
    Requeued,
    Buried,
}

/// Sends a job that did not succeed back to its queue, if it has attempts left, and buries it otherwise.
pub fn retry_or_bury(report: &Report, held: bool, now: Time, rules: Rules, out: &mut Outbox) -> Fate {
    let mut job = report.job.clone();
    let policy = report.policy.as_deref();
    job.max_attempts = policy.and_then(|policy| policy.max_attempts).unwrap_or(job.max_attempts);
    match &report.outcome {
        Outcome::NotRun => job.attempts = job.attempts.saturating_sub(1),
        Outcome::Postponed(_) => {
            (job.attempts, job.available_at) = (job.attempts.saturating_sub(1), now + POSTPONEMENT)
        }
        Outcome::Died(_) if job.attempts < job.max_attempts => {}
        Outcome::Threw(_) if job.attempts < job.max_attempts => {
            let default = Backoff::Strategy(rules.backoff);
            let backoff = policy.and_then(|policy| policy.backoff.as_ref()).unwrap_or(&default);
            job.available_at = now + backoff.wait_after(job.attempts, job.id ^ now.0.cast_unsigned().rotate_left(32));
        }
        _ => {
            bury(job, report, now, out);
            return Fate::Buried;
        }
    }
    let mut error = report.outcome.failure().map(|failure| failure.message.clone());
    if error.is_some() {
        out.changes.entries.push(Entry::of_attempt(Logged::Failed, report, now));
    } else if let Outcome::Postponed(cause) = &report.outcome {
        error = Some(cause.clone());
    }
    out.changes.requeued.push(Requeue { job, held, parked: report.parked.clone().filter(|_| !held), error });
    Fate::Requeued
}

pub fn bury(job: Job, report: &Report, now: Time, out: &mut Outbox) {
    if !matches!(report.outcome, Outcome::Deleted) {
        out.changes.entries.push(Entry::of_attempt(Logged::Buried, report, now));
    }
    out.changes.buried.push((job, report.outcome.reason().message));
}

/// Retries or deletes a callback's job after an attempt, and returns whether it has ended. Except for a webhook
/// delivery, a callback is retried only if its worker died, and what it throws is only logged.
pub fn settle_callback(report: &Report, now: Time, rules: Rules, out: &mut Outbox) -> bool {
    let has_attempts = report.job.attempts < report.job.max_attempts;
    let runs_again = match report.outcome {
        Outcome::NotRun | Outcome::Postponed(_) => true,
        Outcome::Died(_) => has_attempts,
        Outcome::Threw(_) => has_attempts && report.job.kind == Kind::Webhook,
        _ => false,
    };
    if runs_again {
        retry_or_bury(report, false, now, rules, out);
        return false;
    }
    let event = if report.outcome.failure().is_some() { Logged::Failed } else { Logged::CallbackCompleted };
    out.changes.entries.push(Entry::of_attempt(event, report, now));
    out.changes.deleted.push(report.job.id);
    true
}

/// Whether a manual retry runs this same job again. A step's job is instead replaced by retrying its workflow.
pub fn can_run_again(job: &Job, status: JobStatus) -> bool {
    job.kind == Kind::Job || (job.kind == Kind::Action && status == JobStatus::Buried)
}

/// Whether a buried step, whose last error was `error`, is what failed its workflow.
pub fn failed_its_workflow(job: &Job, error: Option<&str>, flow: &StatusRow) -> bool {
    job.attempts > 0 && flow.status == Status::Failed && flow.error.as_deref() == error
}
