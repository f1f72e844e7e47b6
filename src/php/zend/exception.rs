//! The exception that PHP has thrown and nothing has caught yet.

use ext_php_rs::types::ZendObject;
use ext_php_rs::zend::{ClassEntry, ExecutorGlobals};

pub fn pending_is(class: &str) -> bool {
    let class = ClassEntry::try_find(class);
    class.is_some_and(|class| ExecutorGlobals::get().exception().is_some_and(|exception| exception.instance_of(class)))
}

/// Whether an `exit()` is under way. PHP implements it as an exception that no `catch` sees.
pub fn pending_is_exit() -> bool {
    ExecutorGlobals::get().exception().is_some_and(ZendObject::is_unwind_exit)
}

pub fn clear() {
    ExecutorGlobals::clear_exception();
}
