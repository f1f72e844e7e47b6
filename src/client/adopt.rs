//! Taking over tables that were copied from another site, or whose site has moved.

use super::{CHUNK, follow_up};
use crate::engine::Event;
use crate::model::{Result, Settings, Topics};
use crate::store::tables::{gates, jobs, keys, workers, workflows};
use crate::store::{Inherited, Key, Lock, SqlRecords, Store, inherited};

pub const COPY_NOTICE: &str = "These tables come from a site with another address or environment type, so no job starts and \
    nothing expires. Run `wp queuety adopt` to go on with their work, or `wp queuety adopt --discard` to drop it first.";

/// Returns whether the tables were a copy. With `discard`, the work that came with them is dropped first.
pub fn adopt(store: &mut Store, settings: &Settings, discard: bool) -> Result<bool> {
    store.check_format_again();
    if !store.retry_idempotent(|store| Ok(store.is_copy()))? {
        return Ok(false);
    }
    if discard {
        let inherited = store.retry_idempotent(inherited::read)?;
        while store.transact(|store| discard_workflows(store, settings, inherited))? {}
        while store.transact(|store| delete_jobs(store, inherited))? {}
        store.transact(|store| inherited::drop_the_rest(store, inherited))?;
    }
    // Workers that were started before the site moved still go by its old address.
    store.transact(|store| inherited::adopt(store).and_then(|()| workers::request_restart(store)))?;
    store.check_format_again();
    Ok(true)
}

/// Returns whether there were any.
fn discard_workflows(store: &mut Store, settings: &Settings, inherited: Inherited) -> Result<bool> {
    let ids = inherited::workflows(store, inherited, CHUNK / 10)?;
    let mut ledger = super::ledger(store, settings);
    (ledger.rules.actions, ledger.rules.actions_elsewhere, ledger.rules.webhooks) =
        (Topics::NONE, Topics::NONE, Topics::NONE);
    ledger.open(workflows::load(store, &ids, Lock::Update)?);
    ids.iter().for_each(|&id| ledger.apply(id, Event::Discarded));
    follow_up::settle(&mut ledger, &mut SqlRecords::new(store, None)).map(|_| !ids.is_empty())
}

/// Returns whether there were any. They are not merely buried, since retrying buried jobs would then run them.
fn delete_jobs(store: &mut Store, inherited: Inherited) -> Result<bool> {
    let ids = inherited::jobs(store, inherited, CHUNK / 10)?;
    let mut unique = jobs::lock(store, &ids)?
        .into_iter()
        .filter_map(|record| Some((record.job.extras().unique.clone()?, record.job.id)));
    unique.try_for_each(|(key, id)| keys::free(store, &Key(key), id))?;
    gates::release(store, &ids)?;
    jobs::delete(store, &ids).map(|()| !ids.is_empty())
}
