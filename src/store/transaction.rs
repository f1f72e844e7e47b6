//! Running a piece of work so that it takes effect once, whatever happens to the connection.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::connection::sql::NEW_WORKFLOW;
use super::{Store, receipts};
use crate::model::{Error, Fault, Result};

/// How long a caller's write may wait for rows that others hold.
const CONTENTION_PATIENCE: Duration = Duration::from_mins(10);
/// How long a caller waits for the server to come back and say whether a commit arrived.
const DOUBT_PATIENCE: Duration = Duration::from_secs(30);

/// Which id a transaction is to return.
#[derive(Clone, Copy)]
pub enum NewId {
    LastInsert,
    /// The id of the workflow from `workflows::create_unnumbered`, even though other rows are inserted after it.
    Workflow,
}

impl NewId {
    fn sql(self) -> String {
        match self {
            Self::LastInsert => "LAST_INSERT_ID()".into(),
            Self::Workflow => format!("COALESCE({NEW_WORKFLOW}, 0)"),
        }
    }
}

impl Store {
    /// Runs `work` in a transaction with no retry, for a worker that will come back to it anyway.
    pub fn transact_once<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.run_once(|store| {
            store.db.begin()?;
            let value = work(store)?;
            store.db.commit().map(|()| value)
        })
    }

    /// Runs `work` with retries. It must be safe to repeat: reads, and writes that set a value rather than adjust it.
    pub fn retry_idempotent<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        self.check_format_if_due();
        let mut retries = Retries::new();
        loop {
            match self.run_once(&mut work) {
                Err(error) if !self.db.is_borrowed() => retries.pause_or_give_up(error)?,
                done => return done,
            }
        }
    }

    /// Runs `work` in a transaction, again if need be, until it has been committed exactly once.
    pub fn transact<T>(&mut self, work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        self.transact_insert(NewId::LastInsert, work).map(|(value, _)| value)
    }

    /// As `transact`, and also returns the id of a row that `work` has inserted, without a round trip to ask for it.
    pub fn transact_insert<T>(
        &mut self,
        new_id: NewId,
        mut work: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<(T, u64)> {
        self.check_format_if_due();
        let mut retries = Retries::new();
        loop {
            let mut worked = None;
            let outcome = self.run_once(|store| {
                store.db.begin()?;
                let value = work(store)?;
                let receipt = receipts::Receipt::new(store.now());
                worked = Some((value, receipt));
                let ticket = receipts::issue(store, receipt, &new_id.sql())?;
                store.db.commit()?;
                Ok(store.db.reply(ticket)?.insert_id)
            });
            let in_doubt = |error: &Error| self.db.is_in_doubt() && error.fault() == Some(Fault::Unavailable);
            match (outcome, worked) {
                (Ok(id), Some((value, _))) => return Ok((value, id)),
                // On a borrowed connection, only the caller can retry its transaction.
                (Err(error), _) if self.db.is_borrowed() => return Err(error),
                (Err(error), Some((value, receipt))) if in_doubt(&error) => match self.resolve_doubt(receipt)? {
                    Some(id) => return Ok((value, id)),
                    None => retries.pause_or_give_up(error)?,
                },
                (outcome, _) => outcome.err().map_or(Ok(()), |error| retries.pause_or_give_up(error))?,
            }
        }
    }

    fn resolve_doubt(&mut self, receipt: receipts::Receipt) -> Result<Option<u64>> {
        let since = Instant::now();
        loop {
            match self.run_once(|store| receipts::redeem(store, receipt)) {
                Err(_) if since.elapsed() < DOUBT_PATIENCE => sleep(Duration::from_millis(200)),
                Err(error) => {
                    let message = format!(
                        "The connection broke during a commit, which may or may not have taken effect. {error}"
                    );
                    return Err(Error::Database(Fault::Unavailable, message));
                }
                known => return known,
            }
        }
    }
}

struct Retries {
    since: Instant,
    count: u32,
    second_chances: u32,
}

impl Retries {
    fn new() -> Self {
        Self { since: Instant::now(), count: 0, second_chances: 2 }
    }

    fn pause_or_give_up(&mut self, error: Error) -> Result<()> {
        self.count += 1;
        match error.fault() {
            Some(Fault::Contention) if self.since.elapsed() < CONTENTION_PATIENCE => {
                sleep(Duration::from_micros(fastrand::u64(..500 << self.count.min(8))));
            }
            None | Some(Fault::Contention | Fault::OutOfRange | Fault::AlreadyAltered | Fault::Other) => {
                return Err(error);
            }
            // A kept connection had gone stale, the tables were dropped, or another caller took a key first.
            _ if self.second_chances > 0 => self.second_chances -= 1,
            _ => return Err(error),
        }
        Ok(())
    }
}
