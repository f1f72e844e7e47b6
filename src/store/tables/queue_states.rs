//! A queue is paused for as long as it has a row here.

use std::sync::Arc;

use itertools::Itertools;

use crate::model::Result;
use crate::store::connection::sql::Text;
use crate::store::{Db, Ticket};

/// The condition that a queue is not paused.
pub fn is_open(db: &Db, queue: &str) -> String {
    format!("NOT EXISTS (SELECT 1 FROM {} WHERE queue = {})", db.tables.queue_states, Text(queue))
}

/// The query for which of some queues are not paused.
pub struct Open<'a>(&'a [Arc<str>], Option<Ticket>);

pub fn open_among<'a>(db: &mut Db, queues: &'a [Arc<str>]) -> Result<Open<'a>> {
    let query = format!("SELECT {}", queues.iter().map(|queue| is_open(db, queue)).format(", "));
    Ok(Open(queues, (!queues.is_empty()).then(|| db.queue(query)).transpose()?))
}

impl Open<'_> {
    pub fn read(self, db: &mut Db) -> Result<Vec<Arc<str>>> {
        let Some(ticket) = self.1 else { return Ok(Vec::new()) };
        let mut row = db.reply(ticket)?.rows.pop().unwrap_or_default();
        Ok(self.0.iter().filter(|_| row.flag()).cloned().collect())
    }
}

pub fn pause(db: &mut Db, queue: &str) -> Result<()> {
    db.send(format!("INSERT IGNORE INTO {} VALUES ({}, UTC_TIMESTAMP())", db.tables.queue_states, Text(queue)))
}

pub fn resume(db: &mut Db, queue: &Arc<str>) -> Result<()> {
    db.announced.insert(queue.clone());
    db.send(format!("DELETE FROM {} WHERE queue = {}", db.tables.queue_states, Text(queue)))
}
