use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::{Definition, Error, HumanWait, Mode, Result, Span, Step, StepKind, WorkflowWait, json, limits};
use crate::{invalid, refuse};

/// A definition that is ready to run: hashed, and indexed by step name.
#[derive(Debug, Default)]
pub struct Plan {
    definition: Definition,
    pub hash: Arc<str>,
    positions: HashMap<Arc<str>, u32>,
}

impl Plan {
    /// Refuses a definition that is known to be unable to run.
    pub fn checked(definition: Definition) -> Result<Self> {
        Self::check(&definition).map(|()| Self::new(definition))
    }

    pub fn check(definition: &Definition) -> Result<()> {
        check(definition, 1)
    }

    /// As `build_runtime_definition()` returns it.
    pub fn serialized(&self) -> serde_json::Value {
        let mut value = serde_json::json!(self.definition);
        value["definition_hash"] = (*self.hash).into();
        value
    }

    pub fn new(definition: Definition) -> Self {
        let hash = hex::encode(Sha256::digest(json(&definition).get()));
        Self::stored(definition, hash.into())
    }

    pub fn stored(definition: Definition, hash: Arc<str>) -> Self {
        let positions = positions(&definition);
        Self { definition, hash, positions }
    }

    pub fn position_of(&self, step_name: &str) -> Option<u32> {
        self.positions.get(step_name).copied()
    }

    pub fn step(&self, index: u32) -> Option<&Step> {
        self.steps.get(index as usize)
    }
}

impl Deref for Plan {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.definition
    }
}

/// Of two steps with one name, the first is the one that jumps lead to.
fn positions(definition: &Definition) -> HashMap<Arc<str>, u32> {
    definition.steps.iter().enumerate().rev().map(|(index, step)| (step.name.clone(), index as u32)).collect()
}

fn check(definition: &Definition, depth: usize) -> Result<()> {
    if definition.steps.is_empty() {
        refuse!("Workflow must have at least one step.");
    }
    if definition.steps.len() > limits::STEPS {
        invalid!("A workflow may have {} steps at most.", limits::STEPS);
    }
    check_nesting(depth)?;
    limits::name("workflow name", &definition.name)?;
    limits::queue(&definition.queue)?;
    limits::attempts(definition.max_attempts.into())?;
    if definition.priority > 3 {
        invalid!("The priority must be between 0 and 3, but is {}.", definition.priority);
    }
    if let Some(seconds) = definition.deadline_seconds {
        Span::of_seconds(seconds.try_into().unwrap_or(i64::MAX)).positive("deadline")?;
    }
    let warner = definition.deadline_warning.as_ref().map(|warning| &warning.handler);
    if warner.is_some() && definition.deadline_seconds.is_none() && definition.deadline_by.is_none() {
        invalid!("warn_before_deadline() needs a deadline: add must_complete_within() or must_complete_by().");
    }
    for class in definition.cancel_handler.iter().chain(&definition.deadline_handler).chain(warner) {
        limits::class(class)?;
    }
    for policy in definition.policies.values() {
        policy.queue.as_deref().map(limits::queue).transpose()?;
        policy.max_attempts.map(|most| limits::attempts(most.into())).transpose()?;
    }
    let positions = positions(definition);
    for (index, step) in definition.steps.iter().enumerate() {
        check_step(step).and_then(|()| check_references(definition, index, &positions)).map_err(
            |error| match error {
                Error::Invalid(cause) => Error::Invalid(format!("Step '{}': {cause}", step.name)),
                other => other,
            },
        )?;
        step.child().map(|child| check(child, depth + 1)).transpose()?;
    }
    Ok(())
}

pub fn check_nesting(depth: usize) -> Result<()> {
    if depth > limits::WORKFLOW_NESTING {
        invalid!("Workflows may be nested {} deep at most.", limits::WORKFLOW_NESTING);
    }
    Ok(())
}

