//! `Queuety::fake()`: dispatches, signals and cancels go to a PHP object, and no call reaches the database.

use std::sync::Arc;

use ext_php_rs::types::Zval;

use super::job_spec::JobSpec;
use crate::model::{Plan, State};
use crate::php::binding::{Call, Methods, methods};
use crate::php::request::site::{self, Fake};
use crate::php::request::slots;
use crate::php::zend::fail::Res;
use crate::php::zend::invoke::{self, Kept};
use crate::php::zend::json;

pub const FACADE: Methods = methods![fake];

fn fake(_: &Call) -> Res<Zval> {
    let made = invoke::instantiate(invoke::plugin_class("Queuety\\Testing\\QueueFake")?, [])?;
    drop(slots::slot(|fake: &mut Fake| fake.0.replace(Kept::of(&made))));
    Ok(made)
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

/// Records a signal, or a cancel if there is no signal. Returns whether the fake is on.
pub fn steer(workflow: u64, signal: Option<(&str, &State)>) -> Res<bool> {
    let Some(fake) = site::fake() else { return Ok(false) };
    match signal {
        Some((name, data)) => {
            record(&fake, "push_signal", [invoke::value(workflow), invoke::value(name), json::to_php(data)?])
        }
        None => record(&fake, "push_cancel", [invoke::value(workflow)]),
    }
    .map(|_| true)
}
