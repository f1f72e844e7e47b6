//! Converts state machines, each with its definition.

use std::sync::Arc;

use super::chunk::{Chunk, parse};
use super::definition::may_keep_hash;
use super::history;
use crate::client::history::Subject;
use crate::model::{Error, Machine, MachineDefinition, MachineStatus, Result, json, limits};
use crate::store::legacy::copies;
use crate::store::legacy::machines::{self as old_machines, OldMachine};
use crate::store::tables::machines;
use crate::store::{Key, Keyed};

fn converted(chunk: &mut Chunk, old: OldMachine) -> Result<Machine> {
    let damaged = |error| Error::Invalid(format!("Its definition is damaged: {error}."));
    let definition: MachineDefinition = serde_json::from_str(&old.definition).map_err(damaged)?;
    let mut definition = MachineDefinition { name: old.name, ..definition }.checked()?;
    definition.resolve_policies(|class| Ok::<_, Error>(chunk.host.policy(class)))?;
    let state = parse("state", &old.state)?;
    limits::state("state", &state, chunk.store.data_bytes())?;
    Ok(Machine { definition: Arc::new(definition), state, ..old.machine })
}

fn load(chunk: &mut Chunk) -> Result<Vec<Machine>> {
    let rows = old_machines::load(chunk.store, &chunk.slice)?;
    Ok(chunk.convert_each(rows, |old| old.machine.id, converted))
}

pub fn check(chunk: &mut Chunk) -> Result<()> {
    load(chunk).map(drop)
}

pub fn convert(chunk: &mut Chunk) -> Result<()> {
    let mut all = load(chunk)?;
    for machine in &mut all {
        if !may_keep_hash(chunk.store, &machine.hash, json(&machine.definition).get())? {
            machine.hash = machine.definition.hash();
        }
        machines::insert(chunk.store, machine)?;
    }
    let key =
        |machine: &Machine| Some((Key::idempotent(Keyed::Machine, machine.idempotency_key.as_ref()?), machine.id));
    copies::give_keys(chunk.store, all.iter().filter_map(key))?;
    let open =
        all.iter().filter(|machine| !matches!(machine.status, MachineStatus::Completed | MachineStatus::Cancelled));
    history::checkpoints(chunk, open.map(|machine| (Subject::Machine(machine.id), &machine.state)))
}
