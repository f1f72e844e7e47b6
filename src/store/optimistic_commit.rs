//! Committing a step without reading first: the writes themselves check that the rows are as the worker left them.

use super::Store;
use super::connection::bulk::update;
use super::connection::db::BATCH_BYTES;
use super::connection::sql::{At, Opt};
use super::tables::{jobs, workflows};
use crate::model::{Error, Fault, Job, JobId, Position, Result, WorkerId, Workflow};

/// Ends the round trip with `Fault::OutOfRange` unless the statement before it has changed a row. SQL has no
/// conditional outside stored programs, but an unsigned number can't go below zero.
const CHECK: &str = "SET @queuety_changed = CAST(ROW_COUNT() = 1 AS UNSIGNED) - 1";

/// The assumption that the worker's claim on this job still holds, and that the workflow has not changed since
/// the claim was made.
pub struct OptimisticCommit {
    pub job: Job,
    pub worker: WorkerId,
}

impl OptimisticCommit {
    /// Moves the workflow and completes the job. These must be the transaction's first writes, as they take its locks.
    pub(super) fn write(self, store: &mut Store, moved: &[(&Workflow, &Position)], completed: &[JobId]) -> Result<()> {
        let Self { job: Job { id, attempts, .. }, worker } = self;
        let unfit = || Error::Database(Fault::Contention, "This result can't be committed unseen.".into());
        let ([(flow, stored)], true) = (moved, completed == [id]) else { return Err(unfit()) };
        let moving = format!(
            "{} AND status = '{}' AND visit = {} AND state_version = {} \
             AND deadline_at + INTERVAL deadline_us MICROSECOND <=> {} AND alarm_at <=> {} AND progress <=> {}",
            update(&store.tables.workflows, &[workflows::changed_columns(flow, stored)]),
            stored.status,
            stored.visit,
            stored.state_version,
            Opt(stored.deadline.map(At)),
            Opt(stored.alarm.map(At)),
            workflows::progress(stored)
        );
        if moving.len() > BATCH_BYTES / 2 {
            return Err(unfit());
        }
        let completing = format!(
            "UPDATE {} SET {} WHERE id = {id} AND status = 'processing' AND worker_id = {worker} AND attempts = {attempts}",
            store.tables.jobs,
            jobs::completion(store)
        );
        [moving, CHECK.into(), completing, CHECK.into()].into_iter().try_for_each(|statement| store.db.send(statement))
    }
}
