use crate::engine::Event;
use crate::model::{Result, Settings};
use crate::store::workflows::{self, Lock};
use crate::store::{Db, Session};

/// Few enough that the results of running jobs don't wait long for their turn.
const PER_TRANSACTION: usize = 1000;

/// Acts on some of the deadlines, warnings and time-outs that have passed, and says whether there were any.
pub fn sweep(db: &mut Db, settings: &Settings) -> Result<bool> {
    db.attempt(|db| {
        db.begin()?;
        let ids = workflows::lock_due(db, settings.deadlines, PER_TRANSACTION)?;
        let flows = workflows::load(db, &ids, Lock::Wait)?;
        let mut ledger = super::ledger(db, settings);
        ledger.open(flows);
        ids.iter().for_each(|&id| ledger.apply(id, Event::Tick));
        ledger.settle(&mut Session::new(db, None))?;
        db.commit()?;
        Ok(!ids.is_empty())
    })
}
