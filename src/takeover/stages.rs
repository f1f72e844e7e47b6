//! The order of the conversion, and the stages that only copy.

use std::fmt::Write;
use std::sync::Arc;

use super::chunk::{Chunk, utc};
use super::old_tables::Found;
use super::{history, jobs, machines, reopen, schedules, workflows};
use crate::model::Result;
use crate::store::Db;
use crate::store::keys::Key;

type Work = fn(&mut Chunk) -> Result<()>;

pub struct Stage {
    pub name: &'static str,
    /// The old table whose ids it goes through.
    pub table: &'static str,
    /// The SQL for a row's size, which bounds a chunk.
    bytes: &'static str,
    pub convert: Work,
    /// Finds the problems that `convert` would, and writes nothing.
    pub check: Option<Work>,
}

const fn stage(table: &'static str, bytes: &'static str, convert: Work) -> Stage {
    Stage { name: table, table, bytes, convert, check: None }
}

/// History comes before the checkpoints that end it, and machines before their actions' jobs.
/// A workflow takes up its jobs and signals, and goes on only once all that it may wait for is there.
pub const STAGES: &[Stage] = &[
    stage("logs", "0", logs),
    stage("workflow_events", history::BYTES, history::of_workflows),
    stage("state_machine_events", history::BYTES, history::of_machines),
    Stage {
        check: Some(machines::check),
        ..stage("state_machines", "LENGTH(state) + LENGTH(definition)", machines::convert)
    },
    stage("batches", "0", batches),
    Stage { check: Some(jobs::check), ..stage("jobs", "LENGTH(payload)", jobs::convert) },
    stage("signals", "LENGTH(payload)", signals),
    Stage { check: Some(workflows::check), ..stage("workflows", "LENGTH(state)", workflows::convert) },
    stage("workflow_dispatch_keys", "0", keys),
    Stage { check: Some(schedules::check), ..stage("schedules", "LENGTH(payload)", schedules::convert) },
    stage("webhooks", "0", webhooks),
    stage("artifacts", "LENGTH(content)", artifacts),
    stage("chunks", "LENGTH(content)", chunks),
    Stage { name: "unfinished workflows", ..stage("workflows", "LENGTH(state)", reopen::convert) },
];

const CHUNK_ROWS: usize = 2000;
const CHUNK_BYTES: u64 = 4 << 20;

impl Stage {
    /// The ids of the chunk that follows `after`.
    pub fn next_ids(&self, db: &mut Db, old: &Found, after: u64) -> Result<Vec<u64>> {
        let (bytes, table) = (self.bytes, &old[self.table]);
        let query = format!("SELECT id, {bytes} FROM {table} WHERE id > {after} ORDER BY id LIMIT {CHUNK_ROWS}");
        let mut total = 0;
        let sizes = db.rows(query, |mut row| (row.get(), row.get::<u64>()))?;
        let fitting = sizes.into_iter().take_while(|(_, bytes)| {
            let has_room = total < CHUNK_BYTES;
            total += bytes;
            has_room
        });
        Ok(fitting.map(|(id, _)| id).collect())
    }

    pub fn count(&self, db: &mut Db, old: &Found, up_to: u64) -> Result<u64> {
        Ok(db.row(format!("SELECT COUNT(*) FROM {} WHERE id <= {up_to}", old[self.table]))?.unwrap_or_default().get())
    }
}

fn batches(chunk: &mut Chunk) -> Result<()> {
    let same = "id, name, total_jobs, pending_jobs, failed_jobs";
    let times = ["cancelled_at", "created_at", "finished_at"].map(utc).join(", ");
    chunk.copy(
        &chunk.db.tables.batches.clone(),
        &format!("{same}, options, caught, cancelled_at, created_at, finished_at"),
        &format!("{same}, IF(options = '[]', '{{}}', options), failed_jobs > 0, {times}"),
    )
}

fn signals(chunk: &mut Chunk) -> Result<()> {
    let (same, target) = ("id, workflow_id, signal_name, payload", chunk.db.tables.signals.clone());
    chunk.copy(&target, &format!("{same}, received_at"), &format!("{same}, {}", utc("received_at")))
}

fn webhooks(chunk: &mut Chunk) -> Result<()> {
    let target = chunk.db.tables.webhooks.clone();
    chunk.copy(&target, "id, event, url, created_at", &format!("id, event, url, {}", utc("created_at")))
}

fn artifacts(chunk: &mut Chunk) -> Result<()> {
    let same = "id, workflow_id, artifact_key, kind, content, step_index";
    chunk.copy(
        &chunk.db.tables.artifacts.clone(),
        &format!("{same}, metadata, created_at, updated_at"),
        &format!("{same}, COALESCE(CONCAT(metadata), '[]'), {}, {}", utc("created_at"), utc("updated_at")),
    )
}

fn chunks(chunk: &mut Chunk) -> Result<()> {
    let same = "job_id, chunk_index, workflow_id, content";
    chunk.copy(&chunk.db.tables.chunks.clone(), same, same)
}

/// With no `kind`, a row stands for itself alone, as it did.
fn logs(chunk: &mut Chunk) -> Result<()> {
    let same = "id, workflow_id, step_index, job_id, handler, queue, attempt, duration_ms, memory_peak_kb, \
        error_message, error_class, error_trace, context";
    chunk.copy(
        &chunk.db.tables.logs.clone(),
        &format!("{same}, event, merged, shown, effect, created_at"),
        &format!("{same}, CONCAT(event), 0, 0, 0, {}", utc("created_at")),
    )
}

fn keys(chunk: &mut Chunk) -> Result<()> {
    let query = format!("SELECT dispatch_key, workflow_id FROM {}", chunk.rows());
    let owners = chunk.db.rows(query, |mut row| (row.name(), row.get()))?;
    let hashed = owners.into_iter().map(|(key, owner): (Arc<str>, u64)| (Key::idempotent("workflow", &key), owner));
    give_keys(chunk.db, hashed)
}

/// Of two owners of one key, the first keeps it.
pub fn give_keys(db: &mut Db, owners: impl IntoIterator<Item = (Key, u64)>) -> Result<()> {
    let head = format!("INSERT INTO {}", db.tables.workflow_dispatch_keys);
    db.insert(&head, "ON DUPLICATE KEY UPDATE owner_id = owner_id", owners, |out, (key, owner)| {
        write!(out, "{},{owner}", key.literal())
    })
}

/// The one table without ids. It has a row for each queue that was ever paused.
pub fn paused_queues(db: &mut Db, old: &Found) -> Result<()> {
    let Some(states) = old.get("queue_states") else { return Ok(()) };
    db.send(format!(
        "INSERT IGNORE INTO {} (queue, paused_at) SELECT queue, COALESCE({}, UTC_TIMESTAMP()) FROM {states} WHERE paused",
        db.tables.queue_states,
        utc("paused_at")
    ))
}
