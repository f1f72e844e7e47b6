//! Registering handlers by name, one by one or from a directory.

use std::path::Path;

use ext_php_rs::types::Zval;
use itertools::Itertools;
use serde::Serialize;

use crate::model::limits;
use crate::php::binding::{Call, Methods, methods};
use crate::php::handlers::files::{declares_class, php_files};
use crate::php::handlers::{job_class, registry};
use crate::php::zend::fail::Res;
use crate::php::zend::{invoke, json};

pub const FACADE: Methods = methods![register, discover_handlers];
pub const INTERNAL: Methods = methods![discover];

const TYPES: [(&str, &str); 5] = [
    ("Queuety\\Handler", "handler"),
    (job_class::CONTRACT, "job"),
    ("Queuety\\Step", "step"),
    ("Queuety\\Contracts\\ForEachHandler", "step"),
    (crate::php::execute::streaming::CONTRACT, "step"),
];

#[derive(Serialize)]
struct Found {
    class: String,
    r#type: &'static str,
    name: Option<String>,
}

fn register(call: &Call) -> Res<Zval> {
    registry::register(limits::class(call.text("name")?)?, limits::class(call.text("class")?)?);
    Ok(Zval::null())
}

/// Finds the handler classes in a directory. Each file's class is the one that PSR-4 gives its path.
fn scan(call: &Call) -> Res<Vec<Found>> {
    let (directory, namespace) = (call.text("directory")?, call.text("namespace")?.trim_matches('\\'));
    let mut found = Vec::new();
    for path in php_files(directory, true)? {
        let inner = path.strip_prefix(directory).unwrap_or(Path::new("")).with_extension("");
        let name = format!("{namespace}\\{}", inner.iter().map(|part| part.to_string_lossy()).join("\\"))
            .trim_start_matches('\\')
            .to_owned();
        if invoke::find_class(&name)?.is_none() && declares_class(&path) {
            invoke::callable(
                &invoke::evaluate(c"static fn () => require_once func_get_arg(0)")?,
                [invoke::value(&*path.to_string_lossy())],
            )?;
        }
        let Some(class) = invoke::find_class(&name)?.filter(|class| invoke::can_have_instances(class)) else {
            continue;
        };
        let handler_name = registry::attribute(class)?.and_then(|attribute| attribute.read("name"));
        let kind = TYPES.iter().find(|(contract, _)| invoke::implements(class, contract)).map(|(_, kind)| *kind);
        found.extend(kind.or(handler_name.as_ref().map(|_| "handler")).map(|kind| Found {
            class: name,
            r#type: kind,
            name: handler_name,
        }));
    }
    Ok(found)
}

fn discover(call: &Call) -> Res<Zval> {
    json::to_php(&scan(call)?)
}

fn discover_handlers(call: &Call) -> Res<Zval> {
    let named = scan(call)?.into_iter().filter_map(|found| Some((found.name?, found.class))).collect_vec();
    for (name, class) in &named {
        registry::register(limits::class(name)?, limits::class(class)?);
    }
    Ok(invoke::value(named.len()))
}
