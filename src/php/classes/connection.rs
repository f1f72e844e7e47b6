//! `Queuety\Connection`: a server, and the names of a site's tables on it.

use std::sync::Arc;

use ext_php_rs::types::Zval;

use crate::php::binding::{Call, Methods, methods};
use crate::php::request::site::{Connection, Names};
use crate::php::request::{constants, host};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke;
use crate::store::{Address, Server, Site, Tables, Tls};

pub const METHODS: Methods = methods![__construct, prefix, table_prefix, table, has_available_driver];

/// `MYSQLI_CLIENT_SSL`, `MYSQLI_CLIENT_SSL_VERIFY_SERVER_CERT` and `MYSQLI_CLIENT_SSL_DONT_VERIFY_SERVER_CERT`.
const SSL: i64 = 2048;
const VERIFY: i64 = 1 << 30;
const DONT_VERIFY: i64 = 64;

fn ini(name: &str) -> Res<Option<String>> {
    Ok(invoke::function("ini_get", [invoke::value(name)])?.string().filter(|value| !value.is_empty()))
}

fn __construct(call: &Call) -> Res<Zval> {
    // If no socket is set, mysqli uses the one that mysqlnd was compiled with, which is this by default.
    let socket =
        ini("mysqli.default_socket")?.or(ini("pdo_mysql.default_socket")?).unwrap_or_else(|| "/tmp/mysql.sock".into());
    let port = ini("mysqli.default_port")?.and_then(|port| port.parse().ok()).unwrap_or(3306);
    let flags = call.int("client_flags");
    let server = Server {
        address: Address::parse(call.text("host")?, &socket, port)?,
        database: call.text("dbname")?.to_owned(),
        user: call.text("user")?.to_owned(),
        password: call.text("password")?.to_owned(),
        tls: match flags {
            _ if flags & SSL == 0 => Tls::Off,
            _ if flags & VERIFY != 0 && flags & DONT_VERIFY == 0 => {
                Tls::Verified(ini("openssl.cafile")?.map(Into::into))
            }
            _ => Tls::Unverified,
        },
    };
    let base = call.maybe_text("table_prefix")?.map(str::to_owned).or_else(|| constants::text("QUEUETY_TABLE_PREFIX"));
    let table_prefix = match base.as_deref().unwrap_or("queuety").trim() {
        "" => String::new(),
        base => format!("{}_", base.trim_end_matches('_')),
    };
    let names = Names { prefix: call.text("prefix")?.to_owned(), table_prefix };
    let tables = Arc::new(Tables::new(|table| names.full(table))?);
    call.construct(Connection {
        site: Site { origin: host::origin(&server.database, &names.prefix)?, server: Arc::new(server), tables },
        names: Arc::new(names),
    })
}

fn prefix(call: &Call) -> Res<Zval> {
    Ok(invoke::value(call.own::<Connection>()?.names.prefix.as_str()))
}

fn table_prefix(call: &Call) -> Res<Zval> {
    Ok(invoke::value(call.own::<Connection>()?.names.table_prefix.as_str()))
}

fn table(call: &Call) -> Res<Zval> {
    let (names, name) = (call.own::<Connection>()?.names, call.text("name")?);
    Ok(invoke::value(
        name.strip_prefix("queuety_").map_or_else(|| format!("{}{name}", names.prefix), |table| names.full(table)),
    ))
}

/// Always true, since the driver is part of the extension.
fn has_available_driver(_: &Call) -> Res<Zval> {
    Ok(invoke::value(true))
}
