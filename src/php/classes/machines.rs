//! `Queuety\StateMachineBuilder`, and the facade's methods on machines.

use std::sync::Arc;

use ext_php_rs::types::Zval;

use super::fake;
use crate::client::machines;
use crate::model::{Chart, Error, Hook, MachineStatus, Phase, Result, Ruling, State, Stimulus, Transition, limits};
use crate::php::binding::{Call, Methods, methods, new_object, value_object};
use crate::php::execute::machine_hooks;
use crate::php::handlers::policies;
use crate::php::request::runtime;
use crate::php::zend::fail::Res;
use crate::php::zend::{invoke, json, throwable};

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
struct Draft {
    chart: Chart,
    /// The state that `action()` and `on()` apply to.
    open: Option<Arc<str>>,
    idempotency_key: Option<Arc<str>>,
}

impl Draft {
    fn phase(&mut self) -> Result<&mut Phase> {
        let phase = self.open.as_ref().and_then(|name| self.chart.states.get_mut(name));
        phase.ok_or_else(|| {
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
    let chart = Chart { name: name(call, "name")?, ..Chart::default() };
    new_object("Queuety\\StateMachineBuilder", Draft { chart, ..Draft::default() })
}

fn initial(call: &Call) -> Res<Zval> {
    let name = name(call, "state_name")?;
    call.set(|draft: &mut Draft| draft.chart.initial_state = Some(name))
}

fn state(call: &Call) -> Res<Zval> {
    let name = name(call, "state_name")?;
    let terminal = call.has("terminal_status").then(|| call.case("terminal_status")).transpose()?;
    call.set(|draft: &mut Draft| {
        let phase = draft.chart.states.entry(name.clone()).or_default();
        phase.terminal_status = terminal.or(phase.terminal_status);
        draft.open = Some(name);
    })
}

fn action(call: &Call) -> Res<Zval> {
    let action = hook(call, "action_class")?;
    call.fluent(|draft: &mut Draft| draft.phase().map(|phase| phase.action = Some(action)))
}

fn on(call: &Call) -> Res<Zval> {
    let transition = Transition {
        event: name(call, "event")?,
        target_state: name(call, "target")?,
        guard: call.has("guard_class").then(|| hook(call, "guard_class")).transpose()?,
        guard_class: None,
        name: call.has("name").then(|| name(call, "name")).transpose()?,
    };
    call.fluent(|draft: &mut Draft| draft.phase().map(|phase| phase.transitions.push(transition)))
}

fn on_queue(call: &Call) -> Res<Zval> {
    let queue = limits::queue(call.text("queue")?)?;
    call.set(|draft: &mut Draft| draft.chart.queue = queue)
}

fn with_priority(call: &Call) -> Res<Zval> {
    let priority = call.case("priority")?;
    call.set(|draft: &mut Draft| draft.chart.priority = priority)
}

fn max_attempts(call: &Call) -> Res<Zval> {
    let attempts = limits::attempts(call.int("max_attempts"))?;
    call.set(|draft: &mut Draft| draft.chart.max_attempts = attempts)
}

fn version(call: &Call) -> Res<Zval> {
    let version = name(call, "version")?;
    call.set(|draft: &mut Draft| draft.chart.definition_version = Some(version))
}

fn idempotency_key(call: &Call) -> Res<Zval> {
    let key = limits::key("idempotency key", call.text("key")?)?;
    call.set(|draft: &mut Draft| draft.idempotency_key = Some(key))
}

/// Checks a chart, and records what its actions' `config()` ask for.
fn ready(chart: Chart) -> Res<Chart> {
    let mut chart = chart.checked()?;
    chart.resolve_policies(policies::of_class)?;
    Ok(chart)
}

fn start(call: &Call, chart: Chart, key: Option<Arc<str>>) -> Res<Zval> {
    let (chart, state) = (Arc::new(ready(chart)?), call.state("initial_state")?);
    if fake::active().is_some() {
        crate::refuse!("State machines can't be dispatched under Queuety::fake(), which must write nothing.");
    }
    runtime::with_db(|db, _| machines::dispatch(db, &chart, &state, key.as_ref())).map(invoke::value)
}

fn dispatch(call: &Call) -> Res<Zval> {
    let draft: Draft = call.own()?;
    start(call, draft.chart, draft.idempotency_key)
}

fn build_runtime_definition(call: &Call) -> Res<Zval> {
    json::to_php(&ready(call.own::<Draft>()?.chart)?.serialized())
}

fn dispatch_state_machine_definition(call: &Call) -> Res<Zval> {
    start(call, call.parsed("definition")?, limits::key_among(&call.state("options")?)?)
}

fn machine_status(call: &Call) -> Res<Zval> {
    let view = runtime::with_db(|db, _| machines::status(db, call.natural("machine_id")))?;
    view.map_or(Ok(Zval::null()), |view| value_object("Queuety\\StateMachineState", &view))
}

fn list_machines(call: &Call) -> Res<Zval> {
    let status = call.choice::<MachineStatus>("status")?;
    json::to_php(&runtime::with_db(|db, _| machines::list(db, status, call.natural("limit")))?)
}

/// Guards run with nothing locked. If the machine has moved meanwhile, they are asked again.
fn machine_event(call: &Call) -> Res<Zval> {
    let event = Stimulus { name: name(call, "event_name")?, payload: call.state("payload")? };
    for _ in 0..1000 {
        let seen = runtime::with_db(|db, _| machines::one(db, call.natural("machine_id")))?;
        let (ruling, asked) = match seen.status {
            MachineStatus::WaitingEvent => machine_hooks::rule(&seen, &event.payload, &event),
            _ => (Ruling::default(), Ok(())),
        };
        let send = || runtime::with_db(|db, _| machines::send(db, &seen, &event, &ruling));
        if let Err(thrown) = asked {
            // Only the rejection is stored, and the caller hears the guard's own exception.
            if !throwable::pending_is_exit() {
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
