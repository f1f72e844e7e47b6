//! The schedules table. A handler has one schedule at most.

use crate::model::{Result, Schedule, ScheduleSpec, Time, json};
use crate::store::connection::sql::{At, Opt, Text, second};
use crate::store::{Db, Row};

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

pub fn find(db: &mut Db, handler: &str) -> Result<Option<Schedule>> {
    Ok(db.row(format!("SELECT {FIELDS} FROM {} WHERE handler = {}", db.tables.schedules, Text(handler)))?.map(read))
}

pub fn all(db: &mut Db) -> Result<Vec<Schedule>> {
    db.rows(format!("SELECT {FIELDS} FROM {} ORDER BY id", db.tables.schedules), read)
}

/// Creates the handler's schedule or changes its terms, and returns its id. One that exists already keeps its
/// next run unless `moves` is set, so concurrent first registrations agree.
pub fn put(db: &mut Db, handler: &str, terms: &ScheduleSpec, next_run: Time, moves: bool) -> Result<u64> {
    let (terms, next_run) = (json(terms), At(next_run));
    let moved = if moves { format!(", next_run = {next_run}, enabled = 1, held_since = NULL") } else { String::new() };
    db.send(format!(
        "INSERT INTO {} ({FIELDS}) VALUES (NULL, {}, {}, NULL, {next_run}, 1, {}, NULL) ON DUPLICATE KEY UPDATE terms = VALUES(terms){moved}",
        db.tables.schedules,
        Text(handler),
        Text(terms.get()),
        second(db.now())
    ))?;
    Ok(find(db, handler)?.map_or(0, |schedule| schedule.id))
}

pub fn delete(db: &mut Db, handler: &str) -> Result<bool> {
    Ok(db.execute(format!("DELETE FROM {} WHERE handler = {}", db.tables.schedules, Text(handler)))?.changed > 0)
}

/// Leaves those that another worker is firing.
pub fn lock_due(db: &mut Db) -> Result<Vec<Schedule>> {
    let query = format!(
        "SELECT {FIELDS} FROM {} FORCE INDEX (by_next_run) WHERE enabled = 1 AND next_run <= {} ORDER BY next_run, id FOR UPDATE SKIP LOCKED",
        db.tables.schedules,
        At(db.now())
    );
    db.rows(query, read)
}

pub fn move_on(db: &mut Db, schedule: &Schedule) -> Result<()> {
    db.send(format!(
        "UPDATE {} SET last_run = {}, next_run = {}, held_since = {}, enabled = {} WHERE id = {}",
        db.tables.schedules,
        Opt(schedule.last_run.map(second)),
        At(schedule.next_run),
        Opt(schedule.held_since.map(At)),
        u8::from(schedule.enabled),
        schedule.id
    ))
}
