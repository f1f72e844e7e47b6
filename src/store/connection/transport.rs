//! The transport that carries statements to the server, and its implementation with the `mysql` crate.

use std::time::Duration;

use mysql::prelude::Queryable;
use mysql::{Conn, OptsBuilder, SslOpts, Value};

use crate::model::{Error, Fault, Result};
use crate::store::{Address, Row, Server, Tls};

#[derive(Debug, Default)]
pub struct Reply {
    pub rows: Vec<Row>,
    pub insert_id: u64,
    pub changed: u64,
}

/// Runs statements in order, and stops at the first error.
pub trait Transport: Send {
    fn run(&mut self, statements: &[String]) -> Result<Vec<Reply>>;
}

#[derive(Clone, Copy)]
pub struct Timeouts {
    /// How long the server may be silent before it is given up on.
    pub reply: Duration,
    /// How long we may be silent before the server drops the connection and its locks.
    /// A worker sets it, so that others can recover its jobs if it freezes inside a transaction.
    pub idle: Option<Duration>,
}

impl Default for Timeouts {
    fn default() -> Self {
        // No statement of ours takes this long, so silence means a dead peer.
        Self { reply: Duration::from_mins(1), idle: None }
    }
}

pub fn connect(server: &Server, timeout: Duration) -> Result<Conn> {
    let options = OptsBuilder::new()
        .db_name(Some(&server.database))
        .user(Some(&server.user))
        .pass(Some(&server.password))
        .prefer_socket(false)
        // Setting this saves a round trip. The handshake reads the server's real limit.
        .max_allowed_packet(Some(1 << 30))
        .tcp_connect_timeout(Some(timeout.min(Duration::from_secs(5))))
        .tcp_user_timeout_ms(Some(10_000))
        .tcp_keepalive_time_ms(Some(5_000))
        .read_timeout(Some(timeout))
        .write_timeout(Some(timeout))
        .ssl_opts(match &server.tls {
            Tls::Off => None,
            Tls::Unverified => {
                Some(SslOpts::default().with_danger_accept_invalid_certs(true).with_danger_skip_domain_validation(true))
            }
            Tls::Verified(roots) => Some(SslOpts::default().with_root_cert_path(roots.clone())),
        });
    let options = match &server.address {
        Address::Socket(path) => options.socket(Some(path)),
        Address::Tcp(host, port) if host.contains(':') => {
            options.ip_or_hostname(Some(format!("[{host}]"))).tcp_port(*port)
        }
        Address::Tcp(host, port) => options.ip_or_hostname(Some(host)).tcp_port(*port),
    };
    Conn::new(options)
        .map_err(|error| Error::Database(Fault::Unavailable, format!("Could not connect: {}", describe(&error))))
}

impl Transport for Conn {
    fn run(&mut self, statements: &[String]) -> Result<Vec<Reply>> {
        let mut sets = self.query_iter(statements.join(";")).map_err(convert)?;
        let mut replies = Vec::with_capacity(statements.len());
        // Read every result set, or an error after the first statement goes unnoticed.
        while let Some(set) = sets.iter() {
            let (insert_id, changed) = (set.last_insert_id().unwrap_or(0), set.affected_rows());
            let rows = set.map(|row| row.map(cells)).collect::<Result<_, _>>().map_err(convert)?;
            replies.push(Reply { rows, insert_id, changed });
        }
        if replies.len() != statements.len() {
            return Err(Error::Database(Fault::Unavailable, "The server's reply was cut short.".into()));
        }
        Ok(replies)
    }
}

fn cells(row: mysql::Row) -> Row {
    let cells = row.unwrap_raw().into_iter().map(|cell| match cell {
        Some(Value::Bytes(bytes)) => Some(bytes),
        _ => None,
    });
    Row::new(cells.collect())
}

fn describe(error: &mysql::Error) -> String {
    match error {
        mysql::Error::MySqlError(error) => format!("{} ({})", error.message, error.code),
        mysql::Error::DriverError(error) => error.to_string(),
        other => other.to_string(),
    }
}

fn convert(error: mysql::Error) -> Error {
    let fault = match &error {
        mysql::Error::MySqlError(error) => fault_of(error.code),
        _ => Fault::Unavailable,
    };
    Error::Database(fault, describe(&error))
}

/// Classifies a server error by its number in MySQL's and MariaDB's error references.
pub fn fault_of(code: u16) -> Fault {
    match code {
        // Record changed since read; lock wait timeout; deadlock; table definition changed.
        1020 | 1205 | 1213 | 1412 => Fault::Contention,
        // Node not ready; shutdown; network errors; error during commit; killed; idle for too long.
        1047 | 1053 | 1152 | 1154..=1161 | 1180 | 1317 | 1927 | 2006 | 2013 | 4031 => Fault::Unavailable,
        1290 | 1792 | 1836 => Fault::ReadOnly,
        1146 => Fault::MissingTable,
        1054 => Fault::MissingColumn,
        1060 | 1061 | 1091 => Fault::AlreadyAltered,
        1062 => Fault::DuplicateKey,
        1690 => Fault::OutOfRange,
        _ => Fault::Other,
    }
}
