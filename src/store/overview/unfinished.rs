//! Samples of unfinished work, for the health checks. Each reads a bounded number of rows.

use std::sync::Arc;

use itertools::Itertools;

use crate::model::{CALLBACK_QUEUE, Kind, MachineDefinition, Result, WorkflowId};
use crate::store::Store;
use crate::store::connection::sql::{Text, in_queue};

/// How many rows are read at each end of a status's range.
const SAMPLE: usize = 1000;
/// How many pending jobs are read in all, unless there are very many queues.
const JOBS_SAMPLE: usize = 10_000;

/// The definition and the step of workflows that are unfinished, or have failed for want of a class.
pub fn workflow_places(store: &mut Store) -> Result<Vec<(Arc<str>, u32)>> {
    let statuses = ["failed", "running", "paused", "waiting_for_signal", "waiting_for_workflows"];
    let samples = statuses.into_iter().cartesian_product(["ASC", "DESC"]).map(|(status, order)| {
        store.db.select(format!(
            "SELECT DISTINCT definition_hash, current_step FROM (SELECT definition_hash, current_step, status <> 'failed' \
             OR error_message LIKE '%can''t be loaded%' OR error_message LIKE '%does not exist%' AS counts \
             FROM {} FORCE INDEX (by_deadline) WHERE status = '{status}' \
             ORDER BY deadline_at {order}, deadline_us {order}, id {order} LIMIT {SAMPLE}) AS sample WHERE counts",
            store.tables.workflows
        ))
    });
    let samples = samples.try_collect()?;
    Ok(store.db.all_rows(samples)?.into_iter().map(|mut row| (row.name(), row.get())).collect())
}

/// Up to `most` definitions of machines that have not ended.
pub fn machine_definitions(store: &mut Store, most: usize) -> Result<Vec<MachineDefinition>> {
    let samples =
        ["running", "waiting_event", "paused"].into_iter().cartesian_product(["ASC", "DESC"]).map(|(status, order)| {
            store.db.select(format!(
                "SELECT DISTINCT definition_hash FROM (SELECT definition_hash FROM {} FORCE INDEX (by_status) \
             WHERE status = '{status}' ORDER BY id {order} LIMIT {SAMPLE}) AS sample",
                store.tables.state_machines
            ))
        });
    let samples = samples.try_collect()?;
    let hashes = store.db.all_rows(samples)?.into_iter().map(|mut row| row.name()).unique().take(most);
    let table = &store.tables.definitions;
    let texts =
        hashes.map(|hash| store.db.select(format!("SELECT definition FROM {table} WHERE hash = {}", Text(hash))));
    let texts = texts.try_collect()?;
    Ok(store.db.all_rows(texts)?.into_iter().filter_map(|mut row| serde_json::from_str(&row.string()?).ok()).collect())
}

/// The kinds and handlers of the first pending jobs in each of these queues.
pub fn job_handlers(store: &mut Store, queues: &[Arc<str>]) -> Result<Vec<(Kind, Arc<str>)>> {
    let most = (JOBS_SAMPLE / queues.len().max(1)).max(20);
    let samples = queues.iter().map(|queue| {
        store.db.select(format!(
            "SELECT DISTINCT kind, CAST(handler AS BINARY) FROM (SELECT kind, handler FROM {} FORCE INDEX (by_turn) \
             WHERE status = 'pending' AND {} LIMIT {most}) AS sample",
            store.tables.jobs,
            in_queue(queue)
        ))
    });
    let samples = samples.try_collect()?;
    Ok(store.db.all_rows(samples)?.into_iter().map(|mut row| (row.get(), row.name())).collect())
}

pub fn schedule_handlers(store: &mut Store) -> Result<Vec<Arc<str>>> {
    let query = format!("SELECT handler FROM {} WHERE enabled = 1 LIMIT {JOBS_SAMPLE}", store.tables.schedules);
    store.db.rows(query, |mut row| row.name())
}

/// The workflows that have a compensation whose last attempt has failed.
pub fn with_failed_compensations(store: &mut Store) -> Result<Vec<WorkflowId>> {
    let query = format!(
        "SELECT DISTINCT workflow_id FROM (SELECT workflow_id, kind FROM {} FORCE INDEX (by_turn) \
         WHERE status = 'buried' AND {} LIMIT {JOBS_SAMPLE}) AS sample \
         WHERE kind = 'undo' AND workflow_id IS NOT NULL ORDER BY workflow_id",
        store.tables.jobs,
        in_queue(CALLBACK_QUEUE)
    );
    store.db.rows(query, |mut row| row.get())
}
