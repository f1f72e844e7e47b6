//! Acts on what comes due with time alone: deadlines, alarms, schedules and gates.

use super::jobs::schedules;
use super::{console, follow_up, notify};
use crate::engine::Event;
use crate::model::{Entry, Result, Settings, Time, Topics};
use crate::store::next_due::NextDue;
use crate::store::tables::{gates, workflows};
use crate::store::{Lock, SqlRecords, Store};

/// How many workflows one sweep takes for alarms, and for deadlines.
/// Few enough that the results of running jobs don't wait long to be committed.
const PER_TRANSACTION: usize = 1000;

/// Acts on what `next_due` shows to have been due by `by`, and returns whether there was anything.
pub fn sweep(store: &mut Store, settings: &Settings, next_due: &NextDue, by: Time) -> Result<bool> {
    if next_due.is_copy {
        return Ok(false);
    }
    let passed = |time: Option<Time>| time.is_some_and(|time| time <= by);
    let mut acted = false;
    if (settings.deadlines && passed(next_due.deadline)) || passed(next_due.alarm) {
        let (ticked, failures) = store.transact_once(|store| tick_workflows(store, settings, next_due.hooked))?;
        console::report_failures(&failures);
        acted |= ticked;
    }
    if passed(next_due.schedule) {
        acted |= store.transact_once(schedules::fire_due)? > 0;
    }
    if passed(next_due.gate) {
        acted |= store.transact_once(gates::check_due)?;
    }
    if next_due.has_pending_actions && settings.knows_all_listeners {
        acted |= store.transact_once(|store| notify::queue_pending_actions(store, settings.actions))?;
    }
    Ok(acted)
}

/// Acts on deadlines, warnings and the time-outs of waits. Returns whether any were due, and the failures.
fn tick_workflows(store: &mut Store, settings: &Settings, webhooks: Topics) -> Result<(bool, Vec<Entry>)> {
    let ids = workflows::lock_due(store, settings.deadlines, PER_TRANSACTION)?;
    let flows = workflows::load(store, &ids, Lock::Update)?;
    let mut ledger = super::ledger(store, settings);
    ledger.rules.webhooks = webhooks;
    ledger.open(flows);
    ids.iter().for_each(|&id| ledger.apply(id, Event::Tick));
    Ok((!ids.is_empty(), follow_up::settle(&mut ledger, &mut SqlRecords::new(store, None))?))
}
