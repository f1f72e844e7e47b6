//! Storing and showing a workflow's artifacts.

use std::sync::Arc;

use serde::Serialize;
use serde_json::value::RawValue;

use crate::model::{Error, Fault, Json, Result, State, WorkflowId, json, limits};
use crate::store::Db;
use crate::store::tables::artifacts::{self, Artifact};
use crate::store::tables::workflows;

pub const JSON: &str = "json";

pub fn put(db: &mut Db, artifact: &Artifact) -> Result<()> {
    let stored = db.read(|db| check(db, artifact).and_then(|()| artifacts::put_if_owned(db, artifact)));
    let refused = stored.as_ref().is_err_and(|error| error.fault() == Some(Fault::Other));
    if refused && db.read(|db| workflows::statuses(db, &[artifact.workflow], false))?.is_empty() {
        return Err(Error::unknown_workflow(artifact.workflow));
    }
    stored
}

pub fn check(db: &Db, artifact: &Artifact) -> Result<()> {
    let metadata = artifact.metadata.encode();
    limits::data("artifact's metadata", &metadata, db.data_bytes() / 2)?;
    let room = db.data_bytes().saturating_sub(metadata.len() * 2);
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

pub fn find(db: &mut Db, workflow: WorkflowId, key: Option<&str>, with_content: bool) -> Result<Vec<ArtifactView>> {
    Ok(db.read(|db| artifacts::find(db, workflow, key, with_content))?.into_iter().map(ArtifactView::from).collect())
}
