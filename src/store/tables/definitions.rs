//! The definitions table. Each definition is stored once, under its hash.

use std::sync::Arc;

use crate::model::{Plan, Result, json, limits};
use crate::store::connection::sql::{Text, list};
use crate::store::{Lock, Store, Tables};

/// How many plans a store caches. A worker that meets more reads some of them again.
const PLANS_KEPT: usize = 512;
/// For a definition larger than this, asking whether it is stored is cheaper than sending it.
const SMALL_BYTES: usize = 4096;

pub fn save(store: &mut Store, plan: &Arc<Plan>) -> Result<()> {
    save_text(store, &plan.hash, json(&***plan).get())
}

/// Stores a definition, or takes a share lock on it, so that retention can't delete it before this transaction ends.
pub fn save_text(store: &mut Store, hash: &str, definition: &str) -> Result<()> {
    let (table, hash) = (&store.tables.definitions, Text(hash));
    let stored = || Lock::Share.on(format!("SELECT 1 FROM {table} WHERE hash = {hash}"));
    if definition.len() > SMALL_BYTES && store.db.row(stored())?.is_some() {
        return Ok(());
    }
    limits::data("definition", definition, store.data_bytes())?;
    store.db.send(format!("INSERT IGNORE INTO {table} VALUES ({hash}, {})", Text(definition)))
}

/// Loads a plan, from the cache if possible. `None` if the row is missing or can't be read.
pub fn load(store: &mut Store, hash: &str) -> Result<Option<Arc<Plan>>> {
    if let Some(plan) = store.plans.get(hash) {
        return Ok(Some(plan.clone()));
    }
    let row =
        store.db.row(format!("SELECT definition FROM {} WHERE hash = {}", store.tables.definitions, Text(hash)))?;
    let Some(definition) = row.and_then(|mut row| serde_json::from_str(&row.string()?).ok()) else { return Ok(None) };
    let plan = Arc::new(Plan::stored(definition, hash.into()));
    if store.plans.len() >= PLANS_KEPT {
        store.plans.clear();
    }
    store.plans.insert(plan.hash.clone(), plan.clone());
    Ok(Some(plan))
}

/// The condition that no workflow or machine has the definition `stored_row.hash`.
fn is_unused(tables: &Tables) -> String {
    let lacks = |table| {
        format!(
            "(SELECT 1 FROM {table} FORCE INDEX (by_definition) WHERE definition_hash = stored_row.hash LIMIT 1) IS NULL"
        )
    };
    format!("{} AND {}", lacks(&tables.workflows), lacks(&tables.state_machines))
}

/// The next hashes, each with whether nothing uses its definition. It locks nothing.
pub fn after(store: &mut Store, hash: &str, most: usize) -> Result<Vec<(String, bool)>> {
    let query = format!(
        "SELECT hash, {} FROM {} AS stored_row WHERE hash > {} ORDER BY hash LIMIT {most}",
        is_unused(&store.tables),
        store.tables.definitions,
        Text(hash)
    );
    store.db.rows(query, |mut row| (row.get(), row.flag()))
}

/// Deletes those of these definitions that nothing uses. It needs a transaction.
/// A dispatch holds its definition until it commits, so once the lock is ours, every user of it can be seen.
pub fn delete_unused(store: &mut Store, hashes: &[String]) -> Result<()> {
    let tables = store.tables.clone();
    let table = &tables.definitions;
    let mut among = |hashes: &[String], condition: &str, lock: Lock| -> Result<Vec<String>> {
        if hashes.is_empty() {
            return Ok(Vec::new());
        }
        let hashes = list(hashes.iter().map(Text));
        let query = format!(
            "SELECT hash FROM {table} AS stored_row FORCE INDEX (PRIMARY) WHERE hash IN ({hashes}) AND {condition}"
        );
        store.db.rows(lock.on(query), |mut row| row.get())
    };
    let locked = among(hashes, "TRUE", Lock::SkipLocked)?;
    let unused = among(&locked, &is_unused(&tables), Lock::None)?;
    // One statement each, since for a list the server may scan the table, and wait for rows that others hold.
    unused.iter().try_for_each(|hash| store.db.send(format!("DELETE FROM {table} WHERE hash = {}", Text(hash))))
}
