//! The state machines table. Their charts are stored with the workflows' definitions.

use std::collections::HashMap;
use std::sync::Arc;

use strum::VariantNames;

use super::definitions;
use super::workflows::Lock;
use crate::model::{Machine, MachineDefinition, MachineId, MachineStatus, Result, Time, json};
use crate::store::connection::sql::{Opt, Text, one_of, second, text_or_null};
use crate::store::{Db, Row};

pub fn columns() -> String {
    format!(
        "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
        name VARCHAR(255) NOT NULL,
        status {} NOT NULL,
        current_state VARCHAR(255) NOT NULL,
        visit BIGINT UNSIGNED NOT NULL,
        definition_hash CHAR(64) CHARACTER SET ascii NOT NULL,
        idempotency_key VARCHAR(255),
        started_at DATETIME NOT NULL,
        updated_at DATETIME NOT NULL,
        ended_at DATETIME,
        error_message TEXT,
        state LONGTEXT NOT NULL,
        INDEX by_status (status)",
        one_of(MachineStatus::VARIANTS)
    )
}

fn changing(machine: &Machine) -> Vec<(&'static str, String)> {
    vec![
        ("status", format!("'{}'", machine.status)),
        ("current_state", Text(&machine.current_state).to_string()),
        ("visit", machine.visit.to_string()),
        ("updated_at", second(machine.updated_at).to_string()),
        ("ended_at", Opt(machine.ended_at.map(second)).to_string()),
        ("error_message", text_or_null(machine.error.as_ref()).to_string()),
        ("state", Text(machine.state.encode()).to_string()),
    ]
}

/// Returns its id, which is a new one unless it has one already.
pub fn insert(db: &mut Db, machine: &Machine) -> Result<MachineId> {
    definitions::store_text(db, &machine.hash, json(&machine.definition).get())?;
    let (names, values): (Vec<_>, Vec<_>) = changing(machine).into_iter().unzip();
    let statement = format!(
        "INSERT INTO {} (id, name, definition_hash, idempotency_key, started_at, {}) VALUES ({}, {}, {}, {}, {}, {})",
        db.tables.state_machines,
        names.join(","),
        Opt(Some(machine.id).filter(|&id| id != 0)),
        Text(&machine.definition.name),
        Text(&machine.hash),
        text_or_null(machine.idempotency_key.as_ref()),
        second(machine.started_at),
        values.join(",")
    );
    Ok(db.execute(statement)?.insert_id)
}

pub fn update<'a>(db: &mut Db, machines: impl Iterator<Item = &'a Machine>) -> Result<()> {
    let table = db.tables.state_machines.clone();
    db.update_rows(&table, machines.map(|machine| (machine.id, changing(machine))))
}

fn query(db: &Db, state: &str) -> String {
    format!(
        "SELECT id, status, current_state, visit, definition_hash, idempotency_key, started_at, updated_at, ended_at, error_message, {state}, \
         (SELECT definition FROM {} WHERE hash = definition_hash) FROM {}",
        db.tables.definitions, db.tables.state_machines
    )
}

/// A machine whose chart is missing has no states, so it refuses every event. Each of `definitions` is parsed once.
fn read(mut row: Row, definitions: &mut HashMap<Arc<str>, Arc<MachineDefinition>>) -> Machine {
    let machine = Machine {
        id: row.get(),
        status: row.get(),
        current_state: row.name(),
        visit: row.get(),
        hash: row.name(),
        idempotency_key: row.string().map(Arc::from),
        started_at: row.time().unwrap_or_default(),
        updated_at: row.time().unwrap_or_default(),
        ended_at: row.time(),
        error: row.string(),
        state: row.json().unwrap_or_default(),
        definition: Arc::default(),
    };
    let definition = definitions.entry(machine.hash.clone()).or_insert_with(|| row.json().unwrap_or_default());
    Machine { definition: definition.clone(), ..machine }
}

pub fn load(db: &mut Db, ids: &[MachineId], lock: Lock) -> Result<Vec<Machine>> {
    let (query, lock) = (query(db, "state"), if matches!(lock, Lock::Wait) { "FOR UPDATE" } else { "" });
    let (rows, mut definitions) =
        (db.rows_for_ids(ids, |ids| format!("{query} WHERE id IN ({ids}) {lock}"))?, HashMap::new());
    Ok(rows.into_iter().map(|row| read(row, &mut definitions)).collect())
}

pub fn one(db: &mut Db, id: MachineId, lock: Lock) -> Result<Machine> {
    load(db, &[id], lock)?.pop().ok_or_else(|| Machine::unknown(id))
}

/// The newest first, without their states.
pub fn list(db: &mut Db, status: Option<MachineStatus>, most: u64) -> Result<Vec<Machine>> {
    let filter = status.map_or_default(|status| format!("WHERE status = '{status}'"));
    let mut definitions = HashMap::new();
    db.rows(format!("{} {filter} ORDER BY id DESC LIMIT {most}", query(db, "NULL")), |row| read(row, &mut definitions))
}

/// Locks the next machines that ended by the cutoff, and returns each with its idempotency key.
pub fn lock_ended(
    db: &mut Db,
    after: MachineId,
    cutoff: Time,
    most: usize,
) -> Result<Vec<(MachineId, Option<String>)>> {
    let (table, cutoff) = (db.tables.state_machines.clone(), second(cutoff));
    let ids = db.rows(
        format!("SELECT id FROM {table} WHERE id > {after} AND ended_at <= {cutoff} ORDER BY id LIMIT {most}"),
        |mut row| row.get(),
    )?;
    let rows = db.rows_for_ids(&ids, |ids| {
        format!("SELECT id, idempotency_key FROM {table} WHERE id IN ({ids}) AND ended_at <= {cutoff} ORDER BY id FOR UPDATE SKIP LOCKED")
    })?;
    Ok(rows.into_iter().map(|mut row| (row.get(), row.string())).collect())
}

/// With their history.
pub fn delete(db: &mut Db, ids: &[MachineId]) -> Result<()> {
    let (machines, logs) = (db.tables.state_machines.clone(), db.tables.logs.clone());
    db.for_ids(ids, |ids| {
        format!(
            "DELETE {logs} FROM {logs} FORCE INDEX (of_subject) WHERE workflow_id IS NULL AND machine_id IN ({ids})"
        )
    })?;
    db.for_ids(ids, |ids| format!("DELETE FROM {machines} WHERE id IN ({ids})")).map(drop)
}
