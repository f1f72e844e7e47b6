//! Installs the tables on first use.

use super::{definitions, meta};
use crate::model::{Error, Fault, Result};
use crate::refuse;
use crate::store::connection::sql::{Text, list};
use crate::store::{Db, Tables};

/// Raised with each migration.
pub const VERSION: i64 = 1;
/// Tells our tables from others of the same name, such as Queuety 0.22's.
const MARK: &str = "queuety-native";

/// Installs the tables unless they are there. After the first call it costs nothing.
pub fn ensure(db: &mut Db) -> Result<()> {
    // Creating a table would commit the caller's transaction, so our own connection sees to that.
    if db.checked.contains(&db.tables) || db.loan.is_some() {
        return Ok(());
    }
    match installed_version(db)? {
        Some(VERSION) => {}
        Some(other) => refuse!(
            "Queuety's tables have format {other}, and this extension reads format {VERSION}. Update the extension."
        ),
        None => install(db)?,
    }
    db.checked.insert(db.tables.clone());
    Ok(())
}

/// Whether a site has tables of ours, without giving it any.
pub fn exists(db: &mut Db) -> Result<bool> {
    unchecked(db, |db| Ok(db.checked.contains(&db.tables) || installed_version(db)?.is_some()))
}

/// Whoever's it is.
pub fn has_table(db: &mut Db, name: &str) -> Result<bool> {
    unchecked(db, |db| Ok(!owners(db, &[name])?.is_empty()))
}

/// Also creates whatever tables are missing from an installed set.
pub fn repair(db: &mut Db) -> Result<()> {
    db.read(install)
}

pub fn version_query(Tables { meta, jobs, workflows, logs, .. }: &Tables) -> String {
    // The other three can be renamed by constants, or replaced by going back to Queuety 0.22.
    format!(
        "SELECT value, (SELECT visit FROM {jobs} LIMIT 0), (SELECT visit FROM {workflows} LIMIT 0), (SELECT merged FROM {logs} LIMIT 0) \
         FROM {meta} WHERE name = '{}'",
        meta::SCHEMA
    )
}

fn installed_version(db: &mut Db) -> Result<Option<i64>> {
    match db.row(version_query(&db.tables)) {
        Ok(row) => Ok(row.map(|mut row| row.get())),
        Err(error) if matches!(error.fault(), Some(Fault::MissingTable | Fault::MissingColumn)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Whether the site has tables of Queuety 0.22, or their conversion is half done. It creates nothing.
pub fn awaits_conversion(db: &mut Db) -> Result<bool> {
    unchecked(db, |db| Ok(!db.checked.contains(&db.tables) && obstacle(db)?.is_some()))
}

/// Runs work on whatever tables there are.
pub fn unchecked<T>(db: &mut Db, work: impl FnOnce(&mut Db) -> Result<T>) -> Result<T> {
    db.reset();
    let result = db.connect().and_then(|()| work(db)).and_then(|value| db.flush().map(|()| value));
    result.inspect_err(|_| db.disconnect())
}

/// Those of these tables that exist, each with whether it is ours.
pub fn owners(db: &mut Db, names: &[&str]) -> Result<Vec<(String, bool)>> {
    let query = format!(
        "SELECT table_name, table_comment = '{MARK}' FROM information_schema.tables \
         WHERE table_schema = DATABASE() AND table_name IN ({}) ORDER BY table_name",
        list(names.iter().map(Text))
    );
    db.rows(query, |mut row| (row.get(), row.flag()))
}

/// Why the tables can't be used before a takeover has ended, if that is so.
fn obstacle(db: &mut Db) -> Result<Option<String>> {
    let tables = db.tables.clone();
    let found = owners(db, &tables.names())?;
    if let Some((table, _)) = found.iter().find(|(_, ours)| !ours) {
        return Ok(Some(format!(
            "The table {table} is in the format of the PHP plugin Queuety 0.22, so nothing was read or stored. \
             Convert the tables with `wp queuety migrate`, or define QUEUETY_TABLE_PREFIX to start with empty ones."
        )));
    }
    let has_meta = found.iter().any(|(table, _)| table == tables.meta.trim_matches('`'));
    let half_done =
        has_meta && db.row(format!("SELECT 1 FROM {} WHERE name = '{}'", tables.meta, meta::CONVERSION))?.is_some();
    Ok(half_done.then(|| {
        "The tables of Queuety 0.22 are being converted, so nothing was read or stored. \
         If no conversion is running, `wp queuety migrate` finishes it."
            .into()
    }))
}

/// Leaves a table that exists as it is.
pub fn create_table(db: &mut Db, table: &str, columns: &str) -> Result<()> {
    db.execute(format!(
        "CREATE TABLE IF NOT EXISTS {table} ({columns}) \
         ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci COMMENT='{MARK}'"
    ))
    .map(drop)
}

/// Needs no lock: each statement can be run twice, and the version is written last.
fn install(db: &mut Db) -> Result<()> {
    if let Some(message) = obstacle(db)? {
        return Err(Error::Foreign(message));
    }
    let tables = db.tables.clone();
    definitions::definitions(&tables).iter().try_for_each(|(table, columns)| create_table(db, table, columns))?;
    meta::raise(db, meta::SCHEMA, VERSION)?;
    db.flush()
}
