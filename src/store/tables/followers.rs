//! The followers table: a follower is a job that waits for another job to complete.

use std::fmt::Write;

use crate::model::{JobId, Result};
use crate::store::{Store, Ticket};

/// Stores pairs of a job and a follower that waits for it.
pub fn add(store: &mut Store, pairs: impl IntoIterator<Item = (JobId, JobId)>) -> Result<()> {
    let head = format!("INSERT INTO {}", store.tables.followers);
    store.db.insert(&head, "", pairs, |out, (job, follower)| write!(out, "{job},{follower}"))
}

/// The query for the followers of some jobs, which can share a round trip with others.
pub struct Asked(Vec<Ticket>);

/// Queues the query for these jobs' followers. The jobs must be locked, so that none can gain a follower.
pub fn ask(store: &mut Store, ids: &[JobId]) -> Result<Asked> {
    let table = &store.tables.followers;
    store
        .db
        .select_for_ids(ids, |ids| format!("SELECT job_id, follower_id FROM {table} WHERE job_id IN ({ids})"))
        .map(Asked)
}

impl Asked {
    /// The followers of those jobs that `counts` accepts.
    pub fn read(self, store: &mut Store, counts: impl Fn(JobId) -> bool) -> Result<Vec<JobId>> {
        Ok(store.db.all_rows(self.0)?.into_iter().filter_map(|mut row| counts(row.get()).then(|| row.get())).collect())
    }
}

/// Forgets what these jobs waited for.
pub fn forget(store: &mut Store, ids: &[JobId]) -> Result<()> {
    let table = &store.tables.followers;
    store.db.for_ids(ids, |ids| format!("DELETE FROM {table} WHERE follower_id IN ({ids})")).map(drop)
}
