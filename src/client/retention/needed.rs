//! Which workflows must stay, however old they are.

use std::collections::HashSet;

use itertools::Itertools;

use crate::client::CHUNK;
use crate::engine::steps::workflow_wait::ids_in;
use crate::model::{Definition, Result, StepKind, Time, Workflow, WorkflowId};
use crate::store::tables::{definitions, workflows};
use crate::store::{Lock, Store, retention as rows};

/// The workflows that unfinished ones are children of, have started, wait for, or will wait for.
/// The watches alone are not enough: they leave out workflows that had completed when the wait began.
pub fn needed_workflows(store: &mut Store, cutoff: Time) -> Result<HashSet<WorkflowId>> {
    let kin = rows::kept_kin(store, cutoff)?;
    let mut needed: HashSet<_> = kin.iter().filter_map(|(_, parent)| *parent).collect();
    let mut hashes = Vec::new();
    for hash in kin.into_iter().map(|(hash, _)| hash).unique() {
        if definitions::load(store, &hash)?.is_some_and(|plan| names_workflows(&plan)) {
            hashes.push(hash);
        }
    }
    for part in rows::kept_with(store, cutoff, &hashes)?.chunks(CHUNK / 10) {
        for flow in workflows::load(store, part, Lock::None)? {
            let progress = &flow.at.progress;
            needed.extend(progress.workflow_groups.values().chain(&progress.visit.started).flatten());
            add_named(&flow, &flow.plan, &mut needed);
        }
    }
    Ok(needed)
}

fn names_workflows(definition: &Definition) -> bool {
    definition.steps.iter().any(|step| {
        matches!(step.kind, StepKind::WaitForWorkflows(_) | StepKind::StartWorkflows(_))
            || step.child().is_some_and(|child| names_workflows(child))
    })
}

/// Adds the workflows that the definition's steps name, directly or through the state.
/// A child's steps count too, since it will inherit the state.
fn add_named(flow: &Workflow, definition: &Definition, needed: &mut HashSet<WorkflowId>) {
    for step in &definition.steps {
        let key = match &step.kind {
            StepKind::WaitForWorkflows(wait) => {
                needed.extend(wait.workflow_ids.iter().flatten());
                wait.workflow_id_key.as_ref()
            }
            StepKind::StartWorkflows(start) => Some(&start.result_key),
            _ => None,
        };
        needed.extend(key.and_then(|key| ids_in(&flow.state.read(key)?)).into_iter().flatten());
        step.child().into_iter().for_each(|child| add_named(flow, child, needed));
    }
}
