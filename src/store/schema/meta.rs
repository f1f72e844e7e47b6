//! Single numbers that belong to the site as a whole.

use crate::model::Result;
use crate::store::{Db, Lock, Tables};

/// The tables' format.
pub const SCHEMA: &str = "schema";
/// Starts the name of each step of a migration that is yet to be done.
pub const MIGRATION: &str = "migration ";
/// Present while the tables of Queuety 0.22 are being converted.
pub const CONVERSION: &str = "takeover";
/// The fingerprint of the site that the tables belong to.
pub const OWNER: &str = "owner";
/// The fingerprint of the site that uses them as a copy.
pub const COPIED_TO: &str = "copied to";
/// Workers that started before this time are to stop.
pub const RESTART: &str = "restart";

pub fn set(db: &mut Db, tables: &Tables, name: &str, value: i64) -> Result<()> {
    db.send(format!("INSERT INTO {} VALUES ('{name}', {value}) ON DUPLICATE KEY UPDATE value = {value}", tables.meta))
}

/// Sets a number, unless it is higher already.
pub fn raise(db: &mut Db, tables: &Tables, name: &str, value: i64) -> Result<()> {
    db.send(format!(
        "INSERT INTO {} VALUES ('{name}', {value}) ON DUPLICATE KEY UPDATE value = GREATEST(value, {value})",
        tables.meta
    ))
}

/// Sets a number, unless it has a value already.
pub fn add(db: &mut Db, tables: &Tables, name: &str, value: i64) -> Result<()> {
    db.send(format!("INSERT IGNORE INTO {} VALUES ('{name}', {value})", tables.meta))
}

pub fn get(db: &mut Db, tables: &Tables, name: &str) -> Result<Option<i64>> {
    read(db, tables, name, Lock::None)
}

/// As `get`, and locks the row until the transaction ends.
pub fn lock(db: &mut Db, tables: &Tables, name: &str) -> Result<Option<i64>> {
    read(db, tables, name, Lock::Update)
}

fn read(db: &mut Db, tables: &Tables, name: &str, lock: Lock) -> Result<Option<i64>> {
    let query = format!("SELECT value FROM {} WHERE name = '{name}'", tables.meta);
    Ok(db.row(lock.on(query))?.map(|mut row| row.get()))
}

pub fn delete(db: &mut Db, tables: &Tables, name: &str) -> Result<()> {
    db.send(format!("DELETE FROM {} WHERE name = '{name}'", tables.meta))
}
