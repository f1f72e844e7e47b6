//! A running state machine, and the events that move it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{Error, Failure, MachineDefinition, MachineId, MachineStatus, State, StateDefinition, Time};

/// One running instance of a [`MachineDefinition`].
#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub id: MachineId,
    pub definition: Arc<MachineDefinition>,
    pub hash: Arc<str>,
    pub status: MachineStatus,
    pub current_state: Arc<str>,
    /// A counter that rises with each move, so that a decision based on an earlier read of the machine is never
    /// applied.
    pub visit: u64,
    pub state: State,
    pub idempotency_key: Option<Arc<str>>,
    pub started_at: Time,
    pub updated_at: Time,
    pub ended_at: Option<Time>,
    pub error: Option<String>,
    /// Why the stored state could not be read, if it could not. It is then never written.
    pub damage: Option<String>,
}

impl Machine {
    pub fn state_definition(&self) -> &StateDefinition {
        static NONE: std::sync::LazyLock<StateDefinition> = std::sync::LazyLock::new(StateDefinition::default);
        self.definition.states.get(&self.current_state).unwrap_or(&NONE)
    }

    pub fn unknown(id: MachineId) -> Error {
        Error::Refused(format!("No machine has the id {id}. Check the id, and the site."))
    }
}

/// An event that a caller sent to a machine, or that one of its actions emitted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MachineEvent {
    pub name: Arc<str>,
    pub payload: State,
}

/// The payload of an action's job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ActionPayload {
    pub machine_id: MachineId,
    pub visit: u64,
    pub state_name: Arc<str>,
    pub event_name: Option<Arc<str>>,
    pub event_payload: State,
}

/// Which transition an event takes, according to the guards. Guards are PHP, so they run before the machine is locked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GuardResult {
    /// The index of each transition whose guard was called, with the milliseconds that the call took.
    pub asked: Vec<(usize, u32)>,
    /// The index of the transition to take, if any.
    pub taken: Option<usize>,
    /// What the last of those guards threw.
    pub failure: Option<Failure>,
}
