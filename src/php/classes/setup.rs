//! Choosing a connection, and installing the tables.

use ext_php_rs::types::Zval;

use crate::php::binding::{Call, Methods, data_of, methods};
use crate::php::request::site::{self, Connection, Initialized};
use crate::php::request::{constants, database, slots, with_wpdb};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke::{self, Kept};
use crate::store::Store;

pub const FACADE: Methods = methods![init, ensure_schema, connection, reset, cli_command, with_wpdb];
pub const SCHEMA: Methods = methods![install, table_exists];

fn init(call: &Call) -> Res<Zval> {
    drop(slots::slot(|initialized: &mut Initialized| initialized.0.replace(Kept::of(call.value("conn")))));
    Ok(Zval::null())
}

fn ensure_schema(_: &Call) -> Res<Zval> {
    database::with_own_store(|store, _| store.create_missing_tables()).map(invoke::value)
}

fn install(call: &Call) -> Res<Zval> {
    site::refuse_if_faked()?;
    Ok(database::on_site(&data_of::<Connection>(call.value("conn"))?.site, Store::create_missing_tables)
        .map(invoke::value)?)
}

fn table_exists(call: &Call) -> Res<Zval> {
    site::refuse_if_faked()?;
    let table = call.text("table")?;
    Ok(database::on_site(&data_of::<Connection>(call.value("conn"))?.site, |store| store.has_table(table))
        .map(invoke::value)?)
}

fn with_wpdb(call: &Call) -> Res<Zval> {
    with_wpdb::run(call.value("callback"))
}

fn connection(_: &Call) -> Res<Zval> {
    site::connection()
}

fn reset(_: &Call) -> Res<Zval> {
    database::disconnect();
    slots::reset();
    Ok(Zval::null())
}

fn cli_command(_: &Call) -> Res<Zval> {
    Ok(invoke::value(
        constants::text("QUEUETY_CLI_COMMAND").filter(|name| !name.is_empty()).unwrap_or_else(|| "queuety".into()),
    ))
}
