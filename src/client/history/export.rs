//! A workflow as a document that can be replayed elsewhere.

use serde::{Deserialize, Serialize};

use super::trace::{self, Bundle};
use crate::engine::Undo;
use crate::model::{Definition, Progress, Result, State, Time, Tree, WorkflowId, json};
use crate::store::Store;
use crate::store::tables::undos;

/// What a replay needs beyond the keys that Queuety 0.22 exports.
/// It is exported as one JSON string, so that neither PHP's arrays nor an editor can reshape it.
#[derive(Default, Serialize, Deserialize)]
pub struct Inner {
    pub definition: Definition,
    /// The reserved keys of the state that came with the initial payload.
    pub reserved: State,
    pub progress: Progress,
    pub deadline: Option<Time>,
    pub undos: Vec<Undo>,
}

pub fn export(store: &mut Store, id: WorkflowId) -> Result<Tree> {
    let Bundle { flow, parts, .. } = trace::bundle(store, id, "key")?;
    let (undos, now) = store.retry_idempotent(|store| Ok((undos::all(store, id)?, store.now())))?;
    let row = (trace::workflow_row(&flow).with("definition_version", &flow.plan.definition_version))
        .with("definition_hash", &flow.plan.hash)
        .with("idempotency_key", &flow.idempotency_key);
    let reserved = flow.state.changes_from(&flow.state.public());
    let (definition, progress) = (Definition::clone(&flow.plan), flow.at.progress);
    let inner = Inner { definition, reserved, progress, deadline: flow.at.deadline, undos };
    let about = [
        ("exported_at", Tree::of(&now.whole_second().utc().to_rfc3339())),
        ("queuety_version", Tree::of(&env!("CARGO_PKG_VERSION"))),
        ("engine", Tree::of(&json(&inner).get())),
    ];
    Ok(Tree::map([("workflow", Tree::State(row))].into_iter().chain(parts).chain(about)))
}
