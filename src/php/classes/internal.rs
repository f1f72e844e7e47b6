//! What the WordPress plugin needs beyond the public API.

use std::time::Duration;

use ext_php_rs::types::Zval;

use super::workers::queues;
use crate::client;
use crate::php::binding::{self, Call, Methods, methods};
use crate::php::execute::launch::{self, Fresh};
use crate::php::execute::worker;
use crate::php::request::{constants, database, host, site};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke;
use crate::worker::supervisor::{self, Pool};

pub const METHODS: Methods = methods![
    attach,
    check_settings,
    drain,
    is_supervised,
    supervise,
    tables,
    is_installed,
    is_migrating,
    migrate,
    is_copy,
    adopt
];

fn attach(call: &Call) -> Res<Zval> {
    host::attach(call.value("host"));
    Ok(Zval::null())
}

fn check_settings(_: &Call) -> Res<Zval> {
    constants::settings()?;
    Ok(Zval::null())
}

fn drain(call: &Call) -> Res<Zval> {
    let time = Duration::try_from_secs_f64(call.value("seconds").double().unwrap_or_default()).unwrap_or_default();
    worker::drain(queues(call, "queue")?, time).map(invoke::value)
}

fn is_supervised(_: &Call) -> Res<Zval> {
    Ok(invoke::value(launch::brief().is_some()))
}

fn supervise(call: &Call) -> Res<Zval> {
    let queues = queues(call, "queue")?;
    if let Some((role, token)) = launch::brief() {
        launch::stop_outdated_supervisor()?;
        return launch::work_as(role, token, queues, None).map(invoke::value);
    }
    let ((least, most), settings) =
        (Pool::sizes(call.int("min_workers"), call.int("max_workers"))?, constants::settings()?);
    let on_demand = call.flag("on_demand");
    database::with_store(
        |store, _| if on_demand { store.is_installed().map(drop) } else { store.retry_idempotent(|_| Ok(())) },
    )?;
    database::disconnect();
    let pool = Pool { least: if on_demand { 0 } else { least }, most, queues, settings };
    supervisor::supervise(pool, &mut Fresh { sites: call.value("sites") })?;
    invoke::checked(Zval::null())
}

fn tables(call: &Call) -> Res<Zval> {
    Ok(invoke::value(binding::data_of::<site::Connection>(call.value("connection"))?.site.tables.names()))
}

fn is_installed(_: &Call) -> Res<Zval> {
    database::with_store(|store, _| store.is_installed()).map(invoke::value)
}

fn is_migrating(_: &Call) -> Res<Zval> {
    database::with_own_store(|store, _| {
        store.check_format_again();
        store.retry_idempotent(|store| Ok(store.is_migrating()))
    })
    .map(invoke::value)
}

fn migrate(call: &Call) -> Res<Zval> {
    let had_steps = is_migrating(call)?;
    database::with_own_store(|store, _| client::migrate::finish(store, None)).map(|_| had_steps)
}

fn is_copy(_: &Call) -> Res<Zval> {
    database::with_own_store(|store, _| {
        Ok(store.is_installed()? && store.retry_idempotent(|store| Ok(store.is_copy()))?)
    })
    .map(invoke::value)
}

fn adopt(call: &Call) -> Res<Zval> {
    database::with_own_store(|store, settings| client::adopt::adopt(store, settings, call.flag("discard")))
        .map(invoke::value)
}
