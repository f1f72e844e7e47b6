//! The builder's settings for the workflow as a whole.

use ext_php_rs::types::Zval;

use super::{count, required_key};
use crate::invalid;
use crate::model::{Budget, Definition, Warning, WorkflowDraft, limits};
use crate::php::binding::{Call, Methods, methods};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke;

pub const OPTIONS: Methods = methods![
    on_queue,
    with_priority,
    max_attempts,
    on_cancel,
    compensate_on_failure,
    must_complete_within,
    must_complete_by,
    on_deadline,
    warn_before_deadline,
    stop_clock_while_waiting,
    prune_state_after,
    version,
    idempotency_key,
    max_transitions,
    max_for_each_items,
    max_state_bytes,
    max_cost_units,
    max_started_workflows,
];

fn set<T>(call: &Call, field: fn(&mut Definition) -> &mut T, value: T) -> Res<Zval> {
    call.set(|draft: &mut WorkflowDraft| *field(&mut draft.definition) = value)
}

fn on_queue(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.queue, limits::queue(call.text("queue")?)?)
}

fn with_priority(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.priority, call.case("priority")?)
}

fn max_attempts(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.max_attempts, limits::attempts(call.int("max"))?)
}

fn on_cancel(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.cancel_handler, call.maybe_checked("handler_class", limits::class)?)
}

fn compensate_on_failure(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.compensate_on_failure, true)
}

fn must_complete_within(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.deadline_seconds, Some(call.span().positive("deadline")?))
}

fn must_complete_by(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.deadline_by, Some(invoke::time_of(call.value("at"))?))
}

fn on_deadline(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.deadline_handler, call.maybe_checked("handler_class", limits::class)?)
}

fn warn_before_deadline(call: &Call) -> Res<Zval> {
    let warning = Warning {
        handler: limits::class(call.text("handler_class")?)?,
        seconds_before: call.span().positive("warning's lead")?,
    };
    set(call, |it| &mut it.deadline_warning, Some(warning))
}

fn stop_clock_while_waiting(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.stop_clock_while_waiting, true)
}

fn prune_state_after(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.prune_after, count(call, "steps")?)
}

fn version(call: &Call) -> Res<Zval> {
    set(call, |it| &mut it.definition_version, Some(required_key(call, "version")?))
}

fn idempotency_key(call: &Call) -> Res<Zval> {
    let key = limits::key("idempotency key", call.text("key")?)?;
    call.set(|draft: &mut WorkflowDraft| draft.idempotency_key = Some(key))
}

fn budget(call: &Call, parameter: &str, field: fn(&mut Budget) -> &mut Option<u64>) -> Res<Zval> {
    let most = call.int(parameter);
    call.fluent(|draft: &mut WorkflowDraft| {
        if most < 1 {
            invalid!("A budget of {most} would allow nothing. Give 1 or more, or set none.");
        }
        *field(&mut draft.definition.workflow_budget) = Some(most as u64);
        Ok(())
    })
}

fn max_transitions(call: &Call) -> Res<Zval> {
    budget(call, "max", |it| &mut it.max_transitions)
}

fn max_for_each_items(call: &Call) -> Res<Zval> {
    budget(call, "max", |it| &mut it.max_for_each_items)
}

fn max_state_bytes(call: &Call) -> Res<Zval> {
    budget(call, "bytes", |it| &mut it.max_state_bytes)
}

fn max_cost_units(call: &Call) -> Res<Zval> {
    budget(call, "max", |it| &mut it.max_cost_units)
}

fn max_started_workflows(call: &Call) -> Res<Zval> {
    budget(call, "max", |it| &mut it.max_started_workflows)
}
