//! The facade's methods on workflows that have been dispatched.

use ext_php_rs::types::Zval;

use super::fake;
use crate::client::workflows::{control, inspect};
use crate::engine::{Command, HumanReply, Reply};
use crate::model::{State, Status, limits};
use crate::php::binding::{Call, Methods, methods, value_object, value_objects};
use crate::php::execute::worker;
use crate::php::request::{database, running};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke;

pub const FACADE: Methods = methods![
    workflow_status,
    list_workflows,
    pause_workflow,
    resume_workflow,
    retry_workflow,
    retry_compensations,
    dismiss_compensations,
    cancel_workflow,
    extend_deadline,
    time_left,
    signal,
    approve_workflow,
    reject_workflow,
    submit_workflow_input,
];

pub const INTERNAL: Methods = methods![reply];

const STATE: &str = "Queuety\\WorkflowState";

fn workflow_status(call: &Call) -> Res<Zval> {
    let view = database::with_store(|store, _| inspect::workflow(store, call.natural("workflow_id")))?;
    view.map_or(Ok(Zval::null()), |view| value_object(STATE, &view))
}

fn list_workflows(call: &Call) -> Res<Zval> {
    let status = call.choice::<Status>("status")?;
    let views = database::with_store(|store, _| inspect::workflows(store, status, call.natural("limit")))?;
    value_objects(STATE, &views)
}

fn command(call: &Call, command: Command) -> Res<Zval> {
    database::with_store(|store, settings| control::command(store, settings, call.natural("workflow_id"), &command))
        .map(invoke::value)
}

fn pause_workflow(call: &Call) -> Res<Zval> {
    command(call, Command::Pause).inspect(|_| running::recall_claims())
}

fn resume_workflow(call: &Call) -> Res<Zval> {
    command(call, Command::Resume)
}

fn retry_workflow(call: &Call) -> Res<Zval> {
    command(call, Command::Retry)
}

fn retry_compensations(call: &Call) -> Res<Zval> {
    database::with_store(|store, _| control::retry_compensations(store, call.natural("workflow_id"))).map(invoke::value)
}

fn dismiss_compensations(call: &Call) -> Res<Zval> {
    database::with_store(|store, settings| control::dismiss_compensations(store, settings, call.natural("workflow_id")))
        .map(invoke::value)
}

fn cancel_workflow(call: &Call) -> Res<Zval> {
    let id = call.natural("workflow_id");
    if fake::steer(id, None)? {
        return Ok(invoke::value(true));
    }
    worker::clean_up(|store, settings, caller| control::cancel(store, settings, id, caller))?;
    database::with_store(|store, _| control::owes_clean_up(store, id)).map(|owes| invoke::value(!owes))
}

fn extend_deadline(call: &Call) -> Res<Zval> {
    command(call, Command::ExtendDeadline { seconds: call.span().positive("extension")? })
}

fn time_left(_: &Call) -> Res<Zval> {
    let Some((workflow, site)) = running::current().and_then(|(job, site)| Some((job.workflow()?, site))) else {
        return Ok(Zval::null());
    };
    let left = database::on_site(&site, |store| inspect::time_left(store, workflow))?;
    Ok(invoke::value(left.map(|left| left.as_secs_f64())))
}

fn signal(call: &Call) -> Res<Zval> {
    let (name, payload) = (limits::key("signal name", call.text("name")?)?, call.state("data")?);
    fake::steer(call.natural("workflow_id"), Some((&name, &payload)))?;
    command(call, Command::Signal { name, payload })
}

fn send_reply(call: &Call, reply: &Reply) -> Res<Zval> {
    let id = call.natural("workflow_id");
    fake::steer(id, Some((reply.signal.as_deref().unwrap_or(reply.kind.usual_signal()), &reply.payload)))?;
    database::with_store(|store, settings| control::reply(store, settings, id, reply)).map(invoke::value)
}

fn reply_with(call: &Call, kind: HumanReply) -> Res<Zval> {
    // The parameter's default stands for no name.
    let signal =
        Some(limits::key("signal name", call.text("signal_name")?)?).filter(|name| **name != *kind.usual_signal());
    let step = call.maybe_checked("step", |name| limits::key("step name", name))?;
    send_reply(call, &Reply { kind, signal, step, visit: None, payload: call.state("data")? })
}

fn approve_workflow(call: &Call) -> Res<Zval> {
    reply_with(call, HumanReply::Approve)
}

fn reject_workflow(call: &Call) -> Res<Zval> {
    reply_with(call, HumanReply::Reject)
}

fn submit_workflow_input(call: &Call) -> Res<Zval> {
    reply_with(call, HumanReply::Input)
}

/// The admin page's buttons.
fn reply(call: &Call) -> Res<Zval> {
    let kind = if call.flag("approves") { HumanReply::Approve } else { HumanReply::Reject };
    send_reply(
        call,
        &Reply { kind, signal: None, step: None, visit: Some(call.natural("visit")), payload: State::default() },
    )
}
