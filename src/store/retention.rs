//! Finding and deleting old rows. Each search reads one range of an index, and locks nothing.

use std::collections::{HashMap, HashSet};

use super::connection::sql::{At, Text, list, second};
use super::tables::jobs;
use super::tables::workflows::UNFINISHED;
use super::{Key, Lock, Store, Tables};
use crate::model::{BatchId, CALLBACK_QUEUE, Extras, JobId, Progress, Result, Status, Time, WorkflowId};

const LIVE: &str = "status IN ('pending', 'processing')";

fn lock_name(store: &Store) -> String {
    Key::of(&format!("retention:{}.{}", store.db.server().database, store.tables.jobs)).0
}

/// Tries to take the retention lock, and returns whether this process should go ahead.
/// The lock only avoids duplicate work, so on a server without named locks the answer is yes.
pub fn take_turn(store: &mut Store) -> bool {
    let query = format!("SELECT GET_LOCK('{}', 0)", lock_name(store));
    store.run_once(|store| store.db.row(query)).map_or(true, |row| row.unwrap_or_default().flag())
}

pub fn end_turn(store: &mut Store) -> Result<()> {
    store.db.send(format!("DO RELEASE_LOCK('{}')", lock_name(store)))
}

/// A workflow that has ended, and has no job queued or running, and no compensation that has failed for good.
pub struct Ended {
    pub id: WorkflowId,
    pub status: Status,
    pub at: Time,
    pub parent: Option<WorkflowId>,
    pub idempotency_key: Option<String>,
    pub progress: Progress,
}

/// Those of `ids` that have ended and have no live job and no buried compensation.
/// With `lock`, it locks them, and skips any that another transaction holds.
pub fn ended(store: &mut Store, ids: &[WorkflowId], lock: bool) -> Result<Vec<Ended>> {
    let (tables, lock) = (store.tables.clone(), if lock { Lock::SkipLocked } else { Lock::None });
    let Tables { workflows, jobs, .. } = &*tables;
    let rows = store.db.rows_for_ids(ids, |ids| {
        lock.on(format!(
            "SELECT id, status, COALESCE(completed_at, failed_at, started_at), parent_workflow_id, idempotency_key, progress \
             FROM {workflows} FORCE INDEX (PRIMARY) WHERE id IN ({ids}) AND status IN ('completed', 'failed', 'cancelled')"))
    })?;
    // One whose progress is damaged is kept, since nothing shows whether its clean-up has ended.
    let read = rows.into_iter().filter_map(|mut row| {
        Some(Ended {
            id: row.get(),
            status: row.get(),
            at: row.time().unwrap_or_default(),
            parent: row.maybe(),
            idempotency_key: row.string(),
            progress: row.try_json().ok()?.unwrap_or_default(),
        })
    });
    let mut ended: Vec<_> = read.collect();
    let busy = id_set(store, &ended.iter().map(|flow| flow.id).collect::<Vec<_>>(), |ids| {
        format!(
            "SELECT DISTINCT workflow_id FROM {jobs} FORCE INDEX (by_owner) WHERE workflow_id IN ({ids}) \
             AND ({LIVE} OR (status = 'buried' AND kind = 'undo'))"
        )
    })?;
    ended.retain(|flow| !busy.contains(&flow.id));
    Ok(ended)
}

fn id_set(store: &mut Store, ids: &[u64], query: impl Fn(&str) -> String) -> Result<HashSet<u64>> {
    Ok(store.db.rows_for_ids(ids, query)?.into_iter().map(|mut row| row.get()).collect())
}

/// The start time of each of these workflows that exists.
pub fn starts(store: &mut Store, ids: &[WorkflowId]) -> Result<HashMap<WorkflowId, Time>> {
    let table = &store.tables.workflows;
    let rows = store.db.rows_for_ids(ids, |ids| format!("SELECT id, started_at FROM {table} WHERE id IN ({ids})"))?;
    Ok(rows.into_iter().map(|mut row| (row.get(), row.time().unwrap_or_default())).collect())
}

/// The next workflows, each with whether it started by the cutoff, and whether it ended by then.
pub fn workflows_after(
    store: &mut Store,
    after: WorkflowId,
    cutoff: Time,
    most: usize,
) -> Result<Vec<(u64, bool, bool)>> {
    let (table, cutoff) = (&store.tables.workflows, second(cutoff));
    let query = format!(
        "SELECT id, started_at <= {cutoff}, COALESCE(completed_at, failed_at) <= {cutoff} FROM {table} \
         WHERE id > {after} ORDER BY id LIMIT {most}"
    );
    store.db.rows(query, |mut row| (row.get(), row.flag(), row.flag()))
}

