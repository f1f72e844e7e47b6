//! One connection to the server: its statements, its transaction and its clock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::caller_transaction::{Borrowed, CallerTransaction};
use super::handshake::{Handshake, handshake};
use super::pipeline::Pipeline;
pub use super::pipeline::{BATCH_BYTES, Ticket};
use super::row::{Damage, Row};
use super::select::Select;
use super::server::Server;
use super::transport::{self, Reply, Timeouts, Transport};
use crate::model::{Error, Fault, Result, Time, limits};

/// Room in a packet for what a statement holds besides its largest value.
const STATEMENT_BYTES: usize = 128 << 10;
const CLOCK: &str = "SELECT UTC_TIMESTAMP(6)";

/// A connection that opens when first used, and gathers statements so that one round trip carries many.
pub struct Db {
    server: Arc<Server>,
    timeouts: Timeouts,
    transport: Option<Box<dyn Transport>>,
    /// The last reading of the server's clock, and when it arrived.
    clock: (Time, Instant),
    max_allowed_packet: usize,
    pipeline: Pipeline,
    transaction: TransactionState,
    /// Set if the connection belongs to the caller, as WordPress's does.
    caller: Option<CallerTransaction>,
    damage: Damage,
}

#[derive(Clone, Copy, PartialEq)]
enum TransactionState {
    None,
    Open,
    /// Inside the caller's transaction, which is not ours to end.
    Nested,
    /// `COMMIT` may have reached the server.
    Committing,
}

pub(in crate::store) enum Connected {
    Earlier,
    /// Holds the first query's row, unless that query failed.
    JustNow(Option<Row>),
}

impl Db {
    pub(in crate::store) fn new(server: Arc<Server>, timeouts: Timeouts) -> Self {
        Self {
            server,
            timeouts,
            transport: None,
            clock: (Time::default(), Instant::now()),
            max_allowed_packet: 0,
            pipeline: Pipeline::default(),
            transaction: TransactionState::None,
            caller: None,
            damage: Damage::default(),
        }
    }

    /// A `Db` on the caller's connection to the same server. It inherits this one's clock and packet limit.
    pub(in crate::store) fn borrowing(&self, transport: impl Transport + 'static) -> Self {
        Self {
            transport: Some(Box::new(Borrowed::new(transport))),
            caller: Some(CallerTransaction::default()),
            clock: self.clock,
            max_allowed_packet: self.max_allowed_packet,
            ..Self::new(self.server.clone(), self.timeouts)
        }
    }

    pub(in crate::store) fn server(&self) -> &Arc<Server> {
        &self.server
    }

    /// The database's clock: its last reading, plus the time since.
    pub fn now(&self) -> Time {
        self.clock.0 + self.clock.1.elapsed()
    }

    /// The size of the largest value that one statement can carry.
    pub fn data_bytes(&self) -> usize {
        limits::DATA_BYTES.min(self.max_allowed_packet.saturating_sub(STATEMENT_BYTES))
    }

    pub fn is_connected(&self) -> bool {
        self.transport.is_some()
    }

    pub(in crate::store) fn is_borrowed(&self) -> bool {
        self.caller.is_some()
    }

    /// Closes the connection, unless it is borrowed from the caller.
    pub fn disconnect(&mut self) {
        self.transport.take_if(|_| self.caller.is_none());
    }

    /// Starts a piece of work, which `finish` ends. A new connection sends `first_query` with its handshake.
    pub(in crate::store) fn start(&mut self, first_query: impl FnOnce() -> String) -> Result<Connected> {
        // Only a panic leaves a transaction open, and the next `BEGIN` would commit it.
        if self.transaction == TransactionState::Open {
            self.disconnect();
        }
        (self.pipeline, self.transaction) = (Pipeline::default(), TransactionState::None);
        if self.is_connected() {
            // The clock reading is old, and any round trip refreshes it.
            if self.clock.1.elapsed() > Duration::from_mins(1) {
                self.execute("DO 0".into())?;
            }
            return Ok(Connected::Earlier);
        }
        let mut transport = transport::connect(&self.server, self.timeouts.reply)?;
        let Handshake { now, max_allowed_packet, answer } =
            handshake(&mut transport, self.timeouts.idle, first_query())?;
        self.transport = Some(Box::new(transport));
        (self.clock, self.max_allowed_packet) = ((now, Instant::now()), max_allowed_packet);
        Ok(Connected::JustNow(answer))
    }

    /// Ends a piece of work by sending its queued statements. After an error it rolls back, or closes the connection.
    pub(in crate::store) fn finish<T>(&mut self, result: Result<T>) -> Result<T> {
        // Damage is the real cause of whatever error followed from it.
        let result = if result.is_ok() || self.damage.get().is_some() { self.flush().and(result) } else { result };
        let in_transaction = self.transaction != TransactionState::None;
        match result.as_ref().map_err(Error::fault) {
            Ok(_) => {}
            Err(_) if self.is_borrowed() && in_transaction => self.roll_back(),
            // After an I/O error the next query could get this one's rows.
            Err(Some(Fault::Unavailable)) => self.disconnect(),
            // A new connection may lead to a new primary, and has the tables checked again.
            Err(Some(Fault::ReadOnly | Fault::MissingTable | Fault::MissingColumn)) => self.disconnect(),
            Err(_) if in_transaction => self.roll_back(),
            Err(_) => {}
        }
        result
    }
}

