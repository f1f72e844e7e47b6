//! The chunks that streaming steps have yielded.

use crate::model::{Job, Result};
use crate::store::Db;
use crate::store::tables::chunks::{self, Chunk};
use crate::{invalid, refuse};

/// What earlier attempts have saved, for a job that is about to go on from there.
pub fn saved(db: &mut Db, job: &Job) -> Result<Vec<Chunk>> {
    db.read(|db| {
        if let Some(place) = job.place {
            chunks::inherit(db, job.id, place)?;
        }
        chunks::of_job(db, job.id)
    })
}

/// Given the `claimed` job, it refuses the chunk once that claim is gone.
pub fn append(db: &mut Db, chunk: &Chunk, claimed: Option<&Job>) -> Result<()> {
    db.read(|db| {
        // It is sent as hexadecimal.
        let (size, most) = (chunk.content.len(), db.data_bytes() / 2);
        if size > most {
            invalid!("The chunk is too large: {size} bytes, and the limit is {most}.");
        }
        if !chunks::put(db, chunk, claimed)? {
            refuse!("Job {} has been stopped, or taken over by another worker.", chunk.job);
        }
        Ok(())
    })
}
