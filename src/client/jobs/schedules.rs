//! Registering, listing, removing and firing schedules.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use crate::engine::jobs::schedule;
use crate::invalid;
use crate::model::{Overlap, Result, Schedule, ScheduleSpec, State, Time, Timing, json, limits};
use crate::store::Store;
use crate::store::tables::{jobs, schedules};

/// The fields of `Queuety\Schedule`.
#[derive(Serialize)]
pub struct ScheduleView {
    id: u64,
    handler: Arc<str>,
    payload: State,
    queue: Arc<str>,
    expression: String,
    expression_type: &'static str,
    last_run: Option<Time>,
    next_run: Time,
    enabled: bool,
    created_at: Time,
    overlap_policy: Overlap,
    timezone: Option<String>,
}

impl From<Schedule> for ScheduleView {
    fn from(Schedule { id, handler, terms, last_run, next_run, enabled, created_at, .. }: Schedule) -> Self {
        let (expression_type, timezone) = match terms.timing {
            Timing::Interval { .. } => ("interval", None),
            Timing::Cron { zone, .. } => ("cron", zone),
        };
        let (payload, queue, expression) =
            (State::parse(&terms.payload).unwrap_or_default(), terms.queue, terms.expression);
        Self {
            id,
            handler,
            payload,
            queue,
            expression,
            expression_type,
            last_run,
            next_run,
            enabled,
            created_at,
            overlap_policy: terms.overlap,
            timezone,
        }
    }
}

pub fn list(store: &mut Store) -> Result<Vec<ScheduleView>> {
    Ok(store.retry_idempotent(schedules::all)?.into_iter().map(ScheduleView::from).collect())
}

/// Creates or updates a handler's schedule. It is meant to be called in every request:
/// it writes nothing if nothing changed, and moves the next run only if the timing changed.
pub fn register(store: &mut Store, handler: &str, terms: &ScheduleSpec) -> Result<u64> {
    store.retry_idempotent(|store| {
        let existing = schedules::find(store, handler)?;
        if let Some(schedule) = existing.as_ref().filter(|schedule| schedule.terms == *terms) {
            return Ok(schedule.id);
        }
        limits::data("schedule's payload", json(terms).get(), store.data_bytes())?;
        let Some(next_run) = terms.timing.next_after(store.now(), store.now()) else {
            invalid!("The schedule '{}' never comes due.", terms.expression)
        };
        schedules::put(
            store,
            handler,
            terms,
            next_run,
            existing.is_some_and(|schedule| schedule.terms.timing != terms.timing),
        )
    })
}

/// Makes the schedules whose handlers start with `prefix` exactly these, next runs included.
pub fn mirror(store: &mut Store, prefix: &str, wanted: &[(Arc<str>, ScheduleSpec, Time)]) -> Result<()> {
    store.retry_idempotent(|store| {
        let ours = schedules::all(store)?.into_iter().filter(|schedule| schedule.handler.starts_with(prefix));
        let mut existing: HashMap<_, _> = ours.map(|schedule| (schedule.handler.clone(), schedule)).collect();
        for (handler, terms, next_run) in wanted {
            if existing
                .remove(handler)
                .is_none_or(|schedule| schedule.terms != *terms || schedule.next_run != *next_run)
            {
                schedules::put(store, handler, terms, *next_run, true)?;
            }
        }
        existing.keys().try_for_each(|handler| schedules::delete(store, handler).map(drop))
    })
}

pub fn remove(store: &mut Store, handler: &str) -> Result<bool> {
    store.transact(|store| schedules::delete(store, handler))
}

/// Fires the schedules that are due, and returns how many jobs were dispatched.
pub fn tick(store: &mut Store) -> Result<usize> {
    // Checking first saves a commit when nothing is due. Outside a transaction the locks end with the statement.
    if store.retry_idempotent(schedules::lock_due)?.is_empty() { Ok(0) } else { store.transact(fire_due) }
}

pub fn fire_due(store: &mut Store) -> Result<usize> {
    let mut fired = Vec::new();
    for mut due in schedules::lock_due(store)? {
        let busy = due.terms.overlap != Overlap::Allow && jobs::is_busy(store, &due.handler)?;
        fired.extend(schedule::fire(&mut due, busy, store.now()));
        schedules::move_on(store, &due)?;
    }
    jobs::add(store, &fired).map(|()| fired.len())
}
