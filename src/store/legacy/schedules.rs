//! Reads schedules from 0.22's table, and inserts them into ours.

use std::fmt::Write;

use super::Slice;
use super::slice::utc;
use crate::model::{Result, Schedule, ScheduleSpec, json};
use crate::store::Store;
use crate::store::connection::sql::{At, Opt, Text};

pub struct OldSchedule {
    /// The schedule, whose terms have no timing, attempts or extras yet.
    pub schedule: Schedule,
    pub is_cron: bool,
}

pub fn load(store: &mut Store, slice: &Slice) -> Result<Vec<OldSchedule>> {
    let query = format!(
        "SELECT id, handler, payload, queue, expression, overlap_policy, last_run, next_run, enabled, {}, expression_type = 'cron' FROM {}",
        utc("created_at"),
        slice.rows()
    );
    store.db.rows(query, |mut row| {
        let schedule = Schedule {
            id: row.get(),
            handler: row.name(),
            terms: ScheduleSpec {
                payload: row.name(),
                queue: row.name(),
                expression: row.name().trim().to_owned(),
                overlap: row.get(),
                ..ScheduleSpec::default()
            },
            last_run: row.time(),
            next_run: row.time().unwrap_or_default(),
            enabled: row.flag(),
            created_at: row.time().unwrap_or_default(),
            ..Schedule::default()
        };
        OldSchedule { schedule, is_cron: row.flag() }
    })
}

pub fn insert(store: &mut Store, schedules: &[Schedule]) -> Result<()> {
    let table = &store.tables.schedules;
    let head = format!("INSERT INTO {table} (id, handler, terms, last_run, next_run, enabled, created_at)");
    store.db.insert(&head, "", schedules, |out, schedule| {
        write!(out, "{},{},{},", schedule.id, Text(&schedule.handler), Text(json(&schedule.terms).get()))?;
        write!(out, "{},{},", Opt(schedule.last_run.map(At)), At(schedule.next_run))?;
        write!(out, "{},{}", u8::from(schedule.enabled), At(schedule.created_at))
    })
}
