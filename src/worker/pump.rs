//! The thread that does all of a worker's talking to the database.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::desk::{Desk, Intake, Rung, View};
use super::exchange::{Exchange, Memory};
use super::lease::Lease;
use super::lineup::Lineup;
use super::narrator::Narrator;
use super::partner::Partner;
use super::refusals::Refusals;
use super::speeds::Speeds;
use super::task::Done;
use super::upkeep::Upkeep;
use super::{Orders, Shift, identity, say};
use crate::model::{Error, Fault, Result, WorkerId};
use crate::store::tables::jobs;
use crate::store::{Store, Timeouts};

/// How long a worker that is to end waits for the database. Its lease then covers what it held.
const PATIENCE: Duration = Duration::from_secs(30);

/// How often an error that is not an outage must come before it counts as lasting.
const REFUSALS_BORNE: u32 = 3;

pub struct Pump {
    store: Store,
    desk: Arc<Desk>,
    orders: Orders,
    lease: Lease,
    upkeep: Upkeep,
    lineup: Lineup,
    narrator: Narrator,
    /// Kept until they are committed, however long that takes.
    results: Vec<Done>,
    memory: Memory,
    speeds: Speeds,
    partner: Partner,
    intake: Intake,
    /// The last exchange failed, and may have been committed all the same.
    in_doubt: bool,
    /// The last pulse found nothing to act on, and no job has ended since.
    all_quiet: bool,
    trouble: Option<Trouble>,
    refusals: Refusals,
}

struct Trouble {
    since: Instant,
    rounds: u32,
    told: bool,
}

impl Pump {
    pub fn new(orders: Orders, desk: Arc<Desk>) -> Self {
        let worker = if let Shift::Undo { worker } = orders.shift { Some(worker) } else { None };
        Self {
            store: Store::with_timeouts(
                &orders.site,
                Timeouts { idle: Some(orders.settings.lease), ..Timeouts::default() },
            ),
            desk,
            lease: Lease::new(identity(&orders.settings, &orders.queues, orders.supervised), worker),
            upkeep: Upkeep::new(&orders),
            lineup: Lineup::new(orders.deliveries),
            narrator: Narrator::new(matches!(orders.shift, Shift::Endless { .. })),
            results: Vec::new(),
            memory: Memory::default(),
            speeds: Speeds::default(),
            partner: Partner::new(&orders),
            intake: if worker.is_some() { Intake::Nothing } else { Intake::Everything },
            in_doubt: false,
            all_quiet: worker.is_some(),
            trouble: None,
            refusals: Refusals::default(),
            orders,
        }
    }

    /// The pump's own thread. It lets go of the pump while it waits.
    pub fn run(shared: &Mutex<Option<Self>>, desk: &Desk) -> Result<()> {
        loop {
            let Some((until, eager)) = shared.lock().as_ref().map(Self::wants) else { return Ok(()) };
            desk.await_need(until, eager);
            if let Some(ControlFlow::Break(result)) = shared.lock().as_mut().map(Self::turn) {
                return result;
            }
        }
    }

    /// Commits a lone job's result on the thread that ran it, which would only wait meanwhile. Two threads' wake-ups
    /// cost a fifth of such a commit. Whatever is out of the ordinary is left to the pump's own thread.
    pub fn stand_in(&mut self) {
        let worker =
            self.lease.worker().filter(|_| !self.in_doubt && self.trouble.is_none() && !self.refusals.is_isolating);
        let Some(worker) = worker.filter(|_| Instant::now() < self.next_duty()) else { return };
        let view = self.collect();
        if !self.results.is_empty() && self.exchange(worker, &view).is_err_and(|error| !is_contention(&error)) {
            self.lease.note_outage();
        }
        self.narrator.speak();
    }

    fn turn(&mut self) -> ControlFlow<Result<()>> {
        let view = self.collect();
        let round = self.round(&view);
        self.narrator.speak();
        self.partner.rest_if_idle();
        match round {
            Ok(flow) => {
                if self.trouble.take().is_some_and(|trouble| trouble.told) {
                    say("The database is back.");
                }
                flow.map_break(Ok)
            }
            // With nothing to commit, only its row is left, and that expires.
            Err(_) if view.closing && self.results.is_empty() && !self.desk.has_results() => ControlFlow::Break(Ok(())),
            Err(error) => {
                self.back_off(error, &view).map_or_else(|error| ControlFlow::Break(Err(error)), ControlFlow::Continue)
            }
        }
    }

    fn is_endless(&self) -> bool {
        matches!(self.orders.shift, Shift::Endless { .. })
    }

    fn allowed(&self, intake: Intake) -> Intake {
        if self.upkeep.may_start_jobs { intake } else { Intake::Nothing }
    }

    fn next_duty(&self) -> Instant {
        if self.orders.is_undoing() { self.lease.due() } else { self.lease.due().min(self.upkeep.due) }
    }

    /// Until when it can rest, and whether a clear desk is a reason not to.
    fn wants(&self) -> (Instant, bool) {
        let until = if self.results.is_empty() { self.next_duty() } else { Instant::now() };
        // A worker that drains must look once more before it ends.
        (until, self.lineup.may_find_work(self.allowed(self.intake)) || self.in_doubt || !self.is_endless())
    }

    fn collect(&mut self) -> View {
        let seen = self.results.len();
        let view = self.desk.collect(&mut self.results);
        self.results[seen..].iter().for_each(|done| self.speeds.record(done));
        if view.rung.is_some() {
            self.lineup.expect_jobs();
        }
        self.lineup.may_have_callbacks |= view.rung == Some(Rung::Callbacks);
        if view.intake > self.intake {
            self.intake = view.intake;
        }
        view
    }

