use std::sync::Arc;

use super::chunk::{Chunk, utc};
use super::definition::may_keep_hash;
use super::position::VISIT;
use super::stages::give_keys;
use super::{Host, history};
use crate::client::history::Subject;
use crate::model::{Chart, Error, Machine, MachineId, MachineStatus, Policy, Result, State, json, limits};
use crate::store::keys::Key;
use crate::store::{Row, machines};

/// It has the hash that 0.22 gave it, if any.
fn read(id: MachineId, mut row: Row, host: &mut dyn Host, room: usize) -> Result<Machine> {
    let damaged = |error| Error::Invalid(format!("Its definition is damaged: {error}."));
    let chart: Chart = serde_json::from_str(&row.name()).map_err(damaged)?;
    let mut chart = Chart { name: row.name(), ..chart }.checked()?;
    for action in chart.states.values().filter_map(|phase| phase.action.as_ref()) {
        let policy = host.policy(&action.class).filter(|policy| *policy != Policy::default());
        chart.policies.extend(policy.map(|policy| (action.class.clone(), policy)));
    }
    let state = State::parse(&row.name()).map_err(|error| Error::Invalid(format!("Its state is damaged. {error}")))?;
    limits::state("state", &state, room)?;
    Ok(Machine {
        id,
        chart: Arc::new(chart),
        state,
        visit: VISIT,
        hash: row.name(),
        status: row.get(),
        current_state: row.name(),
        idempotency_key: row.string().map(Arc::from),
        error: row.string(),
        ended_at: row.time(),
        started_at: row.time().unwrap_or_default(),
        updated_at: row.time().unwrap_or_default(),
    })
}

fn load(chunk: &mut Chunk) -> Result<Vec<Machine>> {
    let query = format!(
        "SELECT id, definition, name, state, definition_hash, status, current_state, idempotency_key, error_message, \
         IF(status = 'failed', failed_at, completed_at), {}, {} FROM {}",
        utc("started_at"),
        utc("updated_at"),
        chunk.rows()
    );
    let room = chunk.db.data_bytes();
    chunk.load(query, |id, row, host| read(id, row, host, room))
}

pub fn check(chunk: &mut Chunk) -> Result<()> {
    load(chunk).map(drop)
}

pub fn convert(chunk: &mut Chunk) -> Result<()> {
    let mut all = load(chunk)?;
    for machine in &mut all {
        if !may_keep_hash(chunk.db, &machine.hash, json(&machine.chart).get())? {
            machine.hash = machine.chart.hash();
        }
        machines::insert(chunk.db, machine)?;
    }
    let key = |machine: &Machine| Some((Key::idempotent("machine", machine.idempotency_key.as_ref()?), machine.id));
    give_keys(chunk.db, all.iter().filter_map(key))?;
    let open =
        all.iter().filter(|machine| !matches!(machine.status, MachineStatus::Completed | MachineStatus::Cancelled));
    history::checkpoints(chunk, open.map(|machine| (Subject::Machine(machine.id), &machine.state)))
}
