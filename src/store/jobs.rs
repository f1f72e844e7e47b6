use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::sync::Arc;

use itertools::Itertools;
use strum::VariantNames;

use super::bulk::Inserted;
use super::logs::Filter;
use super::sql::{At, Opt, Text, list, one_of, second, text_or_null};
use super::{Db, Row, Ticket, queue_states};
use crate::engine::{Requeue, VisitId};
use crate::model::{CALLBACK_QUEUE, Claim, Entry, Job, JobId, JobStatus, Kind, Logged, Place, Result, WorkerId};

/// `lane` is the priority turned round, so that one ascending index gives the order of claims. A job that
/// must not be claimed sits in a lane that no claim reads.
pub(super) fn columns() -> String {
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
        alone BOOL NOT NULL,
        worker_id BIGINT UNSIGNED NOT NULL,
        grouped BOOL NOT NULL,
        workflow_id BIGINT UNSIGNED,
        step_index INT UNSIGNED,
        visit BIGINT UNSIGNED NOT NULL,
        branch INT UNSIGNED NOT NULL,
        available_at DATETIME(6) NOT NULL,
        created_at DATETIME NOT NULL,
        reserved_at DATETIME NOT NULL,
        completed_at DATETIME,
        failed_at DATETIME,
        error_message TEXT,
        heartbeat_data LONGTEXT,
        payload LONGTEXT,
        INDEX by_turn (status, queue, lane, available_at),
        INDEX by_owner (workflow_id, visit)",
        one_of(Kind::VARIANTS),
        one_of(JobStatus::VARIANTS)
    )
}

pub(super) const OPEN_LANES: [u8; 4] = [0, 1, 2, 3];
const HELD_LANE: u8 = 9;
const FIELDS: &str = "id, kind, queue, handler, priority, attempts, max_attempts, available_at, alone, workflow_id, step_index, visit, branch, payload";

pub(super) fn lane(priority: u8) -> u8 {
    3 - priority.min(3)
}

fn read(row: &mut Row) -> Job {
    let (id, kind, queue, handler) = (row.get(), row.get(), row.name(), row.name());
    let (priority, attempts, max_attempts) = (row.get(), row.get(), row.get());
    let (available_at, alone) = (row.time().unwrap_or_default(), row.flag());
    let (workflow, step, visit, branch) = (row.maybe(), row.get(), row.get(), row.get());
    let place = workflow.map(|workflow| Place { workflow, step, visit, branch });
    let payload = row.string().map(Arc::from);
    Job { id, kind, queue, handler, payload, priority, attempts, max_attempts, available_at, place, alone, claim: None }
}

/// A job that has a claim is inserted as `processing`, which spares the update of claiming it.
pub(super) fn insert<'a>(db: &mut Db, jobs: impl Iterator<Item = &'a Job> + Clone) -> Result<Vec<Inserted>> {
    let now = db.now();
    announce(db, jobs.clone().filter(|job| job.claim.is_none()));
    let head = format!(
        "INSERT INTO {} (queue, handler, kind, status, priority, lane, attempts, max_attempts, alone, worker_id, grouped, \
         workflow_id, step_index, visit, branch, available_at, created_at, reserved_at, payload)",
        db.tables.jobs
    );
    let created = second(now).to_string();
    db.insert_for_ids(&head, jobs, |out, job| {
        let status = if job.claim.is_some() { JobStatus::Processing } else { JobStatus::Pending };
        let (claim, place) = (job.claim.unwrap_or(Claim { worker: 0, grouped: false }), job.place.unwrap_or_default());
        write!(
            out,
            "{},{},'{}','{status}',{},{},",
            Text(&job.queue),
            Text(&job.handler),
            job.kind,
            job.priority,
            lane(job.priority)
        )?;
        write!(
            out,
            "{},{},{},{},{},",
            job.attempts,
            job.max_attempts,
            u8::from(job.alone),
            claim.worker,
            u8::from(claim.grouped)
        )?;
        write!(
            out,
            "{},{},{},{},",
            Opt(job.workflow()),
            Opt(job.place.map(|place| place.step)),
            place.visit,
            place.branch
        )?;
        write!(out, "{},{created},{created},{}", At(job.available_at), text_or_null(job.payload.as_ref()))
    })
}

fn announce<'a>(db: &mut Db, jobs: impl Iterator<Item = &'a Job>) {
    db.announced.extend(jobs.map(|job| &job.queue).dedup().cloned());
}

