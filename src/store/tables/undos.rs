//! Each workflow's stack of compensations.

use crate::engine::Undo;
use crate::model::{Result, WorkflowId};
use crate::store::Store;
use crate::store::connection::sql::Text;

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
