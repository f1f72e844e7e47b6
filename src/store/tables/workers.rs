//! One row per live worker. Its lease covers all of that worker's claims.

use std::time::{Duration, Instant};

use super::webhooks;
use crate::model::{Result, Topics, WorkerId};
use crate::store::connection::sql::Text;
use crate::store::{Db, Ticket};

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

pub fn register(db: &mut Db, who: &Identity) -> Result<WorkerId> {
    let statement = format!(
        "INSERT INTO {} (token, host, pid, queues, started_at, expires_at) VALUES ({}, {}, {}, {}, UTC_TIMESTAMP(), {})",
        db.tables.workers,
        who.token,
        Text(&who.host),
        who.pid,
        Text(&who.queues),
        expiry(who.lease)
    );
    Ok(db.execute(statement)?.insert_id)
}

/// Whether the worker still exists.
pub fn renew(db: &mut Db, id: WorkerId, lease: Duration) -> Result<bool> {
    Ok(db.execute(format!("UPDATE {} SET expires_at = {} WHERE id = {id}", db.tables.workers, expiry(lease)))?.changed
        > 0)
}

/// The query that keeps a worker from being taken over until its transaction ends.
pub struct WorkerLock {
    ticket: Ticket,
    /// When it asked for the topics that have a webhook, if it did.
    asked: Option<Instant>,
}

pub enum Grip {
    /// The worker's other connection may hold it too.
    Shared,
    Sole,
}

pub fn hold(db: &mut Db, id: WorkerId, grip: Grip) -> Result<WorkerLock> {
    // The webhooks ride along, so that a site without any pays no query for them.
    let asked = (!recall_topics(db)).then(Instant::now);
    let hooked = if asked.is_some() { webhooks::topics(db) } else { "0".into() };
    let lock = if matches!(grip, Grip::Sole) { "FOR UPDATE" } else { "LOCK IN SHARE MODE" };
    let ticket = db.queue(format!("SELECT {hooked} FROM {} WHERE id = {id} {lock}", db.tables.workers))?;
    Ok(WorkerLock { ticket, asked })
}

/// Goes by the topics that the last hold found, unless that is too long ago.
pub fn recall_topics(db: &mut Db) -> bool {
    let known = db.last_hooked.filter(|(asked, _)| asked.elapsed() < webhooks::TRUSTED_FOR);
    known.inspect(|(_, topics)| db.hooked = *topics).is_some()
}

impl WorkerLock {
    /// False if the worker has been taken over already.
    pub fn read(self, db: &mut Db) -> Result<bool> {
        let Some(mut row) = db.reply(self.ticket)?.rows.pop() else { return Ok(false) };
        if let Some(asked) = self.asked {
            db.hooked = Topics(row.get());
            db.last_hooked = Some((asked, db.hooked));
        }
        Ok(true)
    }
}

/// A worker that is inside a transaction is alive, and is left alone.
pub fn lock_expired(db: &mut Db) -> Result<Vec<WorkerId>> {
    let expired = "expires_at < UTC_TIMESTAMP(6)";
    lock_where(db, expired, "SKIP LOCKED")
}

pub fn lock_of_process(db: &mut Db, token: u64) -> Result<Vec<WorkerId>> {
    lock_where(db, &format!("token = {token}"), "")
}

/// Reads first, so that the rows of other workers are not locked even for a moment.
fn lock_where(db: &mut Db, condition: &str, option: &str) -> Result<Vec<WorkerId>> {
    let table = db.tables.workers.clone();
    let ids = db.rows(format!("SELECT id FROM {table} WHERE {condition}"), |mut row| row.get())?;
    let locked = db.rows_for_ids(&ids, |ids| {
        format!("SELECT id FROM {table} WHERE id IN ({ids}) AND {condition} FOR UPDATE {option}")
    })?;
    Ok(locked.into_iter().map(|mut row| row.get()).collect())
}

pub fn delete(db: &mut Db, id: WorkerId) -> Result<()> {
    db.send(format!("DELETE FROM {} WHERE id = {id}", db.tables.workers))
}
