//! What a worker tells the engine about an attempt.

use std::sync::Arc;
use std::time::Duration;

use crate::model::{Failure, Gate, Job, Notes, Policy, State, millis};

/// How a claim on a job ended.
#[derive(Clone, Debug)]
pub struct Report {
    pub job: Job,
    pub outcome: Outcome,
    pub took: Duration,
    pub memory_kb: Option<u32>,
    /// The handler's `config()` as the worker found it.
    pub policy: Option<Arc<Policy>>,
    /// It may hold places at gates, which are now to be freed.
    pub holds: bool,
    /// It did not run because this gate was full, and is to wait there.
    pub parked: Option<Gate>,
    pub notes: Option<Arc<Notes>>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Returned(State),
    /// It threw or timed out: worth another attempt, after a backoff.
    Threw(Failure),
    /// Its process ended: worth another attempt at once.
    Died(Failure),
    /// It returned what can't be used, and would again.
    Unusable(Failure),
    /// It never started, so it spends no attempt.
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

    /// For a job whose worker is gone. One of a group runs again alone, so only the guilty one pays.
    pub fn orphaned(mut job: Job, cause: &str) -> Self {
        let grouped = job.claim.is_some_and(|claim| claim.grouped);
        job.alone = true;
        Self {
            holds: true,
            ..Self::new(job, if grouped { Outcome::NotRun } else { Outcome::Died(Failure::new(cause)) })
        }
    }
}
