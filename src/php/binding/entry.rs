//! Where PHP enters the extension.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ext_php_rs::types::Zval;
use ext_php_rs::zend::ExecuteData;

use super::call::Call;
use super::object;
use super::registry::REGISTRY;
use super::stub::Type;
use crate::php::zend::fail::Fail;
use crate::php::zend::invoke;

/// The one entry point of every native method.
pub extern "C" fn enter(frame: &mut ExecuteData, result: &mut Zval) {
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        // SAFETY: a running frame has a function, and every kind of function has the common part.
        let key = unsafe { (*frame.func).common.arg_info } as usize;
        let bound = REGISTRY.get().and_then(|registry| registry.methods.get(&key));
        let (stub, method, handler) = bound.ok_or_else(|| Fail::Throw("Error", "This method is not bound.".into()))?;
        let returned = Call::new(frame, stub, method).and_then(|call| handler(&call)).or_else(|fail| match fail {
            Fail::Faked => method.returns.as_ref().and_then(nothing).ok_or(Fail::Faked),
            other => Err(other),
        });
        // Disable an object that acts in its destructor, so that it does not act on a half-finished configuration.
        if returned.is_err() && stub.methods.iter().any(|method| method.name == "__destruct") {
            object::spoil(&frame.This);
        }
        returned
    }));
    match outcome.unwrap_or_else(|_| Err(Fail::Throw("Error", "Queuety panicked. Please report this.".into()))) {
        Ok(value) => *result = value,
        Err(fail) => fail.raise(),
    }
}

/// The value of this type that stands for nothing, if it has one.
fn nothing(kind: &Type) -> Option<Zval> {
    match () {
        () if ["void", "null", "mixed"].iter().any(|name| kind.allows(name)) => Some(Zval::null()),
        () if kind.allows("array") => Some(Zval::new_array()),
        () if kind.allows("int") => Some(invoke::value(0)),
        () => kind.allows("bool").then(|| invoke::value(false)),
    }
}
