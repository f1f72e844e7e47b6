//! Acting on what has come due by the clock alone.

use super::follow_up;
use super::jobs::schedules;
use crate::engine::Event;
use crate::model::{Result, Settings, Time};
use crate::store::next_due::NextDue;
use crate::store::tables::gates;
use crate::store::tables::workflows::{self, Lock};
use crate::store::{Db, SqlRecords};

/// Few enough that the results of running jobs don't wait long for their turn.
const PER_TRANSACTION: usize = 1000;

/// Acts on what the pulse shows to have been due by `by`, and says whether there was anything.
pub fn sweep(db: &mut Db, settings: &Settings, next_due: &NextDue, by: Time) -> Result<bool> {
    let passed = |time: Option<Time>| time.is_some_and(|time| time <= by);
    let mut once = |due: bool, work: &dyn Fn(&mut Db) -> Result<bool>| {
        if !due {
            return Ok(false);
        }
        db.attempt(|db| {
            db.begin()?;
            let acted = work(db)?;
            db.commit().map(|()| acted)
        })
    };
    let expired = once((settings.deadlines && passed(next_due.deadline)) || passed(next_due.alarm), &|db| {
        db.hooked = next_due.hooked;
        tick_workflows(db, settings)
    })?;
    let fired = once(passed(next_due.schedule), &|db| Ok(schedules::fire_due(db)? > 0))?;
    Ok(once(passed(next_due.gate), &gates::check_due)? || expired || fired)
}

/// Deadlines, warnings and the time-outs of waits.
fn tick_workflows(db: &mut Db, settings: &Settings) -> Result<bool> {
    let ids = workflows::lock_due(db, settings.deadlines, PER_TRANSACTION)?;
    let flows = workflows::load(db, &ids, Lock::Wait)?;
    let mut ledger = super::ledger(db, settings);
    ledger.open(flows);
    ids.iter().for_each(|&id| ledger.apply(id, Event::Tick));
    follow_up::settle(&mut ledger, &mut SqlRecords::new(db, None))?;
    Ok(!ids.is_empty())
}
