//! The table of paused queues. A queue is paused for as long as it has a row here, under any spelling.

use std::collections::HashSet;
use std::sync::Arc;

use crate::model::{Result, queue_key};
use crate::store::connection::sql::{Text, list, spells_queue};
use crate::store::{Store, Ticket};

/// The condition that a queue is not paused. It reads the whole table, so many queues need `open_among`.
pub fn is_open(store: &Store, queue: &str) -> String {
    format!("NOT EXISTS (SELECT 1 FROM {} WHERE {})", store.tables.queue_states, spells_queue(queue))
}

/// The query for which of some queues are not paused.
pub struct Open<'a>(&'a [Arc<str>], Option<Ticket>);

pub fn open_among<'a>(store: &mut Store, queues: &'a [Arc<str>]) -> Result<Open<'a>> {
    let query = format!(
        "SELECT queue FROM {} WHERE queue COLLATE utf8mb4_general_ci IN ({})",
        store.tables.queue_states,
        list(queues.iter().map(Text))
    );
    Ok(Open(queues, (!queues.is_empty()).then(|| store.db.select(query)).transpose()?))
}

impl Open<'_> {
    pub fn read(self, store: &mut Store) -> Result<Vec<Arc<str>>> {
        let Some(ticket) = self.1 else { return Ok(Vec::new()) };
        let paused: HashSet<_> = store.db.reply(ticket)?.rows.iter_mut().map(|row| queue_key(&row.name())).collect();
        Ok(self.0.iter().filter(|queue| paused.is_empty() || !paused.contains(&queue_key(queue))).cloned().collect())
    }
}

pub fn pause(store: &mut Store, queue: &str) -> Result<()> {
    store.db.send(format!("INSERT IGNORE INTO {} VALUES ({}, UTC_TIMESTAMP())", store.tables.queue_states, Text(queue)))
}

pub fn resume(store: &mut Store, queue: &Arc<str>) -> Result<()> {
    store.wakeups.insert(queue.clone());
    store.db.send(format!("DELETE FROM {} WHERE {}", store.tables.queue_states, spells_queue(queue)))
}
