//! The definition of a state machine. Its serialized form is what `build_runtime_definition()` returns.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::model::{
    DEFAULT_ATTEMPTS, DEFAULT_QUEUE, Json, MachineStatus, Policy, Result, State, hash_of, is_default, json, limits,
};
use crate::{invalid, refuse};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct MachineDefinition {
    pub name: Arc<str>,
    pub initial_state: Option<Arc<str>>,
    #[serde(deserialize_with = "state_definitions")]
    pub states: IndexMap<Arc<str>, StateDefinition>,
    pub queue: Arc<str>,
    pub priority: u8,
    pub max_attempts: u32,
    pub definition_version: Option<Arc<str>>,
    /// Each action's `config()` at dispatch.
    #[serde(skip_serializing_if = "is_default")]
    pub policies: BTreeMap<Arc<str>, Policy>,
}

/// One named state of a machine definition. Not to be confused with [`State`], which is the machine's data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StateDefinition {
    pub name: Arc<str>,
    pub action: Option<Hook>,
    pub action_class: Option<Arc<str>>,
    pub terminal_status: Option<MachineStatus>,
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transition {
    pub event: Arc<str>,
    pub target_state: Arc<str>,
    pub guard: Option<Hook>,
    pub guard_class: Option<Arc<str>>,
    pub name: Option<Arc<str>>,
}

/// The class of an action or a guard, with the payload that is passed as its last argument.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hook {
    pub class: Arc<str>,
    #[serde(default)]
    pub payload: State,
}

/// Deserializes the states from an object or a list, since PHP encodes states named 0, 1, 2, ... as a list.
fn state_definitions<'de, D: serde::Deserializer<'de>>(
    from: D,
) -> Result<IndexMap<Arc<str>, StateDefinition>, D::Error> {
    let states = State::deserialize(from)?;
    let state_definitions =
        states.iter().map(|(name, state_definition)| Ok((name.clone(), serde_json::from_str(state_definition.get())?)));
    state_definitions.collect::<serde_json::Result<_>>().map_err(serde::de::Error::custom)
}

impl Default for MachineDefinition {
    fn default() -> Self {
        Self {
            name: "".into(),
            initial_state: None,
            states: IndexMap::new(),
            queue: DEFAULT_QUEUE.into(),
            priority: 0,
            max_attempts: DEFAULT_ATTEMPTS,
            definition_version: None,
            policies: BTreeMap::new(),
        }
    }
}

/// Fills in `hook` from `class` or the reverse, since a definition may give either.
fn complete(hook: &mut Option<Hook>, class: &mut Option<Arc<str>>) -> Result<()> {
    *hook = hook.take().or(class.take().map(|class| Hook { class, payload: State::default() }));
    if let Some(hook) = hook {
        hook.class = limits::class(&hook.class)?;
        *class = Some(hook.class.clone());
    }
    Ok(())
}

impl MachineDefinition {
    /// Fills in what is implied, and refuses a definition that can't run.
    pub fn checked(mut self) -> Result<Self> {
        (self.name, self.queue) = (limits::name("machine name", &self.name)?, limits::queue(&self.queue)?);
        limits::attempts(self.max_attempts.into())?;
        self.definition_version.as_ref().map(|version| limits::name("version", version)).transpose()?;
        limits::priority(self.priority.into())?;
        let Some(first) = self.states.keys().next() else {
            refuse!("The machine '{}' has no states. Add one with state().", self.name)
        };
        let initial = self.initial_state.get_or_insert(first.clone());
        if !self.states.contains_key(initial) {
            refuse!("initial() names '{initial}', and no state has that name. Add it with state().");
        }
        for (name, state_definition) in &mut self.states {
            state_definition.name = limits::name("state name", name)?;
            complete(&mut state_definition.action, &mut state_definition.action_class)?;
            if state_definition.terminal_status == Some(MachineStatus::Running) {
                invalid!("State '{name}' can't have 'running' as its terminal status.");
            }
            if state_definition.terminal_status.is_some() && state_definition.action.is_some() {
                refuse!("The machine ends at '{name}', so its action would never run. Move that to an earlier state.");
            }
            for transition in &mut state_definition.transitions {
                complete(&mut transition.guard, &mut transition.guard_class)?;
                transition.name.get_or_insert(transition.event.clone());
            }
        }
        for state_definition in self.states.values() {
            if let Some(lost) =
                state_definition.transitions.iter().find(|to| !self.states.contains_key(&to.target_state))
            {
                refuse!(
                    "A transition leads from '{}' to '{}', and no state has that name. Add it with state().",
                    state_definition.name,
                    lost.target_state
                );
            }
        }
        Ok(self)
    }

    /// Stores the [`Policy`] of each action's class in the definition.
    pub fn resolve_policies<E>(
        &mut self,
        mut policy_of: impl FnMut(&str) -> Result<Option<Policy>, E>,
    ) -> Result<(), E> {
        for Hook { class, .. } in self.states.values().filter_map(|state_definition| state_definition.action.as_ref()) {
            let policy = policy_of(class)?.filter(|policy| !is_default(policy));
            self.policies.extend(policy.map(|policy| (class.clone(), policy)));
        }
        Ok(())
    }

    pub fn hash(&self) -> Arc<str> {
        hash_of(self)
    }

    pub fn serialized(&self) -> Json {
        json(&State::from_fields(self).with("definition_hash", &self.hash()))
    }
}
