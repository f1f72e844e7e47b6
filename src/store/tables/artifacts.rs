//! Named outputs of workflows, kept apart from their state.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

use itertools::Itertools;

use crate::model::{Result, State, Time, WorkflowId};
use crate::store::connection::sql::{Opt, Text, second};
use crate::store::{Store, Ticket};

#[derive(Clone, Debug, Default)]
pub struct Artifact {
    pub id: u64,
    pub workflow: WorkflowId,
    pub key: Arc<str>,
    pub kind: Arc<str>,
    /// JSON if the kind is `json`.
    pub content: Option<String>,
    pub metadata: State,
    pub step: Option<u32>,
    pub created_at: Time,
    pub updated_at: Time,
}

/// Stores an artifact, replacing any that its workflow has under the same key.
pub fn put(store: &mut Store, artifact: &Artifact) -> Result<()> {
    put_under(store, artifact.workflow, artifact)
}

/// As `put`, but checks in the same round trip that the workflow exists. If not, the insert fails, since the column
/// takes no `NULL`. A subquery would lock the workflow's row, and so wait for whoever is updating it.
pub fn put_if_owned(store: &mut Store, artifact: &Artifact) -> Result<()> {
    store.db.send(format!(
        "SELECT MAX(id) INTO @queuety_owner FROM {} WHERE id = {}",
        store.tables.workflows, artifact.workflow
    ))?;
    put_under(store, "@queuety_owner", artifact)
}

fn put_under(store: &mut Store, workflow: impl Display, artifact: &Artifact) -> Result<()> {
    let Artifact { key, kind, content, metadata, step, .. } = artifact;
    store.db.send(format!(
        "INSERT INTO {} (workflow_id, artifact_key, kind, content, metadata, step_index, created_at, updated_at) \
         VALUES ({workflow}, {}, {}, {}, {}, {}, {now}, {now}) ON DUPLICATE KEY UPDATE kind = VALUES(kind), content = VALUES(content), \
         metadata = VALUES(metadata), step_index = VALUES(step_index), updated_at = VALUES(updated_at)",
        store.tables.artifacts,
        Text(key),
        Text(kind),
        Text(content.as_deref().unwrap_or_default()),
        Text(metadata.encode()),
        Opt(*step),
        now = second(store.now())
    ))
}

/// A workflow's artifacts in key order, or only the one with `key`.
pub fn find(store: &mut Store, workflow: WorkflowId, key: Option<&str>, with_content: bool) -> Result<Vec<Artifact>> {
    let query = format!(
        "SELECT id, artifact_key, kind, {}, metadata, step_index, created_at, updated_at FROM {} WHERE workflow_id = {workflow} {} \
         ORDER BY artifact_key",
        if with_content { "content" } else { "NULL" },
        store.tables.artifacts,
        key.map_or_default(|key| format!("AND artifact_key = {}", Text(key)))
    );
    store.db.rows(query, |mut row| Artifact {
        workflow,
        id: row.get(),
        key: row.name(),
        kind: row.name(),
        content: row.string(),
        metadata: row.json().unwrap_or_default(),
        step: row.maybe(),
        created_at: row.time().unwrap_or_default(),
        updated_at: row.time().unwrap_or_default(),
    })
}

/// Queries for the keys of workflows' artifacts, which can share a round trip with others.
pub struct Keys(Vec<Ticket>);

pub fn keys(store: &mut Store, workflows: &[WorkflowId]) -> Result<Keys> {
    let table = &store.tables.artifacts;
    let query = |ids: &str| {
        format!(
            "SELECT workflow_id, artifact_key FROM {table} WHERE workflow_id IN ({ids}) ORDER BY workflow_id, artifact_key"
        )
    };
    store.db.select_for_ids(workflows, query).map(Keys)
}

impl Keys {
    pub fn read(self, store: &mut Store) -> Result<HashMap<WorkflowId, Vec<Arc<str>>>> {
        Ok(store.db.all_rows(self.0)?.into_iter().map(|mut row| (row.get(), row.name())).into_group_map())
    }
}

pub fn delete(store: &mut Store, workflow: WorkflowId, key: &str) -> Result<()> {
    store.db.send(format!(
        "DELETE FROM {} WHERE workflow_id = {workflow} AND artifact_key = {}",
        store.tables.artifacts,
        Text(key)
    ))
}
