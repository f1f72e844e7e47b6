//! Which signal stands for a person's answer to a workflow.

use std::sync::Arc;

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
