//! Running workers and pools from PHP.

use std::sync::Arc;
use std::time::Instant;

use ext_php_rs::types::Zval;

use crate::client::{console, recover};
use crate::php::binding::{Call, Methods, methods, new_object};
use crate::php::execute::launch::Forked;
use crate::php::execute::worker;
use crate::php::request::{constants, database, host, running, site};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke;
use crate::refuse;
use crate::worker::supervisor::{self, Pool};
use crate::worker::{Shift, parse_queues};

pub const FACADE: Methods =
    methods![worker, run_worker, run_worker_pool, run_auto_scaling_worker_pool, restart_workers, recover_stale_jobs];
pub const INTERNAL: Methods = methods![narrate];
pub const WORKER: Methods = methods![run, flush];

pub fn queues(call: &Call, parameter: &str) -> Res<Vec<Arc<str>>> {
    let value = call.value(parameter);
    let names = if value.is_array() {
        invoke::values(value).map(|name| name.coerce_to_string()).collect()
    } else {
        Some(vec![call.text(parameter)?.to_owned()])
    };
    let Some(names) = names else { crate::invalid!("Queue names must be strings.") };
    Ok(parse_queues(&names)?)
}

fn worker(_: &Call) -> Res<Zval> {
    new_object("Queuety\\Worker", ())
}

fn run_on(call: &Call, parameter: &str) -> Res<Zval> {
    let shift = if call.flag("once") {
        Shift::Drain { jobs: Some(1), until: None }
    } else {
        Shift::Endless { loaded: Instant::now() }
    };
    worker::work(worker::orders(queues(call, parameter)?, shift)?, Vec::new()).map(|_| Zval::null())
}

fn run_worker(call: &Call) -> Res<Zval> {
    run_on(call, "queue")
}

fn run(call: &Call) -> Res<Zval> {
    run_on(call, "queue_name")
}

fn flush(call: &Call) -> Res<Zval> {
    worker::work(worker::orders(queues(call, "queue_name")?, Shift::Drain { jobs: None, until: None })?, Vec::new())
        .map(invoke::value)
}

fn run_pool(call: &Call, least: i64, most: i64) -> Res<Zval> {
    let ((least, most), queues, settings) = (Pool::sizes(least, most)?, queues(call, "queue")?, constants::settings()?);
    if running::current().is_some() || !worker::is_cli() {
        refuse!("A worker pool forks, so it can be started only from the command line, and not from a job.");
    }
    database::with_store(|store, _| store.retry_idempotent(|_| Ok(())))?;
    database::disconnect();
    let mut launcher = Forked { site: site::current()?, queues: queues.clone(), started: Instant::now() };
    host::tell("before_fork")?;
    let supervised = supervisor::supervise(Pool { least, most, queues, settings }, &mut launcher);
    host::tell("after_fork")?;
    Ok(supervised.map(invoke::value)?)
}

fn run_worker_pool(call: &Call) -> Res<Zval> {
    run_pool(call, call.int("workers"), call.int("workers"))
}

fn run_auto_scaling_worker_pool(call: &Call) -> Res<Zval> {
    run_pool(call, call.int("min_workers"), call.int("max_workers"))
}

fn restart_workers(_: &Call) -> Res<Zval> {
    database::with_store(|store, _| recover::request_restart(store)).map(invoke::value)
}

fn recover_stale_jobs(_: &Call) -> Res<Zval> {
    database::with_store(recover::on_request).map(invoke::value)
}

fn narrate(call: &Call) -> Res<Zval> {
    console::set_verbose(call.flag("on"));
    Ok(Zval::null())
}
