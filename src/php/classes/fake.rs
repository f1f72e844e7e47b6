//! `Queuety::fake()`: dispatches go to a PHP object, and nothing is stored.

use std::sync::Arc;

use ext_php_rs::types::Zval;

use super::job_spec::JobSpec;
use crate::model::{Plan, State};
use crate::php::binding::{Call, Methods, methods};
use crate::php::request::slots;
use crate::php::zend::fail::Res;
use crate::php::zend::invoke::{self, Kept};
use crate::php::zend::json;

pub const FACADE: Methods = methods![fake];

#[derive(Default)]
struct Fake(Option<Kept>);

fn fake(_: &Call) -> Res<Zval> {
    let made = invoke::instantiate(invoke::plugin_class("Queuety\\Testing\\QueueFake")?, [])?;
    drop(slots::slot(|fake: &mut Fake| fake.0.replace(Kept::of(&made))));
    Ok(made)
}

pub fn active() -> Option<Kept> {
    slots::slot(|fake: &mut Fake| fake.0.clone())
}

/// Calls a recording method, which returns an id.
pub fn record(fake: &Kept, method: &str, arguments: impl AsMut<[Zval]>) -> Res<u64> {
    Ok(invoke::method(&fake.0, method, arguments)?.long().unwrap_or(0) as u64)
}

pub fn payload(job: &JobSpec) -> Res<Zval> {
    json::payload(&job.request.job)
}

pub fn push(fake: &Kept, job: &JobSpec) -> Res<u64> {
    let (handler, queue) = (invoke::value(&*job.request.job.handler), invoke::value(&*job.request.job.queue));
    record(
        fake,
        "push",
        [handler, payload(job)?, queue, job.instance.clone().map_or(Zval::null(), |instance| instance.0)],
    )
}

pub fn push_all(fake: &Kept, jobs: &[JobSpec]) -> Res<Vec<u64>> {
    jobs.iter().map(|job| push(fake, job)).collect()
}

pub fn push_workflow(fake: &Kept, plan: &Arc<Plan>, state: &State) -> Res<u64> {
    record(fake, "push_workflow", [invoke::value(&*plan.name), json::to_php(state)?, json::to_php(&plan.serialized())?])
}
