//! Taking and freeing places at gates that are known only once a job runs:
//! those of its middleware, and those that the worker's code sets.

use crate::model::{Gate, Job, JobId, Result};
use crate::refuse;
use crate::store::Store;
use crate::store::tables::{gates, jobs};

/// Takes a place at every gate, or at none and returns the first that is full.
pub fn pass(store: &mut Store, job: &Job, wanted: &[Gate]) -> Result<Option<Gate>> {
    store.transact(|store| {
        // Check the claim first, since nothing would free a place that was taken for a lost claim.
        if let Some(claim) = job.claim
            && jobs::fence(store, &[job.id], claim.worker)?.read(store)?.is_empty()
        {
            refuse!("Job {} has been taken from this worker.", job.id);
        }
        for gate in wanted {
            if !gate.has_room(gates::lock(store, gate)?.taken) {
                return Ok(Some(gate.clone()));
            }
        }
        wanted.iter().try_for_each(|gate| gates::take_place(store, gate, job.id)).map(|()| None)
    })
}

/// Takes a place at a gate, even if the gate is full.
pub fn count(store: &mut Store, gate: &Gate) -> Result<()> {
    store.transact(|store| gates::take_place(store, gate, 0))
}

/// A job that has a place at the gate.
pub fn holder(store: &mut Store, gate: &Gate) -> Result<Option<Job>> {
    store.retry_idempotent(|store| {
        let id = gates::holder(store, gate)?;
        Ok(jobs::records(store, id.as_slice())?.pop().map(|record| record.job))
    })
}

pub fn has_room(store: &mut Store, gate: &Gate) -> Result<bool> {
    store.retry_idempotent(|store| Ok(gate.has_room(gates::peek(store, gate)?.taken)))
}

/// Frees the places of a holder whose result no worker commits, such as middleware called outside a worker.
pub fn leave(store: &mut Store, holder: JobId) -> Result<()> {
    store.transact(|store| gates::release(store, &[holder]))
}
