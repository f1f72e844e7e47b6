//! Which jobs wait for which to complete.

use std::fmt::Write;

use crate::model::{JobId, Result};
use crate::store::{Db, Ticket};

/// Each pair is a job, and the one that waits for it.
pub fn add(db: &mut Db, pairs: impl IntoIterator<Item = (JobId, JobId)>) -> Result<()> {
    let head = format!("INSERT INTO {}", db.tables.followers);
    db.insert(&head, "", pairs, |out, (job, follower)| write!(out, "{job},{follower}"))
}

/// The query for the followers of some jobs, which can share a round trip with others.
pub struct Asked(Vec<Ticket>);

/// The jobs must have been locked, so that none can gain a follower.
pub fn ask(db: &mut Db, ids: &[JobId]) -> Result<Asked> {
    let table = db.tables.followers.clone();
    db.for_ids(ids, |ids| format!("SELECT job_id, follower_id FROM {table} WHERE job_id IN ({ids})")).map(Asked)
}

impl Asked {
    /// The followers of those jobs that `counts` accepts.
    pub fn read(self, db: &mut Db, counts: impl Fn(JobId) -> bool) -> Result<Vec<JobId>> {
        Ok(db.all_rows(self.0)?.into_iter().filter_map(|mut row| counts(row.get()).then(|| row.get())).collect())
    }
}

/// Forgets what these jobs waited for.
pub fn forget(db: &mut Db, ids: &[JobId]) -> Result<()> {
    let table = db.tables.followers.clone();
    db.for_ids(ids, |ids| format!("DELETE FROM {table} WHERE follower_id IN ({ids})")).map(drop)
}
