//! Claiming jobs, and checking that a worker's claims still hold.

use std::collections::HashMap;

use itertools::Itertools;

use super::{FIELDS, OPEN_LANES, lane, read, update};
use crate::model::{CALLBACK_QUEUE, Claim, Job, JobId, Result, Time, WorkerId};
use crate::store::connection::bulk::id_conditions;
use crate::store::connection::sql::{At, in_queue, second, text_or_null};
use crate::store::{Lock, Store, Ticket};

/// The index position of the first job that is due in a queue.
#[derive(Clone, Copy)]
pub struct QueueHead {
    lane: u8,
    available_at: Time,
    id: JobId,
}

impl QueueHead {
    pub fn priority(self) -> u8 {
        // `lane()` is its own inverse, so it also turns a lane into a priority.
        lane(self.lane)
    }
}

pub struct Probe<'a>(&'a str, Ticket);

/// Queues a non-locking read of a queue's head, where a claim then starts. The index keeps dead entries for claimed
/// jobs until the server purges them, and a locking read takes thirty times as long to pass those.
pub fn probe<'a>(store: &mut Store, queue: &'a str) -> Result<Probe<'a>> {
    probe_where(store, queue, "")
}

/// As `probe`, with an optional condition on the lane. The query avoids a range where it can, since the server passes
/// every dead entry behind a range before it sees the end.
fn probe_where<'a>(store: &mut Store, queue: &'a str, lanes: &str) -> Result<Probe<'a>> {
    let query = next_in(store, "lane, available_at, id, available_at <= UTC_TIMESTAMP(6)", queue, lanes, 1);
    store.db.select(query).map(|ticket| Probe(queue, ticket))
}

impl Probe<'_> {
    pub fn read(self, store: &mut Store) -> Result<Option<QueueHead>> {
        let Some(mut row) = store.db.reply(self.1)?.rows.pop() else { return Ok(None) };
        let front = QueueHead { lane: row.get(), available_at: row.time().unwrap_or_default(), id: row.get() };
        match (OPEN_LANES.contains(&front.lane), row.flag()) {
            (true, true) => Ok(Some(front)),
            (true, false) if front.priority() > 0 => {
                probe_where(store, self.0, &format!("AND lane > {}", front.lane))?.read(store)
            }
            _ => Ok(None),
        }
    }
}

/// Locks the jobs that are next in a queue, and reads no others.
pub fn lock_next(store: &mut Store, queue: &str, front: QueueHead, most: usize) -> Result<Vec<Job>> {
    let (lane, time, id) = (front.lane, At(front.available_at), front.id);
    let later = OPEN_LANES.iter().filter(|&&other| other > lane).map(|other| format!(" OR lane = {other}")).join("");
    let lanes = format!(
        "(lane = {lane} AND available_at = {time} AND id >= {id}) OR (lane = {lane} AND available_at > {time}){later}"
    );
    lock_next_in(store, queue, &lanes, most)
}

/// Locks the next callback job of this priority.
pub fn lock_callback(store: &mut Store, priority: u8, has_wordpress: bool) -> Result<Vec<Job>> {
    let kinds = if has_wordpress { "" } else { " AND kind <> 'actions'" };
    lock_next_in(store, CALLBACK_QUEUE, &format!("lane = {}{kinds}", lane(priority)), 1)
}

/// The jobs that are due ahead of this one in its queue, without their payloads. A claim has passed over them because
/// another worker had them locked, or because they have only just come back.
pub fn ahead_of(store: &mut Store, job: &Job, most: usize) -> Result<Vec<Job>> {
    let (own, time, id) = (lane(job.priority), At(job.available_at), job.id);
    let higher = (0..own).map(|other| format!(" OR (lane = {other} AND available_at <= UTC_TIMESTAMP(6))")).join("");
    let ahead = format!(
        "AND ((lane = {own} AND available_at < {time}) OR (lane = {own} AND available_at = {time} AND id < {id}){higher})"
    );
    store
        .db
        .rows(next_in(store, &FIELDS.replace("payload", "NULL"), &job.queue, &ahead, most), |mut row| read(&mut row))
}

