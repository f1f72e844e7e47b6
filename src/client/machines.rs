//! Starting state machines, moving them, and showing them.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use crate::engine::machine::MachineUpdate;
use crate::model::{
    ActionPayload, GuardResult, JobStatus, Machine, MachineDefinition, MachineEvent, MachineId, MachineStatus, Report,
    Result, State, Time, limits,
};
use crate::store::tables::keys::Idempotency;
use crate::store::tables::{jobs, logs, machines};
use crate::store::{Keyed, Lock, Store};

/// Starts a state machine and returns its id. If a machine already has the idempotency key, returns that one's id.
pub fn dispatch(
    store: &mut Store,
    definition: &Arc<MachineDefinition>,
    state: &State,
    key: Option<&Arc<str>>,
) -> Result<MachineId> {
    let hash = definition.hash();
    store.transact(|store| {
        let idempotency = Idempotency::lock(store, Keyed::Machine, key.map(|key| &**key), &definition.name)?;
        if let Some(existing) = idempotency.owner {
            return Ok(existing);
        }
        // Half the limit, since the machine's first event stores the state twice.
        limits::state("state", state, store.data_bytes() / 2)?;
        let mut machine = Machine {
            definition: definition.clone(),
            hash: hash.clone(),
            current_state: definition.initial_state.clone().unwrap_or_default(),
            state: state.clone(),
            idempotency_key: key.cloned(),
            started_at: store.now(),
            updated_at: store.now(),
            ..Machine::default()
        };
        machine.id = machines::insert(store, &machine)?;
        let (id, mut first) = (machine.id, MachineUpdate::new(machine, store.now()));
        first.start();
        save(store, vec![first])?;
        idempotency.give(store, id).map(|()| id)
    })
}

pub fn one(store: &mut Store, id: MachineId) -> Result<Machine> {
    store.retry_idempotent(|store| machines::one(store, id, Lock::None))
}

/// Applies an event with the guard result that was computed for `seen`. Returns false if the machine has moved since.
pub fn send(store: &mut Store, seen: &Machine, event: &MachineEvent, guard_result: &GuardResult) -> Result<bool> {
    store.transact(|store| {
        let machine = machines::one(store, seen.id, Lock::Update)?;
        if machine.visit != seen.visit {
            return Ok(Ok(false));
        }
        // A quarter of the limit, since the history stores the payload three times in one row.
        limits::state("event's payload", &event.payload, store.data_bytes() / 4)?;
        let mut next = MachineUpdate::new(machine, store.now());
        let received = next.receive(event, guard_result);
        limits::state("state", &next.machine.state, store.data_bytes())?;
        save(store, vec![next]).map(|()| received.map(|()| true))
    })?
}

/// Applies the results of actions' attempts to their machines.
pub(super) fn follow_actions(store: &mut Store, acted: &[(Report, JobStatus)]) -> Result<()> {
    let action_payload = |report: &Report| serde_json::from_str::<ActionPayload>(report.job.payload.as_deref()?).ok();
    let acted = acted.iter().filter_map(|(report, status)| Some((action_payload(report)?, report, *status)));
    let acted = acted.into_group_map_by(|(action_payload, ..)| action_payload.machine_id);
    let locked = machines::load(store, &acted.keys().copied().sorted().collect_vec(), Lock::Update)?;
    let moves = locked.into_iter().map(|machine| {
        let attempts = acted.get(&machine.id).into_iter().flatten();
        let mut next = MachineUpdate::new(machine, store.now());
        attempts.for_each(|(action_payload, report, status)| next.acted(action_payload, report, *status));
        next
    });
    let moves = moves.collect();
    save(store, moves)
}

fn save(store: &mut Store, mut moves: Vec<MachineUpdate>) -> Result<()> {
    machines::update(store, moves.iter().map(|next| &next.machine))?;
    let ids = jobs::add_for_ids(store, &moves.iter().filter_map(|next| next.job.clone()).collect_vec())?;
    moves.iter_mut().filter(|next| next.job.is_some()).zip(ids).for_each(|(next, id)| next.job_stored(id));
    logs::insert(store, &moves.into_iter().flat_map(|next| next.entries).collect_vec())
}

/// The fields of `Queuety\StateMachineState`.
#[derive(Serialize)]
pub struct MachineView {
    machine_id: MachineId,
    name: Arc<str>,
    status: MachineStatus,
    current_state: Arc<str>,
    state: State,
    available_events: Vec<Arc<str>>,
    definition_version: Option<Arc<str>>,
    definition_hash: Arc<str>,
    idempotency_key: Option<Arc<str>>,
    error_message: Option<String>,
    current_action: Option<Arc<str>>,
    terminal_status: Option<MachineStatus>,
}

pub fn status(store: &mut Store, id: MachineId) -> Result<Option<MachineView>> {
    Ok(store.retry_idempotent(|store| machines::find(store, id, Lock::None))?.map(|machine| MachineView {
        available_events: machine.state_definition().transitions.iter().map(|to| to.event.clone()).unique().collect(),
        current_action: machine.state_definition().action_class.clone(),
        terminal_status: machine.state_definition().terminal_status,
        machine_id: machine.id,
        name: machine.definition.name.clone(),
        status: machine.status,
        current_state: machine.current_state,
        state: machine.state,
        definition_version: machine.definition.definition_version.clone(),
        definition_hash: machine.hash,
        idempotency_key: machine.idempotency_key,
        error_message: machine.error,
    }))
}

/// A machine as lists and traces show it.
#[derive(Serialize)]
pub struct MachineSummary {
    id: MachineId,
    name: Arc<str>,
    status: MachineStatus,
    current_state: Arc<str>,
    definition_version: Option<Arc<str>>,
    definition_hash: Arc<str>,
    idempotency_key: Option<Arc<str>>,
    started_at: String,
    updated_at: String,
    completed_at: Option<String>,
    failed_at: Option<String>,
}

pub(super) fn summary(machine: &Machine) -> MachineSummary {
    let ended =
        |failed| machine.ended_at.filter(|_| (machine.status == MachineStatus::Failed) == failed).map(Time::text);
    MachineSummary {
        id: machine.id,
        name: machine.definition.name.clone(),
        status: machine.status,
        current_state: machine.current_state.clone(),
        definition_version: machine.definition.definition_version.clone(),
        definition_hash: machine.hash.clone(),
        idempotency_key: machine.idempotency_key.clone(),
        started_at: machine.started_at.text(),
        updated_at: machine.updated_at.text(),
        completed_at: ended(false),
        failed_at: ended(true),
    }
}

/// Lists machines, newest first.
pub fn list(store: &mut Store, status: Option<MachineStatus>, most: u64) -> Result<Vec<MachineSummary>> {
    Ok(store.retry_idempotent(|store| machines::list(store, status, most))?.iter().map(summary).collect())
}
