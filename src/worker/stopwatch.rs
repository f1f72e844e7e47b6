//! Tells a slow handler from one that only had to wait for a processor.

use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use nix::time::ClockId;

use super::speeds::FAST;

pub struct Stopwatch {
    started: Instant,
    usage: Option<Usage>,
}

/// This thread's time on a processor, and how often it has blocked.
struct Usage(Duration, i64);

fn usage() -> Option<Usage> {
    let blocked = getrusage(UsageWho::RUSAGE_THREAD).ok()?.voluntary_context_switches();
    Some(Usage(ClockId::CLOCK_THREAD_CPUTIME_ID.now().ok()?.into(), blocked))
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { usage: usage(), started: Instant::now() }
    }

    /// The time that has passed, and the part of it that was the handler's own doing.
    pub fn stop(self) -> (Duration, Duration) {
        let took = self.started.elapsed();
        match self.usage.filter(|_| took >= FAST).and_then(|before| Some((before, usage()?))) {
            Some((before, after)) if before.1 == after.1 => (took, after.0.saturating_sub(before.0)),
            _ => (took, took),
        }
    }
}
