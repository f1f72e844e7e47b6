//! Dispatching single jobs, and `Queuety\PendingJob`.

use ext_php_rs::types::Zval;

use super::fake;
use super::job_spec::{JobSpec, requests};
use super::pending::{self, Unsent, change};
use crate::client::jobs::enqueue;
use crate::model::{DEFAULT_QUEUE, Rate, Span, limits};
use crate::php::binding::{Call, Methods, methods};
use crate::php::handlers::registry;
use crate::php::request::{database, site};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke;
use crate::store::Key;

pub const FACADE: Methods = methods![dispatch, dispatch_sync, batch];
pub const METHODS: Methods =
    methods![on_queue, with_priority, delay, max_attempts, rate_limit, unique, after, concurrency_group, cost_units];

fn dispatch(call: &Call) -> Res<Zval> {
    pending::create("Queuety\\PendingJob", JobSpec::new(call.value("handler"), call.value("payload"))?, send)
}

fn send(draft: Unsent) -> Res<u64> {
    match draft.site {
        Some(site) => database::with_store_of(&site, |store, _| enqueue::one(store, &draft.job.request)),
        None => site::fake().map_or(Ok(0), |fake| fake::push(&fake, &draft.job)),
    }
}

fn dispatch_sync(call: &Call) -> Res<Zval> {
    let (handler, arguments) = match call.value("handler").is_object() {
        true => (call.value("handler").shallow_clone(), Vec::new()),
        false => registry::build(
            registry::resolve(&limits::class(call.text("handler")?)?)?,
            call.value("payload").shallow_clone(),
        )?,
    };
    invoke::method(&handler, "handle", arguments).map(|_| Zval::null())
}

fn batch(call: &Call) -> Res<Zval> {
    let (mut jobs, queue) = (JobSpec::from_list(call.value("jobs"))?, DEFAULT_QUEUE.into());
    jobs.iter_mut().for_each(|job| job.default_to(&queue));
    let ids = match site::fake() {
        Some(fake) => fake::push_all(&fake, &jobs)?,
        None if jobs.is_empty() => Vec::new(),
        None => database::with_store(|store, _| enqueue::many(store, &requests(jobs)))?,
    };
    Ok(invoke::value(ids))
}

pub fn on_queue(call: &Call) -> Res<Zval> {
    let queue = call.text("queue")?;
    change(call, |draft| draft.job.set_queue(queue))
}

fn set(call: &Call, set: impl FnOnce(&mut JobSpec)) -> Res<Zval> {
    change(call, |draft| {
        set(&mut draft.job);
        Ok(())
    })
}

fn with_priority(call: &Call) -> Res<Zval> {
    let priority = call.case("priority")?;
    set(call, |job| job.request.job.priority = priority)
}

fn delay(call: &Call) -> Res<Zval> {
    let seconds = Span::of_seconds(call.int("seconds")).delay("delay")?;
    set(call, |job| job.request.delay = seconds)
}

fn max_attempts(call: &Call) -> Res<Zval> {
    change(call, |draft| draft.job.set_attempts(call.int("max")))
}

fn rate_limit(call: &Call) -> Res<Zval> {
    let rate = Rate::new(call.int("max"), call.int("window"))?;
    set(call, |job| job.extras().limits.rate = Some(rate))
}

fn unique(call: &Call) -> Res<Zval> {
    set(call, |job| {
        let key = Key::unique_job(&job.request.job.handler, job.request.job.payload.as_deref().unwrap_or_default());
        job.extras().unique = Some(key.0);
    })
}

fn after(call: &Call) -> Res<Zval> {
    set(call, |job| job.request.after = Some(call.natural("job_id")))
}

fn concurrency_group(call: &Call) -> Res<Zval> {
    let (group, most) = (
        limits::key("concurrency group", call.text("group")?)?,
        limits::count("A group's limit", call.int("limit"), u32::MAX)?,
    );
    set(call, |job| {
        (job.extras().limits.concurrency_group, job.extras().limits.concurrency) = (Some(group), Some(most))
    })
}

fn cost_units(call: &Call) -> Res<Zval> {
    let cost = limits::count("cost_units", call.int("units"), u32::MAX)?;
    set(call, |job| job.extras().limits.cost = Some(cost))
}
