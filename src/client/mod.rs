//! One use case per file: load, let the engine decide, write.

pub mod console;
pub mod follow_up;
pub mod history;
pub mod jobs;
pub mod log;
pub mod machines;
mod notify;
pub mod overview;
pub mod recover;
pub mod retention;
pub mod sweep;
pub mod webhooks;
pub mod workflows;

use std::time::Duration;

use crate::engine::{Ledger, Rules};
use crate::model::{Result, Settings, Time};
use crate::store::Db;

/// A ledger at the database's present time. Take locks first, since waiting for them takes time.
pub fn ledger(db: &Db, settings: &Settings) -> Ledger {
    Ledger::new(
        db.now(),
        Rules {
            deadlines: settings.deadlines,
            backoff: settings.backoff,
            data_bytes: db.data_bytes(),
            actions: settings.actions,
        },
    )
}

/// How many rows one statement of a clean-up deletes, so that it holds no lock for long.
const CHUNK: usize = 1000;

/// Returns how many rows went in all.
fn delete_in_chunks(
    db: &mut Db,
    older_than: Duration,
    delete: impl Fn(&mut Db, Time, usize) -> Result<u64>,
) -> Result<u64> {
    let cutoff = db.read(|db| Ok(db.now() - older_than))?;
    let mut total = 0;
    loop {
        let deleted = db.read(|db| delete(db, cutoff, CHUNK))?;
        total += deleted;
        if deleted < CHUNK as u64 {
            return Ok(total);
        }
    }
}
