//! Tracks dispatches that are sent when their object is destroyed, so that they can be sent earlier:
//! at the end of `with_wpdb()`, or of a handler's fork.

use std::rc::Weak;

use super::{running, slots};
use crate::php::zend::fail::Res;

/// A dispatch that is sent at most once.
pub trait Deferred {
    /// Sends the dispatch if it is still unsent, and returns its id.
    /// `None` if it was discarded or an earlier try failed.
    fn send(&self) -> Res<Option<u64>>;
    fn discard(&self);
}

/// The dispatches made inside the `with_wpdb()` that is running.
#[derive(Default)]
pub struct Scope(Option<Vec<Weak<dyn Deferred>>>);

/// The dispatches made in a process that a handler has forked, which ends without destroying its objects.
#[derive(Default)]
struct OfFork(Vec<Weak<dyn Deferred>>);

pub fn track(dispatch: Weak<dyn Deferred>) {
    slots::lasting_slot(|scope: &mut Scope| scope.0.iter_mut().for_each(|made| made.push(dispatch.clone())));
    if running::is_forked() {
        slots::lasting_slot(|made: &mut OfFork| made.0.push(dispatch));
    }
}

pub fn send_those_of_fork() -> Res<()> {
    let made = slots::lasting_slot(|made: &mut OfFork| std::mem::take(&mut made.0));
    made.iter().filter_map(Weak::upgrade).try_for_each(|dispatch| dispatch.send().map(drop))
}

pub fn begin_scope() -> Scope {
    slots::lasting_slot(|scope: &mut Scope| std::mem::replace(scope, Scope(Some(Vec::new()))))
}

/// Sends every dispatch that was made since `begin_scope` and whose object is still alive.
pub fn end_scope(outer: Scope) -> Res<()> {
    let made = slots::lasting_slot(|scope: &mut Scope| std::mem::replace(scope, outer)).0.unwrap_or_default();
    let mut unsent = made.iter().filter_map(Weak::upgrade);
    let sent = unsent.try_for_each(|dispatch| dispatch.send().map(drop));
    // After an error, the rest must not be sent outside the transaction.
    unsent.for_each(|dispatch| dispatch.discard());
    sent
}

pub fn is_in_scope() -> bool {
    slots::lasting_slot(|scope: &mut Scope| scope.0.is_some())
}

/// The dispatches of a `with_wpdb()` that a fatal error has cut short go the way of its transaction.
pub fn abandon_scope() {
    let made = slots::lasting_slot(|scope: &mut Scope| scope.0.take()).unwrap_or_default();
    made.iter().filter_map(Weak::upgrade).for_each(|dispatch| dispatch.discard());
}
