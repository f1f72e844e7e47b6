//! `Queuety\PendingSchedule` and `Queuety\Scheduler`.

use std::collections::HashMap;
use std::sync::Arc;

use ext_php_rs::types::Zval;
use serde_json::Value;

use super::job_spec::JobSpec;
use super::pending::{self, Unsent, change};
use super::pending_job::on_queue;
use crate::client::jobs::schedules;
use crate::model::{DEFAULT_QUEUE, JobId, ScheduleSpec, Span, Timing, limits, parse_zone};
use crate::php::binding::{Call, Methods, methods, new_object, value_objects};
use crate::php::request::{database, running, site, slots};
use crate::php::zend::fail::Res;
use crate::php::zend::{invoke, json};
use crate::store::{Server, Site, Tables};
use crate::{invalid, refuse};

pub const FACADE: Methods = methods![schedule, scheduler];
pub const PENDING: Methods = methods![named, every, cron, timezone, overlap, on_queue];
pub const SCHEDULER: Methods = methods![list, remove, tick];

/// A schedule's site, handler and name.
type Key = (Arc<Server>, Arc<Tables>, Arc<str>, Arc<str>);

fn key(site: &Site, handler: &Arc<str>, name: &Arc<str>) -> Key {
    (site.server.clone(), site.tables.clone(), handler.clone(), name.clone())
}

/// The schedules that have been registered so far. A second registration with other terms is most likely meant as a
/// second schedule, and would silently replace the first.
#[derive(Default)]
struct Registered {
    by_request: HashMap<Key, ScheduleSpec>,
    /// Each attempt of a job counts as a request of its own, since a worker's request has no end.
    by_attempt: HashMap<Key, ScheduleSpec>,
    attempt: Option<(JobId, u32)>,
}

/// Works on what this request has registered, or the running job if there is one.
fn registered<R>(work: impl FnOnce(&mut HashMap<Key, ScheduleSpec>) -> R) -> R {
    let attempt = running::current().map(|(job, _)| (job.id, job.attempts));
    slots::slot(|registered: &mut Registered| {
        if attempt.is_none() {
            return work(&mut registered.by_request);
        }
        if registered.attempt != attempt {
            (registered.attempt, registered.by_attempt) = (attempt, HashMap::new());
        }
        work(&mut registered.by_attempt)
    })
}

fn schedule(call: &Call) -> Res<Zval> {
    let mut job = JobSpec::new(call.value("handler"), call.value("payload"))?;
    job.default_to(&DEFAULT_QUEUE.into());
    pending::create("Queuety\\PendingSchedule", job, send)
}

fn send(Unsent { job, recurrence, site, .. }: Unsent) -> Res<u64> {
    let (expression, timing) = match (recurrence.timing, recurrence.zone) {
        (None, _) => refuse!("A schedule needs every() or cron()."),
        (Some((expression, Timing::Cron { pattern, .. })), zone) => {
            (expression, Timing::cron(&pattern, zone.as_deref())?)
        }
        (Some(_), Some(_)) => invalid!("timezone() goes with cron(). An interval does not follow the wall clock."),
        (Some(interval), None) => interval,
    };
    let job = job.request.job;
    let (extras, payload) = (job.extras().clone(), job.payload.unwrap_or_default());
    let terms = ScheduleSpec {
        expression,
        timing,
        overlap: recurrence.overlap,
        queue: job.queue,
        payload,
        max_attempts: job.max_attempts,
        extras,
    };
    site.map_or(Ok(0), |site| register(&site, &job.handler, &recurrence.name, terms))
}

fn register(site: &Site, handler: &Arc<str>, name: &Arc<str>, terms: ScheduleSpec) -> Res<u64> {
    let key = key(site, handler, name);
    if registered(|known| known.get(&key).is_some_and(|earlier| *earlier != terms)) {
        let named = if name.is_empty() { String::new() } else { format!(" named '{name}'") };
        refuse!(
            "This request has already registered a schedule{named} for '{handler}', with other terms. \
             To keep both, give each its own name with ->named(). To replace the first, remove it."
        );
    }
    let id = database::with_store_of(site, |store, _| schedules::register(store, handler, name, &terms))?;
    registered(|known| known.insert(key, terms));
    Ok(id)
}

