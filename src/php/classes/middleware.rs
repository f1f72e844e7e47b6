//! The middleware that comes with Queuety, and the `$next` that all middleware is given.

use std::sync::Arc;

use ext_php_rs::types::Zval;

use crate::client::jobs::admission;
use crate::model::{Gate, Job, Rate, Span, limits};
use crate::php::binding::{Call, Methods, methods};
use crate::php::execute::middleware::Next;
use crate::php::execute::runtime_gates;
use crate::php::request::{database, notes, running, site};
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::{exception, invoke, json};
use crate::refuse;
use crate::store::Key;

pub const NEXT: Methods = methods![__invoke];
pub const RATE_LIMITED: Methods = &[("__construct", new_rate_limit), ("handle", limit_rate)];
pub const THROTTLES: Methods = &[("__construct", new_throttle), ("handle", throttle)];
pub const TIMEOUT: Methods = &[("__construct", new_timeout), ("handle", limit_time)];
pub const LOCK: Methods = &[("__construct", new_lock), ("handle", lock)];

const RATE_EXCEEDED: &str = "Queuety\\Exceptions\\RateLimitExceededException";
/// How long a lock taken outside a worker lasts. No worker frees it, so it must expire in case of a crash.
const LOOSE_LOCK_SECONDS: u64 = 3600;

fn __invoke(call: &Call) -> Res<Zval> {
    call.own::<Next>()?.run(call.value("job")).map(invoke::value)
}

fn next(call: &Call) -> Res<Zval> {
    invoke::callable(call.value("next"), [call.value("job").shallow_clone()]).map(|_| Zval::null())
}

fn job_class(call: &Call) -> &'static str {
    invoke::class_of(call.value("job")).and_then(|class| class.name()).unwrap_or_default()
}

/// The running job, or a stand-in where middleware is called outside a worker.
fn holder() -> Job {
    running::current().map_or_else(|| Job { id: fastrand::u64(1 << 62..1 << 63), ..Job::default() }, |(job, _)| job)
}

fn new_rate_limit(call: &Call) -> Res<Zval> {
    call.construct(Rate::new(call.int("max"), call.int("window"))?)
}

fn limit_rate(call: &Call) -> Res<Zval> {
    let (rate, class) = (call.own::<Rate>()?, job_class(call));
    if runtime_gates::enter_or_park(&holder(), vec![Gate::rate(class, rate)])? {
        return next(call);
    }
    Err(Fail::Throw(
        RATE_EXCEEDED,
        format!("{class} has reached its rate limit of {} in {} seconds.", rate.most, rate.seconds),
    ))
}

fn new_throttle(call: &Call) -> Res<Zval> {
    call.construct(Rate::new(call.int("max_attempts"), call.int("decay_minutes").saturating_mul(60))?)
}

/// Throttles a job class by its exceptions. Each exception takes a place at a gate, and jobs wait while that is full.
fn throttle(call: &Call) -> Res<Zval> {
    let (rate, class) = (call.own::<Rate>()?, job_class(call));
    let gate = Gate::windowed("exceptions", class, rate);
    if site::fake().is_some() {
        return next(call);
    }
    if !database::with_own_store(|store, _| admission::has_room(store, &gate))? {
        runtime_gates::park(gate);
        return Err(Fail::Throw(
            "RuntimeException",
            format!("{class} is throttled after {} exceptions in {} seconds.", rate.most, rate.seconds),
        ));
    }
    let site = site::current()?;
    next(call).inspect_err(|_| {
        if !runtime_gates::is_parked() && !exception::pending_is_exit() {
            // The job's own exception is the one to report.
            let _ = database::on_site(&site, |store| admission::count(store, &gate));
        }
    })
}

fn new_timeout(call: &Call) -> Res<Zval> {
    call.construct(Span::of_seconds(call.int("seconds")).positive("timeout")?)
}

fn limit_time(call: &Call) -> Res<Zval> {
    let (seconds, Some(desk)) = (call.own::<u64>()?, running::desk()) else { return next(call) };
    let outer = desk.lift_limit();
    desk.limit_time(seconds, None);
    let result = next(call);
    desk.restore_limit(outer);
    result
}

#[derive(Clone)]
struct Lock {
    key: Option<Arc<str>>,
    seconds: Option<u64>,
}

fn new_lock(call: &Call) -> Res<Zval> {
    let seconds =
        call.has("release_after").then(|| Span::of_seconds(call.int("release_after")).positive("lock's release_after"));
    call.construct(Lock {
        key: call.maybe_checked("key", |key| limits::key("lock key", key))?,
        seconds: seconds.transpose()?,
    })
}

/// Runs the job under a lock. A job that finds it held waits its turn, unless the holder is its twin.
fn lock(call: &Call) -> Res<Zval> {
    let (Lock { key, seconds }, holder) = (call.own()?, holder());
    let name = format!(
        "{}:{}",
        if seconds.is_some() { "overlap" } else { "unique" },
        key.as_deref().unwrap_or(job_class(call))
    );
    let frees_after = seconds.or(holder.claim.is_none().then_some(LOOSE_LOCK_SECONDS));
    if let Some(full) = runtime_gates::enter(&holder, vec![Gate { frees_after, ..Gate::concurrent(name, 1, 1) }])? {
        return wait_or_skip(call, &holder, full).map(|()| Zval::null());
    }
    if holder.claim.is_some() || site::fake().is_some() {
        return next(call);
    }
    let (site, result) = (site::current()?, next(call));
    let left = database::on_site(&site, |store| admission::leave(store, holder.id));
    result.and_then(|value| Ok(left.map(|()| value)?))
}

fn wait_or_skip(call: &Call, job: &Job, lock: Gate) -> Res<()> {
    let own = match &job.payload {
        Some(payload) => Key::unique_job(&job.handler, payload),
        None => json::encode(call.value("job"), "The job", |payload| Ok(Key::unique_job(job_class(call), payload)))?,
    };
    let site = running::current().map_or_else(site::current, |(_, site)| Ok(site))?;
    let holder = database::on_site(&site, |store| admission::holder(store, &lock))?;
    if holder.is_some_and(|holder| {
        Key::unique_job(&holder.handler, holder.payload.as_deref().unwrap_or_default()).0 == own.0
    }) {
        notes::add(|notes| notes.skipped = Some("A job with the same class and payload was running.".into()));
    } else if job.claim.is_some() {
        runtime_gates::park(lock);
    } else {
        refuse!("Another job holds the lock of {}, and outside a worker a job can't wait for it.", job_class(call));
    }
    Ok(())
}
