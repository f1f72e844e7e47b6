//! The jobs table: its rows, and what the engine's decisions do to them.

mod claims;
mod queries;

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::Arc;

use itertools::Itertools;
use strum::VariantNames;

pub use self::claims::*;
pub use self::queries::*;
use super::{followers, gates};
use crate::engine::{Requeue, VisitId};
use crate::model::{BATCH_CANCELLED, BatchId, Claim, Job, JobId, JobStatus, Kind, Place, Result, json};
use crate::store::connection::bulk::Inserted;
use crate::store::connection::sql::{At, Id, Opt, Text, one_of, second, text_or_null};
use crate::store::{Db, Row, wake};

/// `lane` is the priority turned round, so that one ascending index gives the order of claims. A job that
/// must not be claimed sits in a lane that no claim reads.
pub fn columns() -> String {
    format!(
        "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
        queue VARCHAR(64) COLLATE utf8mb4_general_ci NOT NULL,
        handler VARCHAR(255) NOT NULL,
        kind {} NOT NULL,
        status {} NOT NULL,
        priority TINYINT UNSIGNED NOT NULL,
        lane TINYINT UNSIGNED NOT NULL,
        attempts SMALLINT UNSIGNED NOT NULL,
        max_attempts SMALLINT UNSIGNED NOT NULL,
        alone BOOL NOT NULL DEFAULT 0,
        worker_id BIGINT UNSIGNED,
        grouped BOOL NOT NULL,
        workflow_id BIGINT UNSIGNED,
        step_index INT UNSIGNED,
        visit BIGINT UNSIGNED NOT NULL,
        branch INT UNSIGNED NOT NULL DEFAULT 0,
        batch_id BIGINT UNSIGNED,
        available_at DATETIME(6) NOT NULL,
        created_at DATETIME NOT NULL,
        reserved_at DATETIME NOT NULL,
        completed_at DATETIME,
        failed_at DATETIME,
        error_message TEXT,
        heartbeat_data LONGTEXT,
        extras MEDIUMTEXT,
        payload LONGTEXT,
        INDEX by_turn (status, queue, lane, available_at),
        INDEX by_owner (workflow_id, visit, batch_id)",
        one_of(Kind::VARIANTS),
        one_of(JobStatus::VARIANTS)
    )
}

pub const OPEN_LANES: [u8; 4] = [0, 1, 2, 3];
/// It waits for another job.
pub const BLOCKED_LANE: u8 = 7;
/// It waits at a gate.
const PARKED_LANE: u8 = 8;
/// Its workflow is paused.
const HELD_LANE: u8 = 9;
const OWN_LANE: &str = "lane = 3 - priority";
const FIELDS: &str = "id, kind, queue, handler, priority, attempts, max_attempts, available_at, alone, \
    workflow_id, step_index, visit, branch, batch_id, extras, payload";

pub fn lane(priority: u8) -> u8 {
    3 - priority.min(3)
}

fn read(row: &mut Row) -> Job {
    let (id, kind, queue, handler) = (row.get(), row.get(), row.name(), row.name());
    let (priority, attempts, max_attempts) = (row.get(), row.get(), row.get());
    let (available_at, alone) = (row.time().unwrap_or_default(), row.flag());
    let (workflow, step, visit, branch) = (row.maybe(), row.get(), row.get(), row.get());
    let place = workflow.map(|workflow| Place { workflow, step, visit, branch });
    let (batch, extras, payload) = (row.maybe(), row.json(), row.string().map(Arc::from));
    Job {
        id,
        kind,
        queue,
        handler,
        payload,
        priority,
        attempts,
        max_attempts,
        available_at,
        place,
        alone,
        batch,
        extras,
        claim: None,
        blocked: false,
    }
}

/// A job that has a claim is inserted as `processing`, which spares the update of claiming it.
pub fn insert<'a>(db: &mut Db, jobs: impl Iterator<Item = &'a Job> + Clone, for_ids: bool) -> Result<Vec<Inserted>> {
    announce(db, jobs.clone().filter(|job| job.claim.is_none()));
    // Each value takes the server time, so these columns are named only when one of the jobs uses them.
    let is_rare = |job: &Job| job.alone || job.batch.is_some() || job.extras.is_some() || job.payload.is_some();
    let any_rare = jobs.clone().any(|job| is_rare(job) || job.place.is_some_and(|place| place.branch > 0));
    let head = format!(
        "INSERT INTO {} (queue, handler, kind, status, priority, lane, attempts, max_attempts, worker_id, grouped, \
         workflow_id, step_index, visit, available_at, created_at, reserved_at{})",
        db.tables.jobs,
        if any_rare { ", alone, branch, batch_id, extras, payload" } else { "" }
    );
    let created = second(db.now()).to_string();
    db.insert_chunks(&head, "", for_ids, jobs, |out, job| {
        let status = if job.claim.is_some() { JobStatus::Processing } else { JobStatus::Pending };
        let (claim, place) = (job.claim.unwrap_or(Claim { worker: 0, grouped: false }), job.place.unwrap_or_default());
        let lane = if job.blocked { BLOCKED_LANE } else { lane(job.priority) };
        write!(out, "{},{},'{}','{status}',{},{lane},", Text(&job.queue), Text(&job.handler), job.kind, job.priority)?;
        write!(out, "{},{},{},{},", job.attempts, job.max_attempts, claim.worker, u8::from(claim.grouped))?;
        write!(out, "{},{},", Opt(job.workflow().map(Id)), Opt(job.place.map(|place| place.step)))?;
        write!(out, "{},{},{created},{created}", place.visit, At(job.available_at))?;
        if any_rare {
            let extras = job.extras.as_ref().map(json);
            let (extras, payload) = (extras.as_ref().map(|extras| extras.get()), job.payload.as_ref());
            write!(out, ",{},{},{},", u8::from(job.alone), place.branch, Opt(job.batch))?;
            write!(out, "{},{}", text_or_null(extras), text_or_null(payload))?;
        }
        Ok(())
    })
}

