//! Reads 0.22's two event tables: that of workflows and that of state machines.

use serde_json::value::RawValue;

use super::Slice;
use super::slice::utc;
use crate::model::{Result, State, Time};
use crate::store::Store;

const JSON: &str = "input output state_before state_after context artifacts chunks error";

/// An old table's own columns, by type.
struct Columns {
    subject: &'static str,
    numbers: &'static str,
    texts: &'static str,
}

pub struct OldEvent {
    /// The id of the event's workflow or machine.
    pub subject_id: u64,
    /// The event's fields, under the keys that an export uses.
    pub fields: State,
    pub at: Time,
}

pub fn of_workflows(store: &mut Store, slice: &Slice) -> Result<Vec<OldEvent>> {
    let numbers = "id job_id parent_event_id step_index attempt duration_ms";
    load(store, slice, Columns { subject: "workflow_id", numbers, texts: "step_name step_type handler event queue" })
}

pub fn of_machines(store: &mut Store, slice: &Slice) -> Result<Vec<OldEvent>> {
    let texts = "state_name handler event event_name transition_name queue";
    load(store, slice, Columns { subject: "machine_id", numbers: "id job_id attempt duration_ms", texts })
}

fn load(store: &mut Store, slice: &Slice, Columns { subject, numbers, texts }: Columns) -> Result<Vec<OldEvent>> {
    let columns = [subject, numbers, texts, JSON].join(" ").replace(' ', ", ");
    store.db.rows(format!("SELECT {columns}, {} FROM {}", utc("created_at"), slice.rows()), |mut row| {
        let subject_id = row.get();
        let fields = numbers.split(' ').fold(State::default(), |fields, key| fields.with(key, &row.maybe::<u64>()));
        let fields = texts.split(' ').fold(fields, |fields, key| fields.with(key, &row.string()));
        // A value that is not valid JSON becomes null, which is how 0.22 shows it too.
        let fields = JSON.split(' ').fold(fields, |fields, key| fields.with(key, &row.json::<Box<RawValue>>()));
        OldEvent { subject_id, fields, at: row.time().unwrap_or_default() }
    })
}
