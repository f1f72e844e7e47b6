//! The number that says which layout a site's tables have, and what their rows mean.

use super::meta;
use crate::model::{Error, Fault, Result, VERSION};
use crate::store::{Db, Row, Tables};

/// The format that this code reads and writes. The last migration leads to it.
pub const FORMAT: i64 = 2;

#[derive(Clone, Copy)]
pub struct Format {
    pub number: i64,
    /// Steps of a migration are left. The API works meanwhile, but no job starts.
    pub is_migrating: bool,
    /// The fingerprints of the site that the tables belong to, and of the one that they have been copied to.
    pub owner: Option<i64>,
    pub copied_to: Option<i64>,
}

impl From<Row> for Format {
    fn from(mut row: Row) -> Self {
        Self { number: row.get(), is_migrating: row.flag(), owner: row.maybe(), copied_to: row.maybe() }
    }
}

pub fn query(Tables { meta, jobs, workflows, logs, .. }: &Tables) -> String {
    // It also fails unless three other tables are ours: constants can rename them, and going back to Queuety 0.22
    // replaces them.
    format!(
        "SELECT value, EXISTS (SELECT 1 FROM {meta} WHERE name LIKE '{}%'), (SELECT value FROM {meta} WHERE name = '{}'), \
         (SELECT value FROM {meta} WHERE name = '{}'), (SELECT visit FROM {jobs} LIMIT 0), \
         (SELECT visit FROM {workflows} LIMIT 0), (SELECT merged FROM {logs} LIMIT 0) FROM {meta} WHERE name = '{}'",
        meta::MIGRATION,
        meta::OWNER,
        meta::COPIED_TO,
        meta::SCHEMA
    )
}

/// `None` if the tables are not installed.
pub fn read(db: &mut Db, tables: &Tables) -> Result<Option<Format>> {
    match db.row(query(tables)) {
        Err(error) if matches!(error.fault(), Some(Fault::MissingTable | Fault::MissingColumn)) => Ok(None),
        row => Ok(row?.map(Format::from)),
    }
}

pub fn refuse_newer(number: i64) -> Result<()> {
    if number <= FORMAT {
        return Ok(());
    }
    Err(Error::Incompatible(format!(
        "Queuety's tables have format {number}, but version {VERSION} of the extension knows only formats up to {FORMAT}. \
         Install the version that migrated them, then restart PHP-FPM and the workers."
    )))
}
