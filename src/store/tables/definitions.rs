//! Each definition is stored once, under its hash.

use std::sync::Arc;

use crate::model::{Plan, Result, json, limits};
use crate::store::Db;
use crate::store::connection::sql::Text;

/// A worker that meets more than this reads some of them again.
const PLANS_KEPT: usize = 512;
/// Above this, asking whether it is stored is cheaper than sending it.
const SMALL_BYTES: usize = 4096;

pub fn store(db: &mut Db, plan: &Arc<Plan>) -> Result<()> {
    store_text(db, &plan.hash, json(&***plan).get())
}

pub fn store_text(db: &mut Db, hash: &str, definition: &str) -> Result<()> {
    let (table, hash) = (db.tables.definitions.clone(), Text(hash));
    if definition.len() > SMALL_BYTES && db.row(format!("SELECT 1 FROM {table} WHERE hash = {hash}"))?.is_some() {
        return Ok(());
    }
    limits::data("definition", definition, db.data_bytes())?;
    db.send(format!("INSERT IGNORE INTO {table} VALUES ({hash}, {})", Text(definition)))
}

/// `None` if the row is missing or can't be read.
pub fn load(db: &mut Db, hash: &str) -> Result<Option<Arc<Plan>>> {
    if let Some(plan) = db.plans.get(hash) {
        return Ok(Some(plan.clone()));
    }
    let row = db.row(format!("SELECT definition FROM {} WHERE hash = {}", db.tables.definitions, Text(hash)))?;
    let Some(definition) = row.and_then(|mut row| serde_json::from_str(&row.string()?).ok()) else { return Ok(None) };
    let plan = Arc::new(Plan::stored(definition, hash.into()));
    if db.plans.len() >= PLANS_KEPT {
        db.plans.clear();
    }
    db.plans.insert(plan.hash.clone(), plan.clone());
    Ok(Some(plan))
}
