//! The old table of state machines.

use std::sync::Arc;

use super::slice::utc;
use super::{Slice, VISIT};
use crate::model::{Machine, Result};
use crate::store::Store;

pub struct OldMachine {
    /// The machine without its definition and its state. Its hash is the one that 0.22 gave it, if any.
    pub machine: Machine,
    pub name: Arc<str>,
    /// The machine definition as JSON. `state` is JSON too.
    pub definition: Arc<str>,
    pub state: Arc<str>,
}

pub fn load(store: &mut Store, slice: &Slice) -> Result<Vec<OldMachine>> {
    let query = format!(
        "SELECT id, definition_hash, status, current_state, idempotency_key, error_message, \
         IF(status = 'failed', failed_at, completed_at), {}, {}, name, definition, state FROM {}",
        utc("started_at"),
        utc("updated_at"),
        slice.rows()
    );
    store.db.rows(query, |mut row| {
        let machine = Machine {
            id: row.get(),
            hash: row.name(),
            status: row.get(),
            current_state: row.name(),
            idempotency_key: row.string().map(Arc::from),
            error: row.string(),
            ended_at: row.time(),
            started_at: row.time().unwrap_or_default(),
            updated_at: row.time().unwrap_or_default(),
            visit: VISIT,
            ..Machine::default()
        };
        OldMachine { machine, name: row.name(), definition: row.name(), state: row.name() }
    })
}
