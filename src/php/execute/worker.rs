//! Runs a worker on the calling thread, and knows which job that thread is in.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ext_php_rs::types::Zval;
use ext_php_rs::zend::SapiModule;

use super::attempt::PhpHandlers;
use super::interrupt;
use crate::client::webhooks;
use crate::client::workflows::control::ClaimedCleanup;
use crate::model::{Failure, Job, Result, Settings};
use crate::php::request::{constants, runtime, wpdb};
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::throwable;
use crate::store::tables::workers::Identity;
use crate::store::{Site, Store};
use crate::worker::process::{self, StopSignals};
use crate::worker::{Crew, Deliveries, Desk, Orders, Shift, Task, identity};

/// A worker that is running on this thread. A handler can start another, by a cancel or a flush.
struct Level {
    crew: Rc<Crew>,
    site: Site,
    job: Option<Job>,
    pid: u32,
}

thread_local! {
    static LEVELS: RefCell<Vec<Level>> = RefCell::default();
}

pub fn orders(queues: Vec<Arc<str>>, shift: Shift) -> Res<Orders> {
    // A flush inside a job must not make that job wait for an endpoint.
    let may_deliver = runtime::host().is_some() && LEVELS.with_borrow(Vec::is_empty);
    let deliveries = if may_deliver { Deliveries::WhenIdle } else { Deliveries::Never };
    Ok(Orders { site: runtime::site()?, settings: constants::settings()?, queues, shift, deliveries, supervised: None })
}

/// Starts no job after `time`, and returns how many ran. Deliveries get the last fifth of it at least.
pub fn drain(queues: Vec<Arc<str>>, time: Duration) -> Res<u64> {
    let started = Instant::now();
    let until = |time| Shift::Drain { jobs: None, until: started.checked_add(time) };
    let orders = orders(queues, until(time))?;
    let hooked = |store: &mut Store| webhooks::list(store).map(|webhooks| !webhooks.is_empty());
    if orders.deliveries == Deliveries::Never || !runtime::on_site(&orders.site, hooked)? {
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
pub fn work(orders: Orders, claimed: Vec<Job>) -> Res<u64> {
    let undoing = matches!(orders.shift, Shift::Undo { .. });
    await_commits();
    // A wrong password or a foreign table is for the caller to hear of, at once.
    let data_bytes = runtime::on_site(&orders.site, |store| store.retry_idempotent(|store| Ok(store.data_bytes())))?;
    if matches!(orders.shift, Shift::Endless { .. }) {
        runtime::disconnect();
    }
    // Inside a job or a cancel, WordPress is as the caller has set it up, and signals are not ours to take.
    let outermost = !undoing && LEVELS.with_borrow(Vec::is_empty);
    let host = runtime::host().filter(|_| outermost);
    if outermost {
        runtime::tell_host("before_work")?;
    }
    let signals = (outermost && is_cli()).then(|| StopSignals::hold(false));
    if orders.supervised.is_some() {
        process::announce_ready();
    }

    let mut handlers = PhpHandlers::new(host, orders.settings.clone(), data_bytes);
    let site = orders.site.clone();
    let crew = Rc::new(Crew::start(orders, claimed, interrupt::interrupter())?);
    LEVELS
        .with_borrow_mut(|levels| levels.push(Level { crew: crew.clone(), site, job: None, pid: std::process::id() }));
    let summary = wpdb::without_loan(|| crew.work(&mut handlers, signals.as_ref()));
    LEVELS.with_borrow_mut(Vec::pop);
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

/// Runs the clean-up that a cancel has handed to its caller.
pub fn clean_up(cancel: impl FnOnce(&mut Store, &Settings, &Identity) -> Result<Option<ClaimedCleanup>>) -> Res<Zval> {
    let handover = runtime::with_own_store(|store, settings| cancel(store, settings, &identity(settings, &[], None)))?;
    recall_claims();
    if let Some(ClaimedCleanup { worker, jobs }) = handover {
        let (site, settings) = (runtime::site()?, constants::caller_settings()?);
        let (shift, deliveries) = (Shift::Undo { worker }, Deliveries::Never);
        work(Orders { site, settings, queues: Vec::new(), shift, deliveries, supervised: None }, jobs)?;
    }
    Ok(Zval::null())
}

pub fn is_cli() -> bool {
    // SAFETY: every SAPI has a static name.
    unsafe { std::ffi::CStr::from_ptr(SapiModule::get().name) == c"cli" }
}

/// Ends the workers that a fatal error jumped out of.
pub fn abandon_all() {
    for level in LEVELS.take().into_iter().rev().filter(|level| level.pid == std::process::id()) {
        level.crew.finish(throwable::cause_of_death()).unwrap_or_else(crate::worker::say);
    }
}

pub fn set_current(task: &Task) {
    LEVELS.with_borrow_mut(|levels| levels.last_mut().map(|level| level.job = Some(task.job.clone())));
}

/// The job that is running, and the site that it belongs to.
pub fn current() -> Option<(Job, Site)> {
    LEVELS.with_borrow(|levels| levels.last().and_then(|level| Some((level.job.clone()?, level.site.clone()))))
}

/// Whether a handler has forked this process.
pub fn is_forked() -> bool {
    LEVELS.with_borrow(|levels| levels.last().is_some_and(|level| level.pid != std::process::id()))
}

pub fn desk() -> Option<Arc<Desk>> {
    LEVELS.with_borrow(|levels| levels.last().map(|level| level.crew.desk.clone()))
}

/// A process that a handler has forked has the desks, but not their threads.
fn each_desk(act: impl Fn(&Desk)) {
    LEVELS.with_borrow(|levels| {
        levels.iter().filter(|level| level.pid == std::process::id()).for_each(|level| act(&level.crew.desk))
    });
}

/// So that a handler sees the results of the jobs before it.
pub fn await_commits() {
    each_desk(Desk::await_commit);
}

/// So that a handler's cancel or pause also stops the jobs that its own worker has claimed.
pub fn recall_claims() {
    each_desk(Desk::recall);
}
