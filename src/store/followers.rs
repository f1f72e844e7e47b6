//! Which jobs wait for which to complete.

use std::fmt::Write;

use super::Db;
use crate::model::{JobId, Result};

/// Each pair is a job, and the one that waits for it.
pub fn add(db: &mut Db, pairs: impl IntoIterator<Item = (JobId, JobId)>) -> Result<()> {
    let head = format!("INSERT INTO {}", db.tables.followers);
    db.insert(&head, "", pairs, |out, (job, follower)| write!(out, "{job},{follower}"))
}

pub fn of(db: &mut Db, ids: &[JobId]) -> Result<Vec<JobId>> {
    let table = db.tables.followers.clone();
    let rows = db.rows_for_ids(ids, |ids| format!("SELECT follower_id FROM {table} WHERE job_id IN ({ids})"))?;
    Ok(rows.into_iter().map(|mut row| row.get()).collect())
}

/// Forgets what these jobs waited for.
pub(super) fn forget(db: &mut Db, ids: &[JobId]) -> Result<()> {
    let table = db.tables.followers.clone();
    db.for_ids(ids, |ids| format!("DELETE FROM {table} WHERE follower_id IN ({ids})")).map(drop)
}
