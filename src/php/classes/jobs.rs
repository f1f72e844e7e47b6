//! The facade's methods on queues, and on jobs that have been dispatched.

use ext_php_rs::types::Zval;

use crate::client::jobs::{admission, manage, queues, views};
use crate::client::workflows::inspect;
use crate::model::{Gate, JobStatus, Rate, limits};
use crate::php::binding::{Call, Methods, methods, new_object, value_object, value_objects};
use crate::php::handlers::registry::{self, HandlerRegistry};
use crate::php::request::{constants, database, running, slots};
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::{invoke, json};

pub const FACADE: Methods = methods![
    stats,
    retry,
    retry_buried,
    buried,
    purge,
    pause,
    resume,
    is_paused,
    rate_limiter,
    find_job,
    bury_job,
    delete_job
];
pub const INTERNAL: Methods = methods![jobs];
pub const RATE_LIMITER: Methods = methods![register, is_allowed];

const CLASS: &str = "Queuety\\Job";

fn stats(call: &Call) -> Res<Zval> {
    let queue = call.maybe_text("queue")?.map(str::trim);
    match database::with_store(|store, _| inspect::stats(store, queue)) {
        Err(Fail::Faked) => json::to_php(&inspect::by_status(&Default::default())),
        stats => json::to_php(&stats?),
    }
}

fn retry(call: &Call) -> Res<Zval> {
    database::with_store(|store, settings| manage::retry(store, settings, call.natural("job_id"))).map(invoke::value)
}

fn retry_buried(_: &Call) -> Res<Zval> {
    database::with_store(manage::retry_buried).map(invoke::value)
}

fn find_job(call: &Call) -> Res<Zval> {
    database::with_store(|store, _| views::find(store, call.natural("job_id")))?
        .map_or(Ok(Zval::null()), |job| value_object(CLASS, &job))
}

fn bury_job(call: &Call) -> Res<Zval> {
    let reason = call.text("error_message")?;
    database::with_store(|store, settings| manage::bury(store, settings, call.natural("job_id"), reason))
        .map(invoke::value)
        .inspect(|_| running::recall_claims())
}

fn delete_job(call: &Call) -> Res<Zval> {
    database::with_store(|store, settings| manage::delete(store, settings, call.natural("job_id")))
        .map(invoke::value)
        .inspect(|_| running::recall_claims())
}

fn list(call: &Call, status: Option<JobStatus>, most: u64) -> Res<Zval> {
    let queue = call.maybe_text("queue")?.map(str::trim);
    value_objects(CLASS, &database::with_store(|store, _| views::list(store, queue, status, most))?)
}

fn buried(call: &Call) -> Res<Zval> {
    list(call, Some(JobStatus::Buried), u64::MAX)
}

fn jobs(call: &Call) -> Res<Zval> {
    list(call, call.choice("status")?, call.natural("limit"))
}

fn purge(call: &Call) -> Res<Zval> {
    // Fail if the retention setting can't be read. Falling back to the default might delete far more.
    let age =
        if call.has("older_than_days") { call.age("older_than_days")? } else { constants::settings()?.job_retention };
    database::with_store(|store, _| manage::purge(store, age)).map(invoke::value)
}

fn pause(call: &Call) -> Res<Zval> {
    let queue = limits::queue(call.text("queue")?)?;
    database::with_store(|store, _| queues::pause(store, &queue))
        .map(invoke::value)
        .inspect(|_| running::recall_claims())
}

fn resume(call: &Call) -> Res<Zval> {
    let queue = limits::queue(call.text("queue")?)?;
    database::with_store(|store, _| queues::resume(store, &queue)).map(invoke::value)
}

fn is_paused(call: &Call) -> Res<Zval> {
    let queue = limits::queue(call.text("queue")?)?;
    database::with_store(|store, _| queues::is_paused(store, &queue)).map(invoke::value)
}

fn rate_limiter(_: &Call) -> Res<Zval> {
    new_object("Queuety\\RateLimiter", ())
}

fn register(call: &Call) -> Res<Zval> {
    let (handler, rate) =
        (limits::class(call.text("handler")?)?, Rate::new(call.int("max_executions"), call.int("window_seconds"))?);
    slots::slot(|registry: &mut HandlerRegistry| registry.rates.insert(handler, rate));
    Ok(Zval::null())
}

fn is_allowed(call: &Call) -> Res<Zval> {
    let handler = limits::class(call.text("handler")?)?;
    let Some(rate) = registry::rate_of(&handler).or(registry::policy_of(&handler)?.limits.rate) else {
        return Ok(invoke::value(true));
    };
    database::with_store(|store, _| admission::has_room(store, &Gate::rate(&handler, rate))).map(invoke::value)
}
