//! The schedules table. A schedule is known by its handler and its name.

use crate::model::{Result, Schedule, ScheduleSpec, Slot, json};
use crate::store::connection::sql::{At, Opt, Text, second};
use crate::store::{Lock, Row, Store};

const FIELDS: &str = "id, handler, terms, last_run, next_run, enabled, created_at, held_since, name, day_of_month";

fn read(mut row: Row) -> Schedule {
    let (id, handler, terms) = (row.get(), row.name(), row.try_json::<ScheduleSpec>());
    Schedule {
        id,
        damage: terms.as_ref().err().map(|error| {
            format!("The stored schedule of {handler} is damaged: {error}. Register it again, or remove it.")
        }),
        handler,
        terms: terms.ok().flatten().unwrap_or_default(),
        last_run: row.time(),
        next_run: row.time().unwrap_or_default(),
        enabled: row.flag(),
        created_at: row.time().unwrap_or_default(),
        held_since: row.time(),
        name: row.name(),
        day_of_month: row.maybe(),
    }
}

fn named(handler: &str, name: &str) -> String {
    format!("handler = {} AND name = {}", Text(handler), Text(name))
}

pub fn find(store: &mut Store, handler: &str, name: &str) -> Result<Option<Schedule>> {
    let query = format!("SELECT {FIELDS} FROM {} WHERE {}", store.tables.schedules, named(handler, name));
    Ok(store.db.row(query)?.map(read))
}

/// Whether the schedule's handler has another.
pub fn has_sibling(store: &mut Store, schedule: &Schedule) -> Result<bool> {
    let (table, handler) = (&store.tables.schedules, Text(&schedule.handler));
    let query = format!("SELECT 1 FROM {table} WHERE handler = {handler} AND id <> {} LIMIT 1", schedule.id);
    Ok(store.db.row(query)?.is_some())
}

pub fn all(store: &mut Store) -> Result<Vec<Schedule>> {
    store.db.rows(format!("SELECT {FIELDS} FROM {} ORDER BY id", store.tables.schedules), read)
}

/// Creates a schedule or changes its terms, and returns its id. One that exists already keeps its next run unless
/// `moves` is set, so concurrent first registrations agree.
pub fn put(store: &mut Store, handler: &str, name: &str, terms: &ScheduleSpec, next: Slot, moves: bool) -> Result<u64> {
    let (terms, next_run, day) = (json(terms), At(next.at), Opt(next.day_of_month));
    let moved = if moves {
        format!(", next_run = {next_run}, day_of_month = {day}, enabled = 1, held_since = NULL")
    } else {
        String::new()
    };
    store.db.send(format!(
        "INSERT INTO {} ({FIELDS}) VALUES (NULL, {}, {}, NULL, {next_run}, 1, {}, NULL, {}, {day}) ON DUPLICATE KEY UPDATE terms = VALUES(terms){moved}",
        store.tables.schedules,
        Text(handler),
        Text(terms.get()),
        second(store.now()),
        Text(name)
    ))?;
    Ok(find(store, handler, name)?.map_or(0, |schedule| schedule.id))
}

pub fn delete(store: &mut Store, handler: &str, name: &str) -> Result<bool> {
    let query = format!("DELETE FROM {} WHERE {}", store.tables.schedules, named(handler, name));
    Ok(store.db.execute(query)?.changed > 0)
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
        "UPDATE {} SET last_run = {}, next_run = {}, day_of_month = {}, held_since = {}, enabled = {} WHERE id = {}",
        store.tables.schedules,
        Opt(schedule.last_run.map(second)),
        At(schedule.next_run),
        Opt(schedule.day_of_month),
        Opt(schedule.held_since.map(At)),
        u8::from(schedule.enabled),
        schedule.id
    ))
}
