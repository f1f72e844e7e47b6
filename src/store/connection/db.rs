use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::caller_transaction::{Borrowed, CallerTransaction};
use super::handshake::{Handshake, handshake};
use super::transport::{self, Reply, Transport};
use crate::model::{Entry, Error, Fault, Plan, Result, Time, Topics, limits};
use crate::store::{Row, Server, Site, Tables};

/// Statements are sent once this much has gathered. It is below any `max_allowed_packet` that we accept.
pub(in crate::store) const BATCH_BYTES: usize = 512 << 10;
/// Room in a packet for what a statement holds besides its largest value.
const STATEMENT_BYTES: usize = 128 << 10;
/// No statement of ours takes this long, so silence means a dead peer.
const PATIENCE: Duration = Duration::from_mins(1);
const LAST_ID: &str = "LAST_INSERT_ID()";
const CLOCK: &str = "SELECT UTC_TIMESTAMP(6)";

/// A connection that opens when first used, and gathers statements so that one round trip carries many.
pub struct Db {
    pub(in crate::store) server: Arc<Server>,
    pub(in crate::store) tables: Arc<Tables>,
    pub(in crate::store) transport: Option<Box<dyn Transport>>,
    /// Has the server drop this connection, with its locks, after so much silence.
    idle_limit: Option<Duration>,
    /// How long the server may be silent before it is given up on.
    patience: Duration,
    clock: (Time, Instant),
    packet: usize,
    queued: Vec<String>,
    queued_bytes: usize,
    replies: Vec<Reply>,
    pub(in crate::store) stage: Stage,
    /// An expression for the id that this piece of work is to return.
    pub(in crate::store) last_id: &'static str,
    /// Set if the connection is the caller's.
    pub(in crate::store) loan: Option<CallerTransaction>,
    /// The sites whose tables this connection has found in order.
    pub(in crate::store) checked: HashSet<Arc<Tables>>,
    pub(in crate::store) plans: HashMap<Arc<str>, Arc<Plan>>,
    /// Queues whose workers are to be woken after the commit.
    pub(in crate::store) announced: HashSet<Arc<str>>,
    /// The topics that may have a webhook: all of them, until this piece of work has found out.
    pub hooked: Topics,
    /// When a worker last asked, and the answer.
    pub(in crate::store) last_hooked: Option<(Instant, Topics)>,
    /// The failures that have been committed, if the owner wants to hear of them.
    pub failures: Option<Vec<Entry>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::store) enum Stage {
    Outside,
    Open,
    /// Inside the caller's transaction, which is not ours to end.
    Nested,
    /// `COMMIT` may have reached the server.
    Committing,
}

/// Stands for the reply to a statement that may not have been sent yet.
#[derive(Clone, Copy, Debug)]
pub struct Ticket(usize);

impl Db {
    pub fn new(site: &Site) -> Self {
        Self {
            server: site.server.clone(),
            tables: site.tables.clone(),
            transport: None,
            idle_limit: None,
            patience: PATIENCE,
            clock: (Time::default(), Instant::now()),
            packet: 0,
            queued: Vec::new(),
            queued_bytes: 0,
            replies: Vec::new(),
            stage: Stage::Outside,
            last_id: LAST_ID,
            loan: None,
            checked: HashSet::new(),
            plans: HashMap::new(),
            announced: HashSet::new(),
            hooked: Topics::ALL,
            last_hooked: None,
            failures: None,
        }
    }

    /// For a worker: if its process freezes inside a transaction, others can still take its jobs over.
    pub fn with_idle_limit(self, limit: Duration) -> Self {
        Self { idle_limit: Some(limit), ..self }
    }

    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// A `Db` on the caller's connection to the same server. It knows what this one has found out.
    pub fn borrowing(&self, transport: impl Transport + 'static) -> Self {
        let transport = Some(Box::new(Borrowed(transport)) as _);
        Self {
            transport,
            loan: Some(CallerTransaction::default()),
            clock: self.clock,
            packet: self.packet,
            ..Self::new(&self.site())
        }
    }

    /// Turns to another site on the same server.
    pub fn use_tables(&mut self, tables: &Arc<Tables>) {
        self.tables = tables.clone();
    }

