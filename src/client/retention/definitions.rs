//! Deleting the definitions that no workflow or machine uses.

use crate::client::CHUNK;
use crate::model::Result;
use crate::store::Store;
use crate::store::tables::definitions;

/// A walk through the definitions. They have no age, and reading all of a large table in every pass would cost too
/// much. So it starts at a random hash, goes round, and ends early at a chunk that is all in use.
pub struct Sweep {
    after: String,
    has_wrapped: bool,
}

impl Sweep {
    pub fn new() -> Self {
        Self { after: format!("{:08x}", fastrand::u32(..)), has_wrapped: false }
    }

    /// Does one chunk, and returns whether to go on.
    pub fn step(&mut self, store: &mut Store) -> Result<bool> {
        // The indexes that tell what is in use may not exist yet.
        if store.is_migrating() {
            return Ok(false);
        }
        let mut range = definitions::after(store, &self.after, CHUNK)?;
        if range.len() < CHUNK && !self.has_wrapped {
            self.has_wrapped = true;
            range.extend(definitions::after(store, "", CHUNK - range.len())?);
        }
        let is_full = range.len() == CHUNK;
        self.after = range.last().map_or_default(|(hash, _)| hash.clone());
        let unused: Vec<_> = range.into_iter().filter(|(_, is_unused)| *is_unused).map(|(hash, _)| hash).collect();
        if unused.is_empty() {
            return Ok(false);
        }
        store.db.begin()?;
        definitions::delete_unused(store, &unused)?;
        store.db.commit().map(|()| is_full)
    }
}
