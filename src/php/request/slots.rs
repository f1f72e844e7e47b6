//! Values that last for one request, at most one of each type.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::mem::take;

pub(super) type Slots = HashMap<TypeId, Box<dyn Any>>;

#[derive(Default)]
struct Request {
    /// What `Queuety::reset()` forgets.
    slots: Slots,
    lasting: Slots,
}

thread_local! {
    /// The current request's values. They are never borrowed while PHP code runs.
    static REQUEST: RefCell<Request> = RefCell::default();
}

/// Works on this request's one value of a type. `work` must not call PHP, nor drop a PHP value.
pub fn slot<T: Default + 'static, R>(work: impl FnOnce(&mut T) -> R) -> R {
    REQUEST.with_borrow_mut(|request| in_slot(&mut request.slots, work))
}

/// As `slot`, for a value that outlasts `Queuety::reset()`.
pub fn lasting_slot<T: Default + 'static, R>(work: impl FnOnce(&mut T) -> R) -> R {
    REQUEST.with_borrow_mut(|request| in_slot(&mut request.lasting, work))
}

pub(super) fn in_slot<T: Default + 'static, R>(slots: &mut Slots, work: impl FnOnce(&mut T) -> R) -> R {
    match slots.entry(TypeId::of::<T>()).or_insert_with(|| Box::<T>::default()).downcast_mut() {
        Some(value) => work(value),
        None => work(&mut T::default()),
    }
}

pub fn reset() {
    drop(REQUEST.with_borrow_mut(|request| take(&mut request.slots)));
}

pub fn end_request() {
    // A fatal error may have left it borrowed.
    drop(REQUEST.with(|request| request.try_borrow_mut().map(|mut request| take(&mut *request)).ok()));
}
