//! Bringing tables from an earlier format to the current one, in two parts.
//!
//! [`start`] is quick. It prepares the tables and records the new format, after which the API works and older code
//! can't connect. [`advance`] does the rest a piece at a time, with a row in `meta` for each step that is left.
//! Any number of processes may call either, and be killed at any point.

mod format_2;
mod step;

use std::sync::Arc;
use std::time::Duration;

pub use self::step::Advance;
use self::step::{Migration, Step};
use super::format::FORMAT;
use super::meta;
use crate::model::{Fault, Result};
use crate::store::{Db, Server, Tables, Timeouts};

/// In order.
const MIGRATIONS: &[Migration] = &[format_2::MIGRATION];
const _: () = assert!(MIGRATIONS[MIGRATIONS.len() - 1].format == FORMAT);

/// Runs `work` in a transaction, on a connection that is used for nothing but migrations.
fn transact<T>(db: &mut Db, work: impl FnOnce(&mut Db) -> Result<T>) -> Result<T> {
    let result = db.start(|| "DO 0".into()).and_then(|_| {
        // While a change to a table waits for its lock, all other use of that table waits too.
        db.send("SET lock_wait_timeout = 1".into())?;
        db.begin()?;
        let value = work(db)?;
        db.commit().map(|()| value)
    });
    db.finish(result)
}

/// A connection for `advance`. One statement, such as building an index, may take hours.
pub fn connection(server: &Arc<Server>) -> Db {
    Db::new(server.clone(), Timeouts { reply: Duration::from_hours(24), idle: Some(Duration::from_secs(15)) })
}

fn steps_after(format: i64) -> impl Iterator<Item = (String, &'static Step)> {
    let later = MIGRATIONS.iter().filter(move |migration| migration.format > format);
    later.flat_map(|migration| {
        migration.steps.iter().map(|step| (format!("{}{} {}", meta::MIGRATION, migration.format, step.name), step))
    })
}

/// Prepares tables of the format `from`, records the steps that are left, and asks the old workers to restart.
pub fn start(server: &Arc<Server>, tables: &Tables, from: i64) -> Result<()> {
    let db = &mut connection(server);
    for migration in MIGRATIONS.iter().filter(|migration| migration.format > from) {
        transact(db, |db| (migration.prepare)(db, tables))?;
    }
    transact(db, |db| {
        // Another process may have done this meanwhile, and even finished the steps.
        let Some(from) = meta::lock(db, tables, meta::SCHEMA)?.filter(|&now| now < FORMAT) else { return Ok(()) };
        steps_after(from).try_for_each(|(name, _)| meta::add(db, tables, &name, 0))?;
        meta::raise(db, tables, meta::RESTART, db.now().0)?;
        meta::raise(db, tables, meta::SCHEMA, FORMAT)
    })
}

/// Does one piece of the first step that is left. Returns that step's name and how far it has come, or `None` if no
/// step is left.
pub fn advance(db: &mut Db, tables: &Tables) -> Result<Option<(&'static str, Advance)>> {
    transact(db, |db| {
        for (name, step) in steps_after(0) {
            let Some(cursor) = meta::lock(db, tables, &name)? else { continue };
            let advance = (step.run)(db, tables, cursor)?;
            match advance {
                Advance::Done => meta::delete(db, tables, &name)?,
                Advance::Partly { cursor, .. } => meta::raise(db, tables, &name, cursor)?,
                Advance::Waiting => {}
            }
            return Ok(Some((step.name, advance)));
        }
        Ok(None)
    })
}

/// The latest format that the tables have been prepared for.
pub fn detect_format(db: &mut Db, tables: &Tables) -> Result<i64> {
    for migration in MIGRATIONS {
        match db.row((migration.probe)(tables)) {
            Err(error) if error.fault() == Some(Fault::MissingColumn) => return Ok(migration.format - 1),
            other => drop(other?),
        }
    }
    Ok(FORMAT)
}
