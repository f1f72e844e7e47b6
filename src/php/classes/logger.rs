//! `Queuety\Logger`.

use ext_php_rs::types::Zval;

use crate::client::log;
use crate::php::binding::{Call, Methods, methods, new_object};
use crate::php::request::database;
use crate::php::zend::fail::Res;
use crate::php::zend::{invoke, json};
use crate::store::tables::logs::Filter;

pub const FACADE: Methods = methods![logger];
/// The logger's methods. Each of the first five takes some of the parameters of `query`, under the same names.
pub const METHODS: Methods = &[
    ("for_job", oldest),
    ("for_workflow", oldest),
    ("since", oldest),
    ("for_handler", newest),
    ("for_event", newest),
    ("query", query),
    ("purge", purge),
];

fn logger(_: &Call) -> Res<Zval> {
    new_object("Queuety\\Logger", ())
}

fn find(call: &Call, newest_first: bool) -> Res<Zval> {
    let filter = Filter {
        job: call.maybe_natural("job_id"),
        workflow: call.maybe_natural("workflow_id"),
        handler: call.maybe_text("handler")?.map(|name| name.trim().trim_start_matches('\\').to_owned()),
        since: call.has("since").then(|| invoke::time_of(call.value("since"))).transpose()?,
        limit: call.maybe_natural("limit"),
        newest_first,
        events: Vec::new(),
    };
    let event = call.has("event").then(|| call.case("event")).transpose()?;
    json::to_php(&database::with_store(|store, _| log::find(store, filter, event))?)
}

fn oldest(call: &Call) -> Res<Zval> {
    find(call, false)
}

fn newest(call: &Call) -> Res<Zval> {
    find(call, true)
}

fn query(call: &Call) -> Res<Zval> {
    find(call, call.flag("newest_first"))
}

fn purge(call: &Call) -> Res<Zval> {
    let age = call.age("older_than_days")?;
    database::with_store(|store, _| log::purge(store, age)).map(invoke::value)
}
