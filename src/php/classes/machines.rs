//! `Queuety\StateMachineBuilder`, and the facade's methods on machines.

use std::sync::Arc;

use ext_php_rs::types::Zval;

use crate::client::machines;
use crate::model::{
    Error, GuardResult, Hook, MachineDefinition, MachineEvent, MachineStatus, Result, State, StateDefinition,
    Transition, limits,
};
use crate::php::binding::{Call, Methods, methods, new_object, value_object};
use crate::php::execute::machine_hooks;
use crate::php::handlers::policies;
use crate::php::request::{database, site};
use crate::php::zend::fail::Res;
use crate::php::zend::{exception, invoke, json, throwable};

pub const FACADE: Methods =
    methods![machine, dispatch_state_machine_definition, machine_status, machine_event, list_machines];
pub const BUILDER: Methods = methods![
    initial,
    state,
    action,
    on,
    on_queue,
    with_priority,
    max_attempts,
    version,
    idempotency_key,
    dispatch,
    build_runtime_definition,
];

#[derive(Clone, Default)]
struct MachineDraft {
    definition: MachineDefinition,
    /// The state that `action()` and `on()` apply to.
    open: Option<Arc<str>>,
    idempotency_key: Option<Arc<str>>,
}

impl MachineDraft {
    fn state_definition(&mut self) -> Result<&mut StateDefinition> {
        let state_definition = self.open.as_ref().and_then(|name| self.definition.states.get_mut(name));
        state_definition.ok_or_else(|| {
            Error::Refused(
                "action() and on() add to the latest state(), and there is none yet. Begin with state().".into(),
            )
        })
    }
}

fn name(call: &Call, parameter: &str) -> Res<Arc<str>> {
    Ok(limits::key(&parameter.replace('_', " "), call.text(parameter)?)?)
}

/// A class name, or an array with `class` and `payload`.
fn hook(call: &Call, parameter: &str) -> Res<Hook> {
    match call.value(parameter).is_array() {
        true => call.parsed(parameter),
        false => Ok(Hook { class: limits::class(call.text(parameter)?)?, payload: State::default() }),
    }
}

fn machine(call: &Call) -> Res<Zval> {
    let definition = MachineDefinition { name: name(call, "name")?, ..MachineDefinition::default() };
    new_object("Queuety\\StateMachineBuilder", MachineDraft { definition, ..MachineDraft::default() })
}

fn initial(call: &Call) -> Res<Zval> {
    let name = name(call, "state_name")?;
    call.set(|draft: &mut MachineDraft| draft.definition.initial_state = Some(name))
}

fn state(call: &Call) -> Res<Zval> {
    let name = name(call, "state_name")?;
    let terminal = call.has("terminal_status").then(|| call.case("terminal_status")).transpose()?;
    call.set(|draft: &mut MachineDraft| {
        let state_definition = draft.definition.states.entry(name.clone()).or_default();
        state_definition.terminal_status = terminal.or(state_definition.terminal_status);
        draft.open = Some(name);
    })
}

fn action(call: &Call) -> Res<Zval> {
    let action = hook(call, "action_class")?;
    call.fluent(|draft: &mut MachineDraft| {
        draft.state_definition().map(|state_definition| state_definition.action = Some(action))
    })
}

fn on(call: &Call) -> Res<Zval> {
    let transition = Transition {
        event: name(call, "event")?,
        target_state: name(call, "target")?,
        guard: call.has("guard_class").then(|| hook(call, "guard_class")).transpose()?,
        guard_class: None,
        name: call.has("name").then(|| name(call, "name")).transpose()?,
    };
    call.fluent(|draft: &mut MachineDraft| {
        draft.state_definition().map(|state_definition| state_definition.transitions.push(transition))
    })
}

fn on_queue(call: &Call) -> Res<Zval> {
    let queue = limits::queue(call.text("queue")?)?;
    call.set(|draft: &mut MachineDraft| draft.definition.queue = queue)
}

fn with_priority(call: &Call) -> Res<Zval> {
    let priority = call.case("priority")?;
    call.set(|draft: &mut MachineDraft| draft.definition.priority = priority)
}

fn max_attempts(call: &Call) -> Res<Zval> {
    let attempts = limits::attempts(call.int("max_attempts"))?;
    call.set(|draft: &mut MachineDraft| draft.definition.max_attempts = attempts)
}

fn version(call: &Call) -> Res<Zval> {
    let version = name(call, "version")?;
    call.set(|draft: &mut MachineDraft| draft.definition.definition_version = Some(version))
}

fn idempotency_key(call: &Call) -> Res<Zval> {
    let key = limits::key("idempotency key", call.text("key")?)?;
    call.set(|draft: &mut MachineDraft| draft.idempotency_key = Some(key))
}

/// Checks a machine definition, and records the policy from each action's `config()`.
fn ready(definition: MachineDefinition) -> Res<MachineDefinition> {
    let mut definition = definition.checked()?;
    definition.resolve_policies(policies::of_class)?;
    Ok(definition)
}

fn start(call: &Call, definition: MachineDefinition, key: Option<Arc<str>>) -> Res<Zval> {
    let (definition, state) = (Arc::new(ready(definition)?), call.state("initial_state")?);
    if site::fake().is_some() {
        crate::refuse!("State machines can't be dispatched under Queuety::fake(), which must write nothing.");
    }
    database::with_store(|store, _| machines::dispatch(store, &definition, &state, key.as_ref())).map(invoke::value)
}

fn dispatch(call: &Call) -> Res<Zval> {
    let draft: MachineDraft = call.own()?;
    start(call, draft.definition, draft.idempotency_key)
}

fn build_runtime_definition(call: &Call) -> Res<Zval> {
    json::to_php(&ready(call.own::<MachineDraft>()?.definition)?.serialized())
}

fn dispatch_state_machine_definition(call: &Call) -> Res<Zval> {
    start(call, call.parsed("definition")?, limits::key_among(&call.state("options")?)?)
}

fn machine_status(call: &Call) -> Res<Zval> {
    let view = database::with_store(|store, _| machines::status(store, call.natural("machine_id")))?;
    view.map_or(Ok(Zval::null()), |view| value_object("Queuety\\StateMachineState", &view))
}

fn list_machines(call: &Call) -> Res<Zval> {
    let status = call.choice::<MachineStatus>("status")?;
    json::to_php(&database::with_store(|store, _| machines::list(store, status, call.natural("limit")))?)
}

/// Sends an event to a machine. Guards run with nothing locked, so if the machine has moved meanwhile, they run again.
fn machine_event(call: &Call) -> Res<Zval> {
    let event = MachineEvent { name: name(call, "event_name")?, payload: call.state("payload")? };
    for _ in 0..1000 {
        let seen = database::with_store(|store, _| machines::one(store, call.natural("machine_id")))?;
        let (guard_result, asked) = match seen.status {
            MachineStatus::WaitingEvent => machine_hooks::rule(&seen, &event.payload, &event),
            _ => (GuardResult::default(), Ok(())),
        };
        let send = || database::with_store(|store, _| machines::send(store, &seen, &event, &guard_result));
        if let Err(thrown) = asked {
            // Only the rejection is stored, and the caller gets the guard's own exception.
            if !exception::pending_is_exit() {
                drop(throwable::aside(send));
            }
            return Err(thrown);
        }
        if send()? {
            return Ok(Zval::null());
        }
    }
    crate::refuse!("The event was not sent, since the state machine moved each time that its guards were asked.")
}
