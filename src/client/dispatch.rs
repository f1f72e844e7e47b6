use std::sync::Arc;

use crate::engine::check_start;
use crate::model::{Plan, Result, Settings, State, Workflow, WorkflowId, limits};
use crate::store::keys::{self, Key};
use crate::store::{Db, Session, definitions};

/// Returns the workflow that has the idempotency key already, if one has.
pub fn one(
    db: &mut Db,
    settings: &Settings,
    plan: &Arc<Plan>,
    state: &State,
    key: Option<&Arc<str>>,
) -> Result<WorkflowId> {
    let hash = key.map(|key| Key::idempotent("workflow", key));
    db.transact(|db| {
        if let Some(existing) = hash.as_ref().map(|hash| keys::lock(db, hash)).transpose()?.flatten() {
            return Ok(existing);
        }
        let id = start(db, settings, plan, std::slice::from_ref(state), key)?[0];
        hash.as_ref().map(|hash| keys::give(db, hash, id)).transpose()?;
        Ok(id)
    })
}

/// Stores a definition ahead of the workflows that will use it.
pub fn definition(db: &mut Db, plan: &Arc<Plan>) -> Result<()> {
    db.read(|db| definitions::store(db, plan))
}

/// All of them or none.
pub fn many(db: &mut Db, settings: &Settings, plan: &Arc<Plan>, states: &[State]) -> Result<Vec<WorkflowId>> {
    // In parts, so that memory is spent on the payloads alone.
    db.transact(|db| {
        states.chunks(2000).try_fold(Vec::new(), |mut ids, part| {
            ids.extend(start(db, settings, plan, part, None)?);
            Ok(ids)
        })
    })
}

fn start(
    db: &mut Db,
    settings: &Settings,
    plan: &Arc<Plan>,
    states: &[State],
    key: Option<&Arc<str>>,
) -> Result<Vec<WorkflowId>> {
    let mut ledger = super::ledger(db, settings);
    let flows = states.iter().map(|state| {
        limits::state("state", state, db.data_bytes())?;
        check_start(plan, state, ledger.now)?;
        Ok(Workflow { idempotency_key: key.cloned(), ..Workflow::new(plan.clone(), state.clone(), ledger.now) })
    });
    let flows = flows.collect::<Result<_>>()?;
    let mut session = Session::new(db, None);
    let ids = ledger.start(&mut session, flows)?;
    super::aftermath::settle(&mut ledger, &mut session)?;
    Ok(ids)
}