/// The SQL condition for workflows to keep:
/// those that are unfinished, or failed after the cutoff and so can still be retried.
fn kept(cutoff: Time) -> String {
    format!("({UNFINISHED} OR (status = 'failed' AND failed_at > {}))", second(cutoff))
}

/// The definition hashes and parent ids of the workflows that `kept` matches.
pub fn kept_kin(store: &mut Store, cutoff: Time) -> Result<Vec<(String, Option<WorkflowId>)>> {
    let query = format!(
        "SELECT DISTINCT definition_hash, parent_workflow_id FROM {} WHERE {}",
        store.tables.workflows,
        kept(cutoff)
    );
    store.db.rows(query, |mut row| (row.get(), row.maybe()))
}

/// The workflows that `kept` matches and that have one of these definitions.
pub fn kept_with(store: &mut Store, cutoff: Time, hashes: &[String]) -> Result<Vec<WorkflowId>> {
    let (table, mut ids) = (&store.tables.workflows, Vec::new());
    for part in hashes.chunks(1000) {
        let part = list(part.iter().map(Text));
        let query = format!("SELECT id FROM {table} WHERE {} AND definition_hash IN ({part})", kept(cutoff));
        ids.extend(store.db.rows(query, |mut row| row.get::<WorkflowId>())?);
    }
    Ok(ids)
}

/// A log entry's position in time order: its time, then its id.
pub type LogPlace = (Time, u64);

/// The next entries from before the cutoff, each with its workflow. Those of state machines are left out.
pub fn logs_after(
    store: &mut Store,
    (time, id): LogPlace,
    cutoff: Time,
    most: usize,
) -> Result<Vec<(LogPlace, Option<WorkflowId>)>> {
    let (table, time, cutoff) = (&store.tables.logs, At(time), At(cutoff));
    let query = format!(
        "SELECT created_at, id, workflow_id FROM {table} FORCE INDEX (by_time) WHERE created_at < {cutoff} AND machine_id = 0 \
         AND (created_at > {time} OR (created_at = {time} AND id > {id})) ORDER BY created_at, id LIMIT {most}"
    );
    store.db.rows(query, |mut row| ((row.time().unwrap_or_default(), row.get()), row.maybe()))
}

/// For each of these workflows that has entries: how many, and the time of the last.
pub fn histories(store: &mut Store, ids: &[WorkflowId]) -> Result<HashMap<WorkflowId, (usize, Time)>> {
    let table = &store.tables.logs;
    let rows = store.db.rows_for_ids(ids, |ids| {
        format!(
            "SELECT workflow_id, COUNT(*), MAX(created_at) FROM {table} FORCE INDEX (of_subject) \
             WHERE workflow_id IN ({ids}) GROUP BY workflow_id"
        )
    })?;
    Ok(rows.into_iter().map(|mut row| (row.get(), (row.get(), row.time().unwrap_or_default()))).collect())
}

/// Deletes rows through the given index, and returns how many.
/// A scan would wait for rows that workers hold, and only the multi-table form of `DELETE` takes an index hint.
fn delete_by(store: &mut Store, table: &str, (index, column): (&str, &str), ids: &[u64]) -> Result<u64> {
    let statement = |ids: &str| format!("DELETE {table} FROM {table} FORCE INDEX ({index}) WHERE {column} IN ({ids})");
    store.db.for_ids(ids, statement)?.into_iter().map(|ticket| Ok(store.db.reply(ticket)?.changed)).sum()
}

const BY_ID: (&str, &str) = ("PRIMARY", "id");
const OF_WORKFLOW: (&str, &str) = ("of_workflow", "workflow_id");
const OF_SUBJECT: (&str, &str) = ("of_subject", "workflow_id");
const KEYED_BY_WORKFLOW: (&str, &str) = ("PRIMARY", "workflow_id");

pub fn delete_entries(store: &mut Store, ids: &[u64]) -> Result<u64> {
    delete_by(store, &store.tables.logs.clone(), BY_ID, ids)
}

pub fn delete_histories(store: &mut Store, ids: &[WorkflowId]) -> Result<u64> {
    delete_by(store, &store.tables.logs.clone(), OF_SUBJECT, ids)
}

/// The next workflows that have a tally or item results.
pub fn with_bookkeeping(store: &mut Store, after: WorkflowId, most: usize) -> Result<Vec<WorkflowId>> {
    let Tables { tallies, branches, .. } = &*store.tables;
    let parts = [tallies, branches].map(|table| {
        format!(
            "(SELECT DISTINCT workflow_id FROM {table} WHERE workflow_id > {after} ORDER BY workflow_id LIMIT {most})"
        )
    });
    store.db.rows(format!("{} ORDER BY workflow_id LIMIT {most}", parts.join(" UNION ")), |mut row| row.get())
}

