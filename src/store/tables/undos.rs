//! Each workflow's stack of compensations.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::engine::Undo;
use crate::model::{JobId, Result, Workflow, WorkflowId};
use crate::store::connection::sql::Text;
use crate::store::{Store, Tables};

pub fn push(store: &mut Store, workflow: WorkflowId, undo: &Undo) -> Result<()> {
    store.db.send(format!(
        "INSERT INTO {} (workflow_id, step_index, handler, state) VALUES ({workflow}, {}, {}, {})",
        store.tables.undos,
        undo.step,
        Text(&undo.handler),
        Text(&undo.state)
    ))
}

pub fn pop(store: &mut Store, workflow: WorkflowId) -> Result<Option<Undo>> {
    let table = &store.tables.undos;
    let newest = format!(
        "SELECT id, step_index, handler, state FROM {table} FORCE INDEX (of_workflow) WHERE workflow_id = {workflow} ORDER BY id DESC LIMIT 1"
    );
    let Some(mut row) = store.db.row(newest)? else { return Ok(None) };
    store.db.send(format!("DELETE FROM {table} WHERE id = {}", row.get::<u64>()))?;
    Ok(Some(Undo { step: row.get(), handler: row.name(), state: row.name() }))
}

/// A workflow's compensations, oldest first.
pub fn all(store: &mut Store, workflow: WorkflowId) -> Result<Vec<Undo>> {
    let query = format!(
        "SELECT step_index, handler, state FROM {} WHERE workflow_id = {workflow} ORDER BY id",
        store.tables.undos
    );
    store.db.rows(query, |mut row| Undo { step: row.get(), handler: row.name(), state: row.name() })
}

/// A compensation or cancel handler that has yet to succeed.
pub struct Owed {
    pub handler: Arc<str>,
    /// Its job, if that has used up its attempts.
    pub failed_job: Option<JobId>,
}

/// What these workflows, whose clean-up has begun, still owe: first what has a job, then what has yet to be queued.
pub fn owed(store: &mut Store, flows: &[&Workflow]) -> Result<HashMap<WorkflowId, Vec<Owed>>> {
    let Tables { jobs, undos, .. } = &*store.tables;
    let ids = flows.iter().map(|flow| flow.id).collect_vec();
    let mut tickets = store.db.select_for_ids(&ids, |ids| {
        format!(
            "SELECT workflow_id, handler, IF(status = 'buried', id, NULL) FROM {jobs} FORCE INDEX (by_owner) \
             WHERE workflow_id IN ({ids}) AND visit = 0 AND kind = 'undo' ORDER BY id"
        )
    })?;
    let ids = flows.iter().filter(|flow| flow.at.progress.cleanup.compensates).map(|flow| flow.id).collect_vec();
    tickets.extend(store.db.select_for_ids(&ids, |ids| {
        format!("SELECT workflow_id, handler, NULL FROM {undos} WHERE workflow_id IN ({ids}) ORDER BY id DESC")
    })?);
    let rows = store.db.all_rows(tickets)?.into_iter();
    Ok(rows.map(|mut row| (row.get(), Owed { handler: row.name(), failed_job: row.maybe() })).into_group_map())
}
