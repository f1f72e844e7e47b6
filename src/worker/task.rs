//! A claimed job on its way to its handler, and on its way back.

use std::time::{Duration, Instant};

use super::lineup::Rank;
use crate::model::{Gate, Job, Outcome, Report, State};

/// A claimed job, with all that running it takes.
#[derive(Clone, Debug, Default)]
pub struct Task {
    pub job: Job,
    /// Its workflow's state, and the version of it.
    pub state: Option<(u64, State)>,
    /// No step starts after its workflow's deadline.
    pub start_by: Option<Instant>,
    pub expected: Duration,
    pub rank: Rank,
    /// How many of its workflow's steps in a row have gone ahead of the queue.
    pub streak: u32,
    /// Where its claim took places.
    pub gates: Vec<Gate>,
}

pub struct Done {
    pub report: Report,
    /// How long it took, without any wait for a processor.
    pub effort: Duration,
    pub state: Option<(u64, State)>,
    pub streak: u32,
}

impl Done {
    pub fn is_given_back(&self) -> bool {
        matches!(self.report.outcome, Outcome::NotRun) && self.report.parked.is_none()
    }
}

impl Task {
    pub(super) fn is_grouped(&self) -> bool {
        self.job.claim.is_some_and(|claim| claim.grouped)
    }

    pub fn ended(self, outcome: Outcome) -> Done {
        Done {
            report: Report {
                holds: self.gates.iter().any(|gate| gate.frees_with_attempt),
                ..Report::new(self.job, outcome)
            },
            effort: Duration::ZERO,
            state: self.state,
            streak: self.streak,
        }
    }
}
