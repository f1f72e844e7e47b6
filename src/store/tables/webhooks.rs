//! The webhooks table, and the queued jobs that deliver to its URLs.

use std::time::{Duration, Instant};

use serde::Serialize;
use strum::VariantNames;

use super::jobs;
use crate::model::{CALLBACK_QUEUE, DELIVERY_PRIORITY, Result, Time, Topic, Topics};
use crate::store::Store;
use crate::store::connection::sql::{At, Text, list, second};

/// How long a worker caches the topics that have a webhook. Reading them costs a tenth of a commit.
pub const TRUSTED_FOR: Duration = Duration::from_millis(20);

/// A worker's last reading of the topics that have a webhook.
#[derive(Default)]
pub struct TopicCache {
    pub topics: Topics,
    pub(super) read_at: Option<Instant>,
}

impl TopicCache {
    pub fn is_fresh(&self) -> bool {
        self.read_at.is_some_and(|at| at.elapsed() < TRUSTED_FOR)
    }
}

#[derive(Serialize)]
pub struct Webhook {
    pub id: u64,
    pub event: String,
    pub url: String,
    pub created_at: String,
    /// Empty until it is first needed, in a webhook from before version 0.2.
    #[serde(skip)]
    pub secret: String,
}

/// Inserts a webhook. Its id is the transaction's last insert id.
pub fn add(store: &mut Store, topic: Topic, url: &str, secret: &str) -> Result<()> {
    let (table, now) = (&store.tables.webhooks, second(store.now()));
    store.db.send(format!(
        "INSERT INTO {table} (event, url, created_at, secret) VALUES ('{topic}', {}, {now}, {})",
        Text(url),
        Text(secret)
    ))
}

/// Gives a webhook this secret unless it has one, and returns the one that it has now.
pub fn offer_secret(store: &mut Store, id: u64, secret: &str) -> Result<Option<String>> {
    let table = &store.tables.webhooks;
    store.db.send(format!("UPDATE {table} SET secret = {} WHERE id = {id} AND secret = ''", Text(secret)))?;
    // A locking read, since a caller's snapshot would not show the secret of a process that came first.
    Ok(store.db.row(format!("SELECT secret FROM {table} WHERE id = {id} FOR UPDATE"))?.and_then(|mut row| row.string()))
}

/// The webhook with this id, or all webhooks.
pub fn find(store: &mut Store, id: Option<u64>) -> Result<Vec<Webhook>> {
    let filter = id.map_or_default(|id| format!("WHERE id = {id}"));
    store.db.rows(
        format!("SELECT id, event, url, created_at, secret FROM {} {filter} ORDER BY id", store.tables.webhooks),
        |mut row| Webhook { id: row.get(), event: row.get(), url: row.get(), created_at: row.get(), secret: row.get() },
    )
}

pub fn delete(store: &mut Store, id: u64) -> Result<()> {
    store.db.send(format!("DELETE FROM {} WHERE id = {id}", store.tables.webhooks))
}

/// A subquery for the `Topics` that have a webhook.
pub fn topics(store: &Store) -> String {
    let names = list(Topic::VARIANTS.iter().map(Text));
    format!("(SELECT BIT_OR(1 << FIELD(event, {names})) >> 1 FROM {})", store.tables.webhooks)
}

fn waiting() -> String {
    format!("status = 'pending' AND queue = '{CALLBACK_QUEUE}' AND lane = {}", jobs::lane(DELIVERY_PRIORITY))
}

/// Postpones one webhook's queued deliveries, which are recognized by their handler name.
pub fn postpone(store: &mut Store, handler: &str, until: Time) -> Result<()> {
    let (table, until) = (&store.tables.jobs, At(until));
    store.db.send(format!(
        "UPDATE {table} FORCE INDEX (by_turn) SET available_at = {until} WHERE {} AND available_at < {until} AND handler = {}",
        waiting(),
        Text(handler)
    ))
}

/// Deletes up to `most` deliveries that have waited since `cutoff`, and returns how many.
pub fn expire(store: &mut Store, cutoff: Time, most: usize) -> Result<u64> {
    let query = format!(
        "SELECT id FROM {} FORCE INDEX (by_turn) WHERE {} AND created_at < {} LIMIT {most}",
        store.tables.jobs,
        waiting(),
        second(cutoff)
    );
    let ids = store.db.rows(query, |mut row| row.get())?;
    jobs::delete_rows(store, &ids).map(|()| ids.len() as u64)
}
