//! Calling PHP from Rust. Each function returns [`Fail::Pending`] if the call threw or exited.

use std::ptr::{from_ref, null_mut};

use ext_php_rs::convert::IntoZval;
use ext_php_rs::ffi as zend;
use ext_php_rs::types::{ZendHashTable, Zval};
use ext_php_rs::zend::{ClassEntry, ExecutorGlobals};

use super::fail::{Fail, Res};
use super::ffi;
use crate::model::{Error, Failure, Time};

/// A PHP value that Rust keeps. A clone shares it, as an assignment in PHP does.
pub struct Kept(pub Zval);

impl Clone for Kept {
    fn clone(&self) -> Self {
        Self::of(&self.0)
    }
}

impl Kept {
    pub fn of(value: &Zval) -> Self {
        Self(value.shallow_clone())
    }
}

/// Converts numbers, strings and lists of them, which can't fail, into a PHP value.
pub fn value(from: impl IntoZval) -> Zval {
    from.into_zval(false).unwrap_or_default()
}

/// A string that need not be UTF-8.
pub fn bytes(bytes: &[u8]) -> Zval {
    let mut text = Zval::new();
    text.set_zend_string(ext_php_rs::types::ZendStr::new(bytes, false));
    text
}

/// Returns `value`, unless an exception is pending.
pub fn checked<T>(value: T) -> Res<T> {
    if ExecutorGlobals::has_exception() { Err(Fail::Pending) } else { Ok(value) }
}

fn call(object: Option<&Zval>, callable: &Zval, arguments: &mut [Zval]) -> Res<Zval> {
    let mut result = Zval::new();
    let object = object.map_or(null_mut(), |object| from_ref(object).cast_mut());
    // SAFETY: all values are live for the call, which copies the arguments and checks that it can be made.
    unsafe {
        zend::_call_user_function_impl(
            object,
            from_ref(callable).cast_mut(),
            &mut result,
            arguments.len() as u32,
            arguments.as_mut_ptr(),
            null_mut(),
        )
    };
    checked(result.dereference().shallow_clone())
}

pub fn callable(callable: &Zval, mut arguments: impl AsMut<[Zval]>) -> Res<Zval> {
    call(None, callable, arguments.as_mut())
}

/// Calls a function, or a static method named as `Class::method`.
pub fn function(name: &str, arguments: impl AsMut<[Zval]>) -> Res<Zval> {
    callable(&value(name), arguments)
}

pub fn has_function(name: &str) -> Res<bool> {
    Ok(function("function_exists", [value(name)])?.is_true())
}

pub fn method(object: &Zval, name: &str, mut arguments: impl AsMut<[Zval]>) -> Res<Zval> {
    call(Some(object), &value(name), arguments.as_mut())
}

pub fn property(object: &Zval, name: &str) -> Res<Zval> {
    let object = object.object().ok_or_else(|| Fail::Throw("TypeError", "An object was expected.".into()))?;
    let mut spare = Zval::new();
    // SAFETY: the result points into the object or to `spare`. The library's getter reads as if to write,
    // which a read-only property refuses.
    let value = unsafe {
        &*zend::zend_read_property(
            object.ce,
            from_ref(object).cast_mut(),
            name.as_ptr().cast(),
            name.len(),
            true,
            &mut spare,
        )
    };
    checked(value.dereference().shallow_clone())
}

/// Finds a class, autoloading it if need be.
pub fn find_class(name: &str) -> Res<Option<&'static ClassEntry>> {
    checked(ClassEntry::try_find(name))
}

pub fn class(name: &str) -> Res<&'static ClassEntry> {
    Ok(find_class(name)?.ok_or_else(|| Error::Refused(Failure::missing_class(name)))?)
}

/// Finds one of Queuety's classes that are written in PHP and come with the plugin.
pub fn plugin_class(name: &str) -> Res<&'static ClassEntry> {
    let missing = || {
        Error::Refused(format!("{name} comes with Queuety's PHP side. Activate the plugin, or load its autoload.php."))
    };
    Ok(find_class(name)?.ok_or_else(missing)?)
}

/// Whether a class has this public method. `name` must be in lower case.
pub fn has_public_method(class: &ClassEntry, name: &str) -> bool {
    // SAFETY: the table holds functions, and every kind of function has the common part.
    unsafe {
        let function = class.function_table.get(name).and_then(|entry| entry.ptr::<zend::zend_function>());
        function.is_some_and(|function| (*function).common.fn_flags & zend::ZEND_ACC_PUBLIC != 0)
    }
}

