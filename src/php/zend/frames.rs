//! PHP's call stack, which shows whether a call made in a Fiber is running or suspended.

use std::iter::successors;
use std::ptr::NonNull;

use ext_php_rs::zend::ExecutorGlobals;

/// The address of a call's frame. It is only ever compared.
#[derive(Clone, Copy, PartialEq)]
pub struct Frame(usize);

/// The running call, if it is inside a Fiber.
pub fn in_fiber() -> Option<Frame> {
    let is_in_fiber = !ExecutorGlobals::get().active_fiber.is_null();
    stack().next().filter(|_| is_in_fiber)
}

/// The running call and its callers, through the Fibers that have resumed each other. It is empty after a fatal error.
pub fn stack() -> impl Iterator<Item = Frame> {
    let running = NonNull::new(ExecutorGlobals::get().current_execute_data);
    // SAFETY: a frame outlives those that it has called, and callers finish the walk before PHP runs again.
    successors(running, |frame| NonNull::new(unsafe { frame.as_ref() }.prev_execute_data))
        .map(|frame| Frame(frame.addr().get()))
}
