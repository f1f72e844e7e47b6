//! What `PendingJob` and `PendingSchedule` share: they are sent once, when asked for their id or else when destroyed.

use std::cell::RefCell;
use std::rc::Rc;

use ext_php_rs::types::Zval;

use super::job_spec::JobSpec;
use crate::model::{Error, Overlap, Result, Timing};
use crate::php::binding::{Call, Methods, methods, new_object};
use crate::php::request::site;
use crate::php::request::unsent::{self, Deferred};
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::invoke;
use crate::store::Site;

pub const METHODS: Methods = methods![id, __destruct];

/// When a schedule is to run. A single job leaves it empty.
#[derive(Default)]
pub struct Recurrence {
    pub timing: Option<(String, Timing)>,
    pub zone: Option<String>,
    pub overlap: Overlap,
    pub name: std::sync::Arc<str>,
}

pub struct Unsent {
    pub job: JobSpec,
    pub recurrence: Recurrence,
    /// The site that was current when this was made, so that a later `restore_current_blog()` does not change it.
    /// `None` under the fake.
    pub site: Option<Site>,
    pub send: fn(Self) -> Res<u64>,
}

enum SendState {
    Unsent(Box<Unsent>),
    Sent(u64),
    /// The dispatch is being sent, has failed, or was discarded.
    Gone,
}

/// The Rust value behind a pending object. Clones share the state, so that the dispatch is still sent only once.
#[derive(Clone)]
struct Pending(Rc<RefCell<SendState>>);

pub fn create(class: &str, job: JobSpec, send: fn(Unsent) -> Res<u64>) -> Res<Zval> {
    let site = super::fake::active().is_none().then(site::current).transpose()?;
    let draft = Box::new(Unsent { job, recurrence: Recurrence::default(), site, send });
    let pending = Pending(Rc::new(RefCell::new(SendState::Unsent(draft))));
    unsent::track(Rc::downgrade(&pending.0) as _);
    new_object(class, pending)
}

/// Changes what is to be sent, and returns `$this`.
pub fn change(call: &Call, change: impl FnOnce(&mut Unsent) -> Result<()>) -> Res<Zval> {
    call.fluent(|pending: &mut Pending| match &mut *pending.0.borrow_mut() {
        SendState::Unsent(draft) => change(draft),
        _ => Err(Error::Refused("It has been dispatched already, so it can no longer be changed.".into())),
    })
}

impl Deferred for RefCell<SendState> {
    fn send(&self) -> Res<Option<u64>> {
        let id = match self.replace(SendState::Gone) {
            SendState::Unsent(unsent) => (unsent.send)(*unsent)?,
            SendState::Sent(id) => id,
            SendState::Gone => return Ok(None),
        };
        self.replace(SendState::Sent(id));
        Ok(Some(id))
    }

    fn discard(&self) {
        self.replace(SendState::Gone);
    }
}

fn id(call: &Call) -> Res<Zval> {
    let id = call.own::<Pending>()?.0.send()?;
    Ok(invoke::value(id.ok_or_else(|| Error::Refused("It could not be dispatched.".into()))?))
}

fn __destruct(call: &Call) -> Res<Zval> {
    match call.own::<Pending>().map_or(Ok(None), |pending| pending.0.send()) {
        // Only log this: schedules are registered in every request, and must not take down a site that is half-way
        // through an upgrade.
        Err(Fail::Error(error @ Error::Incompatible(_))) if invoke::is_a(call.this(), "Queuety\\PendingSchedule") => {
            invoke::function("error_log", [invoke::value(format!("Queuety: a schedule was not registered. {error}"))])
        }
        sent => sent.map(|_| Zval::null()),
    }
}
