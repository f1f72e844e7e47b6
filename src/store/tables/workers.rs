//! One row per live worker. Its lease covers all of that worker's claims.

use std::time::{Duration, Instant};

use super::webhooks::{self, TopicCache};
use crate::model::{Result, Topics, WorkerId};
use crate::store::connection::sql::Text;
use crate::store::schema::meta;
use crate::store::{Lock, Store, Ticket};

/// Who a worker is.
#[derive(Clone, Debug)]
pub struct Identity {
    /// Shared by the workers of one process, and known to its supervisor.
    pub token: u64,
    pub host: String,
    pub pid: u32,
    pub queues: String,
    pub lease: Duration,
}

fn expiry(lease: Duration) -> String {
    format!("UTC_TIMESTAMP(6) + INTERVAL {} SECOND", lease.as_secs())
}

pub fn register(store: &mut Store, who: &Identity) -> Result<WorkerId> {
    let statement = format!(
        "INSERT INTO {} (token, host, pid, queues, started_at, lease_ends_at) VALUES ({}, {}, {}, {}, UTC_TIMESTAMP(), {})",
        store.tables.workers,
        who.token,
        Text(&who.host),
        who.pid,
        Text(&who.queues),
        expiry(who.lease)
    );
    Ok(store.db.execute(statement)?.insert_id)
}

/// Whether the worker still exists.
pub fn renew(store: &mut Store, id: WorkerId, lease: Duration) -> Result<bool> {
    Ok(store
        .db
        .execute(format!("UPDATE {} SET lease_ends_at = {} WHERE id = {id}", store.tables.workers, expiry(lease)))?
        .changed
        > 0)
}

/// The query that keeps others from recovering a worker's jobs until its transaction ends.
pub struct WorkerLock {
    ticket: Ticket,
    /// When it also asked for the topics that have a webhook, if it did.
    asked: Option<Instant>,
}

/// If `topics` is out of date, the same query reads it again, so that a site without webhooks pays no query for them.
pub fn lock(store: &mut Store, id: WorkerId, lock: Lock, topics: &TopicCache) -> Result<WorkerLock> {
    let asked = (!topics.is_fresh()).then(Instant::now);
    let column = if asked.is_some() { webhooks::topics(store) } else { "0".into() };
    let ticket = store.db.select(lock.on(format!("SELECT {column} FROM {} WHERE id = {id}", store.tables.workers)))?;
    Ok(WorkerLock { ticket, asked })
}

impl WorkerLock {
    /// False if the worker was thought dead, and its jobs have been recovered.
    pub fn read(self, store: &mut Store, topics: &mut TopicCache) -> Result<bool> {
        let Some(mut row) = store.db.reply(self.ticket)?.rows.pop() else { return Ok(false) };
        if self.asked.is_some() {
            *topics = TopicCache { topics: Topics(row.get()), read_at: self.asked };
        }
        Ok(true)
    }
}

/// A worker that is inside a transaction is alive, and is left alone.
pub fn lock_expired(store: &mut Store) -> Result<Vec<WorkerId>> {
    lock_where(store, "lease_ends_at < UTC_TIMESTAMP(6)", Lock::SkipLocked)
}

pub fn lock_of_process(store: &mut Store, token: u64) -> Result<Vec<WorkerId>> {
    lock_where(store, &format!("token = {token}"), Lock::Update)
}

/// Reads first, so that the rows of other workers are not locked even for a moment.
fn lock_where(store: &mut Store, condition: &str, lock: Lock) -> Result<Vec<WorkerId>> {
    let table = &store.tables.workers;
    let ids = store.db.rows(format!("SELECT id FROM {table} WHERE {condition}"), |mut row| row.get())?;
    let query = |ids: &str| lock.on(format!("SELECT id FROM {table} WHERE id IN ({ids}) AND {condition}"));
    Ok(store.db.rows_for_ids(&ids, query)?.into_iter().map(|mut row| row.get()).collect())
}

/// Has every worker that is running now, on any host, stop after its job.
pub fn request_restart(store: &mut Store) -> Result<()> {
    let now = store.now();
    meta::raise(&mut store.db, &store.tables, meta::RESTART, now.0)
}

pub fn delete(store: &mut Store, id: WorkerId) -> Result<()> {
    store.db.send(format!("DELETE FROM {} WHERE id = {id}", store.tables.workers))
}
