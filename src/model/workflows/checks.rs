//! Validation of workflow definitions, which refuses those that are known to be unable to run.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::model::{Definition, Error, HumanWait, Mode, Result, Span, Step, StepKind, WorkflowWait, limits};
use crate::{invalid, refuse};

impl Definition {
    pub fn check(&self) -> Result<()> {
        check_definition(self, 1)
    }
}

/// Checks a definition and those nested in it. `depth` includes the outermost workflow.
fn check_definition(definition: &Definition, depth: usize) -> Result<()> {
    if definition.steps.is_empty() {
        refuse!("The workflow '{}' has no steps. Add one, such as with then().", definition.name);
    }
    limits::steps(definition.steps.len())?;
    limits::nesting(depth)?;
    limits::name("workflow name", &definition.name)?;
    limits::queue(&definition.queue)?;
    limits::attempts(definition.max_attempts.into())?;
    limits::priority(definition.priority.into())?;
    if let Some(seconds) = definition.deadline_seconds {
        Span::of_seconds(seconds.try_into().unwrap_or(i64::MAX)).positive("deadline")?;
    }
    // A dispatch checks only the outermost workflow's against the clock.
    if definition.deadline_by.is_some_and(|by| !by.is_storable()) {
        invalid!("The deadline given to must_complete_by() must be in the future, by 100 years at most.");
    }
    let warner = definition.deadline_warning.as_ref().map(|warning| &warning.handler);
    if warner.is_some() && definition.deadline_seconds.is_none() && definition.deadline_by.is_none() {
        invalid!("warn_before_deadline() needs a deadline: add must_complete_within() or must_complete_by().");
    }
    for class in definition.cancel_handler.iter().chain(&definition.deadline_handler).chain(warner) {
        limits::class(class)?;
    }
    let overrides = definition.steps.iter().flat_map(|step| &step.overrides);
    for priority in overrides.clone().filter_map(|own| own.priority) {
        limits::priority(priority.into())?;
    }
    for policy in definition.policies.values().chain(overrides.map(|own| &own.policy)) {
        policy.queue.as_deref().map(limits::queue).transpose()?;
        policy.max_attempts.map(|most| limits::attempts(most.into())).transpose()?;
    }
    let positions = definition.positions();
    for (index, step) in definition.steps.iter().enumerate() {
        let named = |error| match error {
            Error::Invalid(cause) => Error::Invalid(format!("Step '{}': {cause}", step.name)),
            other => other,
        };
        check_step(step).map_err(named)?;
        check_references(definition, index, &positions).map_err(named)?;
        step.child().map(|child| check_definition(child, depth + 1)).transpose()?;
    }
    Ok(())
}

/// Runs the checks on a step that don't need the rest of its workflow.
pub(super) fn check_step(step: &Step) -> Result<()> {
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
                refuse!("Give a repeat exactly one of state_key and condition_class, to tell it when to stop.");
            }
            classes.extend(&repeat.condition_class);
        }
        StepKind::WaitForSignal(wait) => {
            if wait.wait_mode == Mode::Quorum {
                refuse!("A wait for signals takes the mode All or Any, not Quorum.");
            }
            if wait.signal_names.is_empty() {
                refuse!("The list of signals to wait for is empty. Name one or more.");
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
        (Mode::Quorum, None | Some(0), _) => {
            refuse!("The mode Quorum needs to know how many must succeed. Pass 1 or more as quorum.")
        }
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
            if !definition.starts_group(group) =>
        {
            invalid!("No step starts the group '{group}'.")
        }
        _ => Ok(()),
    }
}
