//! The URLs that hear of outcomes, and the deliveries that wait for them.

use std::time::Duration;

use serde::Serialize;
use strum::VariantNames;

use super::jobs;
use crate::model::{CALLBACK_QUEUE, DELIVERY_PRIORITY, Result, Time, Topic};
use crate::store::Db;
use crate::store::connection::sql::{At, Text, list, second};

/// How long a worker goes by its last reading of the topics, which costs a tenth of a commit.
pub const TRUSTED_FOR: Duration = Duration::from_millis(20);

#[derive(Serialize)]
pub struct Webhook {
    pub id: u64,
    pub event: String,
    pub url: String,
    pub created_at: String,
}

/// The id is that of the transaction's last insert.
pub fn add(db: &mut Db, topic: Topic, url: &str) -> Result<()> {
    let (table, now) = (&db.tables.webhooks, second(db.now()));
    db.send(format!("INSERT INTO {table} (event, url, created_at) VALUES ('{topic}', {}, {now})", Text(url)))
}

/// The one with this id, or all of them.
pub fn find(db: &mut Db, id: Option<u64>) -> Result<Vec<Webhook>> {
    let filter = id.map_or_default(|id| format!("WHERE id = {id}"));
    db.rows(format!("SELECT id, event, url, created_at FROM {} {filter} ORDER BY id", db.tables.webhooks), |mut row| {
        Webhook { id: row.get(), event: row.get(), url: row.get(), created_at: row.get() }
    })
}

pub fn delete(db: &mut Db, id: u64) -> Result<()> {
    db.send(format!("DELETE FROM {} WHERE id = {id}", db.tables.webhooks))
}

/// A subquery for the `Topics` that have a webhook.
pub fn topics(db: &Db) -> String {
    let names = list(Topic::VARIANTS.iter().map(Text));
    format!("(SELECT BIT_OR(1 << FIELD(event, {names})) >> 1 FROM {})", db.tables.webhooks)
}

fn waiting() -> String {
    format!("status = 'pending' AND queue = '{CALLBACK_QUEUE}' AND lane = {}", jobs::lane(DELIVERY_PRIORITY))
}

/// Puts off the deliveries of one webhook, which their handler names.
pub fn postpone(db: &mut Db, handler: &str, until: Time) -> Result<()> {
    let (table, until) = (&db.tables.jobs, At(until));
    db.send(format!(
        "UPDATE {table} FORCE INDEX (by_turn) SET available_at = {until} WHERE {} AND available_at < {until} AND handler = {}",
        waiting(),
        Text(handler)
    ))
}

/// Deletes up to `most` deliveries that have waited since `cutoff`, and returns how many.
pub fn expire(db: &mut Db, cutoff: Time, most: usize) -> Result<u64> {
    let query = format!(
        "SELECT id FROM {} FORCE INDEX (by_turn) WHERE {} AND created_at < {} LIMIT {most}",
        db.tables.jobs,
        waiting(),
        second(cutoff)
    );
    let ids = db.rows(query, |mut row| row.get())?;
    jobs::delete_rows(db, &ids).map(|()| ids.len() as u64)
}
