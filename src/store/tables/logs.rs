//! The logs table: writing entries, and finding them by a filter.

use std::fmt::Write;
use std::sync::Arc;

use serde_json::value::RawValue;
use strum::VariantArray;

use crate::model::{Entry, Failure, JobId, Logged, Result, State, Time, WorkflowId, json};
use crate::store::connection::sql::{At, Id, Opt, Text, has_handler, list, text_or_null};
use crate::store::{Row, Store};

/// The `effect` of a row whose output is merged into the state.
pub const CHANGES_STATE: u8 = 1;
/// The `effect` of a row that has a snapshot.
pub const SETS_STATE: u8 = 2;

pub const FIELDS: &str = "event, workflow_id, step_index, job_id, kind, handler, queue, attempt, duration_ms, memory_peak_kb, created_at, \
    error_message, error_class, error_trace, context";

/// Inserts log entries.
/// Even a `NULL` takes the server time, so each set of optional columns is named only when one of the entries uses it.
pub fn insert(store: &mut Store, entries: &[Entry]) -> Result<()> {
    let any_history = entries.iter().any(|entry| entry.workflow.is_some() || entry.machine.is_some());
    let any_rare = entries.iter().any(|entry| {
        let texts = entry.failure.is_some() || entry.context.is_some() || entry.notes.is_some();
        texts || entry.machine.is_some() || !entry.pruned.is_empty()
    });
    let head = format!(
        "INSERT INTO {} (event, job_id, kind, handler, queue, attempt, duration_ms, memory_peak_kb, created_at{}{})",
        store.tables.logs,
        if any_history { ", workflow_id, step_index, branch, shown, effect, merged, output, snapshot" } else { "" },
        if any_rare { ", machine_id, error_message, error_class, error_trace, context, pruned, notes" } else { "" }
    );
    let room = store.data_bytes() / 2;
    store.db.insert(&head, "", entries, |out, entry| {
        let kind = text_or_null(entry.kind.map(|kind| kind.to_string()));
        write!(out, "'{}',{},{kind},{},{},", entry.event, Opt(entry.job), Text(&entry.handler), Text(&entry.queue))?;
        write!(out, "{},{},{},{}", Opt(entry.attempt), Opt(entry.duration_ms), Opt(entry.memory_kb), At(entry.at))?;
        // Beside an output, a snapshot is only a shortcut, and is left out where both would not fit a packet.
        let fits = |state: &&State| entry.output.as_ref().is_none_or(|output| output.size() + state.size() < room);
        let snapshot = entry.snapshot.as_ref().filter(fits);
        if any_history {
            write_history(out, entry, snapshot)?;
        }
        let spare = room.saturating_sub(entry.output.iter().chain(snapshot).map(State::size).sum());
        if any_rare { write_rare(out, entry, spare) } else { Ok(()) }
    })
}

fn write_history(out: &mut String, entry: &Entry, snapshot: Option<&State>) -> std::fmt::Result {
    let effect = if snapshot.is_some() { SETS_STATE } else { u8::from(entry.changes_state()) * CHANGES_STATE };
    write!(out, ",{},{},{},", Opt(entry.workflow.map(Id)), Opt(entry.step), Opt(entry.branch))?;
    write!(out, "{},{effect},{},", entry.shown(), u8::from(entry.merged))?;
    write!(
        out,
        "{},{}",
        text_or_null(entry.output.as_ref().map(State::encode)),
        text_or_null(snapshot.map(State::encode))
    )
}

fn write_rare(out: &mut String, entry: &Entry, spare_bytes: usize) -> std::fmt::Result {
    let failure = entry.failure.as_ref();
    write!(out, ",{},{},", entry.machine.unwrap_or(0), text_or_null(failure.map(|failure| &failure.message)))?;
    write!(out, "{},", text_or_null(failure.and_then(|failure| failure.class.as_ref())))?;
    write!(out, "{},", text_or_null(failure.and_then(|failure| failure.trace.as_ref())))?;
    let pruned = (!entry.pruned.is_empty()).then(|| json(&entry.pruned));
    let (context, pruned) = (entry.context.as_deref().map(RawValue::get), pruned.as_deref().map(RawValue::get));
    // Notes that are too large are dropped, so that the row can still be stored.
    let notes = entry.notes.as_ref().filter(|notes| notes.size() < spare_bytes.max(1024));
    write!(out, "{},{},{}", text_or_null(context), text_or_null(pruned), text_or_null(notes.map(State::encode)))
}

pub fn read(row: &mut Row) -> Entry {
    let (id, event, workflow, step, job, kind) =
        (row.get(), row.get(), row.maybe(), row.maybe(), row.maybe(), row.maybe());
    let (handler, queue, attempt, duration_ms, memory_kb) =
        (row.name(), row.name(), row.maybe(), row.maybe(), row.maybe());
    let at = row.time().unwrap_or_default();
    let (message, class, trace) = (row.string(), row.string(), row.string());
    let failure = message.map(|message| Failure { message, class, trace });
    let context = row.string().and_then(|text| RawValue::from_string(text).ok()).map(Arc::from);
    Entry {
        id,
        event,
        workflow,
        step,
        job,
        kind,
        handler,
        queue,
        attempt,
        duration_ms,
        memory_kb,
        failure,
        context,
        at,
        ..Entry::default()
    }
}

/// A filter on the log. Every condition that is given must hold.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub job: Option<JobId>,
    pub workflow: Option<WorkflowId>,
    pub handler: Option<String>,
    /// Matches any of these events, or every event if it is empty.
    pub events: Vec<Logged>,
    pub since: Option<Time>,
    pub newest_first: bool,
    pub limit: Option<u64>,
}

impl Filter {
    /// The SQL conditions that also apply to the jobs table.
    pub fn conditions(&self, job_column: &str) -> impl Iterator<Item = String> {
        let job = self.job.map(|id| format!("{job_column} = {id}"));
        let workflow = self.workflow.map(|id| format!("workflow_id = {id}"));
        let handler = self.handler.as_deref().map(has_handler);
        [job, workflow, handler].into_iter().flatten()
    }
}

/// Finds entries, without their outputs and snapshots.
pub fn find(store: &mut Store, filter: &Filter) -> Result<Vec<Entry>> {
    let events = if filter.events.is_empty() { <Logged as VariantArray>::VARIANTS } else { &filter.events };
    let events = events.iter().filter(|event| !event.is_history_only()).map(|event| format!("'{event}'"));
    let mut conditions = vec![format!("event IN ({})", list(events))];
    // An imported row has no `kind`, and implies no `started` or `retried` entry.
    if let [implied @ (Logged::Started | Logged::Retried), ..] = filter.events[..] {
        conditions.push(format!("(event = '{implied}' OR kind IS NOT NULL)"));
    }
    conditions.extend(filter.conditions("job_id"));
    conditions.extend(filter.since.map(|since| format!("created_at >= {}", At(since))));
    let direction = if filter.newest_first { "DESC" } else { "ASC" };
    // Sort in the order of an index that the conditions can use, so that a limit ends the read.
    let by_time = filter.since.is_some() && filter.job.is_none() && filter.workflow.is_none();
    let order = if by_time { format!("created_at {direction}, id {direction}") } else { format!("id {direction}") };
    let limit = filter.limit.map_or_default(|limit| format!("LIMIT {limit}"));
    store.db.rows(
        format!(
            "SELECT id, {FIELDS} FROM {} WHERE {} ORDER BY {order} {limit}",
            store.tables.logs,
            conditions.join(" AND ")
        ),
        |mut row| read(&mut row),
    )
}
