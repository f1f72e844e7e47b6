//! The log read as the history of one workflow or machine.

use std::fmt::{self, Display};

use super::logs::{self, CHANGES_STATE, FIELDS, SETS_STATE};
use crate::model::{Entry, JobId, Logged, MachineId, Result, State, Time, WorkflowId};
use crate::store::connection::sql::{At, Text};
use crate::store::{Row, Store, Ticket};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Workflow(WorkflowId),
    Machine(MachineId),
}

/// Formats the subject as an SQL condition on the index `of_subject`.
impl Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Workflow(id) => write!(out, "workflow_id = {id} AND machine_id = 0"),
            Self::Machine(id) => write!(out, "workflow_id IS NULL AND machine_id = {id}"),
        }
    }
}

fn from(store: &Store, subject: Subject) -> String {
    format!("{} FORCE INDEX (of_subject) WHERE {subject}", store.tables.logs)
}

/// Orders by id alone. Naming `workflow_id` too would make the server sort all of a machine's rows.
const ORDER: &str = "ORDER BY id";
const BACKWARDS: &str = "ORDER BY id DESC";

/// Skips up to `events` events, reading only the index. Returns the last row passed, and the events still to skip.
pub fn skip(store: &mut Store, subject: Subject, mut events: u64) -> Result<(u64, u64)> {
    let mut after = 0;
    // No row shows more than two events, so half as many rows never go too far.
    while events >= 2 {
        let rows =
            format!("SELECT id, shown FROM {} AND id > {after} {ORDER} LIMIT {}", from(store, subject), events / 2);
        let mut passed = store.db.row(format!("SELECT MAX(id), SUM(shown) FROM ({rows}) passed"))?.unwrap_or_default();
        let Some(last) = passed.maybe() else { break };
        (after, events) = (last, events.saturating_sub(passed.get()));
    }
    Ok((after, events))
}

/// The columns that are needed to rebuild a state.
const EFFECT: &str = "job_id, merged, pruned, output, snapshot";

fn with_effect(row: &mut Row, entry: Entry) -> Entry {
    Entry {
        job: row.maybe(),
        merged: row.flag(),
        pruned: row.json().unwrap_or_default(),
        output: row.json(),
        snapshot: row.json(),
        ..entry
    }
}

/// A query for rows, which can share a round trip with others.
pub struct Rows(Ticket);

/// The next rows that show an event or change the state.
pub fn after(store: &mut Store, subject: Subject, id: u64, most: u64) -> Result<Rows> {
    let query = format!(
        "SELECT id, {FIELDS}, branch, notes, machine_id, shown, {EFFECT} FROM {} \
         AND id > {id} AND (shown > 0 OR effect > 0) {ORDER} LIMIT {most}",
        from(store, subject)
    );
    store.db.select(query).map(Rows)
}

impl Rows {
    pub fn read(self, store: &mut Store) -> Result<Vec<Entry>> {
        let entries = store.db.reply(self.0)?.rows.into_iter().map(|mut row| {
            let entry = logs::read(&mut row);
            let (branch, notes, machine) = (row.maybe(), row.json(), row.maybe().filter(|&id| id != 0));
            // A pruned row shows no event, and keeps at most a snapshot.
            let event = if row.flag() { entry.event } else { Logged::Checkpoint };
            with_effect(&mut row, Entry { event, branch, notes, machine, ..entry })
        });
        Ok(entries.collect())
    }
}

/// The log entries of these jobs, job by job.
pub fn of_jobs(store: &mut Store, ids: &[JobId]) -> Result<Vec<Entry>> {
    let table = &store.tables.logs;
    let rows = store.db.rows_for_ids(ids, |ids| {
        format!("SELECT id, {FIELDS} FROM {table} FORCE INDEX (of_job) WHERE job_id IN ({ids}) ORDER BY job_id, id")
    })?;
    Ok(rows.into_iter().map(|mut row| logs::read(&mut row)).filter(|entry| !entry.event.is_history_only()).collect())
}

