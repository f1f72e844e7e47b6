//! How far a conversion has come, in rows of the meta table.

use crate::model::Result;
use crate::store::schema::{install, meta};
use crate::store::{Lock, Store};

fn cursor_name(stage: &str) -> String {
    format!("{} {stage}", meta::CONVERSION)
}

/// Locks the conversion for this transaction, and says whether it is still under way.
pub fn lock(store: &mut Store) -> Result<bool> {
    Ok(store
        .db
        .row(Lock::Update.on(format!("SELECT 1 FROM {} WHERE name = '{}'", store.tables.meta, meta::CONVERSION)))?
        .is_some())
}

/// The last id that a stage has done.
pub fn cursor(store: &mut Store, stage: &str) -> Result<u64> {
    let query = format!("SELECT value FROM {} WHERE name = '{}'", store.tables.meta, cursor_name(stage));
    Ok(store.db.row(query)?.unwrap_or_default().get())
}

pub fn advance(store: &mut Store, stage: &str, last_id: u64) -> Result<()> {
    meta::raise(&mut store.db, &store.tables, &cursor_name(stage), last_id.try_into().unwrap_or(i64::MAX))
}

/// Ends the conversion, so that other processes may use the tables.
pub fn finish(store: &mut Store) -> Result<()> {
    store.db.send(format!("DELETE FROM {} WHERE name LIKE '{}%'", store.tables.meta, meta::CONVERSION))?;
    install::record_format(&mut store.db, &store.tables).map(drop)
}
