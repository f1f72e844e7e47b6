//! Mapping a person's reply to a workflow (approve, reject or input) to a signal's name.

use std::sync::Arc;

use super::compare::members;
use crate::model::{HumanWait, StepKind, Workflow};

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

    /// The signal name for this reply at the first step that accepts it, searching from the current step and wrapping
    /// around.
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
