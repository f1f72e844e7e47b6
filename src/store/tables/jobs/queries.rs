//! Reading jobs for callers.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use strum::VariantNames;

use super::{FIELDS, OPEN_LANES, of_batch, read};
use crate::model::{BATCH_CANCELLED, BatchId, CALLBACK_QUEUE, Entry, Job, JobId, JobStatus, Logged, Result, Time};
use crate::store::connection::sql::{Text, has_handler, in_queue, in_users_queue, list, second};
use crate::store::tables::logs::Filter;
use crate::store::tables::queue_states;
use crate::store::{Lock, Store};

/// A job with all that its row says.
pub struct Record {
    pub job: Job,
    pub status: JobStatus,
    pub created_at: Time,
    pub reserved_at: Option<Time>,
    pub completed_at: Option<Time>,
    pub failed_at: Option<Time>,
    pub error: Option<String>,
    pub heartbeat: Option<String>,
    pub depends_on: Option<JobId>,
}

/// Loads jobs by id. The engine's callback jobs are left out.
fn records_with(store: &mut Store, ids: &[JobId], lock: Lock) -> Result<Vec<Record>> {
    let (jobs, followers) = (&store.tables.jobs, &store.tables.followers);
    let rows = store.db.rows_for_ids(ids, |ids| {
        lock.on(format!(
            "SELECT {FIELDS}, status, created_at, IF(worker_id = 0, NULL, reserved_at), completed_at, failed_at, error_message, heartbeat_data, \
             (SELECT job_id FROM {followers} WHERE follower_id = id LIMIT 1) \
             FROM {jobs} FORCE INDEX (PRIMARY) WHERE id IN ({ids}) AND {}", in_users_queue()))
    })?;
    let records = rows.into_iter().map(|mut row| Record {
        job: read(&mut row),
        status: row.get(),
        created_at: row.time().unwrap_or_default(),
        reserved_at: row.time(),
        completed_at: row.time(),
        failed_at: row.time(),
        error: row.string(),
        heartbeat: row.string(),
        depends_on: row.maybe(),
    });
    Ok(records.sorted_by_key(|record| std::cmp::Reverse(record.job.id)).collect())
}

/// Loads jobs by id, newest first.
pub fn records(store: &mut Store, ids: &[JobId]) -> Result<Vec<Record>> {
    records_with(store, ids, Lock::None)
}

pub fn lock(store: &mut Store, ids: &[JobId]) -> Result<Vec<Record>> {
    records_with(store, ids, Lock::Update)
}

pub fn ids_of_workflow(store: &mut Store, workflow: crate::model::WorkflowId) -> Result<Vec<JobId>> {
    store.db.rows(format!("SELECT id FROM {} WHERE workflow_id = {workflow}", store.tables.jobs), |mut row| row.get())
}

pub fn failed_in(store: &mut Store, batch: BatchId) -> Result<Vec<JobId>> {
    let query = format!(
        "SELECT id FROM {} FORCE INDEX (by_owner) WHERE {} AND status = 'buried' AND error_message <> '{BATCH_CANCELLED}' ORDER BY id",
        store.tables.jobs,
        of_batch(batch)
    );
    store.db.rows(query, |mut row| row.get())
}

/// Whether a handler has a job that is queued or running, with exactly this payload if one is given.
pub fn is_busy(store: &mut Store, handler: &str, payload: Option<&str>) -> Result<bool> {
    let same =
        payload.map_or_default(|payload| format!("AND CAST(payload AS BINARY) = CAST({} AS BINARY)", Text(payload)));
    let query = format!(
        "SELECT 1 FROM {} FORCE INDEX (by_turn) WHERE status IN ('pending', 'processing') AND {} AND kind = 'job' {same} LIMIT 1",
        store.tables.jobs,
        has_handler(handler)
    );
    Ok(store.db.row(query)?.is_some())
}

/// One range of the jobs table, for a purge that walks all of it.
pub struct PurgeRange {
    /// The jobs in it that completed by the cutoff.
    pub old: Vec<JobId>,
    /// Where to go on from, unless the table ends here.
    pub last: Option<JobId>,
    /// Whether any job in the range was created by the cutoff.
    /// Ids rise with time, so if not, no later job is old either.
    pub began_before: bool,
}

pub fn purge_range(store: &mut Store, after: JobId, cutoff: Time, most: usize) -> Result<PurgeRange> {
    let cutoff = second(cutoff);
    let query = format!(
        "SELECT id, status = 'completed' AND completed_at <= {cutoff}, created_at <= {cutoff} FROM {} WHERE id > {after} ORDER BY id LIMIT {most}",
        store.tables.jobs
    );
    let rows = store.db.rows(query, |mut row| (row.get::<JobId>(), row.flag(), row.flag()))?;
    Ok(PurgeRange {
        old: rows.iter().filter(|(_, old, _)| *old).map(|(id, _, _)| *id).collect(),
        last: rows.last().filter(|_| rows.len() == most).map(|(id, _, _)| *id),
        began_before: rows.iter().any(|(_, _, before)| *before),
    })
}

/// A `started` entry for each attempt that is known to be under way.
pub fn running(store: &mut Store, filter: &Filter) -> Result<Vec<Entry>> {
    let since = filter.since.map(|since| format!("reserved_at >= {}", second(since)));
    let conditions = filter.conditions("id").chain(since).map(|condition| format!(" AND {condition}")).join("");
    let query = format!(
        "SELECT id, workflow_id, step_index, kind, handler, queue, attempts, reserved_at FROM {} FORCE INDEX (by_turn) \
         WHERE status = 'processing' AND NOT grouped AND {}{conditions}",
        store.tables.jobs,
        in_users_queue()
    );
    store.db.rows(query, |mut row| Entry {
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

/// How many jobs of users' queues have each status.
pub fn count_by_status(store: &mut Store, queue: Option<&str>) -> Result<HashMap<String, i64>> {
    let jobs = &store.tables.jobs;
    let count = |sign: &str, filter: &str| {
        format!("SELECT status, {sign}COUNT(*) FROM {jobs} FORCE INDEX (by_turn) {filter} GROUP BY status")
    };
    let statuses = list(JobStatus::VARIANTS.iter().map(Text));
    let of_queue = |queue| format!("WHERE status IN ({statuses}) AND {}", in_queue(queue));
    let query = match queue {
        Some(queue) => count("", &format!("{} AND {}", of_queue(queue), in_users_queue())),
        // Subtracting the callbacks is quicker than comparing the queue of every row.
        None => format!("{} UNION ALL {}", count("", ""), count("-", &of_queue(CALLBACK_QUEUE))),
    };
    let counts = store.db.rows(query, |mut row| (row.get::<String>(), row.get::<i64>()))?;
    Ok(counts.into_iter().into_grouping_map().sum())
}

/// How many jobs of these queues are due or running, up to `most` for each.
pub fn backlog(store: &mut Store, queues: &[Arc<str>], most: usize) -> Result<usize> {
    let open = queue_states::open_among(store, queues)?.read(store)?;
    let counts = open.iter().map(|queue| {
        store.db.select(format!(
            "SELECT COUNT(*) FROM (SELECT 1 FROM {} FORCE INDEX (by_turn) WHERE status IN ('pending', 'processing') AND {} \
             AND lane IN ({}) AND available_at <= UTC_TIMESTAMP(6) LIMIT {most}) AS due",
            store.tables.jobs,
            in_queue(queue),
            list(OPEN_LANES)
        ))
    });
    let counts = counts.try_collect()?;
    Ok(store.db.all_rows(counts)?.into_iter().map(|mut row| row.get::<usize>()).sum())
}
