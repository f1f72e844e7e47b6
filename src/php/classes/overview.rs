//! What the admin page and the health checks read.

use ext_php_rs::types::Zval;
use serde::Serialize;

use crate::client::overview;
use crate::client::overview::{activity as chart, workflows as flows};
use crate::model::Result;
use crate::php::binding::{Call, Methods, methods};
use crate::php::handlers::registry;
use crate::php::request::database;
use crate::php::zend::fail::Res;
use crate::php::zend::{invoke, json};
use crate::store::overview::paging::{Filter, Listed};
use crate::store::overview::{lists, table_sizes, trial, unfinished};
use crate::store::{self, Store};

pub const METHODS: Methods = methods![
    now,
    workers,
    queues,
    activity,
    tables,
    overdue,
    due_since,
    damage,
    try_work,
    needed_classes,
    failed_compensations,
    job_counts,
    workflow_counts,
    jobs,
    workflows,
    machine_counts,
    machines,
    batches,
    schedules,
    near_deadline,
    workflow
];

fn read<T: Serialize>(query: impl FnMut(&mut Store) -> Result<T>) -> Res<Zval> {
    json::to_php(&database::with_own_store(|store, _| store.retry_idempotent(query))?)
}

fn most(call: &Call) -> Option<u64> {
    call.maybe_natural("most")
}

fn limit(call: &Call) -> usize {
    call.int("limit").clamp(1, 1000) as usize
}

fn page<T: Serialize>(call: &Call, listed: Listed, load: fn(&mut Store, &[u64]) -> Result<Vec<T>>) -> Res<Zval> {
    let filter: Filter = call.parsed("filter")?;
    read(|store| overview::page(store, listed, &filter, limit(call), load))
}

fn now(_: &Call) -> Res<Zval> {
    read(|store| Ok(store.now()))
}

fn workers(_: &Call) -> Res<Zval> {
    read(store::overview::workers::all)
}

fn queues(call: &Call) -> Res<Zval> {
    read(|store| overview::queues(store, most(call)))
}

fn activity(call: &Call) -> Res<Zval> {
    let (seconds, periods) = (call.int("seconds").clamp(1, 86_400), call.int("periods").clamp(1, 200));
    read(|store| chart::periods(store, seconds as u32, periods as u32))
}

fn tables(_: &Call) -> Res<Zval> {
    read(table_sizes)
}

fn overdue(call: &Call) -> Res<Zval> {
    read(|store| overview::overdue(store, most(call)))
}

fn due_since(_: &Call) -> Res<Zval> {
    read(overview::due::due_since)
}

fn damage(_: &Call) -> Res<Zval> {
    read(store::overview::damage::find)
}

fn try_work(_: &Call) -> Res<Zval> {
    database::with_own_store(|store, _| trial::run(store)).map(invoke::value)
}

fn needed_classes(_: &Call) -> Res<Zval> {
    let mut needed = database::with_own_store(|store, _| store.retry_idempotent(overview::classes::needed))?;
    let mut names = Vec::new();
    for handler in needed.handlers {
        match registry::class_behind(&handler) {
            None if !handler.contains('\\') => names.push(handler),
            class => _ = needed.classes.insert(class.unwrap_or(handler)),
        }
    }
    json::to_php(&serde_json::json!({ "classes": needed.classes, "names": names }))
}

fn failed_compensations(_: &Call) -> Res<Zval> {
    read(unfinished::with_failed_compensations)
}

fn job_counts(call: &Call) -> Res<Zval> {
    read(|store| overview::counts(store, Listed::Jobs, most(call)))
}

fn workflow_counts(call: &Call) -> Res<Zval> {
    read(|store| overview::counts(store, Listed::Workflows, most(call)))
}

fn machine_counts(call: &Call) -> Res<Zval> {
    read(|store| overview::counts(store, Listed::Machines, most(call)))
}

fn machines(call: &Call) -> Res<Zval> {
    page(call, Listed::Machines, lists::machines)
}

fn jobs(call: &Call) -> Res<Zval> {
    page(call, Listed::Jobs, lists::jobs)
}

fn workflows(call: &Call) -> Res<Zval> {
    page(call, Listed::Workflows, flows::summaries)
}

fn batches(call: &Call) -> Res<Zval> {
    page(call, Listed::Batches, lists::batches)
}

fn schedules(call: &Call) -> Res<Zval> {
    page(call, Listed::Schedules, |_, ids| Ok(ids.to_vec()))
}

fn near_deadline(call: &Call) -> Res<Zval> {
    read(|store| flows::near_deadline(store, limit(call)))
}

fn workflow(call: &Call) -> Res<Zval> {
    read(|store| flows::detail(store, call.natural("id")))
}
