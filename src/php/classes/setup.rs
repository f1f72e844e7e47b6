//! Choosing a connection, and installing the tables.

use ext_php_rs::types::Zval;

use super::connection::Connection;
use crate::php::binding::{Call, Methods, data_of, methods};
use crate::php::request::runtime::{self, Initialized};
use crate::php::request::{constants, wpdb};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke::{self, Kept};
use crate::store::Store;

pub const FACADE: Methods = methods![init, ensure_schema, connection, reset, cli_command, with_wpdb];
pub const SCHEMA: Methods = methods![install, table_exists];

fn init(call: &Call) -> Res<Zval> {
    drop(runtime::slot(|initialized: &mut Initialized| initialized.0.replace(Kept::of(call.value("conn")))));
    Ok(Zval::null())
}

fn ensure_schema(_: &Call) -> Res<Zval> {
    runtime::with_own_store(|store, _| store.create_missing_tables()).map(invoke::value)
}

fn install(call: &Call) -> Res<Zval> {
    Ok(runtime::on_site(&data_of::<Connection>(call.value("conn"))?.site, Store::create_missing_tables)
        .map(invoke::value)?)
}

fn table_exists(call: &Call) -> Res<Zval> {
    let table = call.text("table")?;
    Ok(runtime::on_site(&data_of::<Connection>(call.value("conn"))?.site, |store| store.has_table(table))
        .map(invoke::value)?)
}

fn with_wpdb(call: &Call) -> Res<Zval> {
    wpdb::lend(call.value("callback"))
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