/// The state after a row, or `None` if history does not reach back far enough.
pub fn state_after(store: &mut Store, subject: Subject, id: u64) -> Result<Option<State>> {
    let rows = from(store, subject);
    let base =
        store.db.row(format!("SELECT id FROM {rows} AND id <= {id} AND effect = {SETS_STATE} {BACKWARDS} LIMIT 1"))?;
    let Some(base) = base.map(|mut row| row.get::<u64>()) else { return Ok(None) };
    let changes =
        format!("SELECT {EFFECT} FROM {rows} AND id BETWEEN {base} AND {id} AND effect >= {CHANGES_STATE} {ORDER}");
    let mut state = State::default();
    store.db.rows(changes, |mut row| with_effect(&mut row, Entry::default()).apply_to(&mut state))?;
    Ok(Some(state))
}

/// The row that last ended a step.
pub fn end_of_step(store: &mut Store, workflow: WorkflowId, step: u32) -> Result<Option<u64>> {
    let query = format!(
        "SELECT id FROM {} AND shown > 0 AND step_index = {step} AND (event IN ('step_completed', 'wait_ended') \
         OR (event = 'completed' AND merged AND kind <> 'branch') \
         OR (event = 'told' AND JSON_UNQUOTE(JSON_EXTRACT(notes, '$.event')) IN ('step_completed', 'workflow_resumed'))) \
         {BACKWARDS} LIMIT 1",
        from(store, Subject::Workflow(workflow))
    );
    Ok(store.db.row(query)?.map(|mut row| row.get()))
}

/// The id of the log row that holds a machine's event. An event converted from 0.22 keeps its old id in its notes.
pub fn row_of_event(store: &mut Store, machine: MachineId, event: u64) -> Result<Option<u64>> {
    let rows = format!("SELECT id FROM {} AND shown > 0", from(store, Subject::Machine(machine)));
    let own = format!("{rows} AND id = {} AND JSON_EXTRACT(notes, '$.id') IS NULL", event / 2);
    let own = if event.is_multiple_of(2) { store.db.row(own)? } else { None };
    let found = if own.is_some() {
        own
    } else {
        store.db.row(format!("{rows} AND JSON_EXTRACT(notes, '$.id') = {event} LIMIT 1"))?
    };
    Ok(found.map(|mut row| row.get()))
}

/// The next subjects beyond `after` that have events from before `cutoff`.
/// Each comes with the last row of those events, and their number.
pub fn older_than(store: &mut Store, after: Subject, cutoff: Time, most: usize) -> Result<Vec<(Subject, u64, u64)>> {
    let (column, beyond, subject): (_, _, fn(u64) -> Subject) = match after {
        Subject::Workflow(id) => ("workflow_id", format!("workflow_id > {id}"), Subject::Workflow),
        Subject::Machine(id) => ("machine_id", format!("workflow_id IS NULL AND machine_id > {id}"), Subject::Machine),
    };
    let query = format!(
        "SELECT {column}, MAX(id), SUM(shown) FROM {} FORCE INDEX (of_subject) WHERE {beyond} AND shown > 0 AND created_at < {} \
         GROUP BY {column} ORDER BY {column} LIMIT {most}",
        store.tables.logs,
        At(cutoff)
    );
    store.db.rows(query, |mut row| (subject(row.get()), row.get(), row.get()))
}

/// Erases the history up to row `id`, but keeps the rows as log entries.
/// `state` becomes the snapshot that later events build on.
pub fn forget_until(store: &mut Store, subject: Subject, id: u64, state: Option<&State>) -> Result<()> {
    let table = &store.tables.logs;
    store.db.send(format!(
        "UPDATE {table} FORCE INDEX (of_subject) SET shown = 0, effect = 0, pruned = NULL, output = NULL, snapshot = NULL, notes = NULL \
         WHERE {subject} AND id <= {id}"
    ))?;
    let Some(state) = state else { return Ok(()) };
    store
        .db
        .send(format!("UPDATE {table} SET effect = {SETS_STATE}, snapshot = {} WHERE id = {id}", Text(state.encode())))
}

/// Whether the row that last ended a step comes from a replay or a conversion.
pub fn is_imported(store: &mut Store, workflow: WorkflowId, step: u32) -> Result<bool> {
    let id = end_of_step(store, workflow, step)?.unwrap_or(0);
    Ok(store.db.row(format!("SELECT 1 FROM {} WHERE id = {id} AND event = 'told'", store.tables.logs))?.is_some())
}
