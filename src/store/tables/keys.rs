//! Keys that only one workflow, job or machine can have at a time.

use crate::model::Result;
use crate::refuse;
use crate::store::connection::sql::Id;
use crate::store::{Key, Keyed, Lock, Store};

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

pub fn owner(store: &mut Store, key: &Key) -> Result<Option<u64>> {
    let query =
        format!("SELECT owner_id FROM {} WHERE key_hash = {}", store.tables.workflow_dispatch_keys, key.literal());
    Ok(store.db.row(query)?.map(|mut row| row.get()).filter(|&id| id != 0))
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

/// An idempotency key, locked until the transaction ends.
pub struct Idempotency {
    /// The workflow or machine that has it already.
    pub owner: Option<u64>,
    free: Vec<Key>,
}

impl Idempotency {
    /// Locks the key, if there is one. Refuses it if a workflow or machine that is not called `name` has it.
    pub fn lock(store: &mut Store, kind: Keyed, key: Option<&str>, name: &str) -> Result<Self> {
        let mut found = Self { owner: None, free: Vec::new() };
        let Some(key) = key else { return Ok(found) };
        // Until the migration is done, a key may be under its old hash, where old processes also look for it.
        let old = store.is_migrating().then(|| Key::idempotent_in_format_1(kind, key));
        for hash in [Key::idempotent(kind, key)].into_iter().chain(old) {
            let Some(id) = lock(store, &hash)? else {
                found.free.push(hash);
                continue;
            };
            let query = format!("SELECT name, idempotency_key FROM {} WHERE id = {id}", store.tables.of(kind));
            match store.db.row(query)?.map(|mut row| (row.name(), row.name())) {
                Some((_, theirs)) if *theirs != *key => {}
                Some((theirs, _)) if *theirs != *name => refuse!(
                    "The idempotency key '{key}' belongs to {kind} {id}, '{theirs}', so '{name}' was not dispatched. \
                     Give '{name}' a key of its own."
                ),
                Some(_) => return found.give(store, id).map(|()| Self { owner: Some(id), free: Vec::new() }),
                None => found.free.push(hash),
            }
        }
        Ok(found)
    }

    pub fn give(self, store: &mut Store, owner: u64) -> Result<()> {
        self.free.iter().try_for_each(|key| give(store, key, owner))
    }
}
