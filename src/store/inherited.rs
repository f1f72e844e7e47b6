//! The work that came with a copy of a site: finding it, dropping it, and taking the tables over.

use super::connection::sql::second;
use super::schema::{meta, origin};
use super::tables::workflows::UNFINISHED;
use super::{Inherited, Store, Tables};
use crate::model::{JobId, Result, WorkflowId};

pub fn read(store: &mut Store) -> Result<Inherited> {
    origin::inherited(&mut store.db, &store.tables)
}

/// Some of the inherited workflows that could still run or be retried.
pub fn workflows(store: &mut Store, inherited: Inherited, most: usize) -> Result<Vec<WorkflowId>> {
    let query = format!(
        "SELECT id FROM {} WHERE ({UNFINISHED} OR status = 'failed') AND id <= {} LIMIT {most}",
        store.tables.workflows, inherited.workflows
    );
    store.db.rows(query, |mut row| row.get())
}

/// Some of the jobs that could still run or be retried, and that are inherited or belong to inherited work.
pub fn jobs(store: &mut Store, inherited: Inherited, most: usize) -> Result<Vec<JobId>> {
    let query = format!(
        "SELECT id FROM {} FORCE INDEX (by_turn) WHERE status IN ('pending', 'processing', 'buried') \
         AND (id <= {} OR workflow_id <= {}) LIMIT {most}",
        store.tables.jobs, inherited.jobs, inherited.workflows
    );
    store.db.rows(query, |mut row| row.get())
}

/// Cancels the inherited machines and batches, and deletes the inherited schedules, webhooks and unfired actions.
pub fn drop_the_rest(store: &mut Store, inherited: Inherited) -> Result<()> {
    let (Tables { state_machines, batches, schedules, webhooks, pending_actions, .. }, now) =
        (&*store.tables, second(store.now()));
    [
        format!(
            "UPDATE {state_machines} SET status = 'cancelled', ended_at = {now}, visit = visit + 1 \
             WHERE status NOT IN ('completed', 'cancelled') AND id <= {}",
            inherited.machines
        ),
        format!(
            "UPDATE {batches} SET cancelled_at = {now}, finished_at = {now} WHERE finished_at IS NULL AND id <= {}",
            inherited.batches
        ),
        format!("DELETE FROM {schedules} WHERE id <= {}", inherited.schedules),
        format!("DELETE FROM {webhooks} WHERE id <= {}", inherited.webhooks),
        format!("DELETE FROM {pending_actions}"),
    ]
    .into_iter()
    .try_for_each(|statement| store.db.send(statement))
}

/// Makes the tables this site's own.
pub fn adopt(store: &mut Store) -> Result<()> {
    let Some(origin) = &store.origin else { return Ok(()) };
    meta::set(&mut store.db, &store.tables, meta::OWNER, origin.fingerprint)
}
