//! `Queuety\ExecutionContext`: what the running job is part of.

use ext_php_rs::types::Zval;

use crate::model::{Job, Kind};
use crate::php::binding::{Call, Methods, methods};
use crate::php::request::running;
use crate::php::zend::fail::Res;
use crate::php::zend::{invoke, json};

pub const METHODS: Methods = methods![payload, job_id, workflow_id, step_index];

fn job() -> Option<Job> {
    running::current().map(|(job, _)| job)
}

fn payload(_: &Call) -> Res<Zval> {
    let Some(job) = job() else { return Ok(Zval::new_array()) };
    match &job.extras().payload {
        _ if job.kind == Kind::Job => json::payload(&job),
        Some(payload) if payload.is_array() || payload.is_object() => json::to_php(payload),
        _ => Ok(Zval::new_array()),
    }
}

pub fn job_id(_: &Call) -> Res<Zval> {
    Ok(invoke::value(job().map(|job| job.id)))
}

fn workflow_id(_: &Call) -> Res<Zval> {
    Ok(invoke::value(job().and_then(|job| job.workflow())))
}

fn step_index(_: &Call) -> Res<Zval> {
    Ok(invoke::value(job().and_then(|job| Some(job.place?.step))))
}
