//! Waits for signals. A signal is stored whenever it comes, and is used once.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::compare::{contains, members, same};
use crate::engine::turn::Turn;
use crate::engine::{Ask, Signal, Write};
use crate::model::{HumanWait, Logged, Mode, SignalWait, SignalsSeen, State, Status, StepKind};

/// Whether the wait takes a signal with this name and data.
pub fn takes(wait: &SignalWait, state: &State, name: &Arc<str>, payload: &State) -> bool {
    let correlated = wait.correlation_key.as_ref().is_none_or(|key| {
        state.read::<Value>(key).zip(payload.read(key)).is_some_and(|(ours, theirs)| same(&ours, &theirs))
    });
    let wanted = members(&wait.match_payload).unwrap_or_default();
    wait.signal_names.contains(name)
        && correlated
        && wanted.iter().all(|(key, expected)| payload.read(key).is_some_and(|actual| contains(&actual, expected)))
}

/// The oldest matching signal for each of the wait's names, in the order of the names.
pub fn matched<'a>(wait: &SignalWait, state: &State, signals: &'a [Signal]) -> Vec<&'a Signal> {
    let oldest = |name: &Arc<str>| {
        signals.iter().find(|signal| signal.name == *name && takes(wait, state, name, &signal.payload))
    };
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
    // A signal comes from outside, so it may not write private keys.
    result.under(wait.result_key.as_deref()).public().into_owned()
}

impl Turn<'_> {
    pub fn signal(&mut self, name: Arc<str>, payload: State) {
        self.write(Write::AddSignal { workflow: self.flow.id, name, payload });
        if !self.time_out_if_due() && self.status() == Status::WaitingForSignal {
            self.ask(Ask::Signals);
        }
    }

    pub fn open_signal_wait(&mut self) {
        self.flow.at.progress.visit.signals_seen = None;
        self.ask(Ask::Signals);
    }

    pub fn match_signals(&mut self, signals: &[Signal]) {
        self.with_step(|turn, step| {
            let StepKind::WaitForSignal(wait) = &step.kind else { return };
            let mut used = matched(wait, &turn.flow.state, signals);
            if used.len() < wait.wait_mode.needed(wait.signal_names.len(), None) {
                if let Some(last) = signals.last() {
                    let matched = used.iter().map(|signal| (signal.id, signal.name.clone())).collect();
                    let seen = turn.flow.at.progress.visit.signals_seen.get_or_insert_default();
                    *seen = SignalsSeen { last_id: seen.last_id.max(last.id), matched };
                }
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
