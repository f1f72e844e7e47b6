//! The PHP methods on history: reading it, adding trace notes, rewinding, forking, exporting and replaying.

use ext_php_rs::types::Zval;

use crate::client::history::replay::Replay;
use crate::client::history::{self, Subject, export, rewind, trace};
use crate::conversion;
use crate::model::{Json, Tree};
use crate::php::binding::{Call, Methods, methods, new_object};
use crate::php::request::{database, notes, running};
use crate::php::zend::fail::Res;
use crate::php::zend::{invoke, json};

pub const FACADE: Methods = methods![
    workflow_events,
    machine_events,
    trace_input,
    trace_output,
    trace_context,
    rewind_workflow,
    fork_workflow,
    export_workflow,
    replay_workflow,
];
pub const READERS: Methods = &[
    ("workflow_timeline", timeline),
    ("workflow_trace", trace),
    ("workflow_state_at", state_at),
    ("machine_timeline", timeline),
    ("machine_trace", trace),
    ("machine_state_at", state_at),
];
pub const WORKFLOW_LOG: Methods =
    &[("get_timeline", timeline), ("get_trace", trace), ("get_state_at_step", state_at), ("prune", prune_workflows)];
pub const MACHINE_LOG: Methods =
    &[("get_timeline", timeline), ("get_trace", trace), ("get_state_at_event", state_at), ("prune", prune_machines)];
pub const INTERNAL: Methods = methods![replay_file];

fn workflow_events(_: &Call) -> Res<Zval> {
    new_object("Queuety\\WorkflowEventLog", ())
}

fn machine_events(_: &Call) -> Res<Zval> {
    new_object("Queuety\\StateMachineEventLog", ())
}

fn subject(call: &Call) -> Subject {
    match call.has("machine_id") {
        true => Subject::Machine(call.natural("machine_id")),
        false => Subject::Workflow(call.natural("workflow_id")),
    }
}

fn timeline(call: &Call) -> Res<Zval> {
    let (limit, offset) = (call.maybe_natural("limit"), call.natural("offset"));
    json::tree(&Tree::List(database::with_store(|store, _| history::timeline(store, subject(call), limit, offset))?))
}

fn trace(call: &Call) -> Res<Zval> {
    json::tree(&database::with_store(|store, _| match subject(call) {
        Subject::Workflow(id) => trace::of_workflow(store, id),
        Subject::Machine(id) => trace::of_machine(store, id),
    })?)
}

fn state_at(call: &Call) -> Res<Zval> {
    json::to_php(&database::with_store(|store, _| match subject(call) {
        Subject::Workflow(id) => history::state_at_step(store, id, call.int("step_index")),
        Subject::Machine(id) => history::state_at_event(store, id, call.natural("event_id")),
    })?)
}

fn prune(call: &Call, sort: fn(u64) -> Subject) -> Res<Zval> {
    let age = call.age("older_than_days")?;
    database::with_store(|store, _| history::prune(store, sort, age)).map(invoke::value)
}

fn prune_workflows(call: &Call) -> Res<Zval> {
    prune(call, Subject::Workflow)
}

fn prune_machines(call: &Call) -> Res<Zval> {
    prune(call, Subject::Machine)
}

fn trace_input(call: &Call) -> Res<Zval> {
    let input: Json = call.parsed("input")?;
    notes::add(|notes| notes.input = Some(input));
    Ok(Zval::null())
}

fn trace_output(call: &Call) -> Res<Zval> {
    let output: Json = call.parsed("output")?;
    notes::add(|notes| notes.output = Some(output));
    Ok(Zval::null())
}

fn trace_context(call: &Call) -> Res<Zval> {
    let context = call.state("context")?;
    notes::add(|notes| notes.context.extend(&context));
    Ok(Zval::null())
}

fn rewind_workflow(call: &Call) -> Res<Zval> {
    database::with_store(|store, settings| {
        rewind::rewind(store, settings, call.natural("workflow_id"), call.int("to_step"))
    })?;
    running::recall_claims();
    Ok(Zval::null())
}

fn fork_workflow(call: &Call) -> Res<Zval> {
    database::with_store(|store, settings| rewind::fork(store, settings, call.natural("workflow_id")))
        .map(invoke::value)
}

fn export_workflow(call: &Call) -> Res<Zval> {
    json::tree(&database::with_store(|store, _| export::export(store, call.natural("workflow_id")))?)
}

fn replay(text: &str) -> Res<Zval> {
    let replay = Replay::parse(text, conversion::read_exported)?;
    database::with_store(|store, settings| replay.run(store, settings)).map(invoke::value)
}

fn replay_workflow(call: &Call) -> Res<Zval> {
    json::encode(call.value("data"), "The export", |text| replay(if text == "[]" { "{}" } else { text }))
}

fn replay_file(call: &Call) -> Res<Zval> {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(call.bytes("contents"));
    if damaged {
        crate::refuse!("Invalid export data: it is not UTF-8 text, or was cut off.");
    }
    replay(&text)
}