/// What can be said of a step without the rest of its workflow.
pub fn check_step(step: &Step) -> Result<()> {
    let mut classes = step.handlers().iter().chain(&step.compensation).collect_vec();
    let mut result_key = None;
    match &step.kind {
        StepKind::Parallel { handlers } if handlers.is_empty() => invalid!("parallel() needs at least one handler."),
        StepKind::ForEach(each) => {
            check_quorum(each.mode, each.quorum, None)?;
            classes.extend(&each.reducer_class);
            result_key = each.result_key.as_ref();
        }
        StepKind::Repeat(repeat) => {
            if repeat.state_key.is_some() == repeat.condition_class.is_some() {
                refuse!("A repeat needs either a state key or a condition class.");
            }
            classes.extend(&repeat.condition_class);
        }
        StepKind::WaitForSignal(wait) => {
            if wait.wait_mode == Mode::Quorum {
                refuse!("A wait for signals takes the mode All or Any, not Quorum.");
            }
            if wait.signal_names.is_empty() {
                refuse!("A wait for signals needs at least one signal name.");
            }
            if wait.human_wait == Some(HumanWait::Decision) && wait.signal_names.iter().unique().count() != 2 {
                refuse!("A decision needs two different signals.");
            }
            result_key = wait.result_key.as_ref();
        }
        StepKind::WaitForWorkflows(wait) => {
            if wait.workflow_ids.as_ref().is_none_or(Vec::is_empty)
                && wait.workflow_id_key.is_none()
                && wait.workflow_group_key.is_none()
            {
                refuse!("A wait for workflows needs at least one workflow id, or a state key.");
            }
            check_quorum(wait.wait_mode, wait.quorum, wait.workflow_ids.as_ref().map(Vec::len))?;
            result_key = wait.result_key.as_ref();
        }
        StepKind::RunWorkflow { workflow_name, .. } => drop(limits::name("workflow name", workflow_name)?),
        StepKind::StartWorkflows(start) => result_key = Some(&start.result_key),
        _ => {}
    }
    if let Some(key) = result_key.filter(|key| key.starts_with('_')) {
        invalid!("The result key '{key}' starts with '_', and such keys are reserved.");
    }
    classes.into_iter().try_for_each(|class| limits::class(class).map(drop))
}

fn check_quorum(mode: Mode, quorum: Option<u32>, total: Option<usize>) -> Result<()> {
    match (mode, quorum, total) {
        (Mode::Quorum, None | Some(0), _) => refuse!("The mode Quorum needs a quorum of at least 1."),
        (Mode::Quorum, Some(quorum), Some(total)) if quorum as usize > total => {
            invalid!("The quorum of {quorum} is above the {total} workflows waited for.")
        }
        _ => Ok(()),
    }
}

fn check_references(definition: &Definition, index: usize, positions: &HashMap<Arc<str>, u32>) -> Result<()> {
    let step = &definition.steps[index];
    if let Some(target) = step.time_out.as_ref().and_then(|time_out| time_out.go_to.as_ref())
        && !positions.contains_key(target)
    {
        invalid!("or_time_out() goes to '{target}', and no step has that name.");
    }
    match &step.kind {
        StepKind::Repeat(repeat)
            if positions.get(&repeat.target_step).is_none_or(|&target| target as usize >= index) =>
        {
            refuse!("Step '{}' repeats '{}', and no earlier step has that name.", step.name, repeat.target_step)
        }
        StepKind::WaitForWorkflows(WorkflowWait { workflow_group_key: Some(group), .. })
            if !starts_group(definition, group) =>
        {
            invalid!("No step starts the group '{group}'.")
        }
        _ => Ok(()),
    }
}

pub fn starts_group(definition: &Definition, group: &str) -> bool {
    definition
        .steps
        .iter()
        .any(|step| matches!(&step.kind, StepKind::StartWorkflows(start) if start.group_key.as_deref() == Some(group)))
}
