use ext_php_rs::types::Zval;

use crate::client::inspect;
use crate::php::binding::{Call, Methods, methods, new_object};
use crate::php::fail::Res;
use crate::php::invoke::{self, Kept};
use crate::php::runtime::{self, Initialized};
use crate::php::{constants, json};
use crate::store::schema;

pub const FACADE: Methods = methods![init, ensure_schema, connection, reset, cli_command, logger, stats];

fn init(call: &Call) -> Res<Zval> {
    drop(runtime::slot(|initialized: &mut Initialized| initialized.0.replace(Kept::of(call.value("conn")))));
    Ok(Zval::null())
}

fn ensure_schema(_: &Call) -> Res<Zval> {
    runtime::with_db(|db, _| schema::repair(db)).map(invoke::value)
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
