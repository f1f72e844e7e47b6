//! Dispatching workflows, one at a time or in bulk.

use std::sync::Arc;

use crate::engine::{Ledger, check_start};
use crate::model::{Plan, Result, Settings, State, UNNUMBERED, Workflow, WorkflowId, limits};
use crate::store::tables::keys::Idempotency;
use crate::store::tables::{definitions, jobs, logs, workflows};
use crate::store::{Keyed, NewId, SqlRecords, Store};

/// Dispatches a workflow and returns its id. If a workflow already has the idempotency key, returns that one's id.
pub fn one(
    store: &mut Store,
    settings: &Settings,
    plan: &Arc<Plan>,
    state: &State,
    key: Option<&Arc<str>>,
) -> Result<WorkflowId> {
    let (id, inserted) = store.transact_insert(NewId::Workflow, |store| {
        let idempotency = Idempotency::lock(store, Keyed::Workflow, key.map(|key| &**key), &plan.name)?;
        if let Some(existing) = idempotency.owner {
            return Ok(existing);
        }
        let ledger = crate::client::ledger(store, settings);
        let flow = Workflow { idempotency_key: key.cloned(), ..checked(&ledger, plan, state)? };
        let id = start_one(store, ledger, flow)?;
        idempotency.give(store, id).map(|()| id)
    })?;
    Ok(if id == UNNUMBERED { inserted } else { id })
}

/// Stores a definition ahead of the workflows that will use it.
pub fn definition(store: &mut Store, plan: &Arc<Plan>) -> Result<()> {
    store.retry_idempotent(|store| definitions::save(store, plan))
}

/// Dispatches a workflow for each state, all in one transaction.
pub fn many(store: &mut Store, settings: &Settings, plan: &Arc<Plan>, states: &[State]) -> Result<Vec<WorkflowId>> {
    // Work in parts, so that only the payloads are in memory all at once.
    store.transact(|store| {
        states.chunks(2000).try_fold(Vec::new(), |mut ids, part| {
            let ledger = crate::client::ledger(store, settings);
            let flows = part.iter().map(|state| checked(&ledger, plan, state)).collect::<Result<_>>()?;
            ids.extend(start(store, ledger, flows)?);
            Ok(ids)
        })
    })
}

fn checked(ledger: &Ledger, plan: &Arc<Plan>, state: &State) -> Result<Workflow> {
    limits::state("state", state, ledger.rules.data_bytes)?;
    check_start(plan, state, ledger.now)?;
    Ok(Workflow::new(plan.clone(), state.clone(), ledger.now))
}

/// Starts one workflow. If its first step only adds jobs, as most do, that needs no round trip before the commit.
fn start_one(store: &mut Store, ledger: Ledger, mut flow: Workflow) -> Result<WorkflowId> {
    let Some((first_jobs, entries)) = ledger.start_unnumbered(&mut flow) else {
        return Ok(start(store, ledger, vec![flow])?[0]);
    };
    workflows::create_unnumbered(store, &flow)?;
    jobs::add(store, &first_jobs)?;
    logs::insert(store, &entries)?;
    Ok(flow.id)
}

fn start(store: &mut Store, mut ledger: Ledger, flows: Vec<Workflow>) -> Result<Vec<WorkflowId>> {
    let mut records = SqlRecords::new(store, None);
    let ids = ledger.start(&mut records, flows)?;
    crate::client::follow_up::settle(&mut ledger, &mut records)?;
    Ok(ids)
}
