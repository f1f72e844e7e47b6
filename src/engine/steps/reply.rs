//! A person's reply to a workflow (approve, reject or input): which signal it is, and whether it is accepted.
//!
//! A signal that no wait uses is kept for the next, so a spare reply would answer a question that nobody has seen.

use std::sync::Arc;

use itertools::Itertools;

use super::compare::members;
use super::signal_wait::takes;
use crate::model::{HumanWait, Result, SignalWait, State, Status, StepKind, Time, Workflow};
use crate::refuse;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HumanReply {
    Approve,
    Reject,
    Input,
}

impl HumanReply {
    pub fn usual_signal(self) -> &'static str {
        match self {
            Self::Approve => "approval",
            Self::Reject => "rejected",
            Self::Input => "input",
        }
    }

    /// Whether the workflow is waiting for this reply, and accepts it without data, as a button sends it.
    pub fn answers_without_data(self, flow: &Workflow) -> bool {
        let Some(StepKind::WaitForSignal(wait)) = flow.step().map(|step| &step.kind) else { return false };
        let is_asked = matches!(
            (self, wait.human_wait),
            (Self::Approve, Some(HumanWait::Approval | HumanWait::Decision))
                | (Self::Reject, Some(HumanWait::Decision))
        );
        let needs_data =
            wait.correlation_key.is_some() || members(&wait.match_payload).is_some_and(|keys| !keys.is_empty());
        is_asked && !needs_data && flow.at.status.is_waiting()
    }

    /// The signal as which the wait takes this reply, if it does.
    fn signal_at(self, wait: &SignalWait) -> Option<&Arc<str>> {
        match (self, wait.human_wait) {
            (Self::Approve, Some(HumanWait::Approval | HumanWait::Decision))
            | (Self::Input, Some(HumanWait::Input)) => wait.signal_names.first(),
            (Self::Reject, Some(HumanWait::Decision)) => wait.signal_names.get(1),
            _ => wait.signal_names.iter().find(|name| ***name == *self.usual_signal()),
        }
    }

    fn is_default(self, signal: &str) -> bool {
        signal == self.usual_signal() || (self, signal) == (Self::Approve, "approved")
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub kind: HumanReply,
    pub signal: Option<Arc<str>>,
    /// The wait that it is meant for, by its step's name or by its visit.
    pub step: Option<Arc<str>>,
    pub visit: Option<u64>,
    pub payload: State,
}

/// The workflow's waits for signals, from its current step on and wrapping around.
fn waits(flow: &Workflow) -> impl Iterator<Item = &SignalWait> {
    let (earlier, later) = flow.plan.steps.split_at((flow.at.step as usize).min(flow.plan.steps.len()));
    later.iter().chain(earlier).filter_map(|step| match &step.kind {
        StepKind::WaitForSignal(wait) => Some(wait),
        _ => None,
    })
}

pub fn open_wait(flow: &Workflow, now: Time) -> Option<&SignalWait> {
    let in_time = flow.at.progress.visit.until.is_none_or(|until| until > now);
    waits(flow).next().filter(|_| flow.at.status == Status::WaitingForSignal && in_time)
}

impl Reply {
    /// The names under which an earlier signal makes this one a spare: its own, the other answer to each decision that
    /// it answers and, if it has no name, all that the same call could have been sent as.
    pub fn rivals(&self, flow: &Workflow, signal: &Arc<str>) -> Vec<Arc<str>> {
        let is_rival =
            |wait: &&SignalWait| wait.human_wait == Some(HumanWait::Decision) && wait.signal_names.contains(signal);
        let answers = waits(flow).filter(is_rival).flat_map(|wait| &wait.signal_names);
        let alike = waits(flow).filter(|_| self.signal.is_none()).filter_map(|wait| self.kind.signal_at(wait));
        answers.chain(alike).chain([signal]).unique().cloned().collect()
    }

    /// The signal to send. Refuses a reply that could be meant for several waits, or whose wait is not open.
    pub fn signal(&self, flow: &Workflow, now: Time) -> Result<Arc<str>> {
        let id = flow.id;
        if self.step.is_some() || self.visit.is_some() {
            let is_meant = self.visit.is_none_or(|visit| visit == flow.at.visit)
                && self.step.as_ref().is_none_or(|name| flow.step().is_some_and(|step| step.name == *name));
            let wait = open_wait(flow, now).filter(|_| is_meant);
            let signal = wait.and_then(|wait| {
                self.signal
                    .as_ref()
                    .or(self.kind.signal_at(wait))
                    .filter(|name| takes(wait, &flow.state, name, &self.payload))
            });
            let Some(signal) = signal else {
                let at = self.step.as_ref().map_or_default(|step| format!(" at the step '{step}'"));
                refuse!("Workflow {id} is not waiting for that answer{at}, or has moved on.")
            };
            return Ok(signal.clone());
        }
        if let Some(signal) = &self.signal {
            return Ok(signal.clone());
        }
        match waits(flow).filter_map(|wait| self.kind.signal_at(wait)).collect_vec()[..] {
            [] => Ok(self.kind.usual_signal().into()),
            [only] => Ok(only.clone()),
            [nearest, ..] if self.kind.is_default(nearest) => Ok(nearest.clone()),
            [nearest, ..] => refuse!(
                "Workflow {id} has several waits that take this reply, so it needs a signal name. The next one takes '{nearest}'."
            ),
        }
    }
}
