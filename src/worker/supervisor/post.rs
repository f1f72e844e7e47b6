//! One site's workers: how many it needs, and what became of them.

use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::child::{Child, Ending};
use super::{Launcher, Pool, Role};
use crate::client::adopt::COPY_NOTICE;
use crate::client::{recover, sweep};
use crate::model::{Error, Result, Time};
use crate::store::next_due::{self, NextDue};
use crate::store::tables::jobs;
use crate::store::{Site, Store};
use crate::worker::say;

/// Workers act within this time unless all of them are stuck.
const GRACE: Duration = Duration::from_millis(200);
const MOST_HELPERS: usize = 4;
const MOST_COURIERS: usize = 4;
/// A delivery that has waited this long calls for another courier.
const COURIER_GRACE: Duration = Duration::from_secs(1);

pub struct Post {
    pub name: String,
    pub site: Site,
    pub listed: bool,
    pub served_since: Instant,
    /// Set once the tables are in a format that this process can't work with.
    pub incompatible: Option<Error>,
    children: Vec<Child>,
    /// Ended processes whose jobs are yet to be taken back, with the cause.
    dead: Vec<(u64, String)>,
    pulse: NextDue,
    wanted: usize,
    wants_helper: bool,
    wants_courier: bool,
    last_delivery: Instant,
    backlog: usize,
    next_look: Instant,
    next_count: Instant,
    last_busy: Instant,
    failed_starts: u32,
    next_start: Instant,
}

impl Post {
    pub fn new(name: String, site: Site) -> Self {
        let now = Instant::now();
        Self {
            name,
            site,
            listed: true,
            served_since: now,
            incompatible: None,
            children: Vec::new(),
            dead: Vec::new(),
            pulse: NextDue::default(),
            wanted: 0,
            wants_helper: false,
            wants_courier: false,
            last_delivery: now,
            backlog: 0,
            next_look: now,
            next_count: now,
            last_busy: now,
            failed_starts: 0,
            next_start: now,
        }
    }

    pub fn has_children(&self) -> bool {
        !self.children.is_empty()
    }

    pub fn is_leaving(&self) -> bool {
        self.children.iter().any(|child| child.told_to_stop)
    }

    pub fn is_idle(&self) -> bool {
        self.backlog == 0
            && self.last_delivery.elapsed() >= COURIER_GRACE
            && self.children.iter().all(|child| child.ready)
    }

    pub fn mark_ready(&mut self, pid: Pid) {
        if let Some(child) = self.children.iter_mut().find(|child| child.pid == pid) {
            child.ready = true;
            self.failed_starts = 0;
        }
    }

    pub fn stop_all(&mut self) {
        self.children.iter_mut().for_each(Child::stop);
    }

    /// Makes room for another site, and goes to the back of the line.
    pub fn give_way(&mut self) {
        self.stop_all();
        (self.served_since, self.wanted) = (Instant::now(), 0);
    }

    pub fn reap(&mut self) -> Vec<(Child, Ending)> {
        let mut ended = Vec::new();
        for child in std::mem::take(&mut self.children) {
            match child.ending() {
                Some(ending) => ended.push((child, ending)),
                None => self.children.push(child),
            }
        }
        ended
    }

    pub fn bury(&mut self, ended: Vec<(Child, Ending)>, stopping: bool) {
        for (child, ending) in ended {
            let expected = stopping || child.told_to_stop;
            let cause = match ending {
                Ending::Clean => "The worker process ended.".to_owned(),
                Ending::Crash(cause) => {
                    if child.ready || !expected {
                        say(format_args!("Worker {}: {cause}", child.pid));
                    }
                    cause
                }
            };
            if child.ready {
                self.dead.push((child.token, cause));
                self.next_look = Instant::now();
            } else if !expected {
                self.start_failed();
            }
        }
    }

    fn start_failed(&mut self) {
        let pause = Duration::from_millis(500 << self.failed_starts.min(4));
        self.failed_starts += 1;
        self.next_start = Instant::now() + pause;
        say(format_args!("A worker could not start. Trying again in {:.1} s.", pause.as_secs_f32()));
    }

    /// Whatever can't be taken back now is tried again, and in the end its lease runs out.
    pub fn recover(&mut self, store: &mut Store, pool: &Pool) {
        self.dead.retain(|(token, cause)| recover::dead_process(store, &pool.settings, *token, cause).is_err());
    }

