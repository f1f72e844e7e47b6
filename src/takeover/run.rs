//! Going through the stages, so that each row is converted once whenever the process is killed.

use std::fmt::Write;

use super::chunk::Chunk;
use super::old_tables::Found;
use super::stages::{self, STAGES, Stage};
use super::{Host, OldTables, PROBLEMS_LISTED, Problem};
use crate::model::{Error, Fault, Result};
use crate::refuse;
use crate::store::sql::Text;
use crate::store::{Db, meta, schema};

/// The statement of a killed run may hold its locks a little longer.
const TRIES: u32 = 15;

/// Returns whether it came to the end, which it does unless the host says to stop.
pub fn convert(tables: &OldTables, host: &mut dyn Host) -> Result<bool> {
    tables.alone(|db| {
        if !schema::awaits_takeover(db)? {
            return Ok(true);
        }
        let old = schema::unchecked(db, |db| tables.set_aside(db))?;
        let mut run = Run { db, host, old: &old, problems: tables.problems() };
        for stage in STAGES.iter().filter(|stage| old.contains_key(stage.table)) {
            if !run.go_through(stage)? {
                return Ok(false);
            }
        }
        transact(db, |db| {
            stages::paused_queues(db, &old)?;
            db.send(format!("DELETE FROM {} WHERE name LIKE '{}%'", db.tables.meta, meta::TAKEOVER))?;
            meta::raise(db, meta::SCHEMA, schema::VERSION).map(|()| true)
        })
    })
}

/// Those of every run so far, until the old tables are dropped.
pub fn problems(tables: &OldTables) -> Result<Vec<Problem>> {
    let query =
        format!("SELECT source, id, message FROM {} ORDER BY position LIMIT {PROBLEMS_LISTED}", tables.problems());
    let found = schema::unchecked(&mut Db::new(&tables.site), |db| {
        db.rows(query, |mut row| Problem { table: row.get(), id: row.get(), message: row.get() })
    });
    found.or_else(|error| if error.fault() == Some(Fault::MissingTable) { Ok(Vec::new()) } else { Err(error) })
}

/// One at a time, across processes. An error closes the connection, and so rolls back.
fn transact<T>(db: &mut Db, mut work: impl FnMut(&mut Db) -> Result<T>) -> Result<T> {
    let mut tries = 0;
    loop {
        tries += 1;
        let outcome = schema::unchecked(db, |db| {
            db.begin()?;
            let lock = format!("SELECT 1 FROM {} WHERE name = '{}' FOR UPDATE", db.tables.meta, meta::TAKEOVER);
            if db.row(lock)?.is_none() {
                refuse!("Another process has ended the conversion.");
            }
            let value = work(db)?;
            db.commit().map(|()| value)
        });
        match outcome {
            Err(error) if error.fault() == Some(Fault::Contention) && tries < TRIES => {}
            outcome => return outcome,
        }
    }
}

fn cursor_name(stage: &Stage) -> String {
    format!("{} {}", meta::TAKEOVER, stage.name)
}

/// The last id that is done.
fn cursor(db: &mut Db, stage: &Stage) -> Result<u64> {
    let query = format!("SELECT value FROM {} WHERE name = '{}'", db.tables.meta, cursor_name(stage));
    Ok(db.row(query)?.unwrap_or_default().get())
}

/// Whether a row's own content is the cause. A full disk, say, must stop the run instead of skipping every row.
fn is_about_a_row(error: &Error) -> bool {
    const CAUSES: [&str; 6] =
        ["Data too long", "Data truncated", "Incorrect ", "Out of range", "cannot be null", "Invalid "];
    match error {
        Error::Database(Fault::DuplicateKey, _) | Error::Invalid(_) => true,
        Error::Database(Fault::Other, message) => CAUSES.iter().any(|cause| message.contains(cause)),
        _ => false,
    }
}

struct Run<'a> {
    db: &'a mut Db,
    host: &'a mut dyn Host,
    old: &'a Found,
    problems: String,
}

impl Run<'_> {
    fn go_through(&mut self, stage: &Stage) -> Result<bool> {
        let old = self.old;
        let (mut after, mut done, total) = transact(self.db, |db| {
            let after = cursor(db, stage)?;
            Ok((after, stage.count(db, old, after)?, stage.count(db, old, u64::MAX)?))
        })?;
        loop {
            let ids = schema::unchecked(self.db, |db| stage.next_ids(db, old, after))?;
            let Some(&last) = ids.last() else { return Ok(true) };
            self.convert(stage, &ids)?;
            (after, done) = (last, done + ids.len() as u64);
            if !self.host.progress(stage.name, done, total)? {
                return Ok(false);
            }
        }
    }

    /// Halves a chunk that the server refuses, until the rows at fault are alone.
    fn convert(&mut self, stage: &Stage, ids: &[u64]) -> Result<()> {
        match (self.commit(stage, ids, &stage.convert), ids) {
            (Err(error), &[id]) if is_about_a_row(&error) => self.commit(stage, ids, &|chunk| {
                chunk.unless_broken::<()>(id, Err(error.clone()));
                Ok(())
            }),
            (Err(error), _) if is_about_a_row(&error) => {
                ids.chunks(ids.len().div_ceil(2)).try_for_each(|half| self.convert(stage, half))
            }
            (outcome, _) => outcome,
        }
    }

    fn commit(&mut self, stage: &Stage, ids: &[u64], work: &dyn Fn(&mut Chunk) -> Result<()>) -> Result<()> {
        let (Some(&first), Some(&last)) = (ids.first(), ids.last()) else { return Ok(()) };
        transact(self.db, |db| {
            if cursor(db, stage)? >= first {
                refuse!("Another process is converting the same tables.");
            }
            let (host, old, table) = (&mut *self.host, self.old, stage.table);
            let mut chunk = Chunk { db, host, old, table, ids: first..=last, problems: Vec::new() };
            work(&mut chunk)?;
            let head = format!("INSERT INTO {} (source, id, message)", self.problems);
            chunk.db.insert(&head, "", chunk.problems, |out, Problem { table, id, message }| {
                write!(out, "'{table}',{id},{}", Text(message))
            })?;
            meta::raise(db, &cursor_name(stage), last.try_into().unwrap_or(i64::MAX))
        })
    }
}
