//! Running a piece of work so that it takes effect once, whatever happens to the connection.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::connection::db::Stage;
use super::schema::install;
use super::{Db, receipts, wake};
use crate::model::{Error, Fault, Result};

/// How long a caller's write may wait for rows that others hold.
const CONTENTION_PATIENCE: Duration = Duration::from_mins(10);
/// How long a caller waits for the server to come back and say whether a commit arrived.
const DOUBT_PATIENCE: Duration = Duration::from_secs(30);

impl Db {
    /// Runs `work` once, outside any transaction.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        // Only a panic leaves a transaction open, and the next `BEGIN` would commit it.
        if self.stage == Stage::Open {
            self.disconnect();
        }
        self.reset();
        let failures = self.failures.as_ref().map_or(0, Vec::len);
        let result = self.connect().and_then(|()| install::ensure(self)).and_then(|()| work(self));
        let result = result.and_then(|value| self.flush().map(|()| value));
        self.failures.iter_mut().filter(|_| result.is_err()).for_each(|list| list.truncate(failures));
        match result.as_ref().map_err(Error::fault) {
            Err(_) if self.loan.is_some() && self.stage != Stage::Outside => self.roll_back(),
            Ok(_) => wake::notify(&self.site(), self.announced.iter()),
            // After an I/O error the next query could get this one's rows.
            Err(Some(Fault::Unavailable)) => self.disconnect(),
            // A new connection may lead to a new primary, and checks the tables again.
            Err(Some(Fault::ReadOnly | Fault::MissingTable | Fault::MissingColumn)) => self.disconnect(),
            Err(_) if self.stage != Stage::Outside => self.roll_back(),
            Err(_) => {}
        }
        result
    }

    /// An error if it was, until a deadlock or a lost connection ended that transaction.
    pub fn is_in_callers_transaction(&mut self) -> Result<bool> {
        self.loan
            .as_mut()
            .zip(self.transport.as_deref_mut())
            .map_or(Ok(false), |(loan, transport)| loan.mark(transport))
    }

    pub fn begin(&mut self) -> Result<()> {
        if self.is_in_callers_transaction()? {
            self.stage = Stage::Nested;
            return Ok(());
        }
        self.stage = Stage::Open;
        self.send("BEGIN".into())
    }

    /// Sends all that is queued with the `COMMIT`, in one round trip.
    pub fn commit(&mut self) -> Result<()> {
        if self.stage != Stage::Nested {
            self.send("COMMIT".into())?;
            self.stage = Stage::Committing;
        }
        self.flush()?;
        self.stage = Stage::Outside;
        Ok(())
    }

    fn roll_back(&mut self) {
        let nested = self.stage == Stage::Nested;
        self.reset();
        if let Some((loan, transport)) = self.loan.as_mut().zip(self.transport.as_deref_mut()).filter(|_| nested) {
            loan.undo(transport);
        } else if self.execute("ROLLBACK".into()).is_err() {
            self.disconnect();
        }
    }

    /// Runs work that is safe to repeat: reads, and writes that say what is to be, not what is to change.
    pub fn read<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let mut retries = Retries::new();
        loop {
            match self.attempt(&mut work) {
                Err(error) if self.loan.is_none() => retries.pause_or_give_up(error)?,
                done => return done,
            }
        }
    }

    /// Runs `work` in a transaction, again if need be, until it has been committed exactly once.
    pub fn transact<T>(&mut self, work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        self.transact_insert(work).map(|(value, _)| value)
    }

    /// Also returns the id of the last row inserted, which so needs no round trip of its own.
    pub fn transact_insert<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<(T, u64)> {
        let mut retries = Retries::new();
        loop {
            let mut worked = None;
            let outcome = self.attempt(|db| {
                db.begin()?;
                let value = work(db)?;
                let receipt = receipts::Receipt::new(db.now());
                worked = Some((value, receipt));
                let ticket = receipts::issue(db, receipt)?;
                db.commit()?;
                Ok(db.reply(ticket)?.insert_id)
            });
            let in_doubt = |error: &Error| self.stage == Stage::Committing && error.fault() == Some(Fault::Unavailable);
            match (outcome, worked) {
                (Ok(id), Some((value, _))) => return Ok((value, id)),
                // Only the caller can run its transaction again.
                (Err(error), _) if self.loan.is_some() => return Err(error),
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
            match self.attempt(|db| receipts::redeem(db, receipt)) {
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
            None | Some(Fault::Contention | Fault::OutOfRange | Fault::Other) => return Err(error),
            // A kept connection had gone stale, the tables were dropped, or another caller took a key first.
            _ if self.second_chances > 0 => self.second_chances -= 1,
            _ => return Err(error),
        }
        Ok(())
    }
}
