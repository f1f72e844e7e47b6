//! What a command tells the person who ran it. It all goes to stderr, since scripts read stdout.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

static VERBOSE: AtomicBool = AtomicBool::new(false);

/// Tells the operator. A closed stderr is no reason to stop working.
pub fn say(message: impl Display) {
    let _ = std::io::stderr().write_all(format!("queuety[{}]: {message}\n", std::process::id()).as_bytes());
}

/// Only a command turns this on. A call from PHP says nothing but what is wrong with Queuety itself.
pub fn narrate(on: bool) {
    VERBOSE.store(on, Relaxed);
}

pub fn is_verbose() -> bool {
    VERBOSE.load(Relaxed)
}

/// Says how far long work has come, at intervals that double up to a limit. Short work says nothing.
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

    /// Whether it was time to say it.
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
