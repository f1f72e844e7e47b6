//! Installs the tables on first use.

use super::sql::{Text, list};
use super::{Db, Tables, layout, meta};
use crate::model::{Error, Fault, Result};
use crate::refuse;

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
    db.reset();
    let found = db.connect().and_then(|()| Ok(db.checked.contains(&db.tables) || installed_version(db)?.is_some()));
    found.inspect_err(|_| db.disconnect())
}

/// Whoever's it is.
pub fn has_table(db: &mut Db, name: &str) -> Result<bool> {
    db.reset();
    let query = format!(
        "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = {}",
        Text(name)
    );
    db.connect().and_then(|()| db.row(query)).map(|row| row.is_some()).inspect_err(|_| db.disconnect())
}

/// Also creates whatever tables are missing from an installed set.
pub fn repair(db: &mut Db) -> Result<()> {
    db.read(install)
}

fn installed_version(db: &mut Db) -> Result<Option<i64>> {
    let Tables { meta, jobs, workflows, logs, .. } = &*db.tables;
    // The other three can be renamed by constants, or replaced by going back to Queuety 0.22.
    let probe = format!(
        "SELECT value, (SELECT visit FROM {jobs} LIMIT 0), (SELECT visit FROM {workflows} LIMIT 0), (SELECT merged FROM {logs} LIMIT 0) \
         FROM {meta} WHERE name = '{}'",
        meta::SCHEMA
    );
    match db.row(probe) {
        Ok(row) => Ok(row.map(|mut row| row.get())),
        Err(error) if matches!(error.fault(), Some(Fault::MissingTable | Fault::MissingColumn)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Needs no lock: each statement can be run twice, and the version is written last.
fn install(db: &mut Db) -> Result<()> {
    let tables = db.tables.clone();
    let foreign = db.row(format!(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name IN ({}) AND table_comment <> '{MARK}' LIMIT 1",
        list(tables.names().iter().map(Text))
    ))?;
    if let Some(mut row) = foreign {
        return Err(Error::Foreign(format!(
            "The table {} is in the format of the PHP plugin Queuety 0.22, which this extension does not write to. \
             Define QUEUETY_TABLE_PREFIX to give the extension tables of its own.",
            row.name()
        )));
    }
    for (table, columns) in layout::definitions(&tables) {
        db.execute(format!(
            "CREATE TABLE IF NOT EXISTS {table} ({columns}) \
             ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci COMMENT='{MARK}'"
        ))?;
    }
    meta::raise(db, meta::SCHEMA, VERSION)?;
    db.flush()
}
