//! The schedules table. A handler has one schedule at most.

use crate::model::{Result, Schedule, ScheduleSpec, Time, json};
use crate::store::connection::sql::{At, Opt, Text, second};
use crate::store::{Lock, Row, Store};

const FIELDS: &str = "id, handler, terms, last_run, next_run, enabled, created_at, held_since";

fn read(mut row: Row) -> Schedule {
    Schedule {
        id: row.get(),
        handler: row.name(),
        terms: row.json().unwrap_or_default(),
        last_run: row.time(),
        next_run: row.time().unwrap_or_default(),
        enabled: row.flag(),
        created_at: row.time().unwrap_or_default(),
        held_since: row.time(),
    }
}

pub fn find(store: &mut Store, handler: &str) -> Result<Option<Schedule>> {
    Ok(store
        .db
        .row(format!("SELECT {FIELDS} FROM {} WHERE handler = {}", store.tables.schedules, Text(handler)))?
        .map(read))
}

pub fn all(store: &mut Store) -> Result<Vec<Schedule>> {
    store.db.rows(format!("SELECT {FIELDS} FROM {} ORDER BY id", store.tables.schedules), read)
}

/// Creates the handler's schedule or changes its terms, and returns its id. One that exists already keeps its
/// next run unless `moves` is set, so concurrent first registrations agree.
pub fn put(store: &mut Store, handler: &str, terms: &ScheduleSpec, next_run: Time, moves: bool) -> Result<u64> {
    let (terms, next_run) = (json(terms), At(next_run));
    let moved = if moves { format!(", next_run = {next_run}, enabled = 1, held_since = NULL") } else { String::new() };
    store.db.send(format!(
        "INSERT INTO {} ({FIELDS}) VALUES (NULL, {}, {}, NULL, {next_run}, 1, {}, NULL) ON DUPLICATE KEY UPDATE terms = VALUES(terms){moved}",
        store.tables.schedules,
        Text(handler),
        Text(terms.get()),
        second(store.now())
    ))?;
    Ok(find(store, handler)?.map_or(0, |schedule| schedule.id))
}

pub fn delete(store: &mut Store, handler: &str) -> Result<bool> {
    Ok(store.db.execute(format!("DELETE FROM {} WHERE handler = {}", store.tables.schedules, Text(handler)))?.changed
        > 0)
}

/// Locks the schedules that are due, skipping those that another worker is firing.
pub fn lock_due(store: &mut Store) -> Result<Vec<Schedule>> {
    let query = format!(
        "SELECT {FIELDS} FROM {} FORCE INDEX (by_next_run) WHERE enabled = 1 AND next_run <= {} ORDER BY next_run, id",
        store.tables.schedules,
        At(store.now())
    );
    store.db.rows(Lock::SkipLocked.on(query), read)
}

pub fn move_on(store: &mut Store, schedule: &Schedule) -> Result<()> {
    store.db.send(format!(
        "UPDATE {} SET last_run = {}, next_run = {}, held_since = {}, enabled = {} WHERE id = {}",
        store.tables.schedules,
        Opt(schedule.last_run.map(second)),
        At(schedule.next_run),
        Opt(schedule.held_since.map(At)),
        u8::from(schedule.enabled),
        schedule.id
    ))
}
