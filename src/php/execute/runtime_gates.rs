//! The gates that a job meets as it runs: those of its middleware, and those that only the worker's code knows.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::client::jobs::admission;
use crate::model::{Gate, Job};
use crate::php::request::{database, running, site, slots};
use crate::php::zend::fail::Res;

/// How long a gate that was found full is assumed to stay full, so that a long line of jobs is parked without a query
/// for each. Parking schedules a check of the gate anyway.
const STAYS_FULL: Duration = Duration::from_millis(50);

/// The gates that the running job has passed, and the one at which it is parked, if any.
#[derive(Default)]
pub struct RuntimeGates {
    pub passed: Vec<Gate>,
    pub parked: Option<Gate>,
}

#[derive(Default)]
struct Full(HashMap<String, Instant>);

/// Sets the running job's gates, and returns the previous ones.
pub fn swap(gates: RuntimeGates) -> RuntimeGates {
    running::slot(|current| std::mem::replace(current, gates))
}

/// Takes a place at each gate, unless one is full, which it returns.
pub fn enter(holder: &Job, mut wanted: Vec<Gate>) -> Res<Option<Gate>> {
    running::slot(|current: &mut RuntimeGates| {
        wanted.retain(|gate| holder.claim.is_none() || !current.passed.contains(gate))
    });
    if wanted.is_empty() || site::fake().is_some() {
        return Ok(None);
    }
    let full = match running::current() {
        Some((_, site)) => {
            running::await_commits();
            database::on_site(&site, |store| admission::pass(store, holder, &wanted))?
        }
        None => database::with_own_store(|store, _| admission::pass(store, holder, &wanted))?,
    };
    if full.is_none() && holder.claim.is_some() {
        running::slot(|current: &mut RuntimeGates| current.passed.extend(wanted));
    }
    Ok(full)
}

/// Enters the gates, and returns whether the job may go on.
/// If not, it is parked when it returns, and spends no attempt.
pub fn enter_or_park(holder: &Job, wanted: Vec<Gate>) -> Res<bool> {
    let recent = |gate: &&Gate| {
        slots::slot(|full: &mut Full| full.0.get(&gate.name).is_some_and(|since| since.elapsed() < STAYS_FULL))
    };
    let full = match wanted.iter().find(recent).filter(|_| holder.claim.is_some()) {
        Some(gate) => Some(gate.clone()),
        None => enter(holder, wanted)?.inspect(|gate| {
            slots::slot(|full: &mut Full| {
                full.0.retain(|_, since| since.elapsed() < STAYS_FULL);
                full.0.insert(gate.name.clone(), Instant::now());
            });
        }),
    };
    Ok(full.map(park).is_none())
}

pub fn park(gate: Gate) {
    running::slot(|current: &mut RuntimeGates| current.parked = Some(gate));
}

pub fn is_parked() -> bool {
    running::slot(|current: &mut RuntimeGates| current.parked.is_some())
}
