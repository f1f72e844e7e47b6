//! Waits for signals. A signal is stored whenever it comes, and is used once.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::turn::Turn;
use super::{Ask, Signal, Write};
use crate::model::{HumanWait, Logged, Mode, SignalWait, State, Status, StepKind, Workflow};

/// For each of the wait's names, in their order, the oldest signal that suits it.
pub fn matched<'a>(wait: &SignalWait, state: &State, signals: &'a [Signal]) -> Vec<&'a Signal> {
    let correlated = |signal: &Signal| {
        wait.correlation_key.as_ref().is_none_or(|key| {
            state.read::<Value>(key).zip(signal.payload.read(key)).is_some_and(|(ours, theirs)| same(&ours, &theirs))
        })
    };
    let wanted = members(&wait.match_payload).unwrap_or_default();
    let matches = |signal: &Signal| {
        wanted.iter().all(|(key, expected)| signal.payload.read(key).is_some_and(|actual| contains(&actual, expected)))
    };
    let oldest =
        |name: &Arc<str>| signals.iter().find(|signal| signal.name == *name && correlated(signal) && matches(signal));
    wait.signal_names.iter().filter_map(oldest).collect()
}

/// A PHP array's keys and values, whichever way JSON spells it.
fn members(value: &Value) -> Option<Vec<(String, &Value)>> {
    match value {
        Value::Array(list) => Some(list.iter().enumerate().map(|(index, value)| (index.to_string(), value)).collect()),
        Value::Object(map) => Some(map.iter().map(|(key, value)| (key.clone(), value)).collect()),
        _ => None,
    }
}

fn contains(actual: &Value, expected: &Value) -> bool {
    let Some(wanted) = members(expected) else { return actual == expected };
    let member = |key: &str| actual.get(key).or_else(|| actual.get(key.parse::<usize>().ok()?));
    (actual.is_array() || actual.is_object())
        && wanted.iter().all(|(key, expected)| member(key).is_some_and(|actual| contains(actual, expected)))
}

/// Strict equality: `1`, `1.0` and `"1"` all differ.
pub(super) fn same(one: &Value, other: &Value) -> bool {
    contains(one, other) && contains(other, one)
}

/// What a person answers a workflow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reply {
    Approve,
    Reject,
    Input,
}

impl Reply {
    pub fn usual_signal(self) -> &'static str {
        match self {
            Self::Approve => "approval",
            Self::Reject => "rejected",
            Self::Input => "input",
        }
    }

    /// The signal that means this reply at the nearest step that takes it, from the current one on.
    pub fn signal_for(self, flow: &Workflow) -> Arc<str> {
        let (earlier, later) = flow.plan.steps.split_at((flow.at.step as usize).min(flow.plan.steps.len()));
        let name = later.iter().chain(earlier).find_map(|step| {
            let StepKind::WaitForSignal(wait) = &step.kind else { return None };
            match (self, wait.human_wait) {
                (Self::Approve, Some(HumanWait::Approval | HumanWait::Decision))
                | (Self::Input, Some(HumanWait::Input)) => wait.signal_names.first(),
                (Self::Reject, Some(HumanWait::Decision)) => wait.signal_names.get(1),
                _ => wait.signal_names.iter().find(|name| ***name == *self.usual_signal()),
            }
        });
        name.cloned().unwrap_or_else(|| self.usual_signal().into())
    }
}

fn output(wait: &SignalWait, used: &[&Signal]) -> State {
    let result = match used {
        [signal] if wait.human_wait == Some(HumanWait::Decision) => {
            let outcome = if wait.signal_names.first() == Some(&signal.name) { "approved" } else { "rejected" };
            State::of("outcome", &outcome).with("signal", &signal.name).with("data", &signal.payload)
        }
        [signal] if wait.signal_names.len() == 1 => signal.payload.clone(),
        _ if wait.result_key.is_some() => {
            used.iter().fold(State::default(), |all, signal| all.with(&signal.name, &signal.payload))
        }
        _ => State::merged(used.iter().map(|signal| &signal.payload)),
    };
    result.under(wait.result_key.as_deref())
}

impl Turn<'_> {
    pub fn signal(&mut self, name: Arc<str>, payload: State) {
        self.write(Write::AddSignal { workflow: self.flow.id, name, payload });
        if !self.time_out_if_due() && self.status() == Status::WaitingForSignal {
            self.ask_signals();
        }
    }

    pub fn ask_signals(&mut self) {
        self.ask(Ask::Signals);
    }

    pub fn match_signals(&mut self, signals: &[Signal]) {
        self.with_step(|turn, step| {
            let StepKind::WaitForSignal(wait) = &step.kind else { return };
            let mut used = matched(wait, &turn.flow.state, signals);
            if used.len() < wait.wait_mode.needed(wait.signal_names.len(), None) {
                return turn.wait(Status::WaitingForSignal);
            }
            if wait.wait_mode != Mode::All {
                used = used.into_iter().min_by_key(|signal| signal.id).into_iter().collect();
            }
            let visit = turn.visit();
            turn.finish_step(Logged::WaitEnded, output(wait, &used), 0);
            // If the step failed after all, its signals stay for a retry.
            if turn.visit() != visit {
                turn.write(Write::UseSignals(visit, used.iter().map(|signal| signal.id).collect_vec()));
            }
        });
    }
}
