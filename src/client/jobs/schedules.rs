//! Registering, listing, removing and firing schedules.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use crate::client::console;
use crate::engine::jobs::schedule;
use crate::invalid;
use crate::model::{Error, Job, Overlap, Result, Schedule, ScheduleSpec, State, Time, Timing, json, limits};
use crate::store::Store;
use crate::store::tables::{jobs, schedules};

/// The fields of `Queuety\Schedule`.
#[derive(Serialize)]
pub struct ScheduleView {
    id: u64,
    handler: Arc<str>,
    name: Option<Arc<str>>,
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
    fn from(Schedule { id, handler, name, terms, last_run, next_run, enabled, created_at, .. }: Schedule) -> Self {
        let (expression_type, timezone) = match terms.timing {
            Timing::Interval { .. } => ("interval", None),
            Timing::Cron { zone, .. } => ("cron", zone),
        };
        let (payload, queue, expression) =
            (State::parse(&terms.payload).unwrap_or_default(), terms.queue, terms.expression);
        Self {
            id,
            handler,
            name: Some(name).filter(|name| !name.is_empty()),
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
    let all = store.retry_idempotent(schedules::all)?.into_iter();
    all.map(|mut schedule| schedule.damage.take().map(Error::Refused).map_or(Ok(schedule.into()), Err)).collect()
}

/// Creates or updates a schedule. It is meant to be called in every request:
/// it writes nothing if nothing changed, and moves the next run only if the timing changed.
pub fn register(store: &mut Store, handler: &str, name: &str, terms: &ScheduleSpec) -> Result<u64> {
    store.retry_idempotent(|store| {
        let (mut terms, mut moves) = (terms.clone(), false);
        if let Some(stored) = schedules::find(store, handler, name)? {
            terms.timing = terms.timing.replacing(&stored.terms.timing);
            if stored.terms == terms {
                return Ok(stored.id);
            }
            moves = stored.terms.timing != terms.timing;
        }
        limits::data("schedule's payload", json(&terms).get(), store.data_bytes())?;
        let Some(next) = terms.timing.next_after(store.now().into(), store.now()) else {
            invalid!("The schedule '{}' never comes due.", terms.expression)
        };
        schedules::put(store, handler, name, &terms, next, moves)
    })
}

/// Makes the schedules whose handlers start with `prefix` exactly these, next runs included.
pub fn mirror(store: &mut Store, prefix: &str, wanted: &[(Arc<str>, ScheduleSpec, Time)]) -> Result<()> {
    store.retry_idempotent(|store| {
        let ours = schedules::all(store)?
            .into_iter()
            .filter(|schedule| schedule.handler.starts_with(prefix) && schedule.name.is_empty());
        let mut existing: HashMap<_, _> = ours.map(|schedule| (schedule.handler.clone(), schedule)).collect();
        for (handler, terms, next_run) in wanted {
            if existing
                .remove(handler)
                .is_none_or(|schedule| schedule.terms != *terms || schedule.next_run != *next_run)
            {
                schedules::put(store, handler, "", terms, (*next_run).into(), true)?;
            }
        }
        existing.keys().try_for_each(|handler| schedules::delete(store, handler, "").map(drop))
    })
}

pub fn remove(store: &mut Store, handler: &str, name: &str) -> Result<bool> {
    store.transact(|store| schedules::delete(store, handler, name))
}

/// Fires the schedules that are due, and returns how many jobs were dispatched.
pub fn tick(store: &mut Store) -> Result<usize> {
    // Checking first saves a commit when nothing is due. Outside a transaction the locks end with the statement.
    if store.retry_idempotent(schedules::lock_due)?.is_empty() || store.is_copy() {
        Ok(0)
    } else {
        store.transact(fire_due)
    }
}

pub fn fire_due(store: &mut Store) -> Result<usize> {
    let mut fired = Vec::new();
    for mut due in schedules::lock_due(store)? {
        if let Some(damage) = &due.damage {
            console::say(damage);
            schedules::move_on(store, &Schedule { enabled: false, ..due })?;
            continue;
        }
        let busy = due.terms.overlap != Overlap::Allow && is_busy(store, &due, &fired)?;
        fired.extend(schedule::fire(&mut due, busy, store.now()));
        schedules::move_on(store, &due)?;
    }
    jobs::add(store, &fired).map(|()| fired.len())
}

/// Whether a job that the schedule must not overlap is queued, running, or among those just `fired`.
/// The schedules of one handler tell their jobs apart by payload, so that one does not starve another.
fn is_busy(store: &mut Store, schedule: &Schedule, fired: &[Job]) -> Result<bool> {
    let payload = schedules::has_sibling(store, schedule)?.then_some(&*schedule.terms.payload);
    let is_same = |job: &Job| job.handler == schedule.handler && job.payload.as_deref() == payload;
    Ok(fired.iter().any(is_same) || jobs::is_busy(store, &schedule.handler, payload)?)
}
