//! A call from PHP to a native method.

use std::ffi::{CStr, CString};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use ext_php_rs::ffi as zend;
use ext_php_rs::types::Zval;
use ext_php_rs::zend::{ClassEntry, ExecuteData, ExecutorGlobals};
use serde::de::DeserializeOwned;

use super::object::{self, Data};
use super::stub::{Method, Parameter, Stub, Type};
use super::type_mask::mask;
use crate::invalid;
use crate::model::{Error, Span, State};
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::{ffi, invoke, json};

/// A native method's `$this` and arguments.
/// The arguments have been checked and coerced as for a function written in PHP, and defaults filled in.
pub struct Call {
    method: &'static Method,
    arguments: Vec<Zval>,
    this: Zval,
}

impl Call {
    pub(super) fn new(frame: &mut ExecuteData, stub: &Stub, method: &'static Method) -> Res<Self> {
        // SAFETY: these are the fields that ZEND_NUM_ARGS and ZEND_ARG_USES_STRICT_TYPES read.
        let (given, strict) = unsafe {
            let caller = frame.previous().and_then(ExecuteData::function);
            (
                frame.This.u2.num_args as usize,
                caller.is_some_and(|caller| caller.common.fn_flags & zend::ZEND_ACC_STRICT_TYPES != 0),
            )
        };
        let arguments = method.parameters.iter().enumerate().map(|(index, parameter)| {
            let name = || format!("{}::{}(): Argument #{} (${})", stub.name, method.name, index + 1, parameter.name);
            // SAFETY: the frame holds `given` arguments.
            let Some(value) = (index < given).then(|| unsafe { frame.zend_call_arg(index) }).flatten() else {
                return default(parameter)
                    .ok_or_else(|| Fail::Throw("ArgumentCountError", format!("{} not passed", name())))?;
            };
            let mut value = value.dereference().shallow_clone();
            let accepted = accepts(&parameter.kind, &mut value, strict);
            match (accepted, ExecutorGlobals::has_exception()) {
                (_, true) => Err(Fail::Pending),
                (true, _) => Ok(value),
                _ => Err(Fail::Throw(
                    "TypeError",
                    format!("{} must be of type {}, {} given", name(), parameter.kind, type_name(&value)),
                )),
            }
        });
        let mut arguments: Vec<_> = arguments.collect::<Res<_>>()?;
        // SAFETY: the frame holds `given` arguments.
        let extra = (arguments.len()..given).filter_map(|index| unsafe { frame.zend_call_arg(index) });
        arguments.extend(extra.map(|value| value.dereference().shallow_clone()));
        let mut this = Zval::null();
        if let Some(object) = frame.get_self() {
            this.set_object(object);
        }
        Ok(Self { method, arguments, this })
    }

    /// The argument with this name. A name that the stub lacks is a bug, and panics on the first call.
    pub fn value(&self, name: &str) -> &Zval {
        let index = self.method.parameters.iter().position(|parameter| parameter.name == name);
        &self.arguments[index.unwrap_or(usize::MAX)]
    }

    /// The arguments beyond those that the stub declares.
    pub fn extra(&self) -> Vec<Zval> {
        self.arguments[self.method.parameters.len()..].iter().map(Zval::shallow_clone).collect()
    }

    /// Whether the method has this parameter, and it is not null. One function may serve several methods.
    pub fn has(&self, name: &str) -> bool {
        self.method.parameters.iter().any(|parameter| parameter.name == name) && !self.value(name).is_null()
    }

    pub fn int(&self, name: &str) -> i64 {
        self.value(name).long().unwrap_or_default()
    }

    pub fn maybe_int(&self, name: &str) -> Option<i64> {
        self.value(name).long()
    }

    /// An id, a limit or an offset. A negative number becomes 0, which no row has as its id.
    pub fn natural(&self, name: &str) -> u64 {
        self.int(name).max(0) as u64
    }

    pub fn maybe_natural(&self, name: &str) -> Option<u64> {
        self.has(name).then(|| self.natural(name))
    }

    /// An age in days, above which rows are purged.
    pub fn age(&self, name: &str) -> Res<Duration> {
        let days = self.int(name);
        if days < 0 {
            invalid!("The age in days must not be negative, but is {days}.");
        }
        Ok(Duration::from_secs(Span { days, ..Span::default() }.delay("age")?))
    }

    pub fn flag(&self, name: &str) -> bool {
        self.value(name).is_true()
    }

    pub fn text(&self, name: &str) -> Res<&str> {
        Ok(self.value(name).str().ok_or_else(|| Error::Invalid(format!("The argument ${name} is not valid UTF-8.")))?)
    }

    pub fn bytes(&self, name: &str) -> &[u8] {
        self.value(name).zend_str().map_or(&[], |text| text.as_bytes())
    }

