//! Runs the stages, so that each row is converted exactly once even if the process is killed.

use super::chunk::Chunk;
use super::stages::{Stage, stages};
use super::{Host, PROBLEMS_LISTED};
use crate::client::console::ProgressLog;
use crate::model::{Error, Fault, Result};
use crate::refuse;
use crate::store::Store;
use crate::store::legacy::problems::{self, Problem};
use crate::store::legacy::{self, Found, OldTables, Slice, copies, counts, journal};

/// How often a transaction is tried under contention. A killed run's statement may hold its locks a little longer.
const TRIES: u32 = 15;

/// Runs or resumes the conversion. Returns whether it finished, which it does unless the host says to stop.
pub fn convert(tables: &OldTables, host: &mut dyn Host) -> Result<bool> {
    tables.alone(|store| {
        if !store.awaits_conversion()? {
            return Ok(true);
        }
        let progress = ProgressLog::default();
        let old = store.run_unchecked(|store| tables.set_aside(store))?;
        let mut run = Run { store, host, tables, old: &old, progress };
        for stage in stages(&old) {
            if !run.go_through(stage)? {
                return Ok(false);
            }
        }
        transact(store, |store| {
            copies::paused_queues(store, &old)?;
            journal::finish(store).map(|()| true)
        })
    })
}

/// The problems noted by every run so far. They are kept until the old tables are dropped.
pub fn problems(tables: &OldTables) -> Result<Vec<Problem>> {
    Store::new(&tables.site).run_unchecked(|store| problems::list(store, tables, PROBLEMS_LISTED))
}

/// Runs `work` in a transaction that locks the journal, so that only one runs at a time across processes.
/// An error closes the connection, and so rolls back.
fn transact<T>(store: &mut Store, mut work: impl FnMut(&mut Store) -> Result<T>) -> Result<T> {
    let mut tries = 0;
    loop {
        tries += 1;
        let outcome = store.run_unchecked(|store| {
            store.db.begin()?;
            if !journal::lock(store)? {
                refuse!("Another process has ended the conversion.");
            }
            let value = work(store)?;
            store.db.commit().map(|()| value)
        });
        match outcome {
            Err(error) if error.fault() == Some(Fault::Contention) && tries < TRIES => {}
            outcome => return outcome,
        }
    }
}

/// Whether an error is caused by a row's own content.
/// A full disk, say, must stop the run instead of skipping every row.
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
    store: &'a mut Store,
    host: &'a mut dyn Host,
    tables: &'a OldTables,
    old: &'a Found,
    progress: ProgressLog,
}

impl Run<'_> {
    fn go_through(&mut self, stage: &Stage) -> Result<bool> {
        let (old, table) = (self.old, stage.table);
        let (mut after, mut done, total) = transact(self.store, |store| {
            let after = journal::cursor(store, stage.name)?;
            Ok((after, counts::up_to_id(store, old, table, after)?, counts::up_to_id(store, old, table, u64::MAX)?))
        })?;
        loop {
            let ids = self.store.run_unchecked(|store| legacy::next_ids(store, old, table, after))?;
            let Some(&last) = ids.last() else { return Ok(true) };
            self.convert(stage, &ids)?;
            (after, done) = (last, done + ids.len() as u64);
            self.progress.tell(format_args!("{}: {done} of {total} rows converted so far.", stage.name));
            if !self.host.may_go_on()? {
                return Ok(false);
            }
        }
    }

    /// Converts a chunk. If the server refuses it, it is halved until the rows at fault are isolated and noted.
    fn convert(&mut self, stage: &Stage, ids: &[u64]) -> Result<()> {
        match (self.commit(stage, ids, &stage.convert), ids) {
            (Err(error), &[id]) if is_about_a_row(&error) => self.commit(stage, ids, &|chunk| {
                chunk.note_broken(id, &error);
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
        transact(self.store, |store| {
            if journal::cursor(store, stage.name)? >= first {
                refuse!("Another process is converting the same tables.");
            }
            let slice = Slice { old: self.old, table: stage.table, ids: first..=last };
            let noted = Chunk::work_on(store, self.host, slice, work)?;
            problems::add(store, self.tables, &noted)?;
            journal::advance(store, stage.name, last)
        })
    }
}
