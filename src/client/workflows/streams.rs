//! The chunks that streaming steps have yielded.

use crate::model::{Job, Result};
use crate::store::Store;
use crate::store::tables::chunks::{self, Chunk};
use crate::{invalid, refuse};

/// The chunks that earlier attempts have saved, for a job that is about to continue from them.
pub fn saved(store: &mut Store, job: &Job) -> Result<Vec<Chunk>> {
    store.retry_idempotent(|store| {
        if let Some(place) = job.place {
            chunks::inherit(store, job.id, place)?;
        }
        chunks::of_job(store, job.id)
    })
}

/// Stores a chunk. If `claimed` is given, the chunk is refused once that claim is lost.
pub fn append(store: &mut Store, chunk: &Chunk, claimed: Option<&Job>) -> Result<()> {
    store.retry_idempotent(|store| {
        // Half the limit, since the chunk is sent as hexadecimal.
        let (size, most) = (chunk.content.len(), store.data_bytes() / 2);
        if size > most {
            invalid!("The chunk is too large: {size} bytes, and the limit is {most}.");
        }
        if !chunks::put(store, chunk, claimed)? {
            refuse!("Job {} has been stopped, or taken over by another worker.", chunk.job);
        }
        Ok(())
    })
}