    fn round(&mut self, view: &View) -> Result<ControlFlow<()>> {
        let worker = self.lease.keep(&mut self.store, &self.desk)?;
        if let Some(job) = view.turned_slow {
            self.store.run_once(|store| jobs::ungroup(store, job, worker))?;
        }
        if !self.orders.is_undoing() && !view.closing && Instant::now() >= self.upkeep.due {
            let found = self.upkeep.run(&mut self.store, &self.orders, &self.lease)?;
            self.lineup.may_have_jobs |= found.jobs;
            self.lineup.may_have_callbacks |= found.callbacks;
            self.lineup.may_have_deliveries |= found.deliveries;
            self.all_quiet = !found.acted;
            if found.restart {
                self.desk.stop_intake();
            }
        }
        if !self.results.is_empty()
            || self.in_doubt
            || (view.idle && self.lineup.may_find_work(self.allowed(self.intake)))
        {
            match self.exchange(worker, view) {
                Err(error) if is_lasting(&error) && self.refusals.narrow_down(&mut self.results, &error) => {}
                other => other?,
            }
        } else if view.idle && !self.desk.has_results() && (view.closing || !self.is_endless()) {
            if view.closing || self.all_quiet {
                self.lease.end(&mut self.store)?;
                if !view.closing && self.upkeep.may_start_jobs {
                    self.upkeep.janitor.finish(&mut self.store, &self.orders, || self.desk.is_closing());
                }
                return Ok(ControlFlow::Break(()));
            }
            self.upkeep.due = Instant::now();
        }
        Ok(ControlFlow::Continue(()))
    }

    fn exchange(&mut self, worker: WorkerId, view: &View) -> Result<()> {
        let isolates = self.refusals.is_isolating;
        let (results, held_back) =
            self.results.split_at(if isolates { self.results.len().min(1) } else { self.results.len() });
        let on_desk = (std::mem::replace(&mut self.in_doubt, true) || isolates)
            .then(|| self.desk.held().into_iter().chain(held_back.iter().map(|done| done.report.job.id)).collect());
        let (orders, lease, intake, count) =
            (&self.orders, Some(&self.lease), self.allowed(view.intake), results.len());
        let exchange = Exchange {
            orders,
            worker,
            lease,
            lineup: &mut self.lineup,
            speeds: &self.speeds,
            memory: &mut self.memory,
            results,
            intake,
            idle: view.idle,
            room: view.room,
            closing: view.closing,
            on_desk,
        };
        let claims = self.partner.share(&mut self.store, exchange)?;
        self.in_doubt = false;
        if claims.is_none() {
            say("This worker was thought dead, and others have taken its jobs. It carries on with new ones.");
            self.lease.lose(&self.desk);
        }
        self.lineup.may_have_jobs |= self.results.iter().any(Done::is_given_back);
        self.lineup.expect_announced(&self.store);
        self.all_quiet &= self.results.is_empty() || self.orders.is_undoing();
        let claims = claims.unwrap_or_default();
        self.desk.deliver(claims.tasks, claims.doomed, view.recalls);
        self.narrator.count(&self.results[..count]);
        self.results.drain(..count);
        self.refusals.committed(self.results.len());
        Ok(())
    }

    fn back_off(&mut self, error: Error, view: &View) -> Result<()> {
        if matches!(error, Error::Incompatible(_)) {
            return Err(error);
        }
        let stays = self.is_endless() && !view.closing;
        if is_lasting(&error) {
            return self.put_up_with(error, !stays && view.idle);
        }
        let contention = is_contention(&error);
        let trouble = self.trouble.get_or_insert(Trouble { since: Instant::now(), rounds: 0, told: false });
        trouble.rounds += 1;
        // While a handler runs, or its result only waits for a lock, giving up would run it twice.
        if !stays && view.idle && trouble.since.elapsed() > if contention { PATIENCE * 20 } else { PATIENCE } {
            return Err(error);
        }
        if !contention {
            self.lease.note_outage();
            // The tables may have been replaced meanwhile.
            let is_undoing = self.orders.is_undoing();
            (self.upkeep.may_start_jobs, self.all_quiet) = (is_undoing, is_undoing);
            if trouble.rounds > 1 && !std::mem::replace(&mut trouble.told, true) {
                say(format_args!("{error} Trying again."));
            }
        }
        // Short beside the lease, so that this worker is back before others may take it over.
        let longest = if contention {
            Duration::from_millis(20)
        } else {
            Duration::from_secs(1).min(self.orders.settings.lease / 4)
        };
        std::thread::sleep(
            longest.min(Duration::from_millis(1 << trouble.rounds.min(12))).mul_f64(0.5 + fastrand::f64() / 2.0),
        );
        Ok(())
    }

    /// Says why the worker gets nowhere, or gives up.
    fn put_up_with(&mut self, error: Error, may_give_up: bool) -> Result<()> {
        let streak = self.refusals.count();
        if may_give_up
            && streak.count >= REFUSALS_BORNE
            && (self.results.is_empty() || streak.since.elapsed() > PATIENCE)
        {
            return Err(error);
        }
        if streak.count % 300 == REFUSALS_BORNE {
            say(format_args!("{error} Trying again."));
        }
        std::thread::sleep(Duration::from_millis(1 << streak.count.min(10)).min(self.orders.settings.lease / 4));
        Ok(())
    }
}

fn is_lasting(error: &Error) -> bool {
    // Missing tables are created again on the next connection.
    !error.is_temporary() && !matches!(error, Error::Incompatible(_) | Error::Database(Fault::MissingTable, _))
}

fn is_contention(error: &Error) -> bool {
    error.fault() == Some(Fault::Contention)
}
