//! The definitions table. Each definition is stored once, under its hash.

use std::sync::Arc;

use crate::model::{Plan, Result, json, limits};
use crate::store::Store;
use crate::store::connection::sql::Text;

/// How many plans a store caches. A worker that meets more reads some of them again.
const PLANS_KEPT: usize = 512;
/// For a definition larger than this, asking whether it is stored is cheaper than sending it.
const SMALL_BYTES: usize = 4096;

pub fn save(store: &mut Store, plan: &Arc<Plan>) -> Result<()> {
    save_text(store, &plan.hash, json(&***plan).get())
}

pub fn save_text(store: &mut Store, hash: &str, definition: &str) -> Result<()> {
    let (table, hash) = (&store.tables.definitions, Text(hash));
    if definition.len() > SMALL_BYTES && store.db.row(format!("SELECT 1 FROM {table} WHERE hash = {hash}"))?.is_some() {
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
