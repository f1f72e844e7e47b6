//! Work on a connection that belongs to the caller, inside the caller's transaction.

use crate::model::{Fault, Result};
use crate::refuse;
use crate::store::{Reply, Transport};

/// The savepoint that marks where our current piece of work began in the caller's transaction.
const MARK: &str = "queuety_loan";
const PROBE: &str = "queuety_probe";

/// A borrowed connection. Each round trip applies the session settings that our SQL needs, then restores the caller's.
pub struct Borrowed<W> {
    transport: W,
    /// Whether the session has MariaDB's `innodb_snapshot_isolation` on, once that has been asked.
    has_snapshot_isolation: Option<bool>,
}

impl<W: Transport> Borrowed<W> {
    pub fn new(transport: W) -> Self {
        Self { transport, has_snapshot_isolation: None }
    }

    /// With snapshot isolation, locking a row that has changed since the caller's first read rolls the whole
    /// transaction back. We decide only on rows that we have locked, so we have no need of that.
    fn snapshot_isolation(&mut self, value: &str) -> String {
        let is_on = self.has_snapshot_isolation.get_or_insert_with(|| {
            // Servers that lack the variable refuse the query.
            let replies = self.transport.run(&["SELECT @@innodb_snapshot_isolation".into()]).unwrap_or_default();
            replies.into_iter().flat_map(|reply| reply.rows).any(|mut row| row.flag())
        });
        if *is_on { format!(", innodb_snapshot_isolation = {value}") } else { String::new() }
    }
}

impl<W: Transport> Transport for Borrowed<W> {
    fn run(&mut self, statements: &[String]) -> Result<Vec<Reply>> {
        let (off, on) = (self.snapshot_isolation("OFF"), self.snapshot_isolation("ON"));
        self.transport.run(&[format!(
            "SET @queuety_mode = @@sql_mode, @queuety_client = @@character_set_client, @queuety_results = @@character_set_results, \
             @queuety_collation = @@collation_connection, NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'{off}"
        )])?;
        let replies = self.transport.run(statements);
        let restored = self.transport.run(&[format!(
            "SET sql_mode = @queuety_mode, character_set_client = @queuety_client, character_set_results = @queuety_results, \
             collation_connection = @queuety_collation{on}"
        )]);
        replies.and_then(|replies| restored.map(|_| replies))
    }
}

/// Tracks the caller's transaction, to detect when a deadlock or a lost connection has ended it.
#[derive(Default)]
pub struct CallerTransaction {
    /// The connection's id and its counts of `BEGIN`, `COMMIT` and `ROLLBACK`, as of when the savepoint was set.
    marked: Option<Vec<String>>,
    broken: bool,
}

impl CallerTransaction {
    /// Returns whether the caller is inside a transaction, and if so sets our savepoint.
    pub(in crate::store) fn mark(&mut self, transport: &mut dyn Transport) -> Result<bool> {
        // Outside a transaction, a savepoint ends with its statement, so releasing it fails.
        // The probe is a savepoint of its own, since releasing `MARK` would also release the caller's later savepoints.
        let probe = [format!("SAVEPOINT {PROBE}"), format!("RELEASE SAVEPOINT {PROBE}"), format!("SAVEPOINT {MARK}")];
        let inside = match transport.run(&probe) {
            Err(error) if error.fault() == Some(Fault::Other) => false,
            outcome => outcome.map(|_| true)?,
        };
        let now = (inside || self.marked.is_some()).then(|| fingerprint(transport)).transpose()?;
        if let Some((before, now)) = self.marked.as_ref().zip(now.as_ref()) {
            self.broken |= now.first() != before.first() || (!inside && now == before);
        }
        if self.broken {
            refuse!(
                "The transaction on $wpdb has been ended by a deadlock or a lost connection, and what was dispatched in it is gone."
            );
        }
        self.marked = now.filter(|_| inside);
        Ok(inside)
    }

    /// Undoes our piece of work, and none of the caller's.
    pub(in crate::store) fn undo(&mut self, transport: &mut dyn Transport) {
        let undone = transport.run(&[format!("ROLLBACK TO SAVEPOINT {MARK}")]).and_then(|_| fingerprint(transport));
        self.broken = undone.is_err();
        self.marked = undone.ok();
    }
}

fn fingerprint(transport: &mut dyn Transport) -> Result<Vec<String>> {
    let counters = "SHOW SESSION STATUS WHERE Variable_name IN ('Com_begin', 'Com_commit', 'Com_rollback')";
    let replies = transport.run(&["SELECT 'id', CONNECTION_ID()".into(), counters.into()])?;
    Ok(replies
        .into_iter()
        .flat_map(|reply| reply.rows)
        .map(|mut row| format!("{}={}", row.name(), row.name()))
        .collect())
}
