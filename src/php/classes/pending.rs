//! What `PendingJob` and `PendingSchedule` share: they are sent once, when asked for their id or else when destroyed.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use ext_php_rs::types::Zval;

use super::job_spec::JobSpec;
use super::schedules::Recurrence;
use crate::model::{Error, Result};
use crate::php::binding::{Call, Methods, methods, new_object};
use crate::php::execute::worker;
use crate::php::request::runtime;
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::invoke;
use crate::store::Site;

pub const METHODS: Methods = methods![id, __destruct];

pub struct Unsent {
    pub job: JobSpec,
    pub recurrence: Recurrence,
    /// As it was when this was made, so that it outlasts a `restore_current_blog()`. None under the fake.
    pub site: Option<Site>,
    pub send: fn(Self) -> Res<u64>,
}

enum SendState {
    Unsent(Box<Unsent>),
    Sent(u64),
    /// It is being sent, or that failed.
    Gone,
}

/// Clones share it, so that it is still sent once.
#[derive(Clone)]
struct Pending(Rc<RefCell<SendState>>);

/// Those made inside the `with_wpdb()` that is running.
#[derive(Default)]
pub struct Scope(Option<Vec<Weak<RefCell<SendState>>>>);

/// Those made in a process that a handler has forked, which ends without destroying its objects.
#[derive(Default)]
struct OfFork(Vec<Weak<RefCell<SendState>>>);

pub fn create(class: &str, job: JobSpec, send: fn(Unsent) -> Res<u64>) -> Res<Zval> {
    let site = super::fake::active().is_none().then(runtime::site).transpose()?;
    let draft = Box::new(Unsent { job, recurrence: Recurrence::default(), site, send });
    let pending = Pending(Rc::new(RefCell::new(SendState::Unsent(draft))));
    runtime::lasting_slot(|scope: &mut Scope| scope.0.iter_mut().for_each(|made| made.push(Rc::downgrade(&pending.0))));
    if worker::is_forked() {
        runtime::lasting_slot(|made: &mut OfFork| made.0.push(Rc::downgrade(&pending.0)));
    }
    new_object(class, pending)
}

/// Changes what is to be sent, and returns `$this`.
pub fn change(call: &Call, change: impl FnOnce(&mut Unsent) -> Result<()>) -> Res<Zval> {
    call.fluent(|pending: &mut Pending| match &mut *pending.0.borrow_mut() {
        SendState::Unsent(draft) => change(draft),
        _ => Err(Error::Refused("It has been dispatched already, so it can no longer be changed.".into())),
    })
}

fn send(state: &RefCell<SendState>) -> Res<Option<u64>> {
    let id = match state.replace(SendState::Gone) {
        SendState::Unsent(draft) => (draft.send)(*draft)?,
        SendState::Sent(id) => id,
        SendState::Gone => return Ok(None),
    };
    state.replace(SendState::Sent(id));
    Ok(Some(id))
}

fn id(call: &Call) -> Res<Zval> {
    let id = send(&call.own::<Pending>()?.0)?;
    Ok(invoke::value(id.ok_or_else(|| Error::Refused("It could not be dispatched.".into()))?))
}

fn __destruct(call: &Call) -> Res<Zval> {
    match call.own::<Pending>().map_or(Ok(None), |pending| send(&pending.0)) {
        // Schedules are registered on every request, and must not take down a site that is yet to be switched over.
        Err(Fail::Error(error @ Error::Foreign(_))) if invoke::is_a(call.this(), "Queuety\\PendingSchedule") => {
            invoke::function("error_log", [invoke::value(format!("Queuety: a schedule was not registered. {error}"))])
        }
        sent => sent.map(|_| Zval::null()),
    }
}

pub fn send_those_of_fork() -> Res<()> {
    let made = runtime::lasting_slot(|made: &mut OfFork| std::mem::take(&mut made.0));
    made.iter().filter_map(Weak::upgrade).try_for_each(|state| send(&state).map(drop))
}

pub fn begin_scope() -> Scope {
    runtime::lasting_slot(|scope: &mut Scope| std::mem::replace(scope, Scope(Some(Vec::new()))))
}

/// Sends all that was made since `begin_scope`, and is still held somewhere.
pub fn end_scope(outer: Scope) -> Res<()> {
    let made = runtime::lasting_slot(|scope: &mut Scope| std::mem::replace(scope, outer)).0.unwrap_or_default();
    let mut unsent = made.iter().filter_map(Weak::upgrade);
    let sent = unsent.try_for_each(|state| send(&state).map(drop));
    // After an error, the rest must not be sent outside the transaction.
    unsent.for_each(|state| drop(state.replace(SendState::Gone)));
    sent
}
