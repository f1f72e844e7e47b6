use std::sync::Arc;

use crate::engine::{Ledger, check_start};
use crate::model::{Plan, Result, Settings, State, UNNUMBERED, Workflow, WorkflowId, limits};
use crate::store::tables::keys::{self, Key};
use crate::store::tables::{definitions, jobs, logs, workflows};
use crate::store::{Db, SqlRecords};

/// Returns the workflow that has the idempotency key already, if one has.
pub fn one(
    db: &mut Db,
    settings: &Settings,
    plan: &Arc<Plan>,
    state: &State,
    key: Option<&Arc<str>>,
) -> Result<WorkflowId> {
    let hash = key.map(|key| Key::idempotent("workflow", key));
    let (id, inserted) = db.transact_insert(|db| {
        if let Some(existing) = hash.as_ref().map(|hash| keys::lock(db, hash)).transpose()?.flatten() {
            return Ok(existing);
        }
        let ledger = crate::client::ledger(db, settings);
        let flow = Workflow { idempotency_key: key.cloned(), ..checked(&ledger, plan, state)? };
        let id = start_one(db, ledger, flow)?;
        hash.as_ref().map(|hash| keys::give(db, hash, id)).transpose()?;
        Ok(id)
    })?;
    Ok(if id == UNNUMBERED { inserted } else { id })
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
            let ledger = crate::client::ledger(db, settings);
            let flows = part.iter().map(|state| checked(&ledger, plan, state)).collect::<Result<_>>()?;
            ids.extend(start(db, ledger, flows)?);
            Ok(ids)
        })
    })
}

fn checked(ledger: &Ledger, plan: &Arc<Plan>, state: &State) -> Result<Workflow> {
    limits::state("state", state, ledger.rules.data_bytes)?;
    check_start(plan, state, ledger.now)?;
    Ok(Workflow::new(plan.clone(), state.clone(), ledger.now))
}

/// Most workflows need no round trip before the commit.
fn start_one(db: &mut Db, ledger: Ledger, mut flow: Workflow) -> Result<WorkflowId> {
    let Some((first_jobs, entries)) = ledger.start_unnumbered(&mut flow) else {
        return Ok(start(db, ledger, vec![flow])?[0]);
    };
    workflows::create_unnumbered(db, &flow)?;
    jobs::add(db, &first_jobs)?;
    logs::insert(db, &entries)?;
    Ok(flow.id)
}

fn start(db: &mut Db, mut ledger: Ledger, flows: Vec<Workflow>) -> Result<Vec<WorkflowId>> {
    let mut records = SqlRecords::new(db, None);
    let ids = ledger.start(&mut records, flows)?;
    crate::client::follow_up::settle(&mut ledger, &mut records)?;
    Ok(ids)
}
