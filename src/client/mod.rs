//! One use case per file: load, let the engine decide, write.

pub mod control;
pub mod dispatch;
pub mod inspect;
pub mod log;
pub mod recover;
pub mod sweep;

use crate::engine::{Ledger, Rules};
use crate::model::Settings;
use crate::store::Db;

/// A ledger at the database's present time. Take locks first, since waiting for them takes time.
pub fn ledger(db: &Db, settings: &Settings) -> Ledger {
    Ledger::new(
        db.now(),
        Rules { deadlines: settings.deadlines, backoff: settings.backoff, data_bytes: db.data_bytes() },
    )
}
