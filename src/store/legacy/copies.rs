//! The tables whose rows mean here what they meant in 0.22, so that the server can copy them.

use std::fmt::Write;
use std::sync::Arc;

use super::slice::utc;
use super::{Found, Slice};
use crate::model::Result;
use crate::store::Db;
use crate::store::tables::keys::Key;

/// `values` are read from the old table.
fn copy(db: &mut Db, slice: &Slice, target: &str, columns: &str, values: &str) -> Result<()> {
    db.send(format!("INSERT INTO {target} ({columns}) SELECT {values} FROM {}", slice.rows()))
}

pub fn batches(db: &mut Db, slice: &Slice) -> Result<()> {
    let same = "id, name, total_jobs, pending_jobs, failed_jobs";
    let times = ["cancelled_at", "created_at", "finished_at"].map(utc).join(", ");
    copy(
        db,
        slice,
        &db.tables.batches.clone(),
        &format!("{same}, options, caught, cancelled_at, created_at, finished_at"),
        &format!("{same}, IF(options = '[]', '{{}}', options), failed_jobs > 0, {times}"),
    )
}

pub fn signals(db: &mut Db, slice: &Slice) -> Result<()> {
    let (same, target) = ("id, workflow_id, signal_name, payload", db.tables.signals.clone());
    copy(db, slice, &target, &format!("{same}, received_at"), &format!("{same}, {}", utc("received_at")))
}

pub fn webhooks(db: &mut Db, slice: &Slice) -> Result<()> {
    let target = db.tables.webhooks.clone();
    copy(db, slice, &target, "id, event, url, created_at", &format!("id, event, url, {}", utc("created_at")))
}

pub fn artifacts(db: &mut Db, slice: &Slice) -> Result<()> {
    let same = "id, workflow_id, artifact_key, kind, content, step_index";
    copy(
        db,
        slice,
        &db.tables.artifacts.clone(),
        &format!("{same}, metadata, created_at, updated_at"),
        &format!("{same}, COALESCE(CONCAT(metadata), '[]'), {}, {}", utc("created_at"), utc("updated_at")),
    )
}

pub fn chunks(db: &mut Db, slice: &Slice) -> Result<()> {
    let same = "job_id, chunk_index, workflow_id, content";
    copy(db, slice, &db.tables.chunks.clone(), same, same)
}

/// With no `kind`, a row stands for itself alone, as it did.
pub fn logs(db: &mut Db, slice: &Slice) -> Result<()> {
    let same = "id, workflow_id, step_index, job_id, handler, queue, attempt, duration_ms, memory_peak_kb, \
        error_message, error_class, error_trace, context";
    copy(
        db,
        slice,
        &db.tables.logs.clone(),
        &format!("{same}, event, merged, shown, effect, created_at"),
        &format!("{same}, CONCAT(event), 0, 0, 0, {}", utc("created_at")),
    )
}

pub fn workflow_keys(db: &mut Db, slice: &Slice) -> Result<()> {
    let query = format!("SELECT dispatch_key, workflow_id FROM {}", slice.rows());
    let owners = db.rows(query, |mut row| (row.name(), row.get()))?;
    let hashed = owners.into_iter().map(|(key, owner): (Arc<str>, u64)| (Key::idempotent("workflow", &key), owner));
    give_keys(db, hashed)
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