/// Creates an object without calling its constructor. It refuses a class that can't have instances.
pub fn blank_object(class: &ClassEntry) -> Res<Zval> {
    let mut object = Zval::new();
    // SAFETY: the class is linked, and on failure the value is left null.
    unsafe { ffi::object_init_ex(&mut object, from_ref(class).cast_mut()) };
    checked(object)
}

pub fn instantiate(class: &ClassEntry, arguments: impl AsMut<[Zval]>) -> Res<Zval> {
    let object = blank_object(class)?;
    if !class.constructor.is_null() {
        method(&object, "__construct", arguments)?;
    }
    Ok(object)
}

pub fn reflection_of(class: &ClassEntry) -> Res<Zval> {
    instantiate(self::class("ReflectionClass")?, [value(class.name())])
}

pub fn is_a(value: &Zval, class: &str) -> bool {
    class_of(value).is_some_and(|own| implements(own, class))
}

pub fn class_of(value: &Zval) -> Option<&'static ClassEntry> {
    value.object().map(|object| object.get_class_entry())
}

pub fn implements(class: &ClassEntry, other: &str) -> bool {
    ClassEntry::try_find(other).is_some_and(|other| class.instance_of(other))
}

pub fn can_have_instances(class: &ClassEntry) -> bool {
    class.ce_flags & (zend::ZEND_ACC_INTERFACE | zend::ZEND_ACC_TRAIT | zend::ZEND_ACC_ENUM | zend::ZEND_ACC_ABSTRACT)
        == 0
}

/// Runs `work` with PHP's warnings silenced, as the `@` operator does.
pub fn silently<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the globals belong to this thread.
    let report =
        |level| unsafe { std::mem::replace(&mut (*zend::ext_php_rs_executor_globals()).error_reporting, level) };
    let before = report(zend::E_FATAL_ERRORS as _);
    let result = work();
    report(before);
    result
}

/// Evaluates a PHP expression, for the few things that have no function to call, such as `require` or `==`.
pub fn evaluate(expression: &'static std::ffi::CStr) -> Res<Zval> {
    let mut value = Zval::new();
    // SAFETY: the expression is ours, and its value is written to a live one.
    unsafe { zend::zend_eval_string(expression.as_ptr(), &mut value, c"Queuety".as_ptr()) };
    checked(value)
}

/// Runs a file in a scope of its own, and returns what it returns.
pub fn require(path: &std::path::Path) -> Res<Zval> {
    callable(&evaluate(c"static fn () => require func_get_arg(0)")?, [value(&*path.to_string_lossy())])
}

pub fn date(time: Time) -> Res<Zval> {
    instantiate(class("DateTimeImmutable")?, [value(format!("{} UTC", time.utc().naive_utc()))])
}

/// Reads a `DateTimeInterface`. Years that no column can hold become the nearest that one can.
pub fn time_of(date: &Zval) -> Res<Time> {
    let part = |format: &str| {
        Ok::<_, Fail>(
            method(date, "format", [value(format)])?.str().and_then(|text| text.parse::<i64>().ok()).unwrap_or(0),
        )
    };
    const END_OF_9999: i64 = 253_402_300_799;
    Ok(Time(part("U")?.clamp(0, END_OF_9999) * 1_000_000 + part("u")?))
}

/// What an array holds under a key.
pub fn member<'a>(array: &'a Zval, key: &str) -> Option<&'a Zval> {
    array.array()?.get(key).map(Zval::dereference)
}

/// An array's values. The library's own `values()` would copy each key into a `String`.
pub fn values(array: &Zval) -> impl Iterator<Item = &Zval> {
    let mut members = array.array().map(ZendHashTable::iter);
    std::iter::from_fn(move || Some(members.as_mut()?.next_zval()?.1.dereference()))
}

/// Calls `visit` on each value of an array or a `Traversable`.
pub fn each(iterable: &Zval, mut visit: impl FnMut(&Zval) -> Res<()>) -> Res<()> {
    if iterable.is_array() {
        return values(iterable).try_for_each(visit);
    }
    let iterator = instantiate(class("IteratorIterator")?, [iterable.shallow_clone()])?;
    method(&iterator, "rewind", [])?;
    while method(&iterator, "valid", [])?.is_true() {
        visit(&method(&iterator, "current", [])?)?;
        method(&iterator, "next", [])?;
    }
    Ok(())
}
