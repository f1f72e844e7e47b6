//! Waits for signals. A signal is stored whenever it comes, and is used once.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::compare::{contains, members, same};
use crate::engine::turn::Turn;
use crate::engine::{Ask, Signal, Write};
use crate::model::{HumanWait, Logged, Mode, SignalWait, State, Status, StepKind};

/// The oldest matching signal for each of the wait's names, in the order of the names.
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