/// Parses an interval as `DateTimeImmutable::modify()` would, with PHP's own parser.
pub(super) fn interval(expression: &str) -> Res<Timing> {
    let offset = format!("+{}", expression.trim_start_matches('+'));
    let parsed: Value = json::parse(&invoke::function("date_parse", [invoke::value(offset)])?, "The interval")?;
    let relative = &parsed["relative"];
    let part = |name: &str| relative[name].as_i64().unwrap_or(0);
    let names_a_moment = ["year", "month", "day", "hour", "is_localtime"].iter().any(|part| parsed[part] != false);
    // The six parts are years to seconds. A weekday, as in `next monday`, would be a seventh.
    let only_units = relative.as_object().is_some_and(|parts| parts.len() == 6);
    let is_interval = parsed["error_count"] == 0 && only_units && !names_a_moment;
    let months = u32::try_from(part("year").saturating_mul(12).saturating_add(part("month"))).ok();
    let span = Span { seconds: part("second"), minutes: part("minute"), hours: part("hour"), days: part("day") };
    match months.filter(|&months| is_interval && months <= 1200) {
        Some(0) => Ok(Timing::Interval { months: 0, seconds: span.positive("schedule's interval")? }),
        Some(months) => Ok(Timing::Interval { months, seconds: span.delay("schedule's interval")? }),
        None => invalid!(
            "'{expression}' is not an interval. Write one such as '20 minutes' or '2 days', or use cron() for a time of day."
        ),
    }
}

fn set_timing(call: &Call, expression: &str, timing: Timing) -> Res<Zval> {
    change(call, |draft| {
        draft.recurrence.timing = Some((expression.to_owned(), timing));
        Ok(())
    })
}

fn named(call: &Call) -> Res<Zval> {
    let name = call.text("name")?;
    change(call, |draft| limits::schedule_name(name).map(|name| draft.recurrence.name = name))
}

fn every(call: &Call) -> Res<Zval> {
    let expression = limits::key("interval", call.text("interval")?)?;
    set_timing(call, &expression, interval(&expression)?)
}

fn cron(call: &Call) -> Res<Zval> {
    let expression = limits::key("cron expression", call.text("expression")?)?;
    set_timing(call, &expression, Timing::cron(&expression, None)?)
}

fn timezone(call: &Call) -> Res<Zval> {
    let zone = call.text("zone")?;
    change(call, |draft| parse_zone(zone).map(|_| draft.recurrence.zone = Some(zone.to_owned())))
}

fn overlap(call: &Call) -> Res<Zval> {
    let policy = call.case("policy")?;
    change(call, |draft| {
        draft.recurrence.overlap = policy;
        Ok(())
    })
}

fn scheduler(_: &Call) -> Res<Zval> {
    new_object("Queuety\\Scheduler", ())
}

fn list(_: &Call) -> Res<Zval> {
    value_objects("Queuety\\Schedule", &database::with_store(|store, _| schedules::list(store))?)
}

fn remove(call: &Call) -> Res<Zval> {
    let handler = limits::class(call.text("handler")?)?;
    let name = call.maybe_checked("name", limits::schedule_name)?.unwrap_or_default();
    let removed = database::with_store(|store, _| schedules::remove(store, &handler, &name))?;
    let key = key(&site::current()?, &handler, &name);
    slots::slot(|registered: &mut Registered| {
        registered.by_request.remove(&key);
        registered.by_attempt.remove(&key);
    });
    Ok(invoke::value(removed))
}

fn tick(_: &Call) -> Res<Zval> {
    database::with_store(|store, _| schedules::tick(store)).map(invoke::value)
}
