//! One use case per file: load, let the engine decide, write.

pub mod adopt;
pub mod console;
pub mod follow_up;
pub mod history;
pub mod jobs;
pub mod log;
pub mod machines;
pub mod migrate;
mod notify;
pub mod overview;
pub mod recover;
pub mod retention;
pub mod signing;
pub mod sweep;
pub mod webhooks;
pub mod workflows;

use std::time::Duration;

use crate::engine::{Ledger, Rules};
use crate::model::{Result, Settings, Time, Topics};
use crate::store::Store;

/// A ledger at the database's present time. Take locks first, since waiting for them takes time.
pub fn ledger(store: &Store, settings: &Settings) -> Ledger {
    Ledger::new(
        store.now(),
        Rules {
            deadlines: settings.deadlines && !store.is_copy(),
            backoff: settings.backoff,
            data_bytes: store.data_bytes(),
            actions: settings.actions,
            actions_elsewhere: notify::maybe_heard_elsewhere(store, settings),
            webhooks: Topics::ALL,
        },
    )
}

/// How many rows one statement of a clean-up deletes, so that it holds no lock for long.
const CHUNK: usize = 1000;

/// Returns how many rows went in all.
fn delete_in_chunks(
    store: &mut Store,
    older_than: Duration,
    delete: impl Fn(&mut Store, Time, usize) -> Result<u64>,
) -> Result<u64> {
    let cutoff = store.retry_idempotent(|store| Ok(store.now() - older_than))?;
    let mut total = 0;
    loop {
        let deleted = store.retry_idempotent(|store| delete(store, cutoff, CHUNK))?;
        total += deleted;
        if deleted < CHUNK as u64 {
            return Ok(total);
        }
    }
}
