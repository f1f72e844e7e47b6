//! Finishing the migration of a site's tables to the current format.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::console::ProgressLog;
use crate::model::{Fault, Result};
use crate::store::{Advance, Migrator, Store};

/// How long to wait for other processes before looking again.
const PAUSE: Duration = Duration::from_millis(100);

/// Runs the steps that are left, and starts no piece of one after `until`. Returns whether all are done.
pub fn finish(store: &mut Store, until: Option<Instant>) -> Result<bool> {
    if !store.retry_idempotent(|store| Ok(store.is_migrating()))? {
        return Ok(true);
    }
    let (mut migrator, mut progress) = (Migrator::new(&store.site()), ProgressLog::default());
    while until.is_none_or(|until| Instant::now() < until) {
        match migrator.advance() {
            Ok(None) => {
                store.check_format_again();
                return Ok(true);
            }
            Ok(Some((_, Advance::Done))) => {}
            Ok(Some((step, Advance::Partly { cursor, end }))) => {
                progress.tell(format_args!("Migrating the tables: {step}, at row {cursor} of {end}."));
            }
            Ok(Some((step, Advance::Waiting))) => {
                progress.tell(format_args!("Migrating the tables: {step}."));
                sleep(PAUSE);
            }
            Err(error) if error.fault() == Some(Fault::Contention) => {
                progress.tell("Migrating the tables: waiting for a lock that another connection holds.");
                // Longer than its wait for the lock, during which it may have held up other users of the table.
                sleep(PAUSE * fastrand::u32(10..20));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(false)
}
