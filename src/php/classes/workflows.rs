//! The facade's methods on workflows that have been dispatched.

use ext_php_rs::types::Zval;

use crate::client::workflows::{control, inspect};
use crate::engine::{Command, HumanReply};
use crate::model::{Status, limits};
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
    cancel_workflow,
    extend_deadline,
    time_left,
    signal,
    approve_workflow,
    reject_workflow,
    submit_workflow_input,
];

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

fn cancel_workflow(call: &Call) -> Res<Zval> {
    worker::clean_up(|store, settings, caller| control::cancel(store, settings, call.natural("workflow_id"), caller))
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

fn signal_named(call: &Call, parameter: &str) -> Res<Zval> {
    command(
        call,
        Command::Signal { name: limits::key("signal name", call.text(parameter)?)?, payload: call.state("data")? },
    )
}

fn signal(call: &Call) -> Res<Zval> {
    signal_named(call, "name")
}

fn reply(call: &Call, reply: HumanReply) -> Res<Zval> {
    if call.text("signal_name")? != reply.usual_signal() {
        return signal_named(call, "signal_name");
    }
    let payload = call.state("data")?;
    database::with_store(|store, settings| {
        control::reply(store, settings, call.natural("workflow_id"), reply, &payload)
    })
    .map(invoke::value)
}

fn approve_workflow(call: &Call) -> Res<Zval> {
    reply(call, HumanReply::Approve)
}

fn reject_workflow(call: &Call) -> Res<Zval> {
    reply(call, HumanReply::Reject)
}

fn submit_workflow_input(call: &Call) -> Res<Zval> {
    reply(call, HumanReply::Input)
}
