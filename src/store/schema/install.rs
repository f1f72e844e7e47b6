//! Installs the tables on first use.

use super::{definitions, meta};
use crate::model::{Error, Fault, Result};
use crate::refuse;
use crate::store::connection::sql::{Text, list};
use crate::store::{Db, Row, Tables};

/// Raised with each migration.
pub const VERSION: i64 = 1;
/// Tells our tables from others of the same name, such as Queuety 0.22's.
const MARK: &str = "queuety-native";

/// Installs the tables unless they are there.
pub fn ensure(db: &mut Db, tables: &Tables) -> Result<()> {
    match format(db, tables)? {
        Some(VERSION) => Ok(()),
        Some(other) => refuse!(
            "Queuety's tables have format {other}, and this extension reads format {VERSION}. Update the extension."
        ),
        None => install(db, tables),
    }
}

pub fn format_query(Tables { meta, jobs, workflows, logs, .. }: &Tables) -> String {
    // The other three can be renamed by constants, or replaced by going back to Queuety 0.22.
    format!(
        "SELECT value, (SELECT visit FROM {jobs} LIMIT 0), (SELECT visit FROM {workflows} LIMIT 0), (SELECT merged FROM {logs} LIMIT 0) \
         FROM {meta} WHERE name = '{}'",
        meta::SCHEMA
    )
}

pub fn is_current(mut format: Row) -> bool {
    format.get::<i64>() == VERSION
}

pub fn format(db: &mut Db, tables: &Tables) -> Result<Option<i64>> {
    match db.row(format_query(tables)) {
        Ok(row) => Ok(row.map(|mut row| row.get())),
        Err(error) if matches!(error.fault(), Some(Fault::MissingTable | Fault::MissingColumn)) => Ok(None),
        Err(error) => Err(error),
    }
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
pub fn obstacle(db: &mut Db, tables: &Tables) -> Result<Option<String>> {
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
pub fn install(db: &mut Db, tables: &Tables) -> Result<()> {
    if let Some(message) = obstacle(db, tables)? {
        return Err(Error::Foreign(message));
    }
    definitions::definitions(tables).iter().try_for_each(|(table, columns)| create_table(db, table, columns))?;
    meta::raise(db, tables, meta::SCHEMA, VERSION)?;
    db.flush()
}
