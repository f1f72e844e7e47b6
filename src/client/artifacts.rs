//! Storing and showing a workflow's artifacts.

use serde_json::value::RawValue;

use crate::model::{Error, Result, State, WorkflowId, limits};
use crate::store::artifacts::{self, Artifact};
use crate::store::{Db, workflows};

pub const JSON: &str = "json";

pub fn put(db: &mut Db, artifact: &Artifact) -> Result<()> {
    db.read(|db| {
        if workflows::standings(db, &[artifact.workflow], false)?.is_empty() {
            return Err(Error::unknown_workflow(artifact.workflow));
        }
        store(db, artifact)
    })
}

pub(super) fn store(db: &mut Db, artifact: &Artifact) -> Result<()> {
    let metadata = artifact.metadata.encode();
    limits::data("artifact's metadata", &metadata, db.data_bytes() / 2)?;
    let room = db.data_bytes().saturating_sub(metadata.len() * 2);
    limits::data("artifact", artifact.content.as_deref().unwrap_or_default(), room)?;
    artifacts::put(db, artifact)
}

pub fn find(db: &mut Db, workflow: WorkflowId, key: Option<&str>, with_content: bool) -> Result<Vec<State>> {
    Ok(db.read(|db| artifacts::find(db, workflow, key, with_content))?.into_iter().map(view).collect())
}

fn view(artifact: Artifact) -> State {
    let view = State::of("id", &artifact.id)
        .with("workflow_id", &artifact.workflow)
        .with("key", &artifact.key)
        .with("kind", &artifact.kind)
        .with("step_index", &artifact.step)
        .with("metadata", &artifact.metadata)
        .with("created_at", &artifact.created_at.text())
        .with("updated_at", &artifact.updated_at.text());
    match artifact.content {
        Some(content) if *artifact.kind == *JSON => view.with("content", &RawValue::from_string(content).ok()),
        Some(content) => view.with("content", &content),
        None => view,
    }
}
