//! Counting the rows of the old tables.

use indexmap::IndexMap;
use serde::Serialize;

use super::Found;
use crate::model::Result;
use crate::store::Store;

#[derive(Serialize)]
pub struct Census {
    rows: IndexMap<&'static str, u64>,
    unfinished_workflows: u64,
    /// Running and past their deadlines, so the first worker fails them.
    overdue_workflows: u64,
    /// Waiting or paused past their deadlines, so they fail when they go on.
    overdue_waiting_workflows: u64,
    queued_jobs: u64,
    interrupted_jobs: u64,
}

fn count(store: &mut Store, old: &Found, table: &str, condition: &str) -> Result<u64> {
    let Some(table) = old.get(table) else { return Ok(0) };
    Ok(store.db.row(format!("SELECT COUNT(*) FROM {table} WHERE {condition}"))?.unwrap_or_default().get())
}

pub fn up_to_id(store: &mut Store, old: &Found, table: &str, id: u64) -> Result<u64> {
    count(store, old, table, &format!("id <= {id}"))
}

/// Counts the rows of all old tables, reading no more than `most` from each.
pub fn bounded(store: &mut Store, old: &Found, most: u64) -> Result<u64> {
    let query = |table| format!("SELECT COUNT(*) FROM (SELECT 1 FROM {table} LIMIT {most}) AS part");
    old.values().map(|table| Ok(store.db.row(query(table))?.unwrap_or_default().get::<u64>())).sum()
}

pub fn census(store: &mut Store, old: &Found) -> Result<Census> {
    let mut count = |table: &str, condition: &str| count(store, old, table, condition);
    let (idle, overdue) = ("'paused', 'waiting_for_signal', 'waiting_for_workflows'", "deadline_at <= UTC_TIMESTAMP()");
    Ok(Census {
        rows: old.keys().map(|table| Ok((*table, count(table, "TRUE")?))).collect::<Result<_>>()?,
        unfinished_workflows: count("workflows", &format!("status IN ('running', {idle})"))?,
        overdue_workflows: count("workflows", &format!("status = 'running' AND {overdue}"))?,
        overdue_waiting_workflows: count("workflows", &format!("status IN ({idle}) AND {overdue}"))?,
        queued_jobs: count("jobs", "status = 'pending'")?,
        interrupted_jobs: count("jobs", "status = 'processing'")?,
    })
}
