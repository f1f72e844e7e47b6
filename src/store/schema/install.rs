//! Getting a site's tables ready on first use: installing them, or starting their migration.

use super::create::{create_table, owners};
use super::format::{self, FORMAT, Format};
use super::origin::Origin;
use super::{definitions, meta, migrations};
use crate::model::{Error, Result};
use crate::store::{Db, Tables};

/// Returns once the tables can be read and written in the current format. It takes a moment, whatever their size.
pub fn ensure(db: &mut Db, tables: &Tables, origin: Option<&Origin>) -> Result<Format> {
    let read = |db: &mut Db| {
        format::read(db, tables)?
            .ok_or_else(|| Error::Refused("Queuety's tables were dropped as they were installed.".into()))
    };
    let format = match format::read(db, tables)? {
        Some(format) if format.number == FORMAT => format,
        Some(Format { number, .. }) => migrate_from(db, tables, number).and_then(|()| read(db))?,
        None => {
            origin.map(|origin| origin.check_exists(db)).transpose()?;
            install(db, tables).and_then(|()| read(db))?
        }
    };
    match origin.filter(|origin| !origin.is_recorded(&format)) {
        Some(origin) => origin.record(db, tables, format.owner).and_then(|()| read(db)),
        None => Ok(format),
    }
}

/// Creates the tables that are missing. It needs no lock: each statement can be run twice, and the format is
/// written last.
pub fn install(db: &mut Db, tables: &Tables) -> Result<()> {
    if let Some(message) = obstacle(db, tables)? {
        return Err(Error::Incompatible(message));
    }
    create_table(db, &tables.meta, definitions::META)?;
    let stored = meta::get(db, tables, meta::SCHEMA)?;
    stored.map(format::refuse_newer).transpose()?;
    definitions::definitions(tables).iter().try_for_each(|(table, columns)| create_table(db, table, columns))?;
    let number = stored.map_or_else(|| record_format(db, tables), Ok)?;
    migrate_from(db, tables, number)
}

/// Records and returns the format of tables that have none recorded. It may not be the current one, if an earlier
/// version was interrupted as it created or converted them.
pub fn record_format(db: &mut Db, tables: &Tables) -> Result<i64> {
    let number = migrations::detect_format(db, tables)?;
    meta::add(db, tables, meta::SCHEMA, number).map(|()| number)
}

fn migrate_from(db: &mut Db, tables: &Tables, number: i64) -> Result<()> {
    format::refuse_newer(number)?;
    db.flush()?;
    if number < FORMAT { migrations::start(db.server(), tables, number) } else { Ok(()) }
}

/// Why the tables can't be used until Queuety 0.22's have been converted, if that is so.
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
