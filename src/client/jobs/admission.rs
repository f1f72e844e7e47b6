//! Gates that only a running job knows of: those of its middleware, and those that the worker's code sets.

use crate::model::{Gate, Job, JobId, Result};
use crate::refuse;
use crate::store::Db;
use crate::store::tables::{gates, jobs};

/// Takes a place at every gate, or at none and returns the first that is full.
pub fn pass(db: &mut Db, job: &Job, wanted: &[Gate]) -> Result<Option<Gate>> {
    db.transact(|db| {
        // Nothing would free a place that was taken for a claim that is gone.
        if let Some(claim) = job.claim
            && jobs::fence(db, &[job.id], claim.worker)?.read(db)?.is_empty()
        {
            refuse!("Job {} has been taken from this worker.", job.id);
        }
        for gate in wanted {
            if !gate.has_room(gates::lock(db, gate)?.taken) {
                return Ok(Some(gate.clone()));
            }
        }
        wanted.iter().try_for_each(|gate| gates::take_place(db, gate, job.id)).map(|()| None)
    })
}

/// Takes a place whether or not there is one.
pub fn count(db: &mut Db, gate: &Gate) -> Result<()> {
    db.transact(|db| gates::take_place(db, gate, 0))
}

pub fn has_room(db: &mut Db, gate: &Gate) -> Result<bool> {
    db.read(|db| Ok(gate.has_room(gates::peek(db, gate)?.taken)))
}

/// For a holder that no worker settles.
pub fn leave(db: &mut Db, holder: JobId) -> Result<()> {
    db.transact(|db| gates::release(db, &[holder]))
}
