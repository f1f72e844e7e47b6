//! The jobs table: its rows, and what the engine's decisions do to them.

mod claims;
mod queries;

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::Arc;

use itertools::Itertools;

pub use self::claims::*;
pub use self::queries::*;
use super::followers;
use crate::engine::{Requeue, VisitId};
use crate::model::{BATCH_CANCELLED, BatchId, Claim, Extras, Job, JobId, JobStatus, Kind, Place, Result, json};
use crate::store::connection::bulk::{Inserted, id_conditions};
use crate::store::connection::sql::{At, Id, Opt, Text, second, text_or_null};
use crate::store::{Row, Store, wake};

pub const OPEN_LANES: [u8; 4] = [0, 1, 2, 3];
/// The lane of jobs that wait for another job.
pub const BLOCKED_LANE: u8 = 7;
/// The lane of jobs that wait at a gate.
const PARKED_LANE: u8 = 8;
/// The lane of jobs whose workflow is paused.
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
    let (batch, extras, payload) = (row.maybe(), row.try_json(), row.string().map(Arc::from));
    let damaged = |error| Extras {
        damage: Some(format!("The stored options of job {id} are damaged: {error}.")),
        ..Extras::default()
    };
    let extras = extras.unwrap_or_else(|error| Some(Arc::new(damaged(error))));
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