pub fn delete_bookkeeping(store: &mut Store, ids: &[WorkflowId]) -> Result<()> {
    let Tables { tallies, branches, workflow_dependencies, .. } = &*store.tables.clone();
    [(tallies, KEYED_BY_WORKFLOW), (branches, KEYED_BY_WORKFLOW), (workflow_dependencies, OF_WORKFLOW)]
        .into_iter()
        .try_for_each(|(table, by)| delete_by(store, table, by, ids).map(drop))
}

/// Deletes workflows with all their dependent rows, except their idempotency keys.
pub fn delete_workflows(store: &mut Store, ids: &[WorkflowId]) -> Result<()> {
    delete_bookkeeping(store, ids)?;
    let Tables { signals, undos, artifacts, chunks, jobs, logs, workflow_dependencies, workflows, .. } =
        &*store.tables.clone();
    let all = [
        (signals, ("unused", "workflow_id")),
        (undos, OF_WORKFLOW),
        (artifacts, OF_WORKFLOW),
        (chunks, OF_WORKFLOW),
        (jobs, ("by_owner", "workflow_id")),
        (logs, OF_SUBJECT),
        (workflow_dependencies, ("PRIMARY", "dependency_id")),
        (workflows, BY_ID),
    ];
    all.into_iter().try_for_each(|(table, by)| delete_by(store, table, by, ids).map(drop))
}

/// The next jobs that have chunks, each with whether nothing can read them any more.
pub fn with_chunks(store: &mut Store, after: JobId, most: usize) -> Result<Vec<(JobId, bool)>> {
    let Tables { chunks, jobs, workflows, .. } = &*store.tables;
    let query = format!(
        "SELECT job_id, NOT EXISTS (SELECT 1 FROM {jobs} WHERE id = streamed.job_id) AND NOT EXISTS (SELECT 1 FROM {workflows} \
         WHERE status NOT IN ('completed', 'cancelled') AND id = (SELECT workflow_id FROM {chunks} WHERE job_id = streamed.job_id LIMIT 1)) \
         FROM (SELECT DISTINCT job_id FROM {chunks} WHERE job_id > {after} ORDER BY job_id LIMIT {most}) AS streamed ORDER BY job_id"
    );
    store.db.rows(query, |mut row| (row.get(), row.flag()))
}

pub fn delete_chunks(store: &mut Store, jobs: &[JobId]) -> Result<u64> {
    delete_by(store, &store.tables.chunks.clone(), ("PRIMARY", "job_id"), jobs)
}

/// The next batches that finished by the cutoff, each with whether all the jobs that it still has are completed.
pub fn finished_batches(store: &mut Store, after: BatchId, cutoff: Time, most: usize) -> Result<Vec<(BatchId, bool)>> {
    let (Tables { batches, jobs, .. }, cutoff) = (&*store.tables, second(cutoff));
    let query = format!(
        "SELECT id, (SELECT 1 FROM {jobs} FORCE INDEX (by_owner) WHERE workflow_id IS NULL AND visit = 0 AND batch_id = batch.id \
         AND status <> 'completed' LIMIT 1) IS NULL FROM {batches} AS batch WHERE id > {after} AND finished_at <= {cutoff} \
         ORDER BY id LIMIT {most}"
    );
    store.db.rows(query, |mut row| (row.get(), row.flag()))
}

/// The batches that a queued or running callback still needs.
pub fn batches_awaited(store: &mut Store) -> Result<HashSet<BatchId>> {
    let query = format!(
        "SELECT extras FROM {} FORCE INDEX (by_turn) WHERE {LIVE} AND queue = '{CALLBACK_QUEUE}' AND lane = {} AND kind = 'batch_callback'",
        store.tables.jobs,
        jobs::lane(0)
    );
    Ok(store
        .db
        .rows(query, |mut row| row.try_json::<Extras>().ok().flatten().and_then(|extras| extras.about))?
        .into_iter()
        .flatten()
        .collect())
}

pub fn delete_batches(store: &mut Store, ids: &[BatchId]) -> Result<u64> {
    delete_by(store, &store.tables.batches.clone(), BY_ID, ids)
}

/// The next pending actions, each with whether it was stored before the cutoff.
pub fn actions_after(store: &mut Store, after: u64, cutoff: Time, most: usize) -> Result<Vec<(u64, bool)>> {
    let (table, cutoff) = (&store.tables.pending_actions, second(cutoff));
    let query = format!("SELECT id, created_at < {cutoff} FROM {table} WHERE id > {after} ORDER BY id LIMIT {most}");
    store.db.rows(query, |mut row| (row.get(), row.flag()))
}

pub fn delete_actions(store: &mut Store, ids: &[u64]) -> Result<u64> {
    delete_by(store, &store.tables.pending_actions.clone(), BY_ID, ids)
}
