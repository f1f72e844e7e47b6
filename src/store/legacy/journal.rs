//! How far a conversion has come, in rows of the meta table.

use crate::model::Result;
use crate::store::Db;
use crate::store::schema::{install, meta};

fn cursor_name(stage: &str) -> String {
    format!("{} {stage}", meta::CONVERSION)
}

/// Locks the conversion for this transaction, and says whether it is still under way.
pub fn lock(db: &mut Db) -> Result<bool> {
    Ok(db.row(format!("SELECT 1 FROM {} WHERE name = '{}' FOR UPDATE", db.tables.meta, meta::CONVERSION))?.is_some())
}

/// The last id that a stage has done.
pub fn cursor(db: &mut Db, stage: &str) -> Result<u64> {
    let query = format!("SELECT value FROM {} WHERE name = '{}'", db.tables.meta, cursor_name(stage));
    Ok(db.row(query)?.unwrap_or_default().get())
}

pub fn advance(db: &mut Db, stage: &str, last_id: u64) -> Result<()> {
    meta::raise(db, &cursor_name(stage), last_id.try_into().unwrap_or(i64::MAX))
}

/// Opens our tables to everything else.
pub fn finish(db: &mut Db) -> Result<()> {
    db.send(format!("DELETE FROM {} WHERE name LIKE '{}%'", db.tables.meta, meta::CONVERSION))?;
    meta::raise(db, meta::SCHEMA, install::VERSION)
}
