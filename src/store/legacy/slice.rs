//! Reading an old table one range of ids at a time.

use std::ops::RangeInclusive;

use super::Found;
use crate::model::Result;
use crate::store::Store;

const MOST_ROWS: usize = 2000;
const MOST_BYTES: u64 = 4 << 20;

/// A range of ids in one old table.
pub struct Slice<'a> {
    pub old: &'a Found,
    pub table: &'static str,
    pub ids: RangeInclusive<u64>,
}

impl Slice<'_> {
    /// The SQL condition that `column` lies in the slice's range.
    pub(super) fn holds(&self, column: &str) -> String {
        format!("{column} BETWEEN {} AND {}", self.ids.start(), self.ids.end())
    }

    /// The SQL that follows `FROM` to select the slice's rows.
    pub(super) fn rows(&self) -> String {
        format!("{} WHERE {} ORDER BY id", self.old[self.table], self.holds("id"))
    }
}

/// The ids of the slice that follows `after`.
pub fn next_ids(store: &mut Store, old: &Found, table: &str, after: u64) -> Result<Vec<u64>> {
    let (bytes, table) = (row_bytes(table), &old[table]);
    let query = format!("SELECT id, {bytes} FROM {table} WHERE id > {after} ORDER BY id LIMIT {MOST_ROWS}");
    let sizes = store.db.rows(query, |mut row| (row.get(), row.get::<u64>()))?;
    let mut total = 0;
    let fitting = sizes.into_iter().take_while(|(_, bytes)| {
        let has_room = total < MOST_BYTES;
        total += bytes;
        has_room
    });
    Ok(fitting.map(|(id, _)| id).collect())
}

/// The size of an old event, any of whose JSON columns may be `NULL`.
const EVENT_BYTES: &str = "IFNULL(LENGTH(input), 0) + IFNULL(LENGTH(output), 0) + IFNULL(LENGTH(state_before), 0) \
    + IFNULL(LENGTH(state_after), 0) + IFNULL(LENGTH(context), 0) + IFNULL(LENGTH(chunks), 0) + IFNULL(LENGTH(error), 0)";

fn row_bytes(table: &str) -> &'static str {
    match table {
        "workflow_events" | "state_machine_events" => EVENT_BYTES,
        "state_machines" => "LENGTH(state) + LENGTH(definition)",
        "workflows" => "LENGTH(state)",
        "jobs" | "signals" | "schedules" => "LENGTH(payload)",
        "artifacts" | "chunks" => "LENGTH(content)",
        _ => "0",
    }
}

/// SQL that converts a column to UTC. It is for times that the server filled in, which are in the server's time zone.
pub(super) fn utc(column: &str) -> String {
    format!("COALESCE(CONVERT_TZ({column}, @@time_zone, '+00:00'), {column})")
}
