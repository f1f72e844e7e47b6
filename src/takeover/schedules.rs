use std::fmt::Write;

use super::Host;
use super::chunk::{Chunk, utc};
use crate::model::{DEFAULT_ATTEMPTS, Error, Result, Schedule, State, Terms, Timing, json};
use crate::store::Row;
use crate::store::sql::{At, Opt, Text};

/// Its terms come out as registering it again would give them, so that doing so keeps its next run.
fn read(id: u64, mut row: Row, host: &mut dyn Host) -> Result<Schedule> {
    let (handler, payload, queue) = (row.name(), row.name(), row.name());
    State::parse(&payload).map_err(|error| Error::Invalid(format!("Its payload is damaged. {error}")))?;
    let (expression, is_cron) = (row.name().trim().to_owned(), row.flag());
    let fresh = host.describe(&handler, &payload);
    let terms = Terms {
        timing: if is_cron { Timing::cron(&expression, None) } else { host.interval(&expression) }?,
        expression,
        overlap: row.get(),
        queue,
        max_attempts: fresh.as_ref().map_or(DEFAULT_ATTEMPTS, |job| job.max_attempts),
        extras: fresh.as_ref().map(|job| job.extras().clone()).unwrap_or_default(),
        payload: fresh.and_then(|job| job.payload).unwrap_or(payload),
    };
    let (last_run, next_run, enabled) = (row.time(), row.time().unwrap_or_default(), row.flag());
    let created_at = row.time().unwrap_or_default();
    Ok(Schedule { id, handler, terms, last_run, next_run, enabled, created_at, ..Schedule::default() })
}

fn load(chunk: &mut Chunk) -> Result<Vec<Schedule>> {
    let query = format!(
        "SELECT id, handler, payload, queue, expression, expression_type = 'cron', overlap_policy, last_run, next_run, enabled, {} FROM {}",
        utc("created_at"),
        chunk.rows()
    );
    chunk.load(query, read)
}

pub fn check(chunk: &mut Chunk) -> Result<()> {
    load(chunk).map(drop)
}

pub fn convert(chunk: &mut Chunk) -> Result<()> {
    let (schedules, table) = (load(chunk)?, &chunk.db.tables.schedules);
    let head = format!("INSERT INTO {table} (id, handler, terms, last_run, next_run, enabled, created_at)");
    chunk.db.insert(&head, "", schedules, |out, schedule| {
        write!(out, "{},{},{},", schedule.id, Text(&schedule.handler), Text(json(&schedule.terms).get()))?;
        write!(out, "{},{},", Opt(schedule.last_run.map(At)), At(schedule.next_run))?;
        write!(out, "{},{}", u8::from(schedule.enabled), At(schedule.created_at))
    })
}
