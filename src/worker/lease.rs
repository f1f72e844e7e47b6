//! A worker's row, whose expiry covers all of its claims.

use std::time::{Duration, Instant};

use super::Desk;
use crate::model::{Result, WorkerId};
use crate::store::Store;
use crate::store::connection::server_status;
use crate::store::tables::workers::{self, Identity};

pub struct Lease {
    identity: Identity,
    worker: Option<WorkerId>,
    renewed: Instant,
    /// Since when this worker could have reached the server without a break.
    healthy_since: Option<Instant>,
    is_new: bool,
}

impl Lease {
    pub fn new(identity: Identity, worker: Option<WorkerId>) -> Self {
        Self { identity, worker, renewed: Instant::now(), healthy_since: None, is_new: worker.is_none() }
    }

    pub fn due(&self) -> Instant {
        self.renewed + self.identity.lease / 5
    }

    pub fn worker(&self) -> Option<WorkerId> {
        self.worker
    }

    /// Registers or renews if it is time to, and returns the id to claim under.
    pub fn keep(&mut self, store: &mut Store, desk: &Desk) -> Result<WorkerId> {
        let (started, lease) = (Instant::now(), self.identity.lease);
        if let Some(worker) = self.worker.filter(|_| started < self.due() && self.healthy_since.is_some()) {
            return Ok(worker);
        }
        let worker = match self.worker {
            Some(worker) if store.run_once(|store| workers::renew(store, worker, lease))? => worker,
            _ => {
                self.lose(desk);
                store.run_once(|store| workers::register(store, &self.identity))?
            }
        };
        self.worker = Some(worker);
        // Whatever held this worker up may have held up the others.
        if self.renewed.elapsed() > lease / 2 {
            self.healthy_since = None;
        }
        if std::mem::take(&mut self.is_new) && store.run_once(|store| server_status::uptime(&mut store.db))? >= lease {
            self.healthy_since = started.checked_sub(lease);
        }
        self.healthy_since.get_or_insert_with(Instant::now);
        self.renewed = started;
        desk.extend_lease(started + lease);
        Ok(worker)
    }

    /// A transaction holds the worker's row, so a long one must renew it before letting go.
    pub fn renew_within(&self, store: &mut Store, worker: WorkerId) -> Result<()> {
        if Instant::now() >= self.due() + Duration::from_millis(100) {
            workers::renew(store, worker, self.identity.lease)?;
        }
        Ok(())
    }

    /// The worker has been taken over, and goes on as a new one.
    pub fn lose(&mut self, desk: &Desk) {
        if self.worker.take().is_some() {
            desk.lose_lease();
        }
    }

    pub fn note_outage(&mut self) {
        (self.healthy_since, self.is_new) = (None, false);
    }

    /// An outage can outlast every lease, so the others get a whole lease to come back.
    pub fn may_take_over(&self) -> bool {
        self.healthy_since.is_some_and(|since| since.elapsed() >= self.identity.lease)
    }

    pub fn end(&mut self, store: &mut Store) -> Result<()> {
        self.worker.map_or(Ok(()), |worker| store.run_once(|store| workers::delete(store, worker)))
    }
}
