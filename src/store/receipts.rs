//! One row for each of a caller's transactions. If the reply to its `COMMIT` is lost, the row says what happened.

use std::time::Duration;

use super::{Store, Ticket};
use crate::model::{Fault, Result, Time};

/// A transaction's key. It starts with the time, so that rows are appended and old ones are a range.
#[derive(Clone, Copy)]
pub struct Receipt(Time, u32);

impl Receipt {
    pub fn new(now: Time) -> Self {
        Self(now, fastrand::u32(..))
    }
}

/// The receipt keeps the value of the expression `id`, which is also the reply's `insert_id`.
pub fn issue(store: &mut Store, Receipt(time, nonce): Receipt, id: &str) -> Result<Ticket> {
    store.db.queue(format!(
        "INSERT INTO {} VALUES ({}, {nonce}, LAST_INSERT_ID({id}))",
        store.tables.commit_receipts, time.0
    ))
}

/// Returns the transaction's last inserted id if it was committed. If not, it now never can be.
pub fn redeem(store: &mut Store, Receipt(time, nonce): Receipt) -> Result<Option<u64>> {
    let table = &store.tables.commit_receipts;
    // This waits for the transaction if it is still under way.
    match store.db.execute(format!("INSERT INTO {table} VALUES ({}, {nonce}, NULL)", time.0)) {
        Err(error) if error.fault() != Some(Fault::DuplicateKey) => return Err(error),
        _ => {}
    }
    let row =
        store.db.row(format!("SELECT inserted_id FROM {table} WHERE issued_at = {} AND nonce = {nonce}", time.0))?;
    Ok(row.and_then(|mut row| row.maybe()))
}

/// Deletes up to `most` receipts that are over an hour old, and returns how many.
pub fn delete_old(store: &mut Store, most: usize) -> Result<u64> {
    let cutoff = (store.now() - Duration::from_hours(1)).0;
    Ok(store
        .db
        .execute(format!(
            "DELETE FROM {} WHERE issued_at < {cutoff} ORDER BY issued_at LIMIT {most}",
            store.tables.commit_receipts
        ))?
        .changed)
}
