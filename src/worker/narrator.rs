//! Now and then, a summary of a worker's results.

use std::fmt::{self, Display, Formatter};
use std::time::{Duration, Instant};

use super::say;
use super::task::Done;
use crate::client::console::{ProgressLog, is_verbose};
use crate::model::Outcome;

pub struct Narrator {
    progress: ProgressLog,
    count: Count,
    /// Something has been counted since the last summary.
    has_news: bool,
    endless: bool,
}

struct Count {
    since: Instant,
    completed: u64,
    failed: u64,
}

impl Display for Count {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (Self { completed, failed, .. }, seconds) = (self, self.since.elapsed().as_secs_f64());
        let rate = *completed as f64 / seconds;
        write!(out, "{completed} jobs completed and {failed} attempts failed in {seconds:.0} s ({rate:.1} jobs/s).")
    }
}

impl Narrator {
    pub fn new(endless: bool) -> Self {
        let progress = if endless {
            ProgressLog::new(Duration::from_secs(5), Duration::from_mins(1))
        } else {
            ProgressLog::default()
        };
        Self { progress, count: Count { since: Instant::now(), completed: 0, failed: 0 }, has_news: false, endless }
    }

    /// These results are committed.
    pub fn count(&mut self, results: &[Done]) {
        for done in results.iter().filter(|done| !done.report.job.kind.is_callback()) {
            match done.report.outcome {
                Outcome::NotRun | Outcome::Postponed(_) => continue,
                Outcome::Returned(_) => self.count.completed += 1,
                _ => self.count.failed += 1,
            }
            self.has_news = true;
        }
    }

    pub fn speak(&mut self) {
        self.has_news = self.has_news && !self.progress.tell(&self.count);
    }
}

impl Drop for Narrator {
    /// A command that drains ends with a count of its own.
    fn drop(&mut self) {
        if self.endless && self.has_news && is_verbose() {
            say(&self.count);
        }
    }
}
