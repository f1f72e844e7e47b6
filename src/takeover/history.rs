//! The events of workflows and machines. They become rows of the log that store only what changed.

use std::collections::HashMap;

use serde_json::value::RawValue;

use super::chunk::{Chunk, utc};
use crate::client::history::{Importer, Subject};
use crate::model::{Result, State};
use crate::store::{Row, logs};

/// Any of its JSON columns may be `NULL`.
pub const BYTES: &str = "IFNULL(LENGTH(input), 0) + IFNULL(LENGTH(output), 0) + IFNULL(LENGTH(state_before), 0) \
    + IFNULL(LENGTH(state_after), 0) + IFNULL(LENGTH(context), 0) + IFNULL(LENGTH(chunks), 0) + IFNULL(LENGTH(error), 0)";
const JSON: &str = "input output state_before state_after context artifacts chunks error";

/// An old table's own columns, by type.
struct Columns {
    subject: &'static str,
    numbers: &'static str,
    texts: &'static str,
}

pub fn of_workflows(chunk: &mut Chunk) -> Result<()> {
    let numbers = "id job_id parent_event_id step_index attempt duration_ms";
    convert(
        chunk,
        Subject::Workflow,
        Columns { subject: "workflow_id", numbers, texts: "step_name step_type handler event queue" },
    )
}

pub fn of_machines(chunk: &mut Chunk) -> Result<()> {
    let texts = "state_name handler event event_name transition_name queue";
    convert(chunk, Subject::Machine, Columns { subject: "machine_id", numbers: "id job_id attempt duration_ms", texts })
}

fn read(row: &mut Row, columns: &Columns) -> State {
    let event = columns.numbers.split(' ').fold(State::default(), |event, key| event.with(key, &row.maybe::<u64>()));
    let event = columns.texts.split(' ').fold(event, |event, key| event.with(key, &row.string()));
    // 0.22 too shows a value that is not JSON as null.
    JSON.split(' ').fold(event, |event, key| event.with(key, &row.json::<Box<RawValue>>()))
}

fn convert(chunk: &mut Chunk, subject: fn(u64) -> Subject, columns: Columns) -> Result<()> {
    let fields = [columns.subject, columns.numbers, columns.texts, JSON].join(" ").replace(' ', ", ");
    let query = format!("SELECT {fields}, {} FROM {}", utc("created_at"), chunk.rows());
    // An importer knows nothing of earlier chunks, so each subject's first event in a chunk holds its whole state.
    let mut importers = HashMap::new();
    let entries = chunk.db.rows(query, |mut row| {
        let id = row.get();
        let event = read(&mut row, &columns);
        importers.entry(id).or_insert_with(|| Importer::new(subject(id))).event(event, row.time().unwrap_or_default())
    })?;
    logs::insert(chunk.db, &entries)
}

/// Notes the states from which later events go on.
pub fn checkpoints<'a>(chunk: &mut Chunk, states: impl Iterator<Item = (Subject, &'a State)>) -> Result<()> {
    let now = chunk.db.now();
    let entries: Vec<_> = states.map(|(subject, state)| Importer::new(subject).checkpoint(state, now)).collect();
    logs::insert(chunk.db, &entries)
}
