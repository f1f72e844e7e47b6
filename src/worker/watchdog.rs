//! The thread that stays awake while the other two may be blocked.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::desk::{Desk, Rung};
use super::process::{self, Sleeper};
use super::{Orders, say};
use crate::model::{Failure, Outcome, same_queue};
use crate::store::wake::{self, WakeSocket};

const TICK: Duration = Duration::from_millis(100);
/// A catch-all swallows the exception.
const UNWIND_AFTER: Duration = Duration::from_secs(1);
/// A blocked socket read ignores both.
const KILL_AFTER: Duration = Duration::from_millis(2500);

/// How to stop a handler that is past its time.
#[derive(Clone, Copy, PartialEq)]
pub enum Interrupt {
    /// With an exception that it can catch.
    Throw {
        seconds: u64,
    },
    Unwind,
}

pub type Interrupter = Box<dyn Fn(Interrupt) + Send>;

pub struct Watchdog {
    desk: Arc<Desk>,
    bell: Option<Arc<WakeSocket>>,
    queues: Vec<Arc<str>>,
    may_kill: bool,
    interrupt: Interrupter,
    runner: Sleeper,
}

impl Watchdog {
    /// Must be called on the thread that runs handlers.
    pub fn new(orders: &Orders, desk: Arc<Desk>, bell: Option<Arc<WakeSocket>>, interrupt: Interrupter) -> Self {
        Self {
            desk,
            bell,
            queues: orders.queues.clone(),
            may_kill: orders.supervised.is_some(),
            interrupt,
            runner: Sleeper::current(),
        }
    }

    pub fn run(self) {
        while !self.desk.has_ended() {
            match &self.bell {
                Some(bell) => bell.listen(TICK).into_iter().for_each(|queue| self.heard(&queue)),
                None => std::thread::park_timeout(TICK),
            }
            if let Some(seconds) = self.enforce_limit() {
                self.kill(seconds);
            }
        }
    }

    fn heard(&self, queue: &str) {
        if wake::may_be_callbacks(queue) {
            self.desk.ring(Rung::Callbacks);
        } else if queue == wake::USERS_QUEUES || self.queues.iter().any(|ours| same_queue(ours, queue)) {
            self.desk.ring(Rung::Jobs);
        }
    }

    /// Returns the limit if only ending the process can stop the handler.
    fn enforce_limit(&self) -> Option<u64> {
        // Held throughout, so that an interruption can't reach the next handler.
        let mut board = self.desk.board.lock();
        let limit = board.running.as_mut()?.limit.as_mut()?;
        let over = Instant::now().checked_duration_since(limit.at)?;
        if over >= KILL_AFTER && self.may_kill {
            return Some(limit.seconds);
        }
        if !limit.passed || over >= UNWIND_AFTER {
            (self.interrupt)(if limit.passed {
                Interrupt::Unwind
            } else {
                Interrupt::Throw { seconds: limit.seconds }
            });
            self.runner.wake();
        }
        limit.passed = true;
        None
    }

    fn kill(&self, seconds: u64) -> ! {
        self.desk.close(|| Outcome::Threw(Failure::timeout(seconds)));
        if let Err(error) = self.desk.await_end() {
            say(error);
        }
        say(format_args!("A handler could not be stopped after its {seconds} seconds, so this process ends."));
        process::exit_now(1)
    }
}
