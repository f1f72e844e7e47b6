//! What is due although no queue shows it.

use serde::Serialize;

use crate::model::{Result, Time};
use crate::store::{Store, next_due};

/// Since when each kind of work that any worker would do has been due, if it is.
#[derive(Serialize)]
pub struct DueSince {
    schedule: Option<Time>,
    callback: Option<Time>,
    alarm: Option<Time>,
}

pub fn due_since(store: &mut Store) -> Result<DueSince> {
    let next = next_due::take(store, &[])?;
    let passed = |time: Option<Time>| time.filter(|time| *time <= store.now());
    let callback = next.callback.into_iter().chain(next.delivery).min();
    Ok(DueSince { schedule: passed(next.schedule), callback: passed(callback), alarm: passed(next.alarm) })
}
