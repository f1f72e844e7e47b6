//! Calls a state machine's actions and guards.

use std::time::Instant;

use ext_php_rs::types::Zval;

use super::contracts::handler_with;
use super::fail::Res;
use super::{invoke, json, notes};
use crate::engine::machine::{self, EMITTED};
use crate::invalid;
use crate::model::{Entrance, Machine, Ruling, State, Stimulus, limits};

/// Guards see the state with `update` merged into it.
pub fn rule(machine: &Machine, update: &State, event: &Stimulus) -> Res<Ruling> {
    machine::rule(machine, &event.name, |guard| {
        let (started, mut state) = (Instant::now(), machine.state.clone());
        state.merge(update);
        let arguments = [
            json::to_php(&state)?,
            json::to_php(&event.payload)?,
            invoke::value(&*event.name),
            json::to_php(&guard.payload)?,
        ];
        let allowed = invoke::method(&handler_with(&guard.class, "allows")?, "allows", arguments)?.coerce_to_bool();
        Ok((allowed, started.elapsed().as_millis().try_into().unwrap_or(u32::MAX)))
    })
}

/// Returns the action's output, with the ruling on the event that it emits.
pub fn act(action: &Zval, machine: &Machine, entrance: &Entrance, data_bytes: usize) -> Res<State> {
    let own = machine.phase().action.as_ref().map(|action| action.payload.clone()).unwrap_or_default();
    let arguments = [
        json::to_php(&machine.state)?,
        invoke::value(entrance.event_name.as_deref()),
        json::to_php(&entrance.event_payload)?,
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
    // Its history holds it three times in one row.
    limits::state("action's output", &output, data_bytes / 4)?;
    let mut state = machine.state.clone();
    state.merge(&output);
    limits::state("state", &state, data_bytes)?;

    let Some(name) = output.read::<String>("_event").filter(|name| !name.trim().is_empty()) else { return Ok(output) };
    let event = Stimulus { name: name.trim().into(), payload: output.child("_event_payload").unwrap_or_default() };
    let ruling = rule(machine, &output, &event)?;
    if ruling.taken.is_none() {
        return Err(machine::not_allowed(machine, &event.name).into());
    }
    Ok(output.with(EMITTED, &(event, ruling)))
}
