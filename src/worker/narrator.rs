//! A line for each failure, and now and then a summary.

use std::fmt::{self, Display, Formatter};
use std::time::{Duration, Instant};

use super::say;
use super::task::Done;
use crate::client::console::{ProgressLog, is_verbose};
use crate::model::{Entry, Kind, Logged, Outcome};
use crate::store::Db;

const MESSAGE_CHARS: usize = 400;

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
                Outcome::NotRun => continue,
                Outcome::Returned(_) => self.count.completed += 1,
                _ => self.count.failed += 1,
            }
            self.has_news = true;
        }
    }

    pub fn speak(&mut self, db: &mut Db) {
        tell_failures(db);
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

/// Has the connection keep its failures for `tell_failures`.
pub fn listening(mut db: Db) -> Db {
    db.failures = is_verbose().then(Vec::new);
    db
}

pub fn tell_failures(db: &mut Db) {
    db.failures.iter_mut().flat_map(|failures| failures.drain(..)).for_each(|entry| say(line(&entry)));
}

fn line(entry: &Entry) -> String {
    let (job, handler, attempt) = (entry.job.unwrap_or(0), &entry.handler, entry.attempt.unwrap_or(0));
    let of_workflow = entry.workflow.map_or_default(|id| format!(" of workflow #{id}"));
    let what = match entry.kind {
        None => format!("Workflow #{} ({handler}) failed", entry.workflow.unwrap_or(0)),
        Some(Kind::Webhook) => format!("Delivery #{job} to {handler} failed on attempt {attempt}"),
        Some(kind) if kind.is_callback() => format!("Callback ({handler}){of_workflow} failed"),
        Some(_) if entry.event == Logged::Buried => {
            format!("Job #{job} ({handler}){of_workflow} failed on attempt {attempt} and is buried")
        }
        Some(_) => format!("Job #{job} ({handler}){of_workflow} failed on attempt {attempt} and will be retried"),
    };
    let message = entry.failure.iter().flat_map(|failure| failure.message.chars().take(MESSAGE_CHARS));
    // Users' text must neither start a line nor drive the terminal.
    let text = what.chars().chain(": ".chars()).chain(message);
    text.map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}