/// Queues the insert of jobs. One that has a claim is inserted as `processing`, which saves the update that claims it.
pub fn insert<'a>(
    store: &mut Store,
    jobs: impl Iterator<Item = &'a Job> + Clone,
    for_ids: bool,
) -> Result<Vec<Inserted>> {
    announce(store, jobs.clone().filter(|job| job.claim.is_none()));
    // Each value takes the server time, so these columns are named only when one of the jobs uses them.
    let is_rare = |job: &Job| job.alone || job.batch.is_some() || job.extras.is_some() || job.payload.is_some();
    let any_rare = jobs.clone().any(|job| is_rare(job) || job.place.is_some_and(|place| place.branch > 0));
    let head = format!(
        "INSERT INTO {} (queue, handler, kind, status, priority, lane, attempts, max_attempts, worker_id, grouped, \
         workflow_id, step_index, visit, available_at, created_at, reserved_at{})",
        store.tables.jobs,
        if any_rare { ", alone, branch, batch_id, extras, payload" } else { "" }
    );
    let created = second(store.now()).to_string();
    store.db.insert_chunks(&head, "", for_ids, jobs, |out, job| {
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

/// Inserts jobs without reading their ids, so it needs no round trip of its own.
pub fn add(store: &mut Store, jobs: &[Job]) -> Result<()> {
    insert(store, jobs.iter(), false).map(drop)
}

pub fn add_for_ids(store: &mut Store, jobs: &[Job]) -> Result<Vec<JobId>> {
    let inserted = insert(store, jobs.iter(), true)?;
    store.db.inserted_ids(&inserted)
}

fn announce<'a>(store: &mut Store, jobs: impl Iterator<Item = &'a Job>) {
    // Webhook deliveries wake nobody: that would only make busy workers look for a callback.
    store.wakeups.extend(jobs.filter(|job| job.kind != Kind::Webhook).map(|job| &job.queue).dedup().cloned());
}

fn update_where(store: &mut Store, ids: &[JobId], set: &str, condition: &str) -> Result<Vec<crate::store::Ticket>> {
    let table = &store.tables.jobs;
    store
        .db
        .for_ids(ids, |ids| format!("UPDATE {table} FORCE INDEX (PRIMARY) SET {set} WHERE id IN ({ids}){condition}"))
}

fn update(store: &mut Store, ids: &[JobId], set: &str) -> Result<()> {
    let table = &store.tables.jobs;
    id_conditions(ids)
        .iter()
        .try_for_each(|ids| store.db.send(format!("UPDATE {table} FORCE INDEX (PRIMARY) SET {set} WHERE {ids}")))
}

/// The assignments that mark a job completed. Clearing `worker_id` makes room for `completed_at`:
/// a row that grows has its page rebuilt, which takes twice as long.
pub fn completion(store: &Store) -> String {
    format!("status = 'completed', worker_id = NULL, completed_at = {}", second(store.now()))
}

pub fn complete(store: &mut Store, ids: &[JobId]) -> Result<()> {
    update(store, ids, &completion(store))
}

pub fn requeue(store: &mut Store, jobs: &[Requeue]) -> Result<()> {
    announce(store, jobs.iter().filter(|requeue| requeue.parked.is_none()).map(|requeue| &requeue.job));
    let (table, now) = (&store.tables.jobs, second(store.now()));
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
    store.db.update_rows(table, rows)
}

pub fn bury(store: &mut Store, jobs: &[(Job, String)]) -> Result<()> {
    let (table, now) = (&store.tables.jobs, second(store.now()));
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
    store.db.update_rows(table, rows)
}

/// Requeues jobs that have ended, with their attempts reset. One that still waits for another job goes on waiting.
pub fn revive(store: &mut Store, ids: &[JobId]) -> Result<()> {
    let set = format!(
        "status = 'pending', attempts = 0, alone = 1, available_at = {}, completed_at = NULL, failed_at = NULL, error_message = NULL, \
         lane = IF(lane = {BLOCKED_LANE}, lane, 3 - priority)",
        At(store.now())
    );
    store.wakeups.insert(wake::EVERY_QUEUE.into());
    update(store, ids, &set)
}

pub fn make_due(store: &mut Store, id: JobId) -> Result<()> {
    store.wakeups.insert(wake::EVERY_QUEUE.into());
    update(store, &[id], &format!("available_at = LEAST(available_at, {})", At(store.now())))
}

pub fn delete_rows(store: &mut Store, ids: &[JobId]) -> Result<()> {
    let table = &store.tables.jobs;
    store.db.for_ids(ids, |ids| format!("DELETE FROM {table} WHERE id IN ({ids})")).map(drop)
}

pub fn delete(store: &mut Store, ids: &[JobId]) -> Result<()> {
    delete_rows(store, ids)?;
    followers::forget(store, ids)
}

/// Deletes completed jobs, except any that has been retried since it was selected.
pub fn delete_completed(store: &mut Store, ids: &[JobId]) -> Result<()> {
    let table = &store.tables.jobs;
    store.db.for_ids(ids, |ids| format!("DELETE FROM {table} WHERE id IN ({ids}) AND status = 'completed'"))?;
    followers::forget(store, ids)
}

pub fn park(store: &mut Store, ids: &[JobId]) -> Result<()> {
    update(store, ids, &format!("lane = {PARKED_LANE}"))
}

/// Returns parked jobs to their lanes, and counts those that were still parked.
pub fn unpark(store: &mut Store, ids: &[JobId]) -> Result<u64> {
    store.wakeups.extend(ids.first().map(|_| wake::USERS_QUEUES.into()));
    let tickets = update_where(store, ids, OWN_LANE, &format!(" AND status = 'pending' AND lane = {PARKED_LANE}"))?;
    tickets.into_iter().map(|ticket| Ok(store.db.reply(ticket)?.changed)).sum()
}

/// Returns blocked jobs to their lanes, once they no longer wait for another job.
pub fn unblock(store: &mut Store, ids: &[JobId]) -> Result<()> {
    store.wakeups.extend(ids.first().map(|_| wake::USERS_QUEUES.into()));
    update_where(store, ids, OWN_LANE, &format!(" AND lane = {BLOCKED_LANE}")).map(drop)
}

fn of_visit(at: &VisitId) -> String {
    format!("(workflow_id = {} AND visit = {})", at.workflow, at.visit)
}

fn of_batch(batch: BatchId) -> String {
    format!("(workflow_id IS NULL AND visit = 0 AND batch_id = {batch})")
}

fn update_queued(store: &mut Store, owners: &str, set: &str) -> Result<()> {
    store.db.send(format!(
        "UPDATE {} FORCE INDEX (by_owner) SET {set} WHERE ({owners}) AND status = 'pending'",
        store.tables.jobs
    ))
}

fn drop_of(store: &mut Store, owners: &str, reason: &str) -> Result<()> {
    update_queued(
        store,
        owners,
        &format!("status = 'buried', failed_at = {}, error_message = {}", second(store.now()), Text(reason)),
    )
}

pub fn drop_queued(store: &mut Store, visits: &[VisitId], reason: &str) -> Result<()> {
    visits.chunks(100).try_for_each(|part| drop_of(store, &part.iter().map(of_visit).join(" OR "), reason))
}

pub fn drop_batch(store: &mut Store, batch: BatchId) -> Result<()> {
    drop_of(store, &of_batch(batch), BATCH_CANCELLED)
}

/// Buries those of these jobs that are queued, since their batch is cancelled.
pub fn drop_from_batch(store: &mut Store, ids: &[JobId]) -> Result<()> {
    let set = format!("status = 'buried', failed_at = {}, error_message = '{BATCH_CANCELLED}'", second(store.now()));
    update_where(store, ids, &set, " AND status = 'pending'").map(drop)
}

pub fn hold(store: &mut Store, visit: VisitId) -> Result<()> {
    update_queued(store, &of_visit(&visit), &format!("lane = {HELD_LANE}"))
}

pub fn release(store: &mut Store, visit: VisitId) -> Result<()> {
    store.wakeups.insert(wake::EVERY_QUEUE.into());
    update_queued(store, &of_visit(&visit), OWN_LANE)
}

pub fn live_branches(store: &mut Store, visit: VisitId) -> Result<HashSet<u32>> {
    let query = format!(
        "SELECT branch FROM {} FORCE INDEX (by_owner) WHERE {} AND status IN ('pending', 'processing')",
        store.tables.jobs,
        of_visit(&visit)
    );
    Ok(store.db.rows(query, |mut row| row.get())?.into_iter().collect())
}
