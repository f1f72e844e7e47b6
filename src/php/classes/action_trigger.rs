//! `Queuety::on_action()`: a WordPress action that dispatches a workflow.

use std::sync::Arc;

use ext_php_rs::types::Zval;

use super::templates;
use crate::model::{State, WorkflowDraft, limits};
use crate::php::binding::{Call, Methods, data_of, methods, new_object};
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::invoke::{self, Kept};
use crate::php::zend::json;
use crate::{invalid, refuse};

pub const FACADE: Methods = methods![on_action];
pub const METHODS: Methods = methods![__invoke];

#[derive(Clone)]
struct Trigger {
    hook: Arc<str>,
    builder: Option<WorkflowDraft>,
    /// Without a builder: the name of a template, which may be registered after the trigger is.
    template: String,
    map: Kept,
    when: Kept,
    key: Kept,
}

/// Whether the idempotency key is given as a callback. A string is a literal key, even if a function has that name.
fn is_callback(value: &Zval) -> bool {
    !value.is_null() && !value.is_string()
}

/// How many of the hook's arguments a callback takes.
fn arity(callback: &Zval) -> Res<i64> {
    let closure = invoke::function("Closure::fromCallable", [callback.shallow_clone()])?;
    let reflection = invoke::instantiate(invoke::class("ReflectionFunction")?, [closure])?;
    let variadic = invoke::method(&reflection, "isVariadic", [])?.is_true();
    Ok(if variadic { 99 } else { invoke::method(&reflection, "getNumberOfParameters", [])?.long().unwrap_or(0) })
}

fn on_action(call: &Call) -> Res<Zval> {
    if !invoke::has_function("add_action")? {
        refuse!("Queuety::on_action() needs WordPress's add_action().");
    }
    let hook = limits::key("hook name", call.text("hook")?)?;
    let (map, when, key) = (call.value("map"), call.value("when"), call.value("idempotency_key"));
    let callbacks = [map, when].into_iter().filter(|value| !value.is_null()).chain(is_callback(key).then_some(key));
    let needed = callbacks.map(arity).try_fold(0, |most, arity| arity.map(|arity| arity.max(most)))?;
    let accepted = call.maybe_int("accepted_args").unwrap_or(needed.max(1));
    if accepted < 0 {
        invalid!("accepted_args must not be negative, but is {accepted}.");
    }
    let (builder, template) =
        (data_of(call.value("workflow")).ok(), call.value("workflow").string().unwrap_or_default());
    let trigger = new_object(
        "Queuety\\Internal\\ActionTrigger",
        Trigger { hook: hook.clone(), builder, template, map: Kept::of(map), when: Kept::of(when), key: Kept::of(key) },
    )?;
    invoke::function(
        "add_action",
        [invoke::value(&*hook), trigger, invoke::value(call.int("priority")), invoke::value(accepted)],
    )?;
    Ok(Zval::null())
}

fn __invoke(call: &Call) -> Res<Zval> {
    let trigger: Trigger = call.own()?;
    let ask = |callback: &Kept| invoke::callable(&callback.0, call.extra());
    if !trigger.when.0.is_null() && !ask(&trigger.when)?.coerce_to_bool() {
        return Ok(Zval::null());
    }
    let payload = if trigger.map.0.is_null() {
        invoke::value(vec![("trigger_hook", invoke::value(&*trigger.hook)), ("hook_args", invoke::value(call.extra()))])
    } else {
        ask(&trigger.map)?
    };
    if !payload.is_array() {
        return Err(Fail::Throw(
            "UnexpectedValueException",
            "The map of on_action() gave no array. Have it return the workflow's payload.".into(),
        ));
    }
    let payload = json::state(&plain(&payload, limits::DATA_NESTING)?, "The action's payload")?;
    if let Some(key) = payload.keys().find(|key| key.starts_with('_')) {
        invalid!("The action's payload has the key '{key}', and keys that start with '_' are reserved.");
    }
    let key = if is_callback(&trigger.key.0) { ask(&trigger.key)? } else { trigger.key.0.shallow_clone() };
    let options = State::of("idempotency_key", &json::parse::<serde_json::Value>(&key, "The idempotency key")?);
    let draft = trigger.builder.map_or_else(|| templates::find(&trigger.template), Ok)?;
    templates::start(draft, &payload, &options).map(|_| Zval::null())
}

/// Copies a payload, refusing objects that are neither `JsonSerializable` nor `Stringable`.
/// That keeps a `WP_User`, say, from being stored by accident with all that it holds.
fn plain(value: &Zval, levels: i64) -> Res<Zval> {
    if value.is_array() {
        if levels == 0 {
            invalid!("The action's payload is nested more than {} deep.", limits::DATA_NESTING);
        }
        let values = invoke::values(value).map(|inner| plain(inner, levels - 1)).collect::<Res<Vec<_>>>()?;
        invoke::function(
            "array_combine",
            [invoke::function("array_keys", [value.shallow_clone()])?, invoke::value(values)],
        )
    } else if !value.is_object() || invoke::is_a(value, "JsonSerializable") {
        Ok(value.shallow_clone())
    } else if invoke::is_a(value, "Stringable") {
        invoke::method(value, "__toString", [])
    } else {
        invalid!(
            "An action's payload may hold only arrays, scalars and null. Have its map callback turn objects into those."
        )
    }
}
