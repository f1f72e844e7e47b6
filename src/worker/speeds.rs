//! Which handlers have shown themselves fast enough to share a claim and a commit.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::task::Done;
use crate::model::{Job, Outcome};

pub const FAST: Duration = Duration::from_millis(2);
/// So many fast runs in a row earn a handler its place in groups.
const PROOF: u32 = 8;

#[derive(Default)]
pub struct Speeds(HashMap<Arc<str>, Speed>);

#[derive(Default)]
struct Speed {
    fast_runs: u32,
    slow_runs: u32,
    usual: Duration,
}

impl Speeds {
    pub fn record(&mut self, Done { report, effort, .. }: &Done) {
        if matches!(report.outcome, Outcome::NotRun) && report.parked.is_none() {
            return;
        }
        let speed = self.0.entry(report.job.handler.clone()).or_default();
        if *effort < FAST && !report.policy.as_ref().is_some_and(|policy| policy.alone) {
            let usual = if speed.fast_runs == 0 { *effort } else { (speed.usual * 7 + *effort) / 8 };
            *speed = Speed { fast_runs: speed.fast_runs.saturating_add(1), slow_runs: 0, usual };
        } else {
            (speed.fast_runs, speed.slow_runs) = (0, speed.slow_runs.saturating_add(1));
        }
    }

    /// How long a job that is yet to be claimed should take, if it may be grouped.
    pub fn groupable(&self, job: &Job) -> Option<Duration> {
        let speed = self.0.get(&job.handler).filter(|speed| speed.fast_runs >= PROOF)?;
        (!job.alone && job.attempts == 0).then_some(speed.usual)
    }

    pub fn usual(&self, handler: &str) -> Duration {
        self.0.get(handler).map_or_default(|speed| speed.usual)
    }

    pub fn is_proven(&self, handler: &str) -> bool {
        self.0.get(handler).is_some_and(|speed| speed.fast_runs >= PROOF)
    }

    /// One slow run may have been the machine's doing.
    pub fn is_slow(&self, handler: &str) -> bool {
        self.0.get(handler).is_some_and(|speed| speed.slow_runs > 1)
    }
}
