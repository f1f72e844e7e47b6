//! Calls a state machine's actions and guards.

use std::time::Instant;

use ext_php_rs::types::Zval;

use crate::engine::machine::{self, EMITTED};
use crate::invalid;
use crate::model::{ActionPayload, Failure, GuardResult, Hook, Machine, MachineEvent, State, limits, millis};
use crate::php::handlers::registry::handler_with;
use crate::php::request::notes;
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::{invoke, json, throwable};

/// Runs the guards for an event. They see the state with `update` merged into it.
/// A guard's exception is returned beside the guard result, to be thrown again.
pub fn rule(machine: &Machine, update: &State, event: &MachineEvent) -> (GuardResult, Res<()>) {
    let mut outcome = Ok(());
    let guard_result = machine::rule(machine, &event.name, |guard| {
        let started = Instant::now();
        let answer = ask(guard, machine, update, event).map_err(|fail| {
            let failure = match &fail {
                Fail::Error(error) => Failure::new(error.to_string()),
                _ => throwable::pending().unwrap_or_default(),
            };
            outcome = Err(fail);
            failure
        });
        (answer, millis(started.elapsed()))
    });
    (guard_result, outcome)
}

fn ask(guard: &Hook, machine: &Machine, update: &State, event: &MachineEvent) -> Res<bool> {
    let mut state = machine.state.clone();
    state.merge(update);
    let arguments = [
        json::to_php(&state)?,
        json::to_php(&event.payload)?,
        invoke::value(&*event.name),
        json::to_php(&guard.payload)?,
    ];
    Ok(invoke::method(&handler_with(&guard.class, "allows")?, "allows", arguments)?.coerce_to_bool())
}

/// Calls an action, and returns its output with the guard result for the event that it emits.
pub fn act(action: &Zval, machine: &Machine, action_payload: &ActionPayload, data_bytes: usize) -> Res<State> {
    let own = machine.state_definition().action.as_ref().map_or_default(|action| action.payload.clone());
    let arguments = [
        json::to_php(&machine.state)?,
        invoke::value(action_payload.event_name.as_deref()),
        json::to_php(&action_payload.event_payload)?,
        json::to_php(&own)?,
    ];
    let returned = invoke::method(action, "handle", arguments)?;
    let mut output = match returned.str() {
        Some(event) => State::of("_event", &event),
        None if returned.is_array() => json::state(&returned, "The action's output")?,
        None => invalid!("An action must return an array, or the name of an event."),
    };
    notes::add(|notes| notes.take_from(&mut output));
    output.remove(EMITTED);
    // A quarter of the limit, since the history stores the output three times in one row.
    limits::state("action's output", &output, data_bytes / 4)?;
    let mut state = machine.state.clone();
    state.merge_output(&output);
    limits::state("state", &state, data_bytes)?;

    let Some(name) = output.read::<String>("_event").filter(|name| !name.trim().is_empty()) else { return Ok(output) };
    let event = MachineEvent { name: name.trim().into(), payload: output.child("_event_payload").unwrap_or_default() };
    let (guard_result, asked) = rule(&Machine { state, ..machine.clone() }, &State::default(), &event);
    asked?;
    if guard_result.taken.is_none() {
        return Err(machine::not_allowed(machine, &event.name).into());
    }
    Ok(output.with(EMITTED, &(event, guard_result)))
}
