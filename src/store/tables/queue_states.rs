//! The table of paused queues. A queue is paused for as long as it has a row here.

use std::sync::Arc;

use itertools::Itertools;

use crate::model::Result;
use crate::store::connection::sql::Text;
use crate::store::{Store, Ticket};

/// The condition that a queue is not paused.
pub fn is_open(store: &Store, queue: &str) -> String {
    format!("NOT EXISTS (SELECT 1 FROM {} WHERE queue = {})", store.tables.queue_states, Text(queue))
}

/// The query for which of some queues are not paused.
pub struct Open<'a>(&'a [Arc<str>], Option<Ticket>);

pub fn open_among<'a>(store: &mut Store, queues: &'a [Arc<str>]) -> Result<Open<'a>> {
    let query = format!("SELECT {}", queues.iter().map(|queue| is_open(store, queue)).format(", "));
    Ok(Open(queues, (!queues.is_empty()).then(|| store.db.select(query)).transpose()?))
}

impl Open<'_> {
    pub fn read(self, store: &mut Store) -> Result<Vec<Arc<str>>> {
        let Some(ticket) = self.1 else { return Ok(Vec::new()) };
        let mut row = store.db.reply(ticket)?.rows.pop().unwrap_or_default();
        Ok(self.0.iter().filter(|_| row.flag()).cloned().collect())
    }
}

pub fn pause(store: &mut Store, queue: &str) -> Result<()> {
    store.db.send(format!("INSERT IGNORE INTO {} VALUES ({}, UTC_TIMESTAMP())", store.tables.queue_states, Text(queue)))
}

pub fn resume(store: &mut Store, queue: &Arc<str>) -> Result<()> {
    store.wakeups.insert(queue.clone());
    store.db.send(format!("DELETE FROM {} WHERE queue = {}", store.tables.queue_states, Text(queue)))
}
