use super::Db;
use super::sql::{At, Text, list};
use crate::engine::{Signal, VisitId};
use crate::model::{Result, State, WorkflowId};

pub(super) fn add(db: &mut Db, workflow: WorkflowId, name: &str, payload: &State) -> Result<()> {
    db.send(format!(
        "INSERT INTO {} (workflow_id, signal_name, payload, received_at) VALUES ({workflow}, {}, {}, {})",
        db.tables.signals,
        Text(name),
        Text(payload.encode()),
        At(db.now())
    ))
}

/// The oldest first.
pub fn unused(db: &mut Db, workflow: WorkflowId) -> Result<Vec<Signal>> {
    let query = format!(
        "SELECT id, signal_name, payload FROM {} WHERE workflow_id = {workflow} AND used_in_visit IS NULL ORDER BY id",
        db.tables.signals
    );
    db.rows(query, |mut row| Signal {
        id: row.get(),
        name: row.name(),
        payload: State::parse(&row.name()).unwrap_or_default(),
    })
}

pub(super) fn mark_used(db: &mut Db, at: VisitId, ids: &[u64]) -> Result<()> {
    db.send(format!("UPDATE {} SET used_in_visit = {} WHERE id IN ({})", db.tables.signals, at.visit, list(ids)))
}
