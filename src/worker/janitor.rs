//! Applies retention on a thread and a connection of its own, so that no claim waits for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::{Deliveries, Orders, Shift, process, say};
use crate::client::retention;
use crate::model::{Fault, Settings};
use crate::store::{Store, Timeouts};

const INTERVAL: Duration = Duration::from_mins(1);
const SHORTEST_INTERVAL: Duration = Duration::from_secs(2);
/// How long a drain that has no time limit may go on deleting after its last job.
const OVERTIME: Duration = Duration::from_secs(5);

pub struct Janitor {
    /// `None` while a pass is under way, and for a worker that leaves this to others.
    due: Option<Instant>,
    thread: Option<JoinHandle<()>>,
    began: Instant,
    stop: Arc<AtomicBool>,
}

fn is_responsible(orders: &Orders) -> bool {
    orders.deliveries != Deliveries::Only && !orders.queues.is_empty()
}

fn pass(store: &mut Store, settings: &Settings, go_on: impl FnMut(Duration) -> bool) {
    // The pump reports an outage, and the next pass makes up for a lock that was held.
    if let Err(error) = retention::apply(store, settings, go_on)
        && !matches!(error.fault(), Some(Fault::Unavailable | Fault::Contention | Fault::ReadOnly))
    {
        say(format_args!("Old rows could not be deleted. {error}"));
    }
}

impl Janitor {
    pub fn new(orders: &Orders) -> Self {
        let now = Instant::now();
        // A short drain is spared the thread, and tidies up as it ends.
        let wait = match orders.shift {
            Shift::Drain { until, .. } => {
                until.map_or(Duration::MAX, |until| until.saturating_duration_since(now) / 2).min(SHORTEST_INTERVAL)
            }
            _ => Duration::ZERO,
        };
        Self { due: is_responsible(orders).then_some(now + wait), thread: None, began: now, stop: Arc::default() }
    }

    /// Starts a pass if it is time for one.
    pub fn tend(&mut self, orders: &Orders) {
        let (now, settings) = (Instant::now(), &orders.settings);
        if self.thread.take_if(|thread| thread.is_finished()).is_some() {
            let ages = [Some(settings.job_retention), settings.log_retention, settings.workflow_retention];
            let shortest = ages.into_iter().flatten().min().unwrap_or(INTERVAL);
            self.due = Some(now + shortest.max(now - self.began).clamp(SHORTEST_INTERVAL, INTERVAL));
        }
        if self.due.take_if(|due| *due <= now).is_none() {
            return;
        }
        let (site, settings, stop) = (orders.site.clone(), settings.clone(), self.stop.clone());
        let work = move || {
            let mut store = Store::with_timeouts(&site, Timeouts { idle: Some(settings.lease), ..Timeouts::default() });
            pass(&mut store, &settings, |took| {
                // Leaves the server some air, but not so much that a busy queue outruns it.
                std::thread::park_timeout((took / 4).min(Duration::from_millis(250)));
                !stop.load(Relaxed)
            });
        };
        (self.began, self.thread) =
            (now, process::spawn_thread("queuety-tidy", work).inspect_err(|error| say(error)).ok());
        self.due = self.thread.is_none().then_some(now + INTERVAL);
    }

    /// For a drain that has no more jobs, and so has its connection and the rest of its time to spare.
    pub fn finish(&mut self, store: &mut Store, orders: &Orders, is_closing: impl Fn() -> bool) {
        let Shift::Drain { until, .. } = orders.shift else { return };
        self.join();
        let until = until.unwrap_or(Instant::now() + OVERTIME);
        if is_responsible(orders) {
            pass(store, &orders.settings, |_| Instant::now() < until && !is_closing());
        }
    }

    fn join(&mut self) {
        self.stop.store(true, Relaxed);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            // A panic has printed its message, and cost only this pass.
            let _ = thread.join();
        }
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        self.join();
    }
}
