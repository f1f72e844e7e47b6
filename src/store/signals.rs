//! The signals sent to workflows, used or not.

use super::Db;
use super::sql::{At, Opt, Text, list};
use crate::engine::{Signal, VisitId};
use crate::model::{Result, State, Time, WorkflowId};

pub fn add(db: &mut Db, workflow: WorkflowId, name: &str, payload: &State, used: bool) -> Result<()> {
    db.send(format!(
        "INSERT INTO {} (workflow_id, signal_name, payload, received_at, used_in_visit) VALUES ({workflow}, {}, {}, {}, {})",
        db.tables.signals,
        Text(name),
        Text(payload.encode()),
        At(db.now()),
        Opt(used.then_some(0))
    ))
}

/// The oldest first, each with whether a wait has used it, and when it came.
fn find(db: &mut Db, condition: String) -> Result<Vec<(Signal, bool, Time)>> {
    let query = format!(
        "SELECT id, signal_name, payload, used_in_visit IS NOT NULL, received_at FROM {} WHERE {condition} ORDER BY id",
        db.tables.signals
    );
    db.rows(query, |mut row| {
        let signal = Signal { id: row.get(), name: row.name(), payload: row.json().unwrap_or_default() };
        (signal, row.flag(), row.time().unwrap_or_default())
    })
}

pub fn all(db: &mut Db, workflow: WorkflowId) -> Result<Vec<(Signal, bool, Time)>> {
    find(db, format!("workflow_id = {workflow}"))
}

pub fn unused(db: &mut Db, workflow: WorkflowId) -> Result<Vec<Signal>> {
    let found = find(db, format!("workflow_id = {workflow} AND used_in_visit IS NULL"))?;
    Ok(found.into_iter().map(|(signal, ..)| signal).collect())
}

pub fn mark_used(db: &mut Db, at: VisitId, ids: &[u64]) -> Result<()> {
    db.send(format!("UPDATE {} SET used_in_visit = {} WHERE id IN ({})", db.tables.signals, at.visit, list(ids)))
}
