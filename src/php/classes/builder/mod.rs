//! `Queuety\WorkflowBuilder`, with a [`WorkflowDraft`] behind it.

mod options;
mod steps;
mod waits;

use std::sync::Arc;

use ext_php_rs::types::Zval;

pub use self::options::OPTIONS;
pub use self::steps::STEPS;
pub use self::waits::WAITS;
use super::fake;
use crate::client::workflows::dispatch as use_case;
use crate::invalid;
use crate::model::{Plan, State, WorkflowDraft, WorkflowId, limits};
use crate::php::binding::{Call, Methods, methods};
use crate::php::handlers::policies;
use crate::php::request::{database, site, wpdb};
use crate::php::zend::fail::Res;
use crate::php::zend::{invoke, json};

pub const DISPATCH: Methods = methods![dispatch, dispatch_many, build_runtime_definition];

/// An optional name or state key.
fn key(call: &Call, parameter: &str) -> Res<Option<Arc<str>>> {
    call.maybe_checked(parameter, |text| limits::name(&parameter.replace('_', " "), text))
}

fn required_key(call: &Call, parameter: &str) -> Res<Arc<str>> {
    Ok(key(call, parameter)?.unwrap_or_default())
}

fn count(call: &Call, parameter: &str) -> Res<Option<u32>> {
    Ok(call.maybe_int(parameter).map(|value| limits::count(parameter, value, u32::MAX)).transpose()?)
}

pub fn start(plan: &Arc<Plan>, state: &State, key: Option<&Arc<str>>) -> Res<WorkflowId> {
    if let Some(fake) = site::fake() {
        return fake::push_workflow(&fake, plan, state);
    }
    share_definition(plan)?;
    database::with_store(|store, settings| use_case::one(store, settings, plan, state, key))
}

/// Inside `with_wpdb()`, stores the definition first on our own connection.
/// In the caller's open transaction, a new definition would block every other dispatch of it.
fn share_definition(plan: &Arc<Plan>) -> Res<()> {
    if wpdb::is_borrowed() { database::with_own_store(|store, _| use_case::definition(store, plan)) } else { Ok(()) }
}

fn dispatch(call: &Call) -> Res<Zval> {
    let draft: WorkflowDraft = call.own()?;
    start(&policies::plan(draft.definition)?, &call.state("initial_payload")?, draft.idempotency_key.as_ref())
        .map(invoke::value)
}

fn dispatch_many(call: &Call) -> Res<Zval> {
    let draft: WorkflowDraft = call.own()?;
    if draft.idempotency_key.is_some() {
        invalid!("dispatch_many() can't be used with an idempotency key, which stands for one workflow.");
    }
    let (plan, mut states) = (policies::plan(draft.definition)?, Vec::new());
    invoke::each(call.value("payloads"), |payload| {
        let what = format!("Payload {}", states.len());
        if !payload.is_array() {
            invalid!("{what} is not an array.");
        }
        json::state(payload, &what).map(|state| states.push(state))
    })?;
    if let Some(fake) = site::fake() {
        return states
            .iter()
            .map(|state| fake::push_workflow(&fake, &plan, state))
            .collect::<Res<Vec<_>>>()
            .map(invoke::value);
    }
    share_definition(&plan)?;
    database::with_store(|store, settings| use_case::many(store, settings, &plan, &states)).map(invoke::value)
}

fn build_runtime_definition(call: &Call) -> Res<Zval> {
    json::to_php(&policies::plan(call.own::<WorkflowDraft>()?.definition)?.serialized())
}
