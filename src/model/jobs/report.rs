//! What a worker tells the engine about an attempt.

use std::sync::Arc;
use std::time::Duration;

use crate::model::{Failure, Gate, Job, Notes, Policy, State, millis};

/// The result of one claim on a job, whether or not the handler ran.
#[derive(Clone, Debug)]
pub struct Report {
    pub job: Job,
    pub outcome: Outcome,
    pub took: Duration,
    pub memory_kb: Option<u32>,
    /// The handler's `config()` as the worker found it.
    pub policy: Option<Arc<Policy>>,
    /// Whether the job may hold places at gates, which must now be freed.
    pub holds: bool,
    /// The full gate that kept the job from running, and in whose line it must now wait.
    pub parked: Option<Gate>,
    pub notes: Option<Arc<Notes>>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Returned(State),
    /// The handler threw or timed out. The job can be retried after a backoff.
    Threw(Failure),
    /// The handler's process ended. The job can be retried at once.
    Died(Failure),
    /// The handler returned something unusable. The job is not retried, since it would do so again.
    Unusable(Failure),
    /// The handler did its work, but its result can't be stored. The job is not retried.
    Unstorable(Failure),
    /// The handler never started, so no attempt is spent.
    NotRun,
    /// Queuety could not reach its own database. No attempt is spent, and the job runs again shortly.
    Postponed(String),
    /// A caller gave up on the job, which may or may not have been running.
    Stopped {
        reason: Failure,
        was_running: bool,
    },
    /// A caller deleted the job, which is not a failure of it.
    Deleted,
}

impl Outcome {
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Threw(failure) | Self::Died(failure) | Self::Unusable(failure) | Self::Unstorable(failure) => {
                Some(failure)
            }
            Self::Stopped { reason, .. } => Some(reason),
            Self::Returned(_) | Self::NotRun | Self::Postponed(_) | Self::Deleted => None,
        }
    }

    /// Whether the job gets its attempt back.
    pub fn spends_no_attempt(&self) -> bool {
        matches!(self, Self::NotRun | Self::Postponed(_))
    }

    /// The reason to give if this outcome ends the job without success.
    pub fn reason(&self) -> Failure {
        self.failure().cloned().unwrap_or_else(|| Failure::new("The job was deleted."))
    }
}

impl Report {
    pub fn new(job: Job, outcome: Outcome) -> Self {
        Self {
            job,
            outcome,
            took: Duration::ZERO,
            memory_kb: None,
            policy: None,
            holds: false,
            parked: None,
            notes: None,
        }
    }

    pub fn took_ms(&self) -> u32 {
        millis(self.took)
    }

    /// The report for a job that is recovered from a dead worker. A job that was claimed in a group spends no attempt
    /// and runs again alone, so that only the job that causes the crash loses attempts.
    pub fn orphaned(mut job: Job, cause: &str) -> Self {
        let grouped = job.claim.is_some_and(|claim| claim.grouped);
        job.alone = true;
        Self {
            holds: true,
            ..Self::new(job, if grouped { Outcome::NotRun } else { Outcome::Died(Failure::new(cause)) })
        }
    }
}
