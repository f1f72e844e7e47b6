//! The signals sent to workflows, used or not.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::engine::{Signal, VisitId};
use crate::model::{Result, State, Time, Workflow, WorkflowId};
use crate::store::connection::sql::{At, Opt, Text, list};
use crate::store::{Row, Store};

pub fn add(store: &mut Store, workflow: WorkflowId, name: &str, payload: &State, used: bool) -> Result<()> {
    store.db.send(format!(
        "INSERT INTO {} (workflow_id, signal_name, payload, received_at, used_in_visit) VALUES ({workflow}, {}, {}, {}, {})",
        store.tables.signals,
        Text(name),
        Text(payload.encode()),
        At(store.now()),
        Opt(used.then_some(0))
    ))
}

const FIELDS: &str = "id, signal_name, payload";

fn read(row: &mut Row) -> Signal {
    Signal { id: row.get(), name: row.name(), payload: row.json().unwrap_or_default() }
}

/// A workflow's signals, oldest first, each with whether a wait has used it, and when it arrived.
pub fn all(store: &mut Store, workflow: WorkflowId) -> Result<Vec<(Signal, bool, Time)>> {
    let query = format!(
        "SELECT {FIELDS}, used_in_visit IS NOT NULL, received_at FROM {} WHERE workflow_id = {workflow} ORDER BY id",
        store.tables.signals
    );
    store.db.rows(query, |mut row| (read(&mut row), row.flag(), row.time().unwrap_or_default()))
}

/// A workflow's signals that no wait has used, oldest first.
pub fn unused(store: &mut Store, workflow: WorkflowId) -> Result<Vec<Signal>> {
    Ok(unused_of(store, &[workflow])?.remove(&workflow).unwrap_or_default())
}

/// The unused signals that the workflow's open wait has matched or has yet to see, oldest first.
pub fn for_wait(store: &mut Store, flow: &Workflow) -> Result<Vec<Signal>> {
    let Some(seen) = &flow.at.progress.visit.signals_seen else { return unused(store, flow.id) };
    let matched = seen.matched.iter().map(|(id, _)| format!(" OR id = {id}")).join("");
    let query = format!(
        "SELECT {FIELDS} FROM {} FORCE INDEX (unused) WHERE workflow_id = {} AND used_in_visit IS NULL AND (id > {}{matched})",
        store.tables.signals, flow.id, seen.last_id
    );
    Ok(store.db.rows(query, |mut row| read(&mut row))?.into_iter().sorted_by_key(|signal| signal.id).collect())
}

pub fn exists(store: &mut Store, workflow: WorkflowId, names: &[Arc<str>]) -> Result<bool> {
    let query = format!(
        "SELECT 1 FROM {} FORCE INDEX (unused) WHERE workflow_id = {workflow} AND signal_name COLLATE utf8mb4_bin IN ({}) LIMIT 1",
        store.tables.signals,
        list(names.iter().map(Text))
    );
    Ok(store.db.row(query)?.is_some())
}

pub fn unused_of(store: &mut Store, workflows: &[WorkflowId]) -> Result<HashMap<WorkflowId, Vec<Signal>>> {
    let table = &store.tables.signals;
    let rows = store.db.rows_for_ids(workflows, |ids| {
        format!("SELECT workflow_id, {FIELDS} FROM {table} FORCE INDEX (unused) WHERE workflow_id IN ({ids}) AND used_in_visit IS NULL ORDER BY id")
    })?;
    Ok(rows.into_iter().map(|mut row| (row.get(), read(&mut row))).into_group_map())
}

pub fn mark_used(store: &mut Store, at: VisitId, ids: &[u64]) -> Result<()> {
    store.db.send(format!(
        "UPDATE {} SET used_in_visit = {} WHERE id IN ({})",
        store.tables.signals,
        at.visit,
        list(ids)
    ))
}
