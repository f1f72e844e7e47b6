//! Keys that only one workflow, job or machine can have at a time.

use sha2::{Digest, Sha256};

use crate::model::Result;
use crate::store::connection::sql::Id;
use crate::store::{Lock, Store};

/// A key's SHA-256 hash. Keys are stored hashed, since no collation compares them in just the way they need.
#[derive(Clone)]
pub struct Key(pub String);

impl Key {
    pub fn of(text: &str) -> Self {
        Self(hex::encode(Sha256::digest(text)))
    }

    /// Idempotency keys ignore letter case, and nothing else.
    pub fn idempotent(owner: &str, key: &str) -> Self {
        Self::of(&format!("{owner}:{}", key.to_lowercase()))
    }

    /// The key that a `unique()` job shares with its duplicates.
    pub fn unique_job(handler: &str, payload: &str) -> Self {
        Self::of(&format!("job:{handler}\0{payload}"))
    }

    pub fn literal(&self) -> String {
        format!("X'{}'", hex::encode(hex::decode(&self.0).unwrap_or_default()))
    }
}

/// Returns the id of the key's owner. If it has none, the key stays locked until the caller has given it one.
pub fn lock(store: &mut Store, key: &Key) -> Result<Option<u64>> {
    let (table, key) = (&store.tables.workflow_dispatch_keys, key.literal());
    store.db.send(format!("INSERT INTO {table} VALUES ({key}, 0) ON DUPLICATE KEY UPDATE owner_id = owner_id"))?;
    Ok(store
        .db
        .row(Lock::Update.on(format!("SELECT owner_id FROM {table} WHERE key_hash = {key}")))?
        .and_then(|mut row| row.maybe())
        .filter(|&id| id != 0))
}

pub fn give(store: &mut Store, key: &Key, owner: u64) -> Result<()> {
    store.db.send(format!(
        "UPDATE {} SET owner_id = {} WHERE key_hash = {}",
        store.tables.workflow_dispatch_keys,
        Id(owner),
        key.literal()
    ))
}

pub fn free(store: &mut Store, key: &Key, owner: u64) -> Result<()> {
    store.db.send(format!(
        "DELETE FROM {} WHERE key_hash = {} AND owner_id = {owner}",
        store.tables.workflow_dispatch_keys,
        key.literal()
    ))
}
