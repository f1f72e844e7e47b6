//! The pipeline of middleware around a job object's `handle()`.

use std::rc::Rc;

use ext_php_rs::types::Zval;

use crate::invalid;
use crate::php::binding::new_object;
use crate::php::zend::fail::Res;
use crate::php::zend::invoke::{self, Kept};

/// The rest of a pipeline.
#[derive(Clone)]
pub struct Next {
    layers: Rc<Vec<Kept>>,
    from: usize,
}

pub fn run(job: &Zval) -> Res<()> {
    let has_layers = invoke::class_of(job).is_some_and(|class| invoke::has_public_method(class, "middleware"));
    let layers = if has_layers { invoke::method(job, "middleware", [])? } else { Zval::new_array() };
    if !layers.is_array() || !invoke::values(&layers).all(Zval::is_object) {
        invalid!("A job's middleware() must return a list of middleware objects.");
    }
    Next { layers: Rc::new(invoke::values(&layers).map(Kept::of).collect()), from: 0 }.run(job)
}

impl Next {
    pub fn run(&self, job: &Zval) -> Res<()> {
        let Some(layer) = self.layers.get(self.from) else { return invoke::method(job, "handle", []).map(drop) };
        let rest = new_object("Queuety\\Internal\\Next", Self { layers: self.layers.clone(), from: self.from + 1 })?;
        invoke::method(&layer.0, "handle", [job.shallow_clone(), invoke::function("Closure::fromCallable", [rest])?])
            .map(drop)
    }
}
