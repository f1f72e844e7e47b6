//! The state machines table. Machine definitions are stored in the same table as those of workflows.

use std::collections::HashMap;
use std::sync::Arc;

use super::definitions;
use crate::model::{Error, Machine, MachineDefinition, MachineId, MachineStatus, Result, State, Time, json};
use crate::store::connection::sql::{Opt, Text, second, text_or_null};
use crate::store::{Lock, Row, Store};

fn changing(machine: &Machine) -> Vec<(&'static str, String)> {
    vec![
        ("status", format!("'{}'", machine.status)),
        ("current_state", Text(&machine.current_state).to_string()),
        ("visit", machine.visit.to_string()),
        ("updated_at", second(machine.updated_at).to_string()),
        ("ended_at", Opt(machine.ended_at.map(second)).to_string()),
        ("error_message", text_or_null(machine.error.as_ref()).to_string()),
        ("state", if machine.damage.is_some() { "state".into() } else { Text(machine.state.encode()).to_string() }),
    ]
}

/// Inserts a machine and returns its id, which is a new one unless the machine has one already.
pub fn insert(store: &mut Store, machine: &Machine) -> Result<MachineId> {
    definitions::save_text(store, &machine.hash, json(&machine.definition).get())?;
    let (names, values): (Vec<_>, Vec<_>) = changing(machine).into_iter().unzip();
    let statement = format!(
        "INSERT INTO {} (id, name, definition_hash, idempotency_key, started_at, {}) VALUES ({}, {}, {}, {}, {}, {})",
        store.tables.state_machines,
        names.join(","),
        Opt(Some(machine.id).filter(|&id| id != 0)),
        Text(&machine.definition.name),
        Text(&machine.hash),
        text_or_null(machine.idempotency_key.as_ref()),
        second(machine.started_at),
        values.join(",")
    );
    Ok(store.db.execute(statement)?.insert_id)
}

pub fn update<'a>(store: &mut Store, machines: impl Iterator<Item = &'a Machine>) -> Result<()> {
    let table = &store.tables.state_machines;
    store.db.update_rows(table, machines.map(|machine| (machine.id, changing(machine))))
}

fn query(store: &Store, state: &str) -> String {
    format!(
        "SELECT id, status, current_state, visit, definition_hash, idempotency_key, started_at, updated_at, ended_at, error_message, {state}, \
         (SELECT definition FROM {} WHERE hash = definition_hash) FROM {}",
        store.tables.definitions, store.tables.state_machines
    )
}

/// Reads a machine's row. `definitions` caches each definition so that it is parsed once.
/// A machine whose definition is missing has no states, so it refuses every event.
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
        ..Machine::default()
    };
    let state = row.try_json::<State>();
    let damage =
        state.as_ref().err().map(|error| format!("The stored state of machine {} is damaged: {error}.", machine.id));
    let definition =
        definitions.entry(machine.hash.clone()).or_insert_with(|| row.try_json().ok().flatten().unwrap_or_default());
    Machine { definition: definition.clone(), state: state.ok().flatten().unwrap_or_default(), damage, ..machine }
}

pub fn load(store: &mut Store, ids: &[MachineId], lock: Lock) -> Result<Vec<Machine>> {
    let (query, mut definitions) = (query(store, "state"), HashMap::new());
    let rows = store.db.rows_for_ids(ids, |ids| lock.on(format!("{query} WHERE id IN ({ids})")))?;
    Ok(rows.into_iter().map(|row| read(row, &mut definitions)).collect())
}

pub fn one(store: &mut Store, id: MachineId, lock: Lock) -> Result<Machine> {
    find(store, id, lock)?.ok_or_else(|| Machine::unknown(id))
}

/// Fails if the machine's state is damaged.
pub fn find(store: &mut Store, id: MachineId, lock: Lock) -> Result<Option<Machine>> {
    match load(store, &[id], lock)?.pop() {
        Some(Machine { damage: Some(damage), .. }) => Err(Error::Refused(damage)),
        machine => Ok(machine),
    }
}

/// Lists machines, newest first, without their states.
pub fn list(store: &mut Store, status: Option<MachineStatus>, most: u64) -> Result<Vec<Machine>> {
    let filter = status.map_or_default(|status| format!("WHERE status = '{status}'"));
    let mut definitions = HashMap::new();
    store.db.rows(format!("{} {filter} ORDER BY id DESC LIMIT {most}", query(store, "NULL")), |row| {
        read(row, &mut definitions)
    })
}

/// Locks the next machines that ended by the cutoff, and returns each with its idempotency key.
pub fn lock_ended(
    store: &mut Store,
    after: MachineId,
    cutoff: Time,
    most: usize,
) -> Result<Vec<(MachineId, Option<String>)>> {
    let (table, cutoff) = (&store.tables.state_machines, second(cutoff));
    let ids = store.db.rows(
        format!("SELECT id FROM {table} WHERE id > {after} AND ended_at <= {cutoff} ORDER BY id LIMIT {most}"),
        |mut row| row.get(),
    )?;
    let rows = store.db.rows_for_ids(&ids, |ids| {
        Lock::SkipLocked.on(format!(
            "SELECT id, idempotency_key FROM {table} WHERE id IN ({ids}) AND ended_at <= {cutoff} ORDER BY id"
        ))
    })?;
    Ok(rows.into_iter().map(|mut row| (row.get(), row.string())).collect())
}

/// Deletes machines with their history.
pub fn delete(store: &mut Store, ids: &[MachineId]) -> Result<()> {
    let (machines, logs) = (&store.tables.state_machines, &store.tables.logs);
    store.db.for_ids(ids, |ids| {
        format!(
            "DELETE {logs} FROM {logs} FORCE INDEX (of_subject) WHERE workflow_id IS NULL AND machine_id IN ({ids})"
        )
    })?;
    store.db.for_ids(ids, |ids| format!("DELETE FROM {machines} WHERE id IN ({ids})")).map(drop)
}
