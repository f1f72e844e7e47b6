//! Batches and chains.

use std::collections::HashMap;
use std::sync::Arc;

use ext_php_rs::types::Zval;

use super::fake;
use super::job_spec::{JobSpec, requests};
use crate::client::jobs::{batches, enqueue};
use crate::model::{Batch, BatchId, Kind, State, Time, limits};
use crate::php::binding::{Call, Methods, methods, new_object, value_object};
use crate::php::execute::worker;
use crate::php::request::{database, site, slots};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke::{self, Kept};
use crate::php::zend::json;

pub const FACADE: Methods = methods![create_batch, find_batch, batch_manager, chain];
pub const BUILDER: Methods = methods![name, on_queue, then, catch, finally, allow_failures, dispatch];
pub const CHAIN: Methods = &[("on_queue", on_queue), ("catch", catch), ("dispatch", dispatch_chain)];
pub const MANAGER: Methods = methods![cancel, prune];
pub const BATCH: Methods = methods![progress, finished, cancelled, has_failures];

const CLASS: &str = "Queuety\\Batch";

#[derive(Clone)]
struct JobList {
    jobs: Vec<JobSpec>,
    queue: Option<Arc<str>>,
    batch: Batch,
}

#[derive(Default)]
struct Faked(HashMap<BatchId, Batch>);

fn job_list(class: &str, call: &Call) -> Res<Zval> {
    new_object(class, JobList { jobs: JobSpec::from_list(call.value("jobs"))?, queue: None, batch: Batch::default() })
}

fn create_batch(call: &Call) -> Res<Zval> {
    job_list("Queuety\\BatchBuilder", call)
}

fn chain(call: &Call) -> Res<Zval> {
    job_list("Queuety\\ChainBuilder", call)
}

fn set<T>(call: &Call, field: fn(&mut JobList) -> &mut T, value: T) -> Res<Zval> {
    call.set(|list: &mut JobList| *field(list) = value)
}

fn name(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.batch.name, Some(limits::name("batch name", call.text("name")?)?))
}

fn on_queue(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.queue, call.maybe_checked("queue", limits::queue)?)
}

fn then(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.batch.options.then, call.maybe_checked("handler_class", limits::class)?)
}

fn catch(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.batch.options.catch, call.maybe_checked("handler_class", limits::class)?)
}

fn finally(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.batch.options.finally, call.maybe_checked("handler_class", limits::class)?)
}

fn allow_failures(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.batch.options.allow_failures, true)
}

fn members(call: &Call) -> Res<(Vec<JobSpec>, Batch)> {
    let JobList { mut jobs, queue, batch } = call.own()?;
    if let Some(queue) = queue {
        jobs.iter_mut().for_each(|job| job.default_to(&queue));
    }
    Ok((jobs, batch))
}

fn dispatch(call: &Call) -> Res<Zval> {
    let (jobs, batch) = members(call)?;
    let batch = match site::fake() {
        Some(fake) => fake_batch(&fake, &jobs, batch)?,
        None => database::with_store(|store, _| batches::create(store, &batch, &requests(jobs)))?,
    };
    value_object(CLASS, &batch)
}

fn fake_batch(fake: &Kept, jobs: &[JobSpec], draft: Batch) -> Res<Batch> {
    let total = fake::push_all(fake, jobs)?.len() as u64;
    let options = State::from_fields(&draft.options);
    let options = draft.name.iter().fold(options, |options, name| options.with("name", name));
    let id = fake::record(
        fake,
        "push_batch",
        [invoke::value(jobs.iter().map(fake::payload).collect::<Res<Vec<_>>>()?), json::to_php(&options)?],
    )?;
    let created_at = Time(invoke::function("time", [])?.long().unwrap_or(0) * 1_000_000);
    let batch = Batch { id, total_jobs: total, pending_jobs: total, created_at, ..draft };
    slots::slot(|faked: &mut Faked| faked.0.insert(id, batch.clone()));
    Ok(batch)
}

fn dispatch_chain(call: &Call) -> Res<Zval> {
    let (mut jobs, batch) = members(call)?;
    if let Some(catcher) = &batch.options.catch {
        jobs.iter_mut().for_each(|job| job.extras().callbacks.push((Kind::ChainCatch, catcher.clone())));
    }
    let ids = match site::fake() {
        Some(fake) => fake::push_all(&fake, &jobs)?,
        None => database::with_store(|store, _| enqueue::chain(store, &requests(jobs)))?,
    };
    Ok(invoke::value(ids.first().copied().unwrap_or(0)))
}

fn find_batch(call: &Call) -> Res<Zval> {
    let id = call.natural("id");
    let batch = match site::fake() {
        Some(_) => slots::slot(|faked: &mut Faked| faked.0.get(&id).cloned()),
        None => database::with_store(|store, _| batches::find(store, id))?,
    };
    batch.map_or(Ok(Zval::null()), |batch| value_object(CLASS, &batch))
}

fn batch_manager(_: &Call) -> Res<Zval> {
    new_object("Queuety\\BatchManager", ())
}

fn cancel(call: &Call) -> Res<Zval> {
    worker::clean_up(|store, _, caller| batches::cancel(store, call.natural("batch_id"), caller)).map(invoke::value)
}

fn prune(call: &Call) -> Res<Zval> {
    let age = call.age("days")?;
    database::with_store(|store, _| batches::prune(store, age)).map(invoke::value)
}

fn count(call: &Call, property: &str) -> Res<i64> {
    Ok(invoke::property(call.this(), property)?.long().unwrap_or(0))
}

fn progress(call: &Call) -> Res<Zval> {
    let (total, pending) = (count(call, "total_jobs")?, count(call, "pending_jobs")?);
    Ok(invoke::value(((total - pending) * 100).checked_div(total).unwrap_or(100)))
}

fn finished(call: &Call) -> Res<Zval> {
    Ok(invoke::value(invoke::property(call.this(), "finished_at")?.is_object()))
}

fn cancelled(call: &Call) -> Res<Zval> {
    Ok(invoke::value(invoke::property(call.this(), "cancelled_at")?.is_object()))
}

fn has_failures(call: &Call) -> Res<Zval> {
    Ok(invoke::value(count(call, "failed_jobs")? > 0))
}
