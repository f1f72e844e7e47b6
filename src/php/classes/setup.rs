use ext_php_rs::types::Zval;
use ext_php_rs::zend::ClassEntry;

use super::connection::Connection;
use crate::client::inspect;
use crate::model::Error;
use crate::php::binding::{Call, Methods, data_of, methods, new_object};
use crate::php::fail::Res;
use crate::php::invoke::{self, Kept};
use crate::php::runtime::{self, Initialized};
use crate::php::{constants, json, wpdb};
use crate::refuse;
use crate::store::schema;

pub const FACADE: Methods = methods![
    init,
    ensure_schema,
    connection,
    reset,
    cli_command,
    logger,
    stats,
    with_wpdb,
    cache,
    set_cache,
    replace_wp_cron,
    restore_wp_cron
];
pub const SCHEMA: Methods = methods![install, table_exists];

fn init(call: &Call) -> Res<Zval> {
    drop(runtime::slot(|initialized: &mut Initialized| initialized.0.replace(Kept::of(call.value("conn")))));
    Ok(Zval::null())
}

fn ensure_schema(_: &Call) -> Res<Zval> {
    runtime::with_own_db(|db, _| schema::repair(db)).map(invoke::value)
}

fn install(call: &Call) -> Res<Zval> {
    Ok(runtime::on_site(&data_of::<Connection>(call.value("conn"))?.site, schema::repair).map(invoke::value)?)
}

fn table_exists(call: &Call) -> Res<Zval> {
    let table = call.text("table")?;
    Ok(runtime::on_site(&data_of::<Connection>(call.value("conn"))?.site, |db| schema::has_table(db, table))
        .map(invoke::value)?)
}

fn with_wpdb(call: &Call) -> Res<Zval> {
    wpdb::lend(call.value("callback"))
}

#[derive(Default)]
struct Cache(Option<Kept>);

fn set_cache(call: &Call) -> Res<Zval> {
    drop(runtime::slot(|cache: &mut Cache| cache.0.replace(Kept::of(call.value("cache")))));
    Ok(Zval::null())
}

fn cache(_: &Call) -> Res<Zval> {
    if let Some(cache) = runtime::slot(|cache: &mut Cache| cache.0.clone()) {
        return Ok(cache.0);
    }
    plugin_class("Queuety\\Cache\\CacheFactory")?;
    let made = invoke::function("Queuety\\Cache\\CacheFactory::create", [])?;
    runtime::slot(|cache: &mut Cache| cache.0.get_or_insert_with(|| Kept::of(&made)).0.shallow_clone());
    Ok(made)
}

/// One of the classes that are written in PHP.
pub fn plugin_class(name: &str) -> Res<&'static ClassEntry> {
    let missing = || {
        Error::Refused(format!("{name} comes with Queuety's PHP side. Activate the plugin, or load its autoload.php."))
    };
    Ok(invoke::find_class(name)?.ok_or_else(missing)?)
}

/// Under the PHP plugin there is no host, and WP-Cron is best left to go on as it is.
fn tell_cron_bridge(method: &str) -> Res<Zval> {
    if !invoke::function("function_exists", [invoke::value("add_filter")])?.is_true() {
        refuse!("Replacing WP-Cron needs WordPress.");
    }
    runtime::host()
        .map_or(Ok(Zval::null()), |_| invoke::function(&format!("Queuety\\WordPress\\CronBridge::{method}"), []))
}

fn replace_wp_cron(_: &Call) -> Res<Zval> {
    tell_cron_bridge("install")
}

fn restore_wp_cron(_: &Call) -> Res<Zval> {
    tell_cron_bridge("uninstall")
}

fn connection(_: &Call) -> Res<Zval> {
    runtime::connection()
}

fn reset(_: &Call) -> Res<Zval> {
    runtime::reset();
    Ok(Zval::null())
}

fn cli_command(_: &Call) -> Res<Zval> {
    Ok(invoke::value(
        constants::text("QUEUETY_CLI_COMMAND").filter(|name| !name.is_empty()).unwrap_or_else(|| "queuety".into()),
    ))
}

fn logger(_: &Call) -> Res<Zval> {
    new_object("Queuety\\Logger", ())
}

fn stats(call: &Call) -> Res<Zval> {
    let queue = call.maybe_text("queue")?;
    json::to_php(&runtime::with_db(|db, _| inspect::stats(db, queue))?)
}
