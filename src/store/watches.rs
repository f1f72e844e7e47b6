//! Which workflows wait for which.

use std::collections::HashSet;
use std::fmt::Write;

use super::Db;
use crate::engine::VisitId;
use crate::model::{Result, WorkflowId};

pub fn add(db: &mut Db, waiter: VisitId, ids: &[WorkflowId], required: bool) -> Result<()> {
    let head = format!("INSERT INTO {}", db.tables.workflow_dependencies);
    let tail = format!("ON DUPLICATE KEY UPDATE visit = {}", waiter.visit);
    db.insert(&head, &tail, ids, |out, id| {
        write!(out, "{id},{},{},{}", waiter.workflow, waiter.visit, u8::from(required))
    })
}

pub fn forget_waiter(db: &mut Db, workflow: WorkflowId) -> Result<()> {
    db.send(format!("DELETE FROM {} WHERE workflow_id = {workflow}", db.tables.workflow_dependencies))
}

/// Each watch on these workflows: the one watched, the visit that waits, and whether it can't do without.
pub fn on(db: &mut Db, ids: &[WorkflowId]) -> Result<Vec<(WorkflowId, VisitId, bool)>> {
    let table = db.tables.workflow_dependencies.clone();
    let rows = db.rows_for_ids(ids, |ids| {
        format!("SELECT dependency_id, workflow_id, visit, required FROM {table} WHERE dependency_id IN ({ids})")
    })?;
    Ok(rows
        .into_iter()
        .map(|mut row| (row.get(), VisitId { workflow: row.get(), visit: row.get() }, row.flag()))
        .collect())
}

/// The workflow itself, and all that can't end before it does.
pub fn upstream(db: &mut Db, workflow: WorkflowId) -> Result<HashSet<WorkflowId>> {
    let mut found = HashSet::from([workflow]);
    let mut newest = vec![workflow];
    while !newest.is_empty() {
        let waiters = on(db, &newest)?.into_iter().filter(|(_, _, required)| *required);
        newest = waiters.map(|(_, waiter, _)| waiter.workflow).filter(|id| found.insert(*id)).collect();
    }
    Ok(found)
}
