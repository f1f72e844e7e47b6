//! The facade's methods on a workflow's artifacts.

use ext_php_rs::types::Zval;

use crate::client::workflows::artifacts as use_case;
use crate::model::{State, WorkflowId, json as encoded, limits};
use crate::php::binding::{Call, Methods, methods};
use crate::php::request::{database, notes, running};
use crate::php::zend::fail::Res;
use crate::php::zend::{invoke, json};
use crate::store::tables::artifacts::{self, Artifact};
use crate::{invalid, refuse};

pub const FACADE: Methods =
    methods![put_artifact, put_current_artifact, workflow_artifact, workflow_artifacts, delete_workflow_artifact];

fn described(call: &Call, workflow: WorkflowId, step: Option<u32>) -> Res<Artifact> {
    let (key, kind) = limits::artifact(call.text("artifact_key")?, call.text("kind")?)?;
    let content = match call.value("content").is_string() && *kind != *use_case::JSON {
        true => call.text("content")?.to_owned(),
        false => json::encode(call.value("content"), "The artifact", |text| Ok(text.to_owned()))?,
    };
    let metadata = call.state("metadata")?;
    Ok(Artifact { workflow, key, kind, content: Some(content), metadata, step, ..Artifact::default() })
}

fn put_artifact(call: &Call) -> Res<Zval> {
    let Ok(step) = call.maybe_int("step_index").map(u32::try_from).transpose() else {
        invalid!("The step_index must not be negative, nor that large.")
    };
    let artifact = described(call, call.natural("workflow_id"), step)?;
    database::with_store(|store, _| use_case::put(store, &artifact)).map(invoke::value)
}

fn put_current_artifact(call: &Call) -> Res<Zval> {
    let Some((place, site)) = running::current().and_then(|(job, site)| Some((job.place?, site))) else {
        refuse!("put_current_artifact() works only inside a step. Elsewhere, use put_artifact() with a workflow's id.")
    };
    let artifact = described(call, place.workflow, Some(place.step))?;
    database::on_site(&site, |store| use_case::put(store, &artifact))?;
    let Artifact { key, kind, metadata, .. } = &artifact;
    let reference = State::of("key", key).with("kind", kind).with("step_index", &place.step).with("metadata", metadata);
    notes::add(|notes| notes.artifacts.push(encoded(&reference)));
    Ok(Zval::null())
}

fn workflow_artifact(call: &Call) -> Res<Zval> {
    let key = call.text("artifact_key")?.trim();
    json::to_php(
        &database::with_store(|store, _| use_case::find(store, call.natural("workflow_id"), Some(key), true))?.pop(),
    )
}

fn workflow_artifacts(call: &Call) -> Res<Zval> {
    let with_content = call.flag("include_content");
    json::to_php(&database::with_store(|store, _| {
        use_case::find(store, call.natural("workflow_id"), None, with_content)
    })?)
}

fn delete_workflow_artifact(call: &Call) -> Res<Zval> {
    let key = call.text("artifact_key")?.trim();
    database::with_store(|store, _| {
        store.retry_idempotent(|store| artifacts::delete(store, call.natural("workflow_id"), key))
    })
    .map(invoke::value)
}
