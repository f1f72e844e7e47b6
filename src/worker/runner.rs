//! The loop of the thread that runs handlers.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use parking_lot::Mutex;

use super::desk::{Desk, Intake};
use super::process::{self, StopSignals};
use super::pump::Pump;
use super::stopwatch::Stopwatch;
use super::task::Task;
use super::watchdog::{self, Interrupter};
use super::{Orders, Shift};
use crate::model::{Error, Failure, Gate, Job, Notes, Outcome, Policy, Result};
use crate::store::wake::WakeSocket;

/// Unless `QUEUETY_WORKER_MAX_MEMORY` says otherwise, a worker may reach this, or grow by half of it.
const USUAL_MEMORY: u64 = 128 << 20;

/// Whatever runs a job's code.
pub trait Handlers {
    fn run(&mut self, task: &Task, desk: &Desk) -> Ran;
    /// In bytes.
    fn memory(&self) -> u64;
}

pub struct Ran {
    pub outcome: Outcome,
    pub policy: Option<Arc<Policy>>,
    pub memory_kb: Option<u32>,
    /// Nothing more can run in this process.
    pub fatal: bool,
    /// It was torn out of its work, so a process that can be replaced should be.
    pub torn: bool,
    /// It took places at gates as it ran.
    pub holds: bool,
    /// The gate that kept it from running.
    pub parked: Option<Gate>,
    pub notes: Option<Arc<Notes>>,
}

#[derive(Default)]
pub struct Summary {
    /// Not counting the engine's callbacks.
    pub jobs: u64,
}

/// A worker whose threads are running.
pub struct Crew {
    pub desk: Arc<Desk>,
    /// `None` once it has ended.
    pump: Arc<Mutex<Option<Pump>>>,
    orders: Orders,
    bell: Option<Arc<WakeSocket>>,
    threads: RefCell<Vec<JoinHandle<()>>>,
}

impl Crew {
    /// `claimed` are jobs that the caller holds already.
    pub fn start(mut orders: Orders, claimed: Vec<Job>, interrupt: Interrupter) -> Result<Self> {
        orders.settings.deadlines |= matches!(orders.shift, Shift::Endless { .. }) || orders.supervised.is_some();
        let desk = Arc::new(Desk::default());
        desk.deliver(claimed.into_iter().map(|job| Task { job, ..Task::default() }).collect(), Vec::new(), 0);
        let bell = matches!(orders.shift, Shift::Endless { .. })
            .then(|| WakeSocket::bind(&orders.site))
            .flatten()
            .map(Arc::new);
        let pump = Arc::new(Mutex::new(Some(Pump::new(orders.clone(), desk.clone()))));
        let crew = Self {
            desk: desk.clone(),
            pump: pump.clone(),
            orders: orders.clone(),
            bell: bell.clone(),
            threads: RefCell::default(),
        };

        let watch = watchdog::Watchdog::new(&orders, desk.clone(), bell, interrupt);
        let pump = move || {
            let pumped = catch_unwind(AssertUnwindSafe(|| Pump::run(&pump, &desk)));
            drop(pump.lock().take());
            desk.end(pumped.unwrap_or_else(|_| Err(Error::Refused("The worker's database thread panicked.".into()))));
        };
        crew.threads.borrow_mut().push(process::spawn_thread("queuety-pump", pump)?);
        let watchdog = process::spawn_thread("queuety-watch", move || watch.run())
            .inspect_err(|_| drop(crew.finish(Failure::default())))?;
        crew.threads.borrow_mut().push(watchdog);
        Ok(crew)
    }

    /// Runs handlers until the shift is over. The caller then calls `finish`.
    pub fn work(&self, handlers: &mut impl Handlers, signals: Option<&StopSignals>) -> Summary {
        let settings = &self.orders.settings;
        let most_memory =
            settings.max_memory_mb.map_or(USUAL_MEMORY.max(handlers.memory() + USUAL_MEMORY / 2), |mb| mb << 20);
        let should_stop = || {
            let late = matches!(self.orders.shift, Shift::Drain { until: Some(until), .. } if Instant::now() >= until);
            late || signals.is_some_and(StopSignals::arrived)
        };
        let mut summary = Summary::default();
        while let Some(task) = self.desk.next(should_stop) {
            let stopwatch = Stopwatch::start();
            let ran = handlers.run(&task, &self.desk);
            let (took, effort) = stopwatch.stop();
            summary.jobs += u64::from(!task.job.kind.is_callback() && !ran.outcome.spends_no_attempt());

            let has_run = |most: Option<u64>| most.is_some_and(|most| summary.jobs >= most);
            let intake = match self.orders.shift {
                _ if ran.fatal || (ran.torn && self.orders.supervised.is_some()) || should_stop() => Intake::Nothing,
                Shift::Endless { .. } if has_run(settings.max_jobs) || handlers.memory() >= most_memory => {
                    Intake::Nothing
                }
                Shift::Drain { jobs, .. } if has_run(jobs) => Intake::Callbacks,
                _ => Intake::Everything,
            };
            let mut done = task.ended(ran.outcome);
            (done.report.took, done.report.memory_kb, done.report.policy) = (took, ran.memory_kb, ran.policy);
            (done.report.holds, done.report.parked) = (done.report.holds || ran.holds, ran.parked);
            (done.report.notes, done.effort) = (ran.notes, effort);
            if self.desk.finish(done, intake) {
                self.stand_in_for_pump();
                if should_stop() {
                    break;
                }
            }
        }
        summary
    }

    fn stand_in_for_pump(&self) {
        if let Some(pump) = self.pump.try_lock().as_deref_mut().and_then(Option::as_mut) {
            // The results are then in doubt, for its own thread to sort out.
            let _ = catch_unwind(AssertUnwindSafe(|| pump.stand_in()));
        }
        self.desk.nudge();
    }

    /// Commits what has run, hands back what has not, and ends the threads. A job that is still running,
    /// as after a fatal error, died of `cause`.
    pub fn finish(&self, cause: Failure) -> Result<()> {
        self.desk.close(|| Outcome::Died(cause));
        let result = self.desk.await_end();
        self.bell.iter().for_each(|bell| bell.close());
        for thread in self.threads.take() {
            thread.thread().unpark();
            // A panic of the pump is in `result` already.
            let _ = thread.join();
        }
        result
    }
}