/// Locks the jobs that are next in a queue, and reads no others.
pub fn lock_next(db: &mut Db, queue: &str, most: usize) -> Result<Vec<Job>> {
    let query = format!(
        "SELECT {FIELDS} FROM {} FORCE INDEX (by_turn) WHERE status = 'pending' AND queue = {} AND lane IN ({}) \
         AND available_at <= UTC_TIMESTAMP(6) ORDER BY lane, available_at, id LIMIT {most} FOR UPDATE SKIP LOCKED",
        db.tables.jobs,
        Text(queue),
        list(OPEN_LANES),
    );
    db.rows(query, |mut row| read(&mut row))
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

fn update(db: &mut Db, ids: &[JobId], set: &str) -> Result<()> {
    let table = db.tables.jobs.clone();
    db.for_ids(ids, |ids| format!("UPDATE {table} FORCE INDEX (PRIMARY) SET {set} WHERE id IN ({ids})")).map(drop)
}

/// The query that tells which of a worker's jobs are still its own, and locks them.
pub struct Fence(Vec<Ticket>);

pub fn fence(db: &mut Db, ids: &[JobId], worker: WorkerId) -> Result<Fence> {
    let table = db.tables.jobs.clone();
    let query = |ids: &str| {
        format!(
            "SELECT id, attempts FROM {table} FORCE INDEX (PRIMARY) WHERE id IN ({ids}) AND status = 'processing' AND worker_id = {worker} FOR UPDATE"
        )
    };
    db.for_ids(ids, query).map(Fence)
}

impl Fence {
    /// Each job with its attempt, which tells one claim on it from the next.
    pub fn read(self, db: &mut Db) -> Result<HashSet<(JobId, u32)>> {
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

/// A `started` entry for each attempt that is known to be under way.
pub fn running(db: &mut Db, filter: &Filter) -> Result<Vec<Entry>> {
    let since = filter.since.map(|since| format!("reserved_at >= {}", second(since)));
    let conditions = filter.conditions("id").chain(since).map(|condition| format!(" AND {condition}")).join("");
    let query = format!(
        "SELECT id, workflow_id, step_index, kind, handler, queue, attempts, reserved_at FROM {} FORCE INDEX (by_turn) \
         WHERE status = 'processing' AND NOT grouped AND queue <> '{CALLBACK_QUEUE}'{conditions}",
        db.tables.jobs
    );
    db.rows(query, |mut row| Entry {
        event: Logged::Started,
        job: row.maybe(),
        workflow: row.maybe(),
        step: row.maybe(),
        kind: row.maybe(),
        handler: row.name(),
        queue: row.name(),
        attempt: row.maybe(),
        at: row.time().unwrap_or_default(),
        ..Entry::default()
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

pub(super) fn complete(db: &mut Db, ids: &[JobId]) -> Result<()> {
    update(db, ids, &format!("status = 'completed', completed_at = {}", second(db.now())))
}

pub(super) fn requeue(db: &mut Db, jobs: &[Requeue]) -> Result<()> {
    announce(db, jobs.iter().map(|requeue| &requeue.job));
    let (table, now) = (db.tables.jobs.clone(), second(db.now()));
    let rows = jobs.iter().map(|Requeue { job, held, error }| {
        let mut columns = vec![
            ("status", "'pending'".to_owned()),
            ("lane", if *held { HELD_LANE } else { lane(job.priority) }.to_string()),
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
    db.update_rows(&table, rows)
}

pub(super) fn bury(db: &mut Db, jobs: &[(Job, String)]) -> Result<()> {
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

pub fn delete(db: &mut Db, ids: &[JobId]) -> Result<()> {
    let table = db.tables.jobs.clone();
    db.for_ids(ids, |ids| format!("DELETE FROM {table} WHERE id IN ({ids})")).map(drop)
}

/// Changes the queued jobs of some visits.
fn update_queued(db: &mut Db, visits: &[VisitId], set: &str) -> Result<()> {
    visits.chunks(100).try_for_each(|part| {
        let visits =
            part.iter().map(|at| format!("(workflow_id = {} AND visit = {})", at.workflow, at.visit)).join(" OR ");
        db.send(format!(
            "UPDATE {} FORCE INDEX (by_owner) SET {set} WHERE ({visits}) AND status = 'pending'",
            db.tables.jobs
        ))
    })
}

pub(super) fn drop_queued(db: &mut Db, visits: &[VisitId], reason: &str) -> Result<()> {
    update_queued(
        db,
        visits,
        &format!("status = 'buried', failed_at = {}, error_message = {}", second(db.now()), Text(reason)),
    )
}

pub(super) fn hold(db: &mut Db, visit: VisitId) -> Result<()> {
    update_queued(db, &[visit], &format!("lane = {HELD_LANE}"))
}

pub(super) fn release(db: &mut Db, visit: VisitId) -> Result<()> {
    db.announced.insert(super::bell::EVERY_QUEUE.into());
    update_queued(db, &[visit], "lane = 3 - priority")
}

pub(super) fn live_branches(db: &mut Db, at: VisitId) -> Result<HashSet<u32>> {
    let query = format!(
        "SELECT branch FROM {} FORCE INDEX (by_owner) WHERE workflow_id = {} AND visit = {} AND status IN ('pending', 'processing')",
        db.tables.jobs, at.workflow, at.visit
    );
    Ok(db.rows(query, |mut row| row.get())?.into_iter().collect())
}

/// How many jobs of users' queues have each status.
pub fn count_by_status(db: &mut Db, queue: Option<&str>) -> Result<HashMap<String, u64>> {
    let filter = queue.map(|queue| {
        format!("AND status IN ({}) AND queue = {}", list(JobStatus::VARIANTS.iter().map(Text)), Text(queue))
    });
    let query = format!(
        "SELECT status, COUNT(*) FROM {} FORCE INDEX (by_turn) WHERE queue <> '{CALLBACK_QUEUE}' {} GROUP BY status",
        db.tables.jobs,
        filter.unwrap_or_default()
    );
    Ok(db.rows(query, |mut row| (row.get(), row.get()))?.into_iter().collect())
}

/// How many jobs of these queues are due or running, up to `most`.
pub fn backlog(db: &mut Db, queues: &[Arc<str>], most: usize) -> Result<usize> {
    let counts = queues.iter().map(|queue| {
        format!(
            "(SELECT COUNT(*) FROM (SELECT 1 FROM {} FORCE INDEX (by_turn) WHERE status IN ('pending', 'processing') AND queue = {} \
             AND lane IN ({}) AND available_at <= UTC_TIMESTAMP(6) AND {} LIMIT {most}) AS due)",
            db.tables.jobs,
            Text(queue),
            list(OPEN_LANES),
            queue_states::is_open(db, queue)
        )
    });
    let query = format!("SELECT {}", counts.format(" + "));
    Ok(db.row(query)?.unwrap_or_default().get())
}