    pub fn site(&self) -> Site {
        Site { server: self.server.clone(), tables: self.tables.clone() }
    }

    /// The database's clock: its last reading, plus the time since.
    pub fn now(&self) -> Time {
        self.clock.0 + self.clock.1.elapsed()
    }

    /// The queues that the last piece of work added jobs to.
    pub fn announced(&self) -> &HashSet<Arc<str>> {
        &self.announced
    }

    /// Takes over what another connection's last piece of work has to tell.
    pub fn adopt_news(&mut self, other: &mut Self) {
        self.announced.extend(other.announced.drain());
        self.failures.iter_mut().zip(&mut other.failures).for_each(|(own, theirs)| own.append(theirs));
    }

    /// The size of the largest value that one statement can carry.
    pub fn data_bytes(&self) -> usize {
        limits::DATA_BYTES.min(self.packet.saturating_sub(STATEMENT_BYTES))
    }

    pub fn is_connected(&self) -> bool {
        self.transport.is_some()
    }

    pub fn disconnect(&mut self) {
        self.transport.take_if(|_| self.loan.is_none());
        self.checked.clear();
    }

    pub(in crate::store) fn connect(&mut self) -> Result<()> {
        if self.transport.is_some() {
            if self.clock.1.elapsed() > Duration::from_mins(1) {
                self.execute("DO 0".into())?;
            }
            return Ok(());
        }
        let mut transport = transport::connect(&self.server, self.patience)?;
        let Handshake { now, packet, installed } = handshake(&mut transport, &self.tables, self.idle_limit)?;
        self.transport = Some(Box::new(transport));
        (self.clock, self.packet) = ((now, Instant::now()), packet);
        self.checked.extend(installed.then(|| self.tables.clone()));
        Ok(())
    }

    /// Adds a statement to the next round trip.
    pub(in crate::store) fn queue(&mut self, mut statement: String) -> Result<Ticket> {
        // The caller's isolation level may show an old snapshot to anything but a locking read.
        if self.stage == Stage::Nested
            && statement.starts_with("SELECT ")
            && !["UPDATE", "LOCKED", "MODE"].iter().any(|end| statement.trim_end().ends_with(end))
        {
            statement.push_str(" LOCK IN SHARE MODE");
        }
        if self.queued_bytes + statement.len() > BATCH_BYTES {
            self.flush()?;
        }
        self.queued_bytes += statement.len() + 1;
        self.queued.push(statement);
        Ok(Ticket(self.replies.len() + self.queued.len() - 1))
    }

    /// Adds a statement whose reply is of no interest.
    pub(in crate::store) fn send(&mut self, statement: String) -> Result<()> {
        self.queue(statement).map(drop)
    }

    pub(in crate::store) fn reply(&mut self, ticket: Ticket) -> Result<Reply> {
        if ticket.0 >= self.replies.len() {
            self.flush()?;
        }
        Ok(self.replies.get_mut(ticket.0).map_or_default(take))
    }

    pub(in crate::store) fn execute(&mut self, statement: String) -> Result<Reply> {
        let ticket = self.queue(statement)?;
        self.reply(ticket)
    }

    pub(in crate::store) fn rows<T>(&mut self, query: String, read: impl FnMut(Row) -> T) -> Result<Vec<T>> {
        Ok(self.execute(query)?.rows.into_iter().map(read).collect())
    }

    pub(in crate::store) fn row(&mut self, query: String) -> Result<Option<Row>> {
        Ok(self.execute(query)?.rows.pop())
    }

    pub(in crate::store) fn flush(&mut self) -> Result<()> {
        let mut statements = take(&mut self.queued);
        self.queued_bytes = 0;
        if statements.is_empty() {
            return Ok(());
        }
        // Last, so that no lock wait comes between the reading and its arrival.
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
        self.replies.extend(replies);
        Ok(())
    }

    /// Forgets the statements and replies of the last piece of work.
    pub(in crate::store) fn reset(&mut self) {
        self.queued.clear();
        self.queued_bytes = 0;
        self.replies.clear();
        self.announced.clear();
        self.hooked = Topics::ALL;
        self.stage = Stage::Outside;
        self.last_id = LAST_ID;
    }
}