    pub fn maybe_text(&self, name: &str) -> Res<Option<&str>> {
        self.has(name).then(|| self.text(name)).transpose()
    }

    /// A string that has passed one of the checks in `limits`.
    pub fn maybe_checked(&self, name: &str, check: impl Fn(&str) -> Result<Arc<str>, Error>) -> Res<Option<Arc<str>>> {
        Ok(self.maybe_text(name)?.map(check).transpose()?)
    }

    /// The arguments `seconds`, `minutes`, `hours` and `days`.
    pub fn span(&self) -> Span {
        Span {
            seconds: self.int("seconds"),
            minutes: self.int("minutes"),
            hours: self.int("hours"),
            days: self.int("days"),
        }
    }

    pub fn state(&self, name: &str) -> Res<State> {
        json::state(self.value(name), &format!("${name}"))
    }

    /// An argument as a Rust value, by way of JSON.
    pub fn parsed<T: DeserializeOwned>(&self, name: &str) -> Res<T> {
        json::parse(self.value(name), &format!("${name}"))
    }

    /// An enum argument, as the Rust value parsed from its backing value.
    pub fn case<T: FromStr + Default>(&self, name: &str) -> Res<T> {
        let value = invoke::property(self.value(name), "value")?;
        Ok(value.coerce_to_string().and_then(|text| text.parse().ok()).unwrap_or_default())
    }

    /// An optional string that names a variant.
    pub fn choice<T: FromStr + strum::VariantNames>(&self, name: &str) -> Res<Option<T>> {
        let unknown = |text: &str| {
            Error::Invalid(format!("The {name} must be one of {}, but is '{text}'.", T::VARIANTS.join(", ")))
        };
        Ok(self
            .maybe_text(name)?
            .map(|text| text.trim().to_lowercase().parse().map_err(|_| unknown(text)))
            .transpose()?)
    }

    pub fn this(&self) -> &Zval {
        &self.this
    }

    /// Works on the Rust value behind `$this`. `work` must not call PHP.
    pub fn with_this<T: Data, R>(&self, work: impl FnOnce(&mut T) -> Res<R>) -> Res<R> {
        object::with_data(&self.this, work)
    }

    /// A copy of the Rust value behind `$this`.
    pub fn own<T: Data + Clone>(&self) -> Res<T> {
        object::data_of(&self.this)
    }

    /// Changes the Rust value behind `$this`, and returns `$this`.
    pub fn fluent<T: Data>(&self, change: impl FnOnce(&mut T) -> Result<(), Error>) -> Res<Zval> {
        self.with_this(|data| Ok(change(data)?))?;
        Ok(self.this.shallow_clone())
    }

    /// As `fluent`, for a change that can't fail.
    pub fn set<T: Data>(&self, change: impl FnOnce(&mut T)) -> Res<Zval> {
        self.fluent(|data| {
            change(data);
            Ok(())
        })
    }

    /// Puts a Rust value behind `$this`, for a constructor.
    pub fn construct(&self, data: impl Data) -> Res<Zval> {
        object::set_data(&self.this, data).map(|()| Zval::null())
    }
}

fn accepts(kind: &Type, value: &mut Zval, strict: bool) -> bool {
    let mask = mask(kind).unwrap_or_default();
    // SAFETY: every value has a type tag, and the check is the one that PHP makes for its own functions.
    mask & (1 << unsafe { value.u1.v.type_ }) != 0
        || kind.class.as_deref().is_some_and(|class| invoke::is_a(value, class))
        || (kind.allows("callable") && value.is_callable())
        || (kind.allows("iterable") && value.is_iterable())
        // SAFETY: it coerces our own copy in place.
        || unsafe { ffi::zend_verify_scalar_type_hint(mask, value, strict, false) }
}

fn type_name(value: &Zval) -> String {
    match value.object() {
        Some(object) => object.get_class_name().unwrap_or_default(),
        // SAFETY: it returns a static string.
        None => unsafe { CStr::from_ptr(ffi::zend_zval_type_name(value)) }.to_string_lossy().into_owned(),
    }
}

fn default(parameter: &Parameter) -> Option<Res<Zval>> {
    let source = parameter.default.as_deref()?;
    let Some((class, case)) = source.split_once("::") else { return Some(json::decode(&source.replace('\'', "\""))) };
    let (class, case, mut value) = (ClassEntry::try_find(class)?, CString::new(case).ok()?, Zval::new());
    // SAFETY: the stub names a case of a native enum, which lives for the whole request.
    value.set_object(unsafe {
        ffi::zend_enum_get_case_cstr(std::ptr::from_ref(class).cast_mut(), case.as_ptr()).as_mut()?
    });
    Some(Ok(value))
}
