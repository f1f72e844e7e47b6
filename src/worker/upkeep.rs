//! What a worker does besides its jobs, all driven by one query.

use std::time::{Duration, Instant};

use super::janitor::Janitor;
use super::lease::Lease;
use super::{Deliveries, Orders, Shift, say};
use crate::client::adopt::COPY_NOTICE;
use crate::client::{recover, sweep};
use crate::model::{Error, Result, Time};
use crate::store::{Store, next_due};

const NEVER: Duration = Duration::from_hours(24 * 365);

pub struct Upkeep {
    pub due: Instant,
    pub janitor: Janitor,
    /// False on a copy of the site, and until the tables are known not to be one.
    pub may_start_jobs: bool,
    was_copy: bool,
    has_run: bool,
}

#[derive(Default)]
pub struct Findings {
    pub jobs: bool,
    pub callbacks: bool,
    pub deliveries: bool,
    /// It changed something, so there may be more to find.
    pub acted: bool,
    pub restart: bool,
}

impl Upkeep {
    pub fn new(orders: &Orders) -> Self {
        Self {
            due: Instant::now(),
            janitor: Janitor::new(orders),
            may_start_jobs: orders.is_undoing(),
            was_copy: false,
            has_run: false,
        }
    }

    pub fn run(&mut self, store: &mut Store, orders: &Orders, lease: &Lease) -> Result<Findings> {
        let settings = &orders.settings;
        // First, so that an error here can't keep results from being committed.
        self.due = Instant::now() + settings.poll;
        let mut pulse = match store.run_once(|store| next_due::take(store, &orders.queues)) {
            // The running job can still be committed, since the migration waits for this worker.
            Err(error @ Error::Incompatible(_)) => {
                self.due = Instant::now() + NEVER;
                say(error);
                return Ok(Findings { restart: true, ..Findings::default() });
            }
            other => other?,
        };
        self.may_start_jobs = !pulse.is_copy;
        if !std::mem::replace(&mut self.was_copy, pulse.is_copy) && pulse.is_copy {
            say(COPY_NOTICE);
        }
        let restart = matches!(orders.shift, Shift::Endless { loaded } if pulse.restart.is_some_and(|asked| asked > store.now() - loaded.elapsed()));
        if pulse.is_copy {
            return Ok(Findings { restart, ..Findings::default() });
        }
        // A drain fires schedules once, or a frequent one could keep it from ever ending.
        if std::mem::replace(&mut self.has_run, true) && !matches!(orders.shift, Shift::Endless { .. }) {
            pulse.schedule = None;
        }
        let now = store.now();
        let passed = |time: Option<Time>| time.is_some_and(|time| time <= now);
        let deadline = pulse.deadline.filter(|_| settings.deadlines);
        let delivery = pulse.delivery.filter(|_| orders.deliveries != Deliveries::Never);
        if let Some(next) = [deadline, pulse.alarm, pulse.schedule, pulse.gate, pulse.job, pulse.callback, delivery]
            .into_iter()
            .flatten()
            .filter(|&time| time > now)
            .min()
        {
            self.due = self.due.min(Instant::now() + next.since(now).min(settings.poll));
        }

        let mut acted = sweep::sweep(store, settings, &pulse, now)?;
        if passed(pulse.lease_end) && lease.may_take_over() {
            acted |= recover::expired_workers(store, settings)? > 0;
        }
        if acted {
            self.due = Instant::now();
        }
        self.janitor.tend(orders);
        Ok(Findings {
            jobs: acted || passed(pulse.job),
            callbacks: acted || passed(pulse.callback),
            deliveries: passed(delivery),
            acted,
            restart,
        })
    }
}
