//! Messages for the person who runs a command. They all go to stderr, since scripts read stdout.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::model::{Entry, Kind, Logged};

/// How much of a failure's message is printed.
const MESSAGE_CHARS: usize = 400;

static VERBOSE: AtomicBool = AtomicBool::new(false);

/// Prints a line to stderr. Errors are ignored, since a closed stderr is no reason to stop working.
pub fn say(message: impl Display) {
    let _ = std::io::stderr().write_all(format!("queuety[{}]: {message}\n", std::process::id()).as_bytes());
}

/// Turns progress and failure lines on or off.
/// Only a command turns them on: a call from PHP prints only problems with Queuety itself.
pub fn set_verbose(on: bool) {
    VERBOSE.store(on, Relaxed);
}

pub fn is_verbose() -> bool {
    VERBOSE.load(Relaxed)
}

/// Prints the progress of long work, at intervals that double up to a limit. Short work prints nothing.
pub struct ProgressLog {
    due: Instant,
    interval: Duration,
    longest: Duration,
}

impl Default for ProgressLog {
    fn default() -> Self {
        Self::new(Duration::from_secs(1), Duration::from_secs(4))
    }
}

impl ProgressLog {
    pub fn new(first: Duration, longest: Duration) -> Self {
        Self { due: Instant::now() + first, interval: first, longest }
    }

    /// Prints `line` if a progress line is due, and returns whether it was.
    pub fn tell(&mut self, line: impl Display) -> bool {
        let due = is_verbose() && Instant::now() >= self.due;
        if due {
            say(line);
            self.interval = self.longest.min(self.interval * 2);
            self.due = Instant::now() + self.interval;
        }
        due
    }
}

/// Prints a line for each of these failures, which have been committed.
pub fn report_failures(entries: &[Entry]) {
    entries.iter().filter(|_| is_verbose()).map(failure_line).for_each(say);
}

fn failure_line(entry: &Entry) -> String {
    let (job, handler, attempt) = (entry.job.unwrap_or(0), &entry.handler, entry.attempt.unwrap_or(0));
    let of_workflow = entry.workflow.map_or_default(|id| format!(" of workflow #{id}"));
    let what = match entry.kind {
        None => format!("Workflow #{} ({handler}) failed", entry.workflow.unwrap_or(0)),
        Some(Kind::Webhook) => format!("Delivery #{job} to {handler} failed on attempt {attempt}"),
        Some(Kind::Undo) if entry.event == Logged::Buried => {
            format!("Compensation ({handler}){of_workflow} failed for good on attempt {attempt}")
        }
        Some(Kind::Undo) => {
            format!("Compensation ({handler}){of_workflow} failed on attempt {attempt} and will be retried")
        }
        Some(kind) if kind.is_callback() => format!("Callback ({handler}){of_workflow} failed"),
        Some(_) if entry.event == Logged::Buried => {
            format!("Job #{job} ({handler}){of_workflow} failed on attempt {attempt} and is buried")
        }
        Some(_) => format!("Job #{job} ({handler}){of_workflow} failed on attempt {attempt} and will be retried"),
    };
    let message = entry.failure.iter().flat_map(|failure| failure.message.chars().take(MESSAGE_CHARS));
    // Replace control characters, so that users' text can neither start a new line nor control the terminal.
    let text = what.chars().chain(": ".chars()).chain(message);
    text.map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}
