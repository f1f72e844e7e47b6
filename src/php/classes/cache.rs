//! The cache that the facade hands to callers. Queuety itself keeps nothing in it.

use ext_php_rs::types::Zval;

use crate::php::binding::{Call, Methods, methods};
use crate::php::request::{site, slots};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke::{self, Kept};

pub const FACADE: Methods = methods![cache, set_cache];
pub const INTERNAL: Methods = methods![site_key];

#[derive(Default)]
struct Cache(Option<Kept>);

fn set_cache(call: &Call) -> Res<Zval> {
    drop(slots::slot(|cache: &mut Cache| cache.0.replace(Kept::of(call.value("cache")))));
    Ok(Zval::null())
}

fn cache(_: &Call) -> Res<Zval> {
    if let Some(cache) = slots::slot(|cache: &mut Cache| cache.0.clone()) {
        return Ok(cache.0);
    }
    invoke::plugin_class("Queuety\\Cache\\CacheFactory")?;
    let made = invoke::function("Queuety\\Cache\\CacheFactory::create", [])?;
    slots::slot(|cache: &mut Cache| cache.0.get_or_insert_with(|| Kept::of(&made)).0.shallow_clone());
    Ok(made)
}

fn site_key(_: &Call) -> Res<Zval> {
    if slots::slot(|initialized: &mut site::Initialized| initialized.0.is_none()) {
        return Ok(invoke::value(""));
    }
    let site = site::current()?;
    Ok(invoke::value(format!("{:?}", (&site.server.address, &site.server.database, &site.tables.jobs))))
}
