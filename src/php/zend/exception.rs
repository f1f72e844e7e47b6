//! The exception that PHP has thrown and nothing has caught yet.

use ext_php_rs::types::ZendObject;
use ext_php_rs::zend::{ClassEntry, ExecutorGlobals};

pub fn pending_is(class: &str) -> bool {
    let class = ClassEntry::try_find(class);
    class.is_some_and(|class| ExecutorGlobals::get().exception().is_some_and(|exception| exception.instance_of(class)))
}

/// Whether an `exit()` is under way, or the end of a dropped Fiber. PHP implements both as exceptions that no `catch`
/// sees. They are not `Throwable`s, so they must be left pending.
pub fn pending_is_exit() -> bool {
    ExecutorGlobals::get().exception().is_some_and(|thrown| thrown.is_unwind_exit() || thrown.is_graceful_exit())
}

/// Whether PHP is unwinding a Fiber that was dropped while it was suspended.
pub fn pending_is_fiber_drop() -> bool {
    ExecutorGlobals::get().exception().is_some_and(ZendObject::is_graceful_exit)
}

pub fn clear() {
    ExecutorGlobals::clear_exception();
}
