//! What the log says of past attempts.

use std::ops::Range;

use itertools::Itertools;

use crate::model::{Entry, Failure, Result, State, Time, WorkflowId};
use crate::store::Store;
use crate::store::connection::sql::At;

/// Matches the log rows that end an attempt. Delays are left out: they are jobs too, but run no handler.
const ATTEMPT: &str = "event IN ('completed', 'failed', 'buried') AND NOT (kind <=> 'delay') \
    AND NOT (event = 'buried' AND attempt IS NULL)";

/// For each time, the id of the first log entry from then on.
/// One more id follows: that of the next entry to be written.
pub fn ids_at(store: &mut Store, times: &[Time]) -> Result<Vec<u64>> {
    let logs = &store.tables.logs;
    let firsts = times.iter().map(|time| {
        format!(
            "(SELECT id FROM {logs} FORCE INDEX (by_time) WHERE created_at >= {} ORDER BY created_at, id LIMIT 1)",
            At(*time)
        )
    });
    let query = format!("SELECT (SELECT MAX(id) + 1 FROM {logs}), {}", firsts.format(", "));
    let mut row = store.db.row(query)?.unwrap_or_default();
    let end = row.get();
    Ok(times.iter().map(|_| row.maybe().unwrap_or(end)).chain([end]).collect())
}

/// For each set of ranges of ids, how many attempts since `since` completed, and how many failed.
pub fn outcomes(store: &mut Store, sets: &[Vec<Range<u64>>], since: Time) -> Result<Vec<(u64, u64)>> {
    let mut tickets = Vec::new();
    for ranges in sets {
        let within = ranges.iter().map(|ids| format!("id >= {} AND id < {}", ids.start, ids.end)).join(" OR ");
        tickets.push(store.db.select(format!(
            "SELECT SUM(event = 'completed'), SUM(event <> 'completed') FROM {} FORCE INDEX (PRIMARY) \
             WHERE ({within}) AND {ATTEMPT} AND created_at >= {}",
            store.tables.logs,
            At(since)
        ))?);
    }
    Ok(store.db.all_rows(tickets)?.into_iter().map(|mut row| (row.get(), row.get())).collect())
}

/// A count of one handler's attempts that had the same outcome and, if they completed, the same duration.
pub struct Alike {
    pub handler: String,
    /// How long they took, if they completed.
    pub completed_in_ms: Option<u64>,
    pub count: u64,
}

pub fn attempts_since(store: &mut Store, since: Time) -> Result<Vec<Alike>> {
    let query = format!(
        "SELECT CAST(handler AS BINARY), IF(event = 'completed', COALESCE(duration_ms, 0), NULL), COUNT(*) FROM {} \
         FORCE INDEX (by_time) WHERE created_at >= {} AND {ATTEMPT} GROUP BY 1, 2",
        store.tables.logs,
        At(since)
    );
    store.db.rows(query, |mut row| Alike { handler: row.get(), completed_in_ms: row.maybe(), count: row.get() })
}

/// A workflow's latest entries, oldest first, without their data.
/// Attempts from a converted log have no kind, and are left out since `told` entries repeat them.
pub fn history(store: &mut Store, id: WorkflowId, most: usize) -> Result<Vec<Entry>> {
    let query = format!(
        "SELECT event, step_index, job_id, kind, handler, attempt, duration_ms, created_at, LEFT(error_message, 1000), \
         IF(event = 'told' AND LENGTH(notes) < 65536, notes, NULL) \
         FROM {} FORCE INDEX (of_subject) WHERE workflow_id = {id} AND machine_id = 0 \
         AND event NOT IN ('debug', 'checkpoint', 'started', 'retried') \
         AND NOT (event IN ('completed', 'failed', 'buried') AND kind IS NULL) ORDER BY id DESC LIMIT {most}",
        store.tables.logs
    );
    let entries = store.db.rows(query, |mut row| Entry {
        event: row.get(),
        step: row.maybe(),
        job: row.maybe(),
        kind: row.maybe(),
        handler: row.name(),
        attempt: row.maybe(),
        duration_ms: row.maybe(),
        at: row.time().unwrap_or_default(),
        failure: row.string().map(Failure::new),
        notes: row.string().and_then(|notes| State::parse(&notes).ok()),
        ..Entry::default()
    })?;
    Ok(entries.into_iter().rev().collect())
}
