//! Runs a worker on the calling thread.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ext_php_rs::zend::SapiModule;

use super::attempt::PhpHandlers;
use super::interrupt;
use crate::client::workflows::control::ClaimedCleanup;
use crate::client::{migrate, webhooks};
use crate::model::{Failure, Job, Result, Settings};
use crate::php::request::{constants, database, host, running, site, wpdb};
use crate::php::zend::fail::{Fail, Res};
use crate::store::Store;
use crate::store::tables::workers::Identity;
use crate::worker::process::{self, StopSignals};
use crate::worker::{Crew, Deliveries, Orders, Shift, identity};

/// How long a web request that runs jobs may spend on a migration. The next one goes on from there.
const MIGRATION_IN_A_REQUEST: Duration = Duration::from_secs(2);

pub fn orders(queues: Vec<Arc<str>>, shift: Shift) -> Res<Orders> {
    // A flush inside a job must not make that job wait for an endpoint.
    let may_deliver = host::get().is_some() && running::is_outermost();
    let deliveries = if may_deliver { Deliveries::WhenIdle } else { Deliveries::Never };
    Ok(Orders { site: site::current()?, settings: constants::settings()?, queues, shift, deliveries, supervised: None })
}

/// Starts no job after `time`, and returns how many ran. Webhook deliveries get at least the last fifth of it.
pub fn drain(queues: Vec<Arc<str>>, time: Duration) -> Res<u64> {
    let started = Instant::now();
    let until = |time| Shift::Drain { jobs: None, until: started.checked_add(time) };
    let orders = orders(queues, until(time))?;
    let hooked = |store: &mut Store| webhooks::list(store).map(|webhooks| !webhooks.is_empty());
    if orders.deliveries == Deliveries::Never || !database::on_site(&orders.site, hooked)? {
        return work(orders, Vec::new());
    }
    let for_jobs = time - time / 5;
    let jobs = work(Orders { shift: until(for_jobs), ..orders.clone() }, Vec::new())?;
    if started.elapsed() >= for_jobs {
        // The last job may have used up their share too.
        let shift = until(time.max(started.elapsed() + time / 10));
        work(Orders { shift, queues: Vec::new(), deliveries: Deliveries::Only, ..orders }, Vec::new())?;
    }
    Ok(jobs)
}

/// Returns how many jobs ran. `claimed` are jobs that the caller holds already.
pub fn work(mut orders: Orders, claimed: Vec<Job>) -> Res<u64> {
    let undoing = orders.is_undoing();
    running::await_commits();
    host::check_version()?;
    // A clean-up has claimed its jobs already, and its caller is waiting.
    if !undoing && !finish_migration(&orders)? {
        return Ok(0);
    }
    // The caller hears at once of a wrong password, or of tables that are not ours.
    let data_bytes = database::on_site(&orders.site, |store| store.retry_idempotent(|store| Ok(store.data_bytes())))?;
    if matches!(orders.shift, Shift::Endless { .. }) {
        database::disconnect();
    }
    // Inside a job or a cancel, WordPress is as the caller has set it up, and signals are not ours to take.
    let outermost = !undoing && running::is_outermost();
    let host = host::get().filter(|_| outermost);
    orders.settings.knows_all_listeners = host.is_some();
    if outermost {
        host::tell("before_work")?;
    }
    let signals = (outermost && is_cli()).then(|| StopSignals::hold(false));
    if orders.supervised.is_some() {
        process::announce_ready();
    }

    let mut handlers = PhpHandlers::new(host, orders.settings.clone(), data_bytes);
    let site = orders.site.clone();
    let crew = Rc::new(Crew::start(orders, claimed, interrupt::interrupter())?);
    let summary =
        running::within(&crew, site, || wpdb::without_borrowed(|| crew.work(&mut handlers, signals.as_ref())));
    let finished = crew.finish(Failure::default());
    match handlers.death.take() {
        None => Ok(finished.map(|()| summary.jobs)?),
        Some(death) => {
            // After a fatal error, PHP's memory is for PHP to free.
            if matches!(death, Fail::Fatal) {
                std::mem::forget(handlers);
            }
            Err(death)
        }
    }
}

/// No job starts until the tables have been migrated. Returns whether they are.
fn finish_migration(orders: &Orders) -> Result<bool> {
    let own_limit = if let Shift::Drain { until, .. } = orders.shift { until } else { None };
    let until = own_limit.or_else(|| (!is_cli()).then(|| Instant::now() + MIGRATION_IN_A_REQUEST));
    database::on_site(&orders.site, |store| migrate::finish(store, until))
}

/// Runs the clean-up that a cancel has handed to its caller.
pub fn clean_up(cancel: impl FnOnce(&mut Store, &Settings, &Identity) -> Result<Option<ClaimedCleanup>>) -> Res<()> {
    let handover = database::with_store(|store, settings| cancel(store, settings, &identity(settings, &[], None)))?;
    running::recall_claims();
    if let Some(ClaimedCleanup { worker, jobs }) = handover {
        let (site, settings) = (site::current()?, constants::caller_settings()?);
        let (shift, deliveries) = (Shift::Undo { worker }, Deliveries::Never);
        work(Orders { site, settings, queues: Vec::new(), shift, deliveries, supervised: None }, jobs)?;
    }
    Ok(())
}

pub fn is_cli() -> bool {
    // SAFETY: every SAPI has a static name.
    unsafe { std::ffi::CStr::from_ptr(SapiModule::get().name) == c"cli" }
}
