//! What `PendingJob` and `PendingSchedule` share: they are sent once, when asked for their id or else when destroyed.

use std::cell::RefCell;
use std::rc::Rc;

use ext_php_rs::types::Zval;

use super::job_spec::JobSpec;
use crate::client::console::say;
use crate::client::jobs::enqueue;
use crate::model::{Error, Overlap, Result, Timing};
use crate::php::binding::{Call, Methods, methods, new_object};
use crate::php::request::site;
use crate::php::request::unsent::{self, Deferred};
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::{invoke, throwable};
use crate::store::{Site, Store};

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
    is_job: bool,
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
struct Pending(Rc<Shared>);

struct Shared(RefCell<SendState>);

/// After a fatal error PHP frees objects without calling their destructors. A job is stored then, with no PHP run.
/// A schedule is registered again by the next request.
impl Drop for Shared {
    fn drop(&mut self) {
        if let SendState::Unsent(draft) = self.0.get_mut()
            && let (Some(site), true) = (&draft.site, draft.is_job)
            && throwable::has_had_fatal_error()
            && !unsent::is_in_scope()
            && let Err(error) = enqueue::one(&mut Store::new(site), &draft.job.request)
        {
            say(format_args!("A job was not dispatched. {error}"));
        }
    }
}

pub fn create(class: &str, job: JobSpec, send: fn(Unsent) -> Res<u64>) -> Res<Zval> {
    let site = site::fake().is_none().then(site::current).transpose()?;
    let draft =
        Box::new(Unsent { job, recurrence: Recurrence::default(), site, is_job: class == "Queuety\\PendingJob", send });
    let pending = Pending(Rc::new(Shared(RefCell::new(SendState::Unsent(draft)))));
    unsent::track(Rc::downgrade(&pending.0) as _);
    new_object(class, pending)
}

/// Changes what is to be sent, and returns `$this`.
pub fn change(call: &Call, change: impl FnOnce(&mut Unsent) -> Result<()>) -> Res<Zval> {
    call.fluent(|pending: &mut Pending| match &mut *pending.0.0.borrow_mut() {
        SendState::Unsent(draft) => change(draft),
        _ => Err(Error::Refused("It has been dispatched already, so it can no longer be changed.".into())),
    })
}

impl Deferred for Shared {
    fn send(&self) -> Res<Option<u64>> {
        let id = match self.0.replace(SendState::Gone) {
            SendState::Unsent(unsent) => (unsent.send)(*unsent)?,
            SendState::Sent(id) => id,
            SendState::Gone => return Ok(None),
        };
        self.0.replace(SendState::Sent(id));
        Ok(Some(id))
    }

    fn discard(&self) {
        self.0.replace(SendState::Gone);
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
