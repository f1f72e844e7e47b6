//! Reads jobs from 0.22's table, and inserts them into ours.

use std::fmt::Write;
use std::sync::Arc;

use super::slice::utc;
use super::{PAST_VISIT, Slice};
use crate::model::{Job, JobId, JobStatus, Kind, Limits, Place, Result, Time, json};
use crate::store::connection::sql::{At, Opt, Text, text_or_null};
use crate::store::tables::jobs;
use crate::store::{Row, Store};

/// A job from the old table, with the columns that `Job` has no field for.
pub struct OldJob {
    pub job: Job,
    pub status: JobStatus,
    pub limits: Limits,
    pub is_unique: bool,
    pub follows: Option<JobId>,
    pub created_at: Option<Time>,
    reserved_at: Option<Time>,
    completed_at: Option<Time>,
    pub failed_at: Option<Time>,
    pub error: Option<String>,
    heartbeat: Option<String>,
    pub batch_is_cancelled: bool,
    pub follows_a_step: bool,
}

pub fn load(store: &mut Store, slice: &Slice) -> Result<Vec<OldJob>> {
    let table = &slice.old["jobs"];
    let times = ["j.created_at", "COALESCE(j.reserved_at, j.created_at)", "j.completed_at", "j.failed_at"].map(utc);
    let cancelled = slice.old.get("batches").map_or("0".into(), |batches| {
        format!("(SELECT cancelled_at IS NOT NULL FROM {batches} WHERE id = j.batch_id)")
    });
    let query = format!(
        "SELECT j.id, j.queue, j.handler, j.payload, j.priority, j.attempts, j.max_attempts, j.available_at, j.workflow_id, \
         j.step_index, j.batch_id, j.depends_on IS NOT NULL AND NOT (d.status <=> 'completed'), j.status, j.concurrency_group, \
         j.concurrency_limit, j.cost_units, j.payload_hash IS NOT NULL, j.depends_on, {}, j.error_message, j.heartbeat_data, \
         {cancelled}, d.workflow_id IS NOT NULL \
         FROM {table} j LEFT JOIN {table} d ON d.id = j.depends_on WHERE {} ORDER BY j.id",
        times.join(", "),
        slice.holds("j.id")
    );
    store.db.rows(query, read)
}

fn read(mut row: Row) -> OldJob {
    let job = Job {
        id: row.get(),
        queue: row.name(),
        handler: row.name(),
        payload: Some(row.name()),
        priority: row.get::<u8>().min(3),
        attempts: row.get(),
        max_attempts: row.get::<u32>().max(1),
        available_at: row.time().unwrap_or_default(),
        place: {
            let (workflow, step) = (row.maybe(), row.get());
            workflow.map(|workflow| Place { workflow, step, visit: PAST_VISIT, branch: 0 })
        },
        batch: row.maybe(),
        blocked: row.flag(),
        kind: Kind::Job,
        ..Job::default()
    };
    OldJob {
        job,
        status: row.get(),
        limits: Limits {
            concurrency_group: row.string().map(Arc::from),
            concurrency: row.maybe(),
            cost: row.maybe().filter(|&units| units > 1),
            rate: None,
        },
        is_unique: row.flag(),
        follows: row.maybe(),
        created_at: row.time(),
        reserved_at: row.time(),
        completed_at: row.time(),
        failed_at: row.time(),
        error: row.string(),
        heartbeat: row.string(),
        batch_is_cancelled: row.flag(),
        follows_a_step: row.flag(),
    }
}

pub fn insert(store: &mut Store, rows: &[OldJob]) -> Result<()> {
    let head = format!(
        "INSERT INTO {} (id, queue, handler, kind, status, priority, lane, attempts, max_attempts, alone, worker_id, grouped, \
         workflow_id, step_index, visit, branch, batch_id, available_at, created_at, reserved_at, completed_at, failed_at, \
         error_message, heartbeat_data, extras, payload)",
        store.tables.jobs
    );
    store.db.insert(&head, "", rows, |out, old| {
        let (job, place) = (&old.job, old.job.place.unwrap_or_default());
        let lane = if job.blocked { jobs::BLOCKED_LANE } else { jobs::lane(job.priority) };
        write!(out, "{},{},{},'{}','{}',", job.id, Text(&job.queue), Text(&job.handler), job.kind, old.status)?;
        write!(out, "{},{lane},{},{},{},0,0,", job.priority, job.attempts, job.max_attempts, u8::from(job.alone))?;
        write!(out, "{},{},", Opt(job.workflow()), Opt(job.place.map(|place| place.step)))?;
        write!(out, "{},{},{},{},", place.visit, place.branch, Opt(job.batch), At(job.available_at))?;
        for time in [old.created_at, old.reserved_at, old.completed_at, old.failed_at] {
            write!(out, "{},", Opt(time.map(At)))?;
        }
        write!(out, "{},{},", text_or_null(old.error.as_ref()), text_or_null(old.heartbeat.as_ref()))?;
        let extras = job.extras.as_ref().map(json);
        write!(out, "{},{}", text_or_null(extras.as_ref().map(|json| json.get())), text_or_null(job.payload.as_ref()))
    })
}
