//! Refuses data that is nested too deep, before PHP's JSON encoder sees it. That checks the depth only on its way
//! back, and would overflow the stack first.

use std::ptr::from_ref;

use ext_php_rs::ffi as zend;
use ext_php_rs::types::Zval;

use super::fail::{Fail, Res};
use super::{ffi, invoke};
use crate::model::{Error, limits::DATA_NESTING};

/// Returns what to encode in place of `value`. Only `jsonSerialize()` can tell how deep its object is, and it must run
/// once, so each such object is replaced by its result.
pub fn checked(value: &Zval, what: &str) -> Res<Zval> {
    Ok(replacement(value, DATA_NESTING, what)?.unwrap_or_else(|| value.shallow_clone()))
}

fn too_deep(what: &str) -> Fail {
    Error::Invalid(format!("{what} can't be stored: it is nested more than {DATA_NESTING} deep, or contains itself."))
        .into()
}

/// `None` if the value can stay as it is.
fn replacement(value: &Zval, levels: i64, what: &str) -> Res<Option<Zval>> {
    if !value.is_array() && !value.is_object() {
        return Ok(None);
    }
    // Hold the value, since the PHP code that runs below could let go of it.
    let (mut value, mut calls) = (value.shallow_clone(), 0);
    while invoke::is_a(&value, "JsonSerializable") {
        calls += 1;
        if calls > DATA_NESTING {
            return Err(too_deep(what));
        }
        let result = invoke::method(&value, "jsonSerialize", [])?;
        // An object that returns itself stands for its properties.
        if result.object().map(from_ref) == value.object().map(from_ref) {
            let properties = public_properties(&value)?;
            return Ok(Some(object_of(with_replacements(&properties, levels, what)?.unwrap_or(properties))));
        }
        value = result;
    }
    let replaced = if value.is_object() {
        with_replacements(&public_properties(&value)?, levels, what)?.map(object_of)
    } else if value.is_array() {
        with_replacements(&value, levels, what)?
    } else {
        None
    };
    Ok(replaced.or((calls > 0).then_some(value)))
}

/// A copy of an array with its members replaced, or `None` if all can stay.
fn with_replacements(array: &Zval, levels: i64, what: &str) -> Res<Option<Zval>> {
    if levels == 0 {
        return Err(too_deep(what));
    }
    let mut replaced = Vec::new();
    for (index, member) in invoke::values(array).enumerate() {
        replaced.extend(replacement(member, levels - 1, what)?.map(|new| (index, new)));
    }
    if replaced.is_empty() {
        return Ok(None);
    }
    let mut members: Vec<_> = invoke::values(array).map(Zval::shallow_clone).collect();
    for (index, new) in replaced {
        members[index] = new;
    }
    invoke::function("array_combine", [keys(array)?, invoke::value(members)]).map(Some)
}

fn keys(array: &Zval) -> Res<Zval> {
    invoke::function("array_keys", [array.shallow_clone()])
}

/// The properties that the encoder would write, as an array.
fn public_properties(object: &Zval) -> Res<Zval> {
    let mut all = Zval::new_array();
    // SAFETY: the value is an object. Its table, if any, comes with a reference for us, which is given up as
    // `zend_release_properties()` does. The copy holds values where the table points into the object.
    unsafe {
        if let Some(table) = ffi::zend_get_properties_for(from_ref(object).cast_mut(), ffi::PROP_PURPOSE_JSON).as_mut()
        {
            all.set_hashtable(table.to_owned());
            if table.gc.u.type_info & ffi::GC_IMMUTABLE == 0 {
                table.gc.refcount -= 1;
                if table.gc.refcount == 0 {
                    zend::zend_array_destroy(table);
                }
            }
        }
    }
    // The name of a private or protected property starts with a NUL.
    let is_public = |name: &Zval| !name.zend_str().is_some_and(|name| name.as_bytes().starts_with(b"\0"));
    let names = keys(&invoke::checked(all.shallow_clone())?)?;
    let public = invoke::values(&names).zip(invoke::values(&all)).filter(|(name, _)| is_public(name));
    let (names, values): (Vec<_>, Vec<_>) =
        public.map(|(name, value)| (name.shallow_clone(), value.shallow_clone())).unzip();
    invoke::function("array_combine", [invoke::value(names), invoke::value(values)])
}

fn object_of(mut properties: Zval) -> Zval {
    // SAFETY: the value is live and ours. This is PHP's `(object)` cast.
    unsafe { ffi::convert_to_object(&mut properties) };
    properties
}
