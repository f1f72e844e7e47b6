//! `Queuety\Metrics`.

use std::time::Duration;

use ext_php_rs::types::Zval;

use crate::client::overview;
use crate::model::Span;
use crate::php::binding::{Call, Methods, methods, new_object};
use crate::php::request::database;
use crate::php::zend::fail::Res;
use crate::php::zend::json;

pub const FACADE: Methods = methods![metrics];
pub const METHODS: Methods = methods![handler_stats];

fn metrics(_: &Call) -> Res<Zval> {
    new_object("Queuety\\Metrics", ())
}

fn handler_stats(call: &Call) -> Res<Zval> {
    let window = Duration::from_secs(Span { minutes: call.int("minutes"), ..Span::default() }.positive("window")?);
    json::to_php(&database::with_own_store(|store, _| overview::metrics::handler_stats(store, window))?)
}
