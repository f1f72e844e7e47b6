//! Read-only PHP objects, made from a Rust value's fields.

use ext_php_rs::types::Zval;
use serde::Serialize;

use super::object::unusable;
use super::registry::REGISTRY;
use crate::php::zend::fail::Res;
use crate::php::zend::{ffi, invoke, json};

/// An object whose read-only properties are the fields of `view`. A property that the stub types as an enum
/// is made from its backing value, and a date from a [`Time`](crate::model::Time).
pub fn value_object(class: &str, view: &impl Serialize) -> Res<Zval> {
    let stub = REGISTRY.get().and_then(|registry| registry.stubs.get(class)).ok_or_else(unusable)?;
    let (fields, mut value) = (json::to_php(view)?, invoke::blank_object(invoke::class(class)?)?);
    let (fields, object) = fields.array().zip(value.object_mut()).ok_or_else(unusable)?;
    for (name, kind) in &stub.properties {
        let field = fields.get(name.as_str()).map_or(Zval::null(), Zval::shallow_clone);
        let mut field = match (kind.class.as_deref(), field.long()) {
            (Some("DateTimeImmutable"), Some(micros)) => invoke::date(crate::model::Time(micros))?,
            (Some(class), _) if !field.is_null() => invoke::function(&format!("{class}::from"), [field])?,
            _ => field,
        };
        // SAFETY: a class may initialize its own read-only properties, and the value is copied.
        unsafe { ffi::zend_update_property(object.ce, object, name.as_ptr().cast(), name.len(), &mut field) };
    }
    invoke::checked(value)
}

pub fn value_objects(class: &str, views: &[impl Serialize]) -> Res<Zval> {
    views.iter().map(|view| value_object(class, view)).collect::<Res<Vec<_>>>().map(invoke::value)
}
