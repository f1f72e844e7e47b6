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
    /// The handler never started, so no attempt is spent.
    NotRun,
}

impl Outcome {
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Threw(failure) | Self::Died(failure) | Self::Unusable(failure) => Some(failure),
            Self::Returned(_) | Self::NotRun => None,
        }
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
