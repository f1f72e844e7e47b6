//! Storing and showing a workflow's artifacts.

use std::sync::Arc;

use serde::Serialize;
use serde_json::value::RawValue;

use crate::model::{Error, Fault, Json, Result, State, WorkflowId, json, limits};
use crate::store::Store;
use crate::store::tables::artifacts::{self, Artifact};
use crate::store::tables::workflows;

pub const JSON: &str = "json";

pub fn put(store: &mut Store, artifact: &Artifact) -> Result<()> {
    let stored =
        store.retry_idempotent(|store| check(store, artifact).and_then(|()| artifacts::put_if_owned(store, artifact)));
    let refused = stored.as_ref().is_err_and(|error| error.fault() == Some(Fault::Other));
    if refused && store.retry_idempotent(|store| workflows::statuses(store, &[artifact.workflow], false))?.is_empty() {
        return Err(Error::unknown_workflow(artifact.workflow));
    }
    stored
}

pub fn check(store: &Store, artifact: &Artifact) -> Result<()> {
    let metadata = artifact.metadata.encode();
    limits::data("artifact's metadata", &metadata, store.data_bytes() / 2)?;
    let room = store.data_bytes().saturating_sub(metadata.len() * 2);
    limits::data("artifact", artifact.content.as_deref().unwrap_or_default(), room)
}

#[derive(Serialize)]
pub struct ArtifactView {
    id: u64,
    workflow_id: WorkflowId,
    key: Arc<str>,
    kind: Arc<str>,
    step_index: Option<u32>,
    metadata: State,
    created_at: String,
    updated_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Json>,
}

impl From<Artifact> for ArtifactView {
    fn from(Artifact { id, workflow, key, kind, content, metadata, step, created_at, updated_at }: Artifact) -> Self {
        let content = content.map(|content| match &*kind {
            JSON => RawValue::from_string(content).unwrap_or_default().into(),
            _ => json(&content),
        });
        let (created_at, updated_at) = (created_at.text(), updated_at.text());
        Self { id, workflow_id: workflow, key, kind, step_index: step, metadata, created_at, updated_at, content }
    }
}

pub fn find(
    store: &mut Store,
    workflow: WorkflowId,
    key: Option<&str>,
    with_content: bool,
) -> Result<Vec<ArtifactView>> {
    Ok(store
        .retry_idempotent(|store| artifacts::find(store, workflow, key, with_content))?
        .into_iter()
        .map(ArtifactView::from)
        .collect())
}
