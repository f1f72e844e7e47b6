//! The ways to get at a definition: a new builder, a registered template, a file, or its serialized form.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ext_php_rs::types::Zval;
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::json;

use super::builder;
use crate::conversion;
use crate::model::{Error, Plan, State, WorkflowDraft, WorkflowId, limits};
use crate::php::binding::{Call, Methods, data_of, methods, new_object, value_object};
use crate::php::handlers::files::php_files;
use crate::php::handlers::policies;
use crate::php::request::slots;
use crate::php::zend::fail::Res;
use crate::php::zend::invoke::{self, Kept};
use crate::php::zend::json;

pub const FACADE: Methods = &[
    ("workflow", workflow),
    ("define_workflow", workflow),
    ("register_workflow_template", register_workflow_template),
    ("workflow_templates", workflow_templates),
    ("run_workflow", run_workflow),
    ("dispatch_workflow_definition", dispatch_workflow_definition),
    ("load_workflows", load_workflows),
    ("load_workflow_file", load_workflow_file),
];
pub const REGISTRY: Methods = methods![get, has, all];
pub const TEMPLATE: Methods = methods![dispatch];

#[derive(Default)]
struct Templates(IndexMap<Arc<str>, WorkflowDraft>);

/// What each loaded workflow file returned, cached since a second `require` would declare its classes again.
#[derive(Default)]
struct Files(HashMap<PathBuf, Kept>);

fn workflow(call: &Call) -> Res<Zval> {
    new_object("Queuety\\WorkflowBuilder", WorkflowDraft::new(call.text("name")?)?)
}

/// Registers a template. That happens in every request, so its handlers are not loaded until it is dispatched.
fn register(draft: WorkflowDraft) -> Res<()> {
    draft.definition.check()?;
    slots::slot(|templates: &mut Templates| templates.0.insert(draft.definition.name.clone(), draft));
    Ok(())
}

pub fn find(name: &str) -> Res<WorkflowDraft> {
    let draft = slots::slot(|templates: &mut Templates| templates.0.get(name).cloned());
    Ok(draft.ok_or_else(|| {
        Error::Refused(format!(
            "This request has no template named '{name}'. Call register_workflow_template() in every request."
        ))
    })?)
}

fn template(draft: &WorkflowDraft) -> Res<Zval> {
    let mut definition = Plan::new(draft.definition.clone()).serialized();
    let mut view = definition.clone();
    if let Some(key) = &draft.idempotency_key {
        definition["idempotency_key"] = json!(key);
    }
    view["definition"] = definition;
    value_object("Queuety\\WorkflowTemplate", &view)
}

/// Dispatches a draft. An `idempotency_key` among the options overrides the draft's own.
pub fn start(draft: WorkflowDraft, payload: &State, options: &State) -> Res<WorkflowId> {
    let key = limits::key_among(options)?;
    builder::start(&policies::plan(draft.definition)?, payload, key.or(draft.idempotency_key).as_ref())
}

fn start_serialized(definition: &Zval, call: &Call) -> Res<Zval> {
    let serialized: serde_json::Value = json::parse(definition, "The definition")?;
    let idempotency_key = limits::idempotency_key(serialized.get("idempotency_key"))?;
    let draft = WorkflowDraft { definition: conversion::read_definition(serialized)?, idempotency_key };
    start(draft, &call.state("payload")?, &call.state("options")?).map(invoke::value)
}

fn register_workflow_template(call: &Call) -> Res<Zval> {
    register(data_of(call.value("builder"))?).map(invoke::value)
}

fn workflow_templates(_: &Call) -> Res<Zval> {
    new_object("Queuety\\WorkflowRegistry", ())
}

fn run_workflow(call: &Call) -> Res<Zval> {
    start(find(call.text("name")?)?, &call.state("payload")?, &call.state("options")?).map(invoke::value)
}

fn dispatch_workflow_definition(call: &Call) -> Res<Zval> {
    start_serialized(call.value("definition"), call)
}

fn dispatch(call: &Call) -> Res<Zval> {
    start_serialized(&invoke::property(call.this(), "definition")?, call)
}

fn get(call: &Call) -> Res<Zval> {
    find(call.text("name")?).map_or(Ok(Zval::null()), |draft| template(&draft))
}

fn has(call: &Call) -> Res<Zval> {
    Ok(invoke::value(find(call.text("name")?).is_ok()))
}

fn all(_: &Call) -> Res<Zval> {
    let drafts = slots::slot(|templates: &mut Templates| templates.0.clone());
    let templates = drafts.iter().map(|(name, draft)| Ok((name.to_string(), template(draft)?)));
    templates.collect::<Res<Vec<_>>>().map(invoke::value)
}

/// Loads a workflow file, and registers the draft that it returns.
fn load(path: &Path) -> Res<Option<WorkflowDraft>> {
    let Some(path) = path.canonicalize().ok().filter(|path| path.is_file()) else { return Ok(None) };
    let returned = match slots::lasting_slot(|files: &mut Files| files.0.get(&path).cloned()) {
        Some(returned) => returned,
        None => Kept(invoke::require(&path)?),
    };
    slots::lasting_slot(|files: &mut Files| _ = files.0.entry(path).or_insert_with(|| returned.clone()));
    data_of::<WorkflowDraft>(&returned.0).ok().map(|draft| register(draft.clone()).map(|()| draft)).transpose()
}

fn load_workflow_file(call: &Call) -> Res<Zval> {
    load(Path::new(call.text("file_path")?))?.map_or(Ok(Zval::null()), |draft| template(&draft))
}

fn load_workflows(call: &Call) -> Res<Zval> {
    let files = php_files(call.text("directory")?, call.flag("recursive"))?;
    files.iter().map(|path| load(path)).process_results(|drafts| drafts.flatten().count()).map(invoke::value)
}