/// Transactions.
impl Db {
    /// Whether this is a borrowed connection with an open transaction.
    /// Returns an error if a deadlock or a lost connection has ended the caller's transaction.
    pub fn is_in_callers_transaction(&mut self) -> Result<bool> {
        let borrowed = self.caller.as_mut().zip(self.transport.as_deref_mut());
        borrowed.map_or(Ok(false), |(caller, transport)| caller.mark(transport))
    }

    /// Whether the present piece of work is part of the caller's transaction.
    pub fn is_nested(&self) -> bool {
        self.transaction == TransactionState::Nested
    }

    pub fn begin(&mut self) -> Result<()> {
        if self.is_in_callers_transaction()? {
            self.transaction = TransactionState::Nested;
            return Ok(());
        }
        self.transaction = TransactionState::Open;
        self.send("BEGIN".into())
    }

    /// Sends all that is queued with the `COMMIT`, in one round trip.
    pub fn commit(&mut self) -> Result<()> {
        if self.transaction != TransactionState::Nested {
            self.send("COMMIT".into())?;
            self.transaction = TransactionState::Committing;
        }
        self.flush()?;
        self.transaction = TransactionState::None;
        Ok(())
    }

    /// Whether the last piece of work lost its connection during a `COMMIT`, which may have taken effect.
    pub(in crate::store) fn is_in_doubt(&self) -> bool {
        self.transaction == TransactionState::Committing && !self.is_connected()
    }

    fn roll_back(&mut self) {
        let nested = self.transaction == TransactionState::Nested;
        (self.pipeline, self.transaction) = (Pipeline::default(), TransactionState::None);
        if let Some((caller, transport)) = self.caller.as_mut().zip(self.transport.as_deref_mut()).filter(|_| nested) {
            caller.undo(transport);
        } else if self.execute("ROLLBACK".into()).is_err() {
            self.disconnect();
        }
    }
}

/// Statements.
impl Db {
    /// Adds a statement to the next round trip. A `SELECT` goes through `select`.
    pub(in crate::store) fn queue(&mut self, statement: String) -> Result<Ticket> {
        if !self.pipeline.has_room_for(&statement) {
            self.flush()?;
        }
        Ok(self.pipeline.push(statement))
    }

    /// Adds a query to the next round trip.
    pub(in crate::store) fn select(&mut self, query: impl Into<Select>) -> Result<Ticket> {
        // Reads in the caller's transaction lock their rows, since its isolation level may show an old snapshot.
        self.queue(query.into().into_sql(self.transaction == TransactionState::Nested))
    }

    /// Adds a statement whose reply is of no interest.
    pub(in crate::store) fn send(&mut self, statement: String) -> Result<()> {
        self.queue(statement).map(drop)
    }

    pub(in crate::store) fn reply(&mut self, ticket: Ticket) -> Result<Reply> {
        if let Some(reply) = self.pipeline.take_reply(ticket) {
            return Ok(reply);
        }
        self.flush()?;
        Ok(self.pipeline.take_reply(ticket).unwrap_or_default())
    }

    pub(in crate::store) fn execute(&mut self, statement: String) -> Result<Reply> {
        let ticket = self.queue(statement)?;
        self.reply(ticket)
    }

    pub(in crate::store) fn rows<T>(&mut self, query: impl Into<Select>, read: impl FnMut(Row) -> T) -> Result<Vec<T>> {
        let ticket = self.select(query)?;
        Ok(self.reply(ticket)?.rows.into_iter().map(read).collect())
    }

    pub(in crate::store) fn row(&mut self, query: impl Into<Select>) -> Result<Option<Row>> {
        let ticket = self.select(query)?;
        Ok(self.reply(ticket)?.rows.pop())
    }

    pub(in crate::store) fn flush(&mut self) -> Result<()> {
        if let Some(problem) = self.damage.get().cloned() {
            self.damage = Damage::default();
            return Err(Error::Database(
                Fault::Other,
                format!("Stored data is damaged, and was left as it is: {problem}."),
            ));
        }
        let mut statements = self.pipeline.take_unsent();
        if statements.is_empty() {
            return Ok(());
        }
        // The clock is read last, so that no lock wait comes between the reading and its arrival.
        let reads_clock = self.clock.1.elapsed() > Duration::from_secs(1);
        if reads_clock {
            statements.push(CLOCK.into());
        }
        let Some(transport) = &mut self.transport else {
            return Err(Error::Database(Fault::Unavailable, "The connection is closed.".into()));
        };
        let mut replies = transport.run(&statements)?;
        if reads_clock && let Some(reading) = replies.pop().and_then(|mut reply| reply.rows.pop()?.time()) {
            // A reading arrives a little late. Stepping back for that would put dispatches out of order.
            let jitter = self.now().since(reading) < Duration::from_millis(1);
            self.clock = (if jitter { reading.max(self.now()) } else { reading }, Instant::now());
        }
        replies.iter_mut().flat_map(|reply| &mut reply.rows).for_each(|row| row.damage = Some(self.damage.clone()));
        self.pipeline.add_replies(replies);
        Ok(())
    }
}
