//! Pausing and resuming queues.

use std::sync::Arc;

use crate::model::Result;
use crate::store::Db;
use crate::store::tables::queue_states;

pub fn pause(db: &mut Db, queue: &str) -> Result<()> {
    db.read(|db| queue_states::pause(db, queue))
}

pub fn resume(db: &mut Db, queue: &Arc<str>) -> Result<()> {
    db.read(|db| queue_states::resume(db, queue))
}

pub fn is_paused(db: &mut Db, queue: &Arc<str>) -> Result<bool> {
    db.read(|db| Ok(queue_states::open_among(db, std::slice::from_ref(queue))?.read(db)?.is_empty()))
}
