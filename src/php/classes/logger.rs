use std::time::Duration;

use ext_php_rs::types::Zval;

use crate::client::log;
use crate::model::Span;
use crate::php::binding::{Call, Methods};
use crate::php::fail::Res;
use crate::php::{invoke, json, runtime};
use crate::store::logs::Filter;

/// Each of the first six takes some of the parameters of `query`, under the same names.
pub const METHODS: Methods = &[
    ("for_job", oldest),
    ("for_workflow", oldest),
    ("since", oldest),
    ("for_handler", newest),
    ("for_event", newest),
    ("query", query),
    ("purge", purge),
];

fn find(call: &Call, newest_first: bool) -> Res<Zval> {
    let number = |name: &str| call.has(name).then(|| call.natural(name));
    let filter = Filter {
        job: number("job_id"),
        workflow: number("workflow_id"),
        handler: call.maybe_text("handler")?.map(str::to_owned),
        since: call.has("since").then(|| invoke::time_of(call.value("since"))).transpose()?,
        limit: number("limit"),
        newest_first,
        events: Vec::new(),
    };
    let event = call.has("event").then(|| call.case("event")).transpose()?;
    json::to_php(&runtime::with_db(|db, _| log::find(db, filter, event))?)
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

pub fn age(days: i64) -> Res<Duration> {
    if days < 0 {
        crate::invalid!("The age in days must not be negative, but is {days}.");
    }
    Ok(Duration::from_secs(Span { days, ..Span::default() }.delay("age")?))
}

fn purge(call: &Call) -> Res<Zval> {
    let age = age(call.int("older_than_days"))?;
    runtime::with_db(|db, _| log::purge(db, age)).map(invoke::value)
}
