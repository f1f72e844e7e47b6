//! The builder's waits, for signals and for other workflows.

use std::sync::Arc;

use ext_php_rs::types::Zval;
use itertools::Itertools;
use serde_json::Value;

use super::steps::add;
use super::{count, key, required_key};
use crate::engine::steps::workflow_wait::ids_in;
use crate::invalid;
use crate::model::{HumanWait, Mode, SignalWait, StepKind, TimeOut, WorkflowDraft, WorkflowWait, limits};
use crate::php::binding::{Call, Methods, methods};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke;

pub const WAITS: Methods = methods![
    wait_for_signal,
    wait_for_signals,
    wait_for_approval,
    wait_for_decision,
    wait_for_input,
    wait_for_workflow,
    wait_for_workflows,
    wait_for_workflow_group,
    wait_for_agents,
    wait_for_agent_group,
    or_time_out,
];

fn signals<'a>(
    call: &Call,
    names: impl IntoIterator<Item = &'a str>,
    wait_mode: Mode,
    human_wait: Option<HumanWait>,
) -> Res<StepKind> {
    let names = names.into_iter().map(str::trim).filter(|name| !name.is_empty()).unique();
    Ok(StepKind::WaitForSignal(SignalWait {
        signal_names: names.map(|name| limits::key("signal name", name)).try_collect()?,
        wait_mode,
        result_key: key(call, "result_key")?,
        match_payload: call.parsed("match_payload")?,
        correlation_key: key(call, "correlation_key")?,
        human_wait,
    }))
}

fn wait_for_signal(call: &Call) -> Res<Zval> {
    add(call, signals(call, [call.text("name")?], Mode::All, None)?, key(call, "step_name")?)
}

fn wait_for_signals(call: &Call) -> Res<Zval> {
    let Some(names) = invoke::values(call.value("signal_names")).map(Zval::str).collect::<Option<Vec<_>>>() else {
        invalid!("wait_for_signals() takes a list of signal names.");
    };
    add(call, signals(call, names, call.case("mode")?, None)?, key(call, "name")?)
}

fn wait_for_approval(call: &Call) -> Res<Zval> {
    add(call, signals(call, [call.text("signal_name")?], Mode::All, Some(HumanWait::Approval))?, key(call, "name")?)
}

fn wait_for_input(call: &Call) -> Res<Zval> {
    add(call, signals(call, [call.text("signal_name")?], Mode::All, Some(HumanWait::Input))?, key(call, "name")?)
}

fn wait_for_decision(call: &Call) -> Res<Zval> {
    let names = [call.text("approve_signal")?, call.text("reject_signal")?];
    add(call, signals(call, names, Mode::Any, Some(HumanWait::Decision))?, key(call, "name")?)
}

/// Reads which workflows to wait for: their ids, or a string that names the state key that holds them.
/// A numeric string is an id.
fn named_in(call: &Call, parameter: &str) -> Res<WorkflowWait> {
    let value: Value = call.parsed(parameter)?;
    match (ids_in(&value), value.as_str().filter(|text| text.trim().parse::<i64>().is_err())) {
        (Some(ids), _) => {
            Ok(WorkflowWait { workflow_ids: Some(ids.into_iter().unique().collect()), ..WorkflowWait::default() })
        }
        (None, Some(_)) => Ok(WorkflowWait { workflow_id_key: key(call, parameter)?, ..WorkflowWait::default() }),
        (None, None) => invalid!("Workflow ids must be whole numbers above zero, but ${parameter} is {value}."),
    }
}

fn group(call: &Call) -> Res<WorkflowWait> {
    Ok(WorkflowWait { workflow_group_key: Some(required_key(call, "group_key")?), ..WorkflowWait::default() })
}

fn workflows(call: &Call, mut wait: WorkflowWait, usual_name: Option<&str>) -> Res<Zval> {
    if call.has("mode") {
        (wait.wait_mode, wait.quorum) = (call.case("mode")?, count(call, "quorum")?);
    }
    wait.result_key = key(call, "result_key")?;
    add(call, StepKind::WaitForWorkflows(wait), key(call, "name")?.or(usual_name.map(Arc::from)))
}

fn wait_for_workflow(call: &Call) -> Res<Zval> {
    workflows(call, named_in(call, "workflow")?, Some("wait_for_workflow"))
}

fn wait_for_workflows(call: &Call) -> Res<Zval> {
    workflows(call, named_in(call, "workflows")?, None)
}

fn wait_for_agents(call: &Call) -> Res<Zval> {
    workflows(call, named_in(call, "workflows")?, Some("wait_for_agents"))
}

fn wait_for_workflow_group(call: &Call) -> Res<Zval> {
    workflows(call, group(call)?, None)
}

fn wait_for_agent_group(call: &Call) -> Res<Zval> {
    workflows(call, group(call)?, Some("wait_for_agent_group"))
}

fn or_time_out(call: &Call) -> Res<Zval> {
    let time_out = TimeOut { seconds: call.span().positive("time-out")?, go_to: key(call, "go_to")? };
    call.fluent(|draft: &mut WorkflowDraft| draft.or_time_out(time_out))
}
