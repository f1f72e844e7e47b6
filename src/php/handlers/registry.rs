//! Which class a job's handler name stands for, and what that class asks for.

use std::collections::HashMap;
use std::sync::Arc;

use ext_php_rs::types::Zval;
use ext_php_rs::zend::ClassEntry;

use super::{job_class, policies};
use crate::engine::jobs::options;
use crate::model::{Error, Policy, Rate, State};
use crate::php::request::slots;
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::{invoke, json};
use crate::refuse;

pub const ATTRIBUTE: &str = "Queuety\\Attributes\\QueuetyHandler";
/// The prefix of the handler names that run WordPress's cron events.
pub const CRON_PREFIX: &str = "__queuety_cron";
const CRON_CLASS: &str = "Queuety\\WordPress\\CronEvents";

#[derive(Default)]
pub struct HandlerRegistry {
    pub classes: HashMap<Arc<str>, Arc<str>>,
    pub rates: HashMap<Arc<str>, Rate>,
    policies: HashMap<Arc<str>, Policy>,
}

pub fn register(name: Arc<str>, class: Arc<str>) {
    slots::slot(|registry: &mut HandlerRegistry| {
        registry.policies.remove(&name);
        registry.classes.insert(name, class);
    });
}

pub fn rate_of(name: &str) -> Option<Rate> {
    slots::slot(|registry: &mut HandlerRegistry| registry.rates.get(name).copied())
}

/// The class that a handler name stands for, unless the name can only be a class's own.
pub fn class_behind(name: &str) -> Option<Arc<str>> {
    let registered = slots::slot(|registry: &mut HandlerRegistry| registry.classes.get(name).cloned());
    registered.or_else(|| name.starts_with(CRON_PREFIX).then(|| CRON_CLASS.into()))
}

/// Finds the class for a handler name.
/// A name in a row leads only to a class that was registered, or that implements a job or handler interface.
pub fn resolve(name: &str) -> Res<&'static ClassEntry> {
    let registered = slots::slot(|registry: &mut HandlerRegistry| registry.classes.get(name).cloned());
    let usual = if name.starts_with(CRON_PREFIX) { CRON_CLASS } else { name };
    let class_name = registered.as_deref().unwrap_or(usual);
    let Some(class) = invoke::find_class(class_name)? else {
        if registered.is_some() {
            refuse!("No handler for {name}: it is registered as {class_name}, and that class can't be loaded.");
        }
        refuse!(
            "No handler for {name}. Register it with Queuety::register(), or make sure that its class can be loaded."
        );
    };
    let declared = registered.is_some()
        || [job_class::CONTRACT, "Queuety\\Handler", "Queuety\\Step"]
            .iter()
            .any(|contract| invoke::implements(class, contract));
    if !declared || !invoke::has_public_method(class, "handle") {
        refuse!(
            "The class {class_name} is not a job handler: it must implement Queuety\\Handler or Queuety\\Contracts\\Job."
        );
    }
    Ok(class)
}

/// The arguments of a class's `#[QueuetyHandler]`, by name. The attribute's own class need not be loaded.
pub fn attribute(class: &ClassEntry) -> Res<Option<State>> {
    let reflection = invoke::reflection_of(class)?;
    let attributes = invoke::method(&reflection, "getAttributes", [invoke::value(ATTRIBUTE)])?;
    let Some(attribute) = invoke::values(&attributes).next() else { return Ok(None) };
    let mut arguments = json::state(&invoke::method(attribute, "getArguments", [])?, ATTRIBUTE)?;
    for (position, name) in ["name", "queue", "max_attempts"].iter().enumerate() {
        if let Some(value) = arguments.get(&position.to_string()).cloned() {
            arguments = arguments.with(name, &value);
        }
    }
    Ok(Some(arguments))
}

/// Adds what the class's attribute says to its `config()`.
pub fn with_attribute(class: &ClassEntry, config: Policy) -> Res<Policy> {
    Ok(options::declared(config, Policy::from_config(&attribute(class)?.unwrap_or_default())?))
}

/// A handler's policy, as far as this process can tell. The worker reads it again.
pub fn policy_of(name: &Arc<str>) -> Res<Policy> {
    if let Some(policy) = slots::slot(|registry: &mut HandlerRegistry| registry.policies.get(name).cloned()) {
        return Ok(policy);
    }
    let class = match resolve(name) {
        Err(Fail::Error(Error::Refused(_))) => return Ok(Policy::default()),
        other => other?,
    };
    let config = if invoke::implements(class, job_class::CONTRACT) {
        None
    } else {
        policies::of_class(class.name().unwrap_or_default())?
    };
    let policy = with_attribute(class, config.unwrap_or_default())?;
    slots::slot(|registry: &mut HandlerRegistry| registry.policies.insert(name.clone(), policy.clone()));
    Ok(policy)
}

/// A handler object, and the arguments of its `handle()`.
pub fn build(class: &ClassEntry, payload: Zval) -> Res<(Zval, Vec<Zval>)> {
    if invoke::implements(class, job_class::CONTRACT) {
        return Ok((job_class::shape(class)?.restore(&payload)?, Vec::new()));
    }
    Ok((invoke::instantiate(class, [])?, vec![payload]))
}

/// Instantiates a class that has this public method.
/// The check comes first, since a row must not be able to construct just any class.
pub fn handler_with(class_name: &str, method: &str) -> Res<Zval> {
    let class = invoke::class(class_name)?;
    if !invoke::has_public_method(class, method) {
        refuse!("The class {class_name} has no public {method}() method.");
    }
    invoke::instantiate(class, [])
}