/// Costs no round trip of its own.
pub fn add(db: &mut Db, jobs: &[Job]) -> Result<()> {
    insert(db, jobs.iter(), false).map(drop)
}

pub fn add_for_ids(db: &mut Db, jobs: &[Job]) -> Result<Vec<JobId>> {
    let inserted = insert(db, jobs.iter(), true)?;
    db.inserted_ids(&inserted)
}

fn announce<'a>(db: &mut Db, jobs: impl Iterator<Item = &'a Job>) {
    // A delivery would only make busy workers look for a callback.
    db.announced.extend(jobs.filter(|job| job.kind != Kind::Webhook).map(|job| &job.queue).dedup().cloned());
}

fn update_where(db: &mut Db, ids: &[JobId], set: &str, condition: &str) -> Result<Vec<crate::store::Ticket>> {
    let table = db.tables.jobs.clone();
    db.for_ids(ids, |ids| format!("UPDATE {table} FORCE INDEX (PRIMARY) SET {set} WHERE id IN ({ids}){condition}"))
}

fn update(db: &mut Db, ids: &[JobId], set: &str) -> Result<()> {
    let table = db.tables.jobs.clone();
    db.for_id_runs(ids, |ids| format!("UPDATE {table} FORCE INDEX (PRIMARY) SET {set} WHERE {ids}")).map(drop)
}

/// The worker makes room for the time. A row that grows has its page rebuilt, which takes twice as long.
pub fn completion(db: &Db) -> String {
    format!("status = 'completed', worker_id = NULL, completed_at = {}", second(db.now()))
}

pub fn complete(db: &mut Db, ids: &[JobId]) -> Result<()> {
    update(db, ids, &completion(db))
}

pub fn requeue(db: &mut Db, jobs: &[Requeue]) -> Result<()> {
    announce(db, jobs.iter().filter(|requeue| requeue.parked.is_none()).map(|requeue| &requeue.job));
    let (table, now) = (db.tables.jobs.clone(), second(db.now()));
    let rows = jobs.iter().map(|Requeue { job, held, parked, error }| {
        let lane = if *held { HELD_LANE } else { parked.as_ref().map_or(lane(job.priority), |_| PARKED_LANE) };
        let mut columns = vec![
            ("status", "'pending'".to_owned()),
            ("lane", lane.to_string()),
            ("attempts", job.attempts.to_string()),
            ("alone", u8::from(job.alone).to_string()),
        ];
        if let Some(error) = error {
            columns.extend([
                ("max_attempts", job.max_attempts.to_string()),
                ("available_at", At(job.available_at).to_string()),
            ]);
            columns.extend([("failed_at", now.to_string()), ("error_message", Text(error).to_string())]);
        }
        (job.id, columns)
    });
    db.update_rows(&table, rows)?;
    let parked = jobs.iter().filter_map(|requeue| Some((requeue.parked.as_ref()?, &requeue.job)));
    parked
        .chunk_by(|(gate, _)| *gate)
        .into_iter()
        .try_for_each(|(gate, jobs)| gates::line_up(db, gate, &jobs.map(|(_, job)| job).collect_vec()))
}

pub fn bury(db: &mut Db, jobs: &[(Job, String)]) -> Result<()> {
    let (table, now) = (db.tables.jobs.clone(), second(db.now()));
    let rows = jobs.iter().map(|(job, reason)| {
        let columns = vec![
            ("status", "'buried'".to_owned()),
            ("attempts", job.attempts.to_string()),
            ("max_attempts", job.max_attempts.to_string()),
            ("failed_at", now.to_string()),
            ("error_message", Text(reason).to_string()),
        ];
        (job.id, columns)
    });
    db.update_rows(&table, rows)
}

