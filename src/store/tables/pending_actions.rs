//! Outcomes that a process had no listener for. A worker that has loaded the site's plugins looks for one.

use std::fmt::Write;

use crate::model::{Json, Result, Topic};
use crate::store::connection::sql::{Text, second};
use crate::store::{Lock, Store};

pub fn add(store: &mut Store, calls: impl Iterator<Item = (Topic, Json)>) -> Result<()> {
    let head = format!("INSERT INTO {} (topic, arguments, created_at)", store.tables.pending_actions);
    let now = second(store.now());
    store
        .db
        .insert(&head, "", calls, |out, (topic, arguments)| write!(out, "'{topic}',{},{now}", Text(arguments.get())))
}

/// Removes the oldest, and returns them.
pub fn take(store: &mut Store, most: usize) -> Result<Vec<(Topic, Json)>> {
    let table = &store.tables.pending_actions;
    let query = format!("SELECT id, topic, arguments FROM {table} ORDER BY id LIMIT {most}");
    let rows = store.db.rows(Lock::SkipLocked.on(query), |mut row| {
        (row.get::<u64>(), row.maybe().zip(row.try_json().ok().flatten()))
    })?;
    let (ids, calls): (Vec<u64>, Vec<_>) = rows.into_iter().unzip();
    store.db.for_ids(&ids, |ids| format!("DELETE {table} FROM {table} FORCE INDEX (PRIMARY) WHERE id IN ({ids})"))?;
    Ok(calls.into_iter().flatten().collect())
}
