//! A workflow definition that is still being built.

use std::sync::Arc;

use super::checks::check_step;
use crate::model::{Definition, HumanWait, Result, Step, StepKind, TimeOut, WorkflowWait, limits};
use crate::refuse;

#[derive(Clone, Debug, Default)]
pub struct WorkflowDraft {
    pub definition: Definition,
    /// Kept outside the definition, because it belongs to one dispatch.
    pub idempotency_key: Option<Arc<str>>,
}

impl WorkflowDraft {
    pub fn new(name: &str) -> Result<Self> {
        let definition = Definition { name: limits::name("workflow name", name)?, ..Definition::default() };
        Ok(Self { definition, idempotency_key: None })
    }

    pub fn add(&mut self, kind: StepKind, name: Option<Arc<str>>) -> Result<()> {
        limits::steps(self.definition.steps.len() + 1)?;
        let name = name.unwrap_or_else(|| self.usual_name(&kind).into());
        let step = Step::new(kind, name);
        check_step(&step)?;
        match &step.kind {
            StepKind::Repeat(repeat)
                if !self.definition.steps.iter().rev().any(|step| step.name == repeat.target_step) =>
            {
                refuse!("Step '{}' repeats '{}', and no earlier step has that name.", step.name, repeat.target_step)
            }
            StepKind::WaitForWorkflows(WorkflowWait { workflow_group_key: Some(group), .. })
                if &**group == "agents" =>
            {
                self.group_agents(group)
            }
            _ => {}
        }
        self.definition.steps.push(step);
        Ok(())
    }

    /// Puts the last start step that has no workflow group into `group`, unless a step starts that one already. By
    /// default `start_agents()` names no workflow group, while `wait_for_agent_group()` waits for `agents`.
    fn group_agents(&mut self, group: &Arc<str>) {
        if self.definition.starts_group(group) {
            return;
        }
        for step in self.definition.steps.iter_mut().rev() {
            if let StepKind::StartWorkflows(start) = &mut step.kind
                && start.group_key.is_none()
            {
                start.group_key = Some(group.clone());
                return;
            }
        }
    }

    fn usual_name(&self, kind: &StepKind) -> String {
        let steps = &self.definition.steps;
        let index = steps.len();
        match kind {
            StepKind::Delay { .. } => {
                format!("delay_{}", steps.iter().filter(|step| matches!(step.kind, StepKind::Delay { .. })).count())
            }
            StepKind::Repeat(repeat) => format!("repeat_{}_{index}", repeat.repeat_mode),
            StepKind::WaitForSignal(wait) => match (wait.human_wait, wait.signal_names.as_slice()) {
                (Some(HumanWait::Approval), _) => "wait_for_approval".into(),
                (Some(HumanWait::Decision), _) => "wait_for_decision".into(),
                (Some(HumanWait::Input), _) => "wait_for_input".into(),
                (None, [only]) => format!("wait_for_{only}"),
                (None, _) => format!("wait_for_signals_{index}"),
            },
            StepKind::WaitForWorkflows(wait) if wait.workflow_group_key.is_some() => {
                format!("wait_for_workflow_group_{index}")
            }
            StepKind::WaitForWorkflows(_) => format!("wait_for_workflows_{index}"),
            StepKind::StartWorkflows(_) => format!("start_workflows_{index}"),
            _ => index.to_string(),
        }
    }

    pub fn compensate_with(&mut self, class: Arc<str>) -> Result<()> {
        let Some(step) = self.definition.steps.last_mut() else {
            refuse!("compensate_with() must follow the step that it undoes.")
        };
        step.compensation = Some(class);
        Ok(())
    }

    pub fn or_time_out(&mut self, time_out: TimeOut) -> Result<()> {
        let Some(step) = self.definition.steps.last_mut().filter(|step| step.is_wait()) else {
            refuse!("or_time_out() must follow a wait.")
        };
        step.time_out = Some(time_out);
        Ok(())
    }

    /// Returns the definition for use in a step of another workflow, after checking the nesting depth.
    pub fn nested(self) -> Result<Arc<Definition>> {
        fn depth(definition: &Definition) -> usize {
            1 + definition.steps.iter().filter_map(Step::child).map(|child| depth(child)).max().unwrap_or(0)
        }
        limits::nesting(depth(&self.definition) + 1)?;
        Ok(Arc::new(self.definition))
    }
}
