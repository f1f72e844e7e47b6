//! Pausing and resuming queues.

use std::sync::Arc;

use crate::model::Result;
use crate::store::Store;
use crate::store::tables::queue_states;

pub fn pause(store: &mut Store, queue: &str) -> Result<()> {
    store.retry_idempotent(|store| queue_states::pause(store, queue))
}

pub fn resume(store: &mut Store, queue: &Arc<str>) -> Result<()> {
    store.retry_idempotent(|store| queue_states::resume(store, queue))
}

pub fn is_paused(store: &mut Store, queue: &Arc<str>) -> Result<bool> {
    store.retry_idempotent(|store| {
        Ok(queue_states::open_among(store, std::slice::from_ref(queue))?.read(store)?.is_empty())
    })
}
