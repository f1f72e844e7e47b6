//! Taking jobs, and proving that they are still one's own.

use std::collections::HashMap;

use itertools::Itertools;

use super::{FIELDS, OPEN_LANES, lane, read, update};
use crate::model::{CALLBACK_QUEUE, Claim, Job, JobId, Result, Time, WorkerId};
use crate::store::connection::sql::{At, Text, second, text_or_null};
use crate::store::{Db, Ticket};

/// The place of the first job that is due in a queue.
#[derive(Clone, Copy)]
pub struct QueueHead {
    lane: u8,
    available_at: Time,
    id: JobId,
}

impl QueueHead {
    pub fn priority(self) -> u8 {
        // Turning it round again.
        lane(self.lane)
    }
}

pub struct Probe<'a>(&'a str, Ticket);

/// The index keeps the entries of claimed jobs until the server gets round to them. A locking read takes thirty times
/// as long to pass those as this one does, so a claim starts where this has found the first live one.
pub fn probe<'a>(db: &mut Db, queue: &'a str) -> Result<Probe<'a>> {
    probe_where(db, queue, "")
}

/// It names no range if it can help it: the server passes every dead entry behind a range before it sees the end.
fn probe_where<'a>(db: &mut Db, queue: &'a str, lanes: &str) -> Result<Probe<'a>> {
    let query = next_in(db, "lane, available_at, id, available_at <= UTC_TIMESTAMP(6)", queue, lanes, 1);
    db.queue(query).map(|ticket| Probe(queue, ticket))
}

impl Probe<'_> {
    pub fn read(self, db: &mut Db) -> Result<Option<QueueHead>> {
        let Some(mut row) = db.reply(self.1)?.rows.pop() else { return Ok(None) };
        let front = QueueHead { lane: row.get(), available_at: row.time().unwrap_or_default(), id: row.get() };
        match (OPEN_LANES.contains(&front.lane), row.flag()) {
            (true, true) => Ok(Some(front)),
            (true, false) if front.priority() > 0 => {
                probe_where(db, self.0, &format!("AND lane > {}", front.lane))?.read(db)
            }
            _ => Ok(None),
        }
    }
}

/// Locks the jobs that are next in a queue, and reads no others.
pub fn lock_next(db: &mut Db, queue: &str, front: QueueHead, most: usize) -> Result<Vec<Job>> {
    let (lane, time, id) = (front.lane, At(front.available_at), front.id);
    let later = OPEN_LANES.iter().filter(|&&other| other > lane).map(|other| format!(" OR lane = {other}")).join("");
    let lanes = format!(
        "(lane = {lane} AND available_at = {time} AND id >= {id}) OR (lane = {lane} AND available_at > {time}){later}"
    );
    lock_next_in(db, queue, &lanes, most)
}

/// The next callback of this priority.
pub fn lock_callback(db: &mut Db, priority: u8) -> Result<Vec<Job>> {
    lock_next_in(db, CALLBACK_QUEUE, &format!("lane = {}", lane(priority)), 1)
}

fn lock_next_in(db: &mut Db, queue: &str, lanes: &str, most: usize) -> Result<Vec<Job>> {
    let due = format!("AND ({lanes}) AND available_at <= UTC_TIMESTAMP(6)");
    db.rows(next_in(db, FIELDS, queue, &due, most) + " FOR UPDATE SKIP LOCKED", |mut row| read(&mut row))
}

fn next_in(db: &Db, columns: &str, queue: &str, conditions: &str, most: usize) -> String {
    format!(
        "SELECT {columns} FROM {} FORCE INDEX (by_turn) WHERE status = 'pending' AND queue = {} {conditions} \
         ORDER BY lane, available_at, id LIMIT {most}",
        db.tables.jobs,
        Text(queue),
    )
}

/// Records the claim on jobs that this transaction has locked.
pub fn claim(db: &mut Db, ids: &[JobId], claim: Claim) -> Result<()> {
    let set = format!(
        "status = 'processing', attempts = attempts + 1, worker_id = {}, grouped = {}, reserved_at = {}",
        claim.worker,
        u8::from(claim.grouped),
        second(db.now())
    );
    update(db, ids, &set)
}

/// The query that tells which of a worker's jobs are still its own, and locks them.
pub struct Fence(Vec<Ticket>);

pub fn fence(db: &mut Db, ids: &[JobId], worker: WorkerId) -> Result<Fence> {
    let table = db.tables.jobs.clone();
    let query = |ids: &str| {
        format!(
            "SELECT id, attempts FROM {table} FORCE INDEX (PRIMARY) WHERE status = 'processing' AND worker_id = {worker} AND {ids} FOR UPDATE"
        )
    };
    db.for_id_runs(ids, query).map(Fence)
}

impl Fence {
    /// Each job with its attempt, which tells one claim on it from the next.
    pub fn read(self, db: &mut Db) -> Result<HashMap<JobId, u32>> {
        Ok(db.all_rows(self.0)?.into_iter().map(|mut row| (row.get(), row.get())).collect())
    }
}

/// A worker's jobs. Its row must be locked, so that they stay as they are.
pub fn claimed_by(db: &mut Db, worker: WorkerId) -> Result<Vec<Job>> {
    let query = format!(
        "SELECT {FIELDS}, grouped FROM {} FORCE INDEX (by_turn) WHERE status = 'processing' AND worker_id = {worker}",
        db.tables.jobs
    );
    db.rows(query, |mut row| {
        let job = read(&mut row);
        Job { claim: Some(Claim { worker, grouped: row.flag() }), ..job }
    })
}

/// One of a group turned slow, and is now the only job its worker holds.
pub fn ungroup(db: &mut Db, id: JobId, worker: WorkerId) -> Result<()> {
    db.send(format!("UPDATE {} SET grouped = 0 WHERE id = {id} AND worker_id = {worker}", db.tables.jobs))
}

pub fn beat(db: &mut Db, id: JobId, worker: WorkerId, progress: Option<&str>) -> Result<()> {
    db.send(format!(
        "UPDATE {} SET reserved_at = {}, heartbeat_data = COALESCE({}, heartbeat_data) WHERE id = {id} AND status = 'processing' AND worker_id = {worker}",
        db.tables.jobs,
        second(db.now()),
        text_or_null(progress)
    ))
}
