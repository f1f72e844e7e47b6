//! A new connection's first round trip: it sets the session up, and learns about the server.

use std::time::Duration;

use super::pipeline::BATCH_BYTES;
use super::row::Row;
use super::transport::Transport;
use crate::model::{Fault, Result, Time};
use crate::refuse;

pub struct Handshake {
    pub now: Time,
    pub max_allowed_packet: usize,
    /// The row that the caller's query gave, unless it failed.
    pub answer: Option<Row>,
}

/// Sets the session up and checks the server. `query` is sent along, which saves the caller a round trip.
pub fn handshake(transport: &mut impl Transport, idle_limit: Option<Duration>, query: String) -> Result<Handshake> {
    let idle = idle_limit.map_or_default(|limit| format!(", wait_timeout = {}", limit.as_secs().max(2)));
    let statements = [
        // Unless `eq_range_index_dive_limit` is 0, the server judges a long list of ids by the average id. Where many
        // rows share one, as when many jobs wait for one job, it then scans them all.
        format!(
            "SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1, completion_type = 0, \
             sql_safe_updates = 0, sql_select_limit = 18446744073709551615, eq_range_index_dive_limit = 0, \
             innodb_lock_wait_timeout = 2, lock_wait_timeout = 5{idle}"
        ),
        // No gap locks, so that claims and dispatches don't block each other.
        "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED".into(),
        "SELECT UTC_TIMESTAMP(6), @@max_allowed_packet, VERSION()".into(),
        query,
    ];
    let replies = match transport.run(&statements) {
        // The caller's query may be what failed, so retry without it. The caller finds out why.
        Err(error) if error.fault() != Some(Fault::Unavailable) => transport.run(&statements[..3])?,
        replies => replies?,
    };
    let mut rows = replies.into_iter().flat_map(|reply| reply.rows);
    let mut facts = rows.next().unwrap_or_default();
    let (now, packet) = (facts.time().unwrap_or_default(), facts.get());
    check_server(&facts.name(), packet)?;
    Ok(Handshake { now, max_allowed_packet: packet, answer: rows.next() })
}

fn check_server(version: &str, packet: usize) -> Result<()> {
    let numbers: Vec<u32> =
        version.trim_start_matches("5.5.5-").split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    let oldest: &[u32] = if version.contains("MariaDB") { &[10, 6] } else { &[8, 0, 1] };
    if numbers.as_slice() < oldest {
        refuse!("Queuety needs SKIP LOCKED, which came with MySQL 8.0 and MariaDB 10.6, but this server is {version}.");
    }
    if packet < 2 * BATCH_BYTES {
        refuse!("Queuety needs a max_allowed_packet of at least 1 MiB, but this server's is {packet} bytes.");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::check_server;

    #[test]
    fn refuses_servers_without_skip_locked() {
        for version in ["5.7.44-log", "10.5.23-MariaDB", "5.5.5-10.4.1-MariaDB", "8.0.0-dmr"] {
            assert!(check_server(version, 16 << 20).unwrap_err().to_string().contains("SKIP LOCKED"), "{version}");
        }
        for version in ["8.0.36", "9.1.0", "10.6.0-MariaDB", "11.4.2-MariaDB-log", "8.0.36-28"] {
            assert_eq!(check_server(version, 16 << 20), Ok(()), "{version}");
        }
    }
}
