//! Idempotency keys. They ignore letter case, and nothing else, which no collation promises.

use sha2::{Digest, Sha256};

use super::Db;
use crate::model::{Result, WorkflowId};

pub(super) fn digest(key: &str) -> String {
    format!("X'{}'", hex::encode(Sha256::digest(key.to_lowercase())))
}

pub fn find(db: &mut Db, key: &str) -> Result<Option<WorkflowId>> {
    let query =
        format!("SELECT workflow_id FROM {} WHERE key_hash = {}", db.tables.workflow_dispatch_keys, digest(key));
    Ok(db.row(query)?.map(|mut row| row.get()))
}

/// Fails with a duplicate key if another dispatch was first. The transaction is then run again, and finds it.
pub fn take(db: &mut Db, key: &str, workflow: WorkflowId) -> Result<()> {
    db.send(format!("INSERT INTO {} VALUES ({}, {workflow})", db.tables.workflow_dispatch_keys, digest(key)))
}