/// Runs a claim's query on a lane that no job has, to see whether the server takes it.
pub fn lock_nothing(store: &mut Store) -> Result<()> {
    lock_next_in(store, CALLBACK_QUEUE, &format!("lane = {}", u8::MAX), 1).map(drop)
}

fn lock_next_in(store: &mut Store, queue: &str, lanes: &str, most: usize) -> Result<Vec<Job>> {
    let due = format!("AND ({lanes}) AND available_at <= UTC_TIMESTAMP(6)");
    store.db.rows(Lock::SkipLocked.on(next_in(store, FIELDS, queue, &due, most)), |mut row| read(&mut row))
}

fn next_in(store: &Store, columns: &str, queue: &str, conditions: &str, most: usize) -> String {
    format!(
        "SELECT {columns} FROM {} FORCE INDEX (by_turn) WHERE status = 'pending' AND {} {conditions} \
         ORDER BY lane, available_at, id LIMIT {most}",
        store.tables.jobs,
        in_queue(queue),
    )
}

/// Records the claim on jobs that this transaction has locked.
pub fn claim(store: &mut Store, ids: &[JobId], claim: Claim) -> Result<()> {
    let set = format!(
        "status = 'processing', attempts = attempts + 1, worker_id = {}, grouped = {}, reserved_at = {}",
        claim.worker,
        u8::from(claim.grouped),
        second(store.now())
    );
    update(store, ids, &set)
}

/// The query that tells which of a worker's jobs are still its own, and locks them.
pub struct Fence(Vec<Ticket>);

pub fn fence(store: &mut Store, ids: &[JobId], worker: WorkerId) -> Result<Fence> {
    let table = &store.tables.jobs;
    let query = |ids: &str| {
        format!(
            "SELECT id, attempts FROM {table} FORCE INDEX (PRIMARY) WHERE status = 'processing' AND worker_id = {worker} AND {ids}"
        )
    };
    id_conditions(ids).iter().map(|ids| store.db.select(Lock::Update.on(query(ids)))).collect::<Result<_>>().map(Fence)
}

impl Fence {
    /// The attempt number of each job that is still claimed, which tells one claim on it from the next.
    pub fn read(self, store: &mut Store) -> Result<HashMap<JobId, u32>> {
        Ok(store.db.all_rows(self.0)?.into_iter().map(|mut row| (row.get(), row.get())).collect())
    }
}

/// The jobs that a worker has claimed. The worker's row must be locked, so that they stay as they are.
pub fn claimed_by(store: &mut Store, worker: WorkerId) -> Result<Vec<Job>> {
    let query = format!(
        "SELECT {FIELDS}, grouped FROM {} FORCE INDEX (by_turn) WHERE status = 'processing' AND worker_id = {worker}",
        store.tables.jobs
    );
    store.db.rows(query, |mut row| {
        let job = read(&mut row);
        Job { claim: Some(Claim { worker, grouped: row.flag() }), ..job }
    })
}

/// Records that a job is no longer part of a group: it turned out slow, and is now the only job its worker holds.
pub fn ungroup(store: &mut Store, id: JobId, worker: WorkerId) -> Result<()> {
    store.db.send(format!("UPDATE {} SET grouped = 0 WHERE id = {id} AND worker_id = {worker}", store.tables.jobs))
}

pub fn beat(store: &mut Store, id: JobId, worker: WorkerId, progress: Option<&str>) -> Result<()> {
    store.db.send(format!(
        "UPDATE {} SET reserved_at = {}, heartbeat_data = COALESCE({}, heartbeat_data) WHERE id = {id} AND status = 'processing' AND worker_id = {worker}",
        store.tables.jobs,
        second(store.now()),
        text_or_null(progress)
    ))
}