/// Gives jobs that have ended all their attempts again. One that still waits for another job goes on waiting.
pub fn revive(db: &mut Db, ids: &[JobId]) -> Result<()> {
    let set = format!(
        "status = 'pending', attempts = 0, alone = 1, available_at = {}, completed_at = NULL, failed_at = NULL, error_message = NULL, \
         lane = IF(lane = {BLOCKED_LANE}, lane, 3 - priority)",
        At(db.now())
    );
    db.announced.insert(wake::EVERY_QUEUE.into());
    update(db, ids, &set)
}

pub fn make_due(db: &mut Db, id: JobId) -> Result<()> {
    db.announced.insert(wake::EVERY_QUEUE.into());
    update(db, &[id], &format!("available_at = LEAST(available_at, {})", At(db.now())))
}

pub fn delete_rows(db: &mut Db, ids: &[JobId]) -> Result<()> {
    let table = db.tables.jobs.clone();
    db.for_ids(ids, |ids| format!("DELETE FROM {table} WHERE id IN ({ids})")).map(drop)
}

pub fn delete(db: &mut Db, ids: &[JobId]) -> Result<()> {
    delete_rows(db, ids)?;
    followers::forget(db, ids)
}

/// Spares one that has been retried since it was chosen.
pub fn delete_completed(db: &mut Db, ids: &[JobId]) -> Result<()> {
    let table = db.tables.jobs.clone();
    db.for_ids(ids, |ids| format!("DELETE FROM {table} WHERE id IN ({ids}) AND status = 'completed'"))?;
    followers::forget(db, ids)
}

pub fn park(db: &mut Db, ids: &[JobId]) -> Result<()> {
    update(db, ids, &format!("lane = {PARKED_LANE}"))
}

/// Returns how many were still parked.
pub fn unpark(db: &mut Db, ids: &[JobId]) -> Result<u64> {
    db.announced.extend(ids.first().map(|_| wake::USERS_QUEUES.into()));
    let tickets = update_where(db, ids, OWN_LANE, &format!(" AND status = 'pending' AND lane = {PARKED_LANE}"))?;
    tickets.into_iter().map(|ticket| Ok(db.reply(ticket)?.changed)).sum()
}

/// What these waited for has completed.
pub fn unblock(db: &mut Db, ids: &[JobId]) -> Result<()> {
    db.announced.extend(ids.first().map(|_| wake::USERS_QUEUES.into()));
    update_where(db, ids, OWN_LANE, &format!(" AND lane = {BLOCKED_LANE}")).map(drop)
}

fn of_visit(at: &VisitId) -> String {
    format!("(workflow_id = {} AND visit = {})", at.workflow, at.visit)
}

fn of_batch(batch: BatchId) -> String {
    format!("(workflow_id IS NULL AND visit = 0 AND batch_id = {batch})")
}

fn update_queued(db: &mut Db, owners: &str, set: &str) -> Result<()> {
    db.send(format!(
        "UPDATE {} FORCE INDEX (by_owner) SET {set} WHERE ({owners}) AND status = 'pending'",
        db.tables.jobs
    ))
}

fn drop_of(db: &mut Db, owners: &str, reason: &str) -> Result<()> {
    update_queued(
        db,
        owners,
        &format!("status = 'buried', failed_at = {}, error_message = {}", second(db.now()), Text(reason)),
    )
}

pub fn drop_queued(db: &mut Db, visits: &[VisitId], reason: &str) -> Result<()> {
    visits.chunks(100).try_for_each(|part| drop_of(db, &part.iter().map(of_visit).join(" OR "), reason))
}

pub fn drop_batch(db: &mut Db, batch: BatchId) -> Result<()> {
    drop_of(db, &of_batch(batch), BATCH_CANCELLED)
}

/// Buries those of these jobs that are queued, since their batch is cancelled.
pub fn drop_from_batch(db: &mut Db, ids: &[JobId]) -> Result<()> {
    let set = format!("status = 'buried', failed_at = {}, error_message = '{BATCH_CANCELLED}'", second(db.now()));
    update_where(db, ids, &set, " AND status = 'pending'").map(drop)
}

pub fn hold(db: &mut Db, visit: VisitId) -> Result<()> {
    update_queued(db, &of_visit(&visit), &format!("lane = {HELD_LANE}"))
}

pub fn release(db: &mut Db, visit: VisitId) -> Result<()> {
    db.announced.insert(wake::EVERY_QUEUE.into());
    update_queued(db, &of_visit(&visit), OWN_LANE)
}

pub fn live_branches(db: &mut Db, visit: VisitId) -> Result<HashSet<u32>> {
    let query = format!(
        "SELECT branch FROM {} FORCE INDEX (by_owner) WHERE {} AND status IN ('pending', 'processing')",
        db.tables.jobs,
        of_visit(&visit)
    );
    Ok(db.rows(query, |mut row| row.get())?.into_iter().collect())
}
