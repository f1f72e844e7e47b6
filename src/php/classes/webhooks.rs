//! `Queuety\WebhookNotifier`.

use ext_php_rs::types::Zval;

use crate::client::webhooks;
use crate::php::binding::{Call, Methods, methods, new_object};
use crate::php::request::database;
use crate::php::zend::fail::Res;
use crate::php::zend::{invoke, json};

pub const FACADE: Methods = methods![webhook_notifier];
pub const METHODS: Methods = methods![register, list, secret, remove];

fn webhook_notifier(_: &Call) -> Res<Zval> {
    new_object("Queuety\\WebhookNotifier", ())
}

fn register(call: &Call) -> Res<Zval> {
    let (event, url) = (call.text("event")?, call.text("url")?);
    database::with_store(|store, _| webhooks::register(store, event, url)).map(invoke::value)
}

fn list(_: &Call) -> Res<Zval> {
    json::to_php(&database::with_store(|store, _| webhooks::list(store))?)
}

fn secret(call: &Call) -> Res<Zval> {
    database::with_store(|store, _| webhooks::secret(store, call.natural("id"))).map(invoke::value)
}

fn remove(call: &Call) -> Res<Zval> {
    database::with_store(|store, _| webhooks::remove(store, call.natural("id"))).map(invoke::value)
}
