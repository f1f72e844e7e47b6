//! The builder's steps, apart from waits.

use std::sync::Arc;

use ext_php_rs::types::Zval;

use super::{count, key, required_key};
use crate::model::{ForEach, Repeat, RepeatMode, Start, StepKind, WorkflowDraft, limits};
use crate::php::binding::{Call, Methods, data_of, methods};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke;
use crate::{invalid, refuse};

pub const STEPS: Methods = methods![
    then,
    delay,
    parallel,
    for_each,
    repeat_while,
    repeat_until,
    run_workflow,
    start_workflows,
    start_agents,
    compensate_with
];

pub fn add(call: &Call, kind: StepKind, name: Option<Arc<str>>) -> Res<Zval> {
    call.fluent(|draft: &mut WorkflowDraft| draft.add(kind, name))
}

fn then(call: &Call) -> Res<Zval> {
    add(call, StepKind::Single { class: limits::class(call.text("handler_class")?)? }, key(call, "name")?)
}

fn delay(call: &Call) -> Res<Zval> {
    add(call, StepKind::Delay { delay_seconds: call.span().delay("delay")? }, None)
}

fn parallel(call: &Call) -> Res<Zval> {
    let classes = invoke::values(call.value("handler_classes")).map(|class| match class.str() {
        Some(class) => limits::class(class),
        None => invalid!("parallel() takes a list of class names."),
    });
    add(call, StepKind::Parallel { handlers: classes.collect::<Result<_, _>>()? }, None)
}

fn for_each(call: &Call) -> Res<Zval> {
    let each = ForEach {
        items_key: required_key(call, "items_key")?,
        class: limits::class(call.text("handler_class")?)?,
        result_key: key(call, "result_key")?,
        mode: call.case("mode")?,
        quorum: count(call, "quorum")?,
        reducer_class: call.maybe_checked("reducer_class", limits::class)?,
    };
    add(call, StepKind::ForEach(each), key(call, "name")?)
}

fn repeat(call: &Call, repeat_mode: RepeatMode) -> Res<Zval> {
    let Ok(max_iterations) = count(call, "max_iterations") else {
        refuse!("max_iterations takes 1 to {}. Leave it out for a loop with no limit.", u32::MAX)
    };
    let repeat = Repeat {
        repeat_mode,
        target_step: required_key(call, "target_step")?,
        state_key: key(call, "state_key")?,
        expected: call.parsed("expected")?,
        condition_class: call.maybe_checked("condition_class", limits::class)?,
        max_iterations,
    };
    add(call, StepKind::Repeat(repeat), key(call, "name")?)
}

fn repeat_while(call: &Call) -> Res<Zval> {
    repeat(call, RepeatMode::While)
}

fn repeat_until(call: &Call) -> Res<Zval> {
    repeat(call, RepeatMode::Until)
}

fn run_workflow(call: &Call) -> Res<Zval> {
    let workflow_definition = data_of::<WorkflowDraft>(call.value("sub_builder"))?.nested()?;
    add(call, StepKind::RunWorkflow { workflow_name: required_key(call, "workflow_name")?, workflow_definition }, None)
}

fn start(call: &Call, usual_name: Option<&str>) -> Res<Zval> {
    let start = Start {
        items_key: required_key(call, "items_key")?,
        result_key: required_key(call, "result_key")?,
        payload_key: required_key(call, "payload_key")?,
        inherit_state: call.flag("inherit_state"),
        group_key: key(call, "group_key")?,
        workflow_definition: data_of::<WorkflowDraft>(call.value("workflow_builder"))?.nested()?,
    };
    add(call, StepKind::StartWorkflows(start), key(call, "name")?.or(usual_name.map(Arc::from)))
}

fn start_workflows(call: &Call) -> Res<Zval> {
    start(call, None)
}

fn start_agents(call: &Call) -> Res<Zval> {
    start(call, Some("start_agents"))
}

fn compensate_with(call: &Call) -> Res<Zval> {
    let class = limits::class(call.text("handler_class")?)?;
    call.fluent(|draft: &mut WorkflowDraft| draft.compensate_with(class))
}