    pub fn look(&mut self, store: &mut Store, pool: &Pool, interval: Duration) {
        self.wanted = self.wanted.max(pool.least);
        if Instant::now() >= self.next_look {
            self.recover(store, pool);
            // Workers report an outage themselves.
            if let Err(error @ Error::Incompatible(_)) = self.measure(store, pool) {
                self.incompatible = Some(error);
            }
            self.next_look = Instant::now() + interval;
        }
        let workers = self.children.iter_mut().filter(|child| child.role == Role::Worker && !child.told_to_stop);
        workers.skip(self.wanted).for_each(Child::stop);
        if self.last_delivery.elapsed() >= pool.settings.idle_grace {
            self.children.iter_mut().filter(|child| child.role == Role::Courier).for_each(Child::stop);
        }
    }

    fn measure(&mut self, store: &mut Store, pool: &Pool) -> Result<()> {
        (self.wants_helper, self.wants_courier) = (false, false);
        if pool.least == 0 && !store.is_installed()? {
            return Ok(());
        }
        let was_copy = self.is_copy();
        self.pulse = store.run_once(|store| next_due::take(store, &pool.queues))?;
        if was_copy != self.is_copy() {
            store.check_format_again();
        }
        if self.is_copy() {
            if !was_copy && pool.least == 0 {
                say(format_args!("{}: {COPY_NOTICE}", self.name.rsplit('\0').next().unwrap_or_default()));
            }
            return Ok(());
        }
        let (pulse, now, unattended) = (self.pulse, store.now(), !self.has_children());
        let by = if unattended { now } else { now - GRACE };
        let neglected = |time: Option<Time>| time.is_some_and(|time| time <= by);
        sweep::sweep(store, &pool.settings, &pulse, by)?;
        self.wants_helper = neglected(pulse.callback);
        if let Some(due) = pulse.delivery.filter(|&due| due <= now) {
            self.wants_courier = self.count(Role::Courier) == 0 || now.since(due) >= COURIER_GRACE;
            self.last_delivery = Instant::now();
        }

        let needs_first =
            unattended && (neglected(pulse.job) || neglected(pulse.lease_end) || pulse.has_pending_actions);
        if pool.least < pool.most && (needs_first || (!unattended && Instant::now() >= self.next_count)) {
            self.next_count = Instant::now() + pool.settings.scale_interval;
            self.backlog =
                store.run_once(|store| jobs::backlog(store, &pool.queues, pool.most))?.max(usize::from(needs_first));
            let needed = self.backlog.clamp(pool.least, pool.most);
            if needed >= self.wanted || self.last_busy.elapsed() >= pool.settings.idle_grace {
                (self.wanted, self.last_busy) = (needed, Instant::now());
            }
        }
        Ok(())
    }

    pub fn is_copy(&self) -> bool {
        self.pulse.is_copy
    }

    pub fn restart_asked_since(&self, store: &Store, started: Instant) -> bool {
        self.pulse.restart.is_some_and(|asked| asked > store.now() - started.elapsed())
    }

    fn count(&self, role: Role) -> usize {
        self.children.iter().filter(|child| child.role == role).count()
    }

    pub fn vacancy(&self, pool: &Pool, has_couriers: bool) -> Option<Role> {
        let booting = self.children.iter().any(|child| !child.ready);
        // While starts fail, one process at a time finds out whether they still do.
        if Instant::now() < self.next_start || (booting && self.failed_starts > 0) {
            None
        } else if self.count(Role::Worker) < self.wanted.min(pool.most) {
            Some(Role::Worker)
        } else if booting {
            None
        } else if self.wants_helper && self.count(Role::Helper) < MOST_HELPERS {
            Some(Role::Helper)
        } else {
            (has_couriers && self.wants_courier && self.count(Role::Courier) < MOST_COURIERS).then_some(Role::Courier)
        }
    }

    pub fn fill(&mut self, role: Role, launcher: &mut impl Launcher) {
        let token = fastrand::u64(1..);
        if !self.has_children() {
            self.served_since = Instant::now();
        }
        (self.wants_helper, self.wants_courier) = (false, false);
        match launcher.launch(&self.name, role, token) {
            Ok(pid) => self.children.push(Child { pid, token, role, ready: false, told_to_stop: false }),
            Err(error) => {
                say(error);
                self.start_failed();
            }
        }
    }
}
