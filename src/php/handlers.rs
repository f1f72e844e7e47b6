//! Runs a job's PHP, and tells a return, a throw, an exit, a timeout and a fatal error apart.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use ext_php_rs::types::Zval;
use ext_php_rs::zend::try_catch;

use super::binding::ffi;
use super::fail::{Fail, Res};
use super::invoke::{self, Kept};
use super::{interrupt, json, policies, throwable};
use crate::model::{Error, Failure, Kind, Outcome, Policy, State, WorkflowId, limits};
use crate::worker::{Desk, Handlers, Ran, Task};
use crate::{invalid, refuse};

pub struct PhpHandlers {
    /// Tidies WordPress between jobs.
    host: Option<Kept>,
    timeout: u64,
    data_bytes: usize,
    policies: HashMap<Arc<str>, Arc<Policy>>,
    decoded: Option<Decoded>,
    /// Set once PHP can run nothing more.
    pub death: Option<Fail>,
}

/// The state that the items of one `for_each` share.
struct Decoded {
    of: (Option<WorkflowId>, u64),
    state: Zval,
    bytes: u64,
}

fn memory_in_use() -> u64 {
    // SAFETY: it reads a counter of this thread's allocator.
    unsafe { ffi::zend_memory_usage(false) as u64 }
}

impl Handlers for PhpHandlers {
    fn run(&mut self, task: &Task, desk: &Desk) -> Ran {
        super::shift::set_current(task);
        let guarded = try_catch(AssertUnwindSafe(|| self.attempt(task, desk)));
        let (outcome, torn) = guarded.unwrap_or_else(|_| {
            desk.lift_limit();
            interrupt::settle();
            (self.die(Fail::Fatal), false)
        });
        // SAFETY: it reads a counter of this thread's allocator.
        let memory_kb = u32::try_from(unsafe { ffi::zend_memory_peak_usage(true) } >> 10).ok();
        Ran {
            outcome,
            policy: self.policies.get(&task.job.handler).cloned(),
            memory_kb,
            fatal: self.death.is_some(),
            torn,
        }
    }

    fn memory(&self) -> u64 {
        memory_in_use().saturating_sub(self.decoded.as_ref().map_or(0, |decoded| decoded.bytes))
    }
}

impl PhpHandlers {
    pub fn new(host: Option<Kept>, timeout: u64, data_bytes: usize) -> Self {
        Self { host, timeout, data_bytes, policies: HashMap::new(), decoded: None, death: None }
    }

    fn die(&mut self, how: Fail) -> Outcome {
        self.death = Some(how);
        Outcome::Died(throwable::cause_of_death())
    }

    /// Also says whether the handler had to be torn out of its work.
    fn attempt(&mut self, task: &Task, desk: &Desk) -> (Outcome, bool) {
        if task.job.kind == Kind::Delay {
            return (Outcome::Returned(State::default()), false);
        }
        desk.limit_time(self.timeout, None);
        let result = self.tell_host("before_job").and_then(|()| self.call(task, desk));
        let timed_out = desk.lift_limit().filter(|limit| limit.passed);
        let torn = interrupt::settle();
        if throwable::pending_is_exit() && !torn {
            return (self.die(Fail::Pending), false);
        }
        let outcome = match (timed_out, invoke::checked(()).and(result)) {
            // Also if it caught the exception: its sleep or its loop was cut short.
            (Some(limit), _) => {
                throwable::clear();
                Outcome::Threw(Failure::timeout(limit.seconds))
            }
            (None, Ok(output)) => Outcome::Returned(output),
            (None, Err(Fail::Error(Error::Invalid(message)))) => Outcome::Unusable(Failure::new(message)),
            (None, Err(Fail::Error(error))) => Outcome::Threw(Failure::new(error.to_string())),
            (None, Err(Fail::Throw(_, message))) => Outcome::Threw(Failure::new(message)),
            (None, Err(Fail::Pending | Fail::Fatal)) => Outcome::Threw(throwable::take()),
        };
        // The job's outcome stands, whatever becomes of the tidying.
        if self.tell_host("after_job").is_err() {
            if throwable::pending_is_exit() {
                self.death = Some(Fail::Pending);
            } else {
                crate::worker::say(throwable::take().message);
            }
        }
        (outcome, torn)
    }

    fn tell_host(&self, method: &str) -> Res<()> {
        self.host.as_ref().map_or(Ok(()), |host| invoke::method(&host.0, method, []).map(drop))
    }

    fn call(&mut self, task: &Task, desk: &Desk) -> Res<State> {
        let job = &task.job;
        let method = match job.kind {
            Kind::Item => "handle_item",
            Kind::Reducer => "reduce",
            Kind::Condition => "matches",
            _ => "handle",
        };
        let class = invoke::class(&job.handler)?;
        // Before anything is constructed: a row must not be able to name just any class.
        if !invoke::has_public_method(class, method) {
            refuse!("The class {} has no public {method}() method.", job.handler);
        }
        let handler = invoke::instantiate(class, [])?;
        if !job.kind.is_callback() {
            self.apply_policy(&job.handler, &handler, desk)?;
        }
        let payload = || json::decode(job.payload.as_deref().unwrap_or("[]"));
        let state = task.state.as_ref().map(|(_, state)| state.clone()).unwrap_or_default();
        let arguments = match job.kind {
            Kind::Item => vec![
                self.shared_state(task, &state)?,
                payload()?,
                invoke::value(job.place.map_or(0, |place| place.branch)),
            ],
            Kind::Reducer => {
                let (state, key) = (self.own_state(&state)?, payload()?);
                let results = state
                    .array()
                    .and_then(|state| state.get(key.str()?))
                    .map_or_else(Zval::new_array, Zval::shallow_clone);
                vec![state, results]
            }
            Kind::Condition => vec![self.own_state(&state.public())?],
            Kind::Alert | Kind::Undo => vec![payload()?],
            _ => vec![self.own_state(&state)?],
        };
        let returned = invoke::method(&handler, method, arguments)?;
        match job.kind {
            Kind::Alert | Kind::Undo => Ok(State::default()),
            Kind::Condition => Ok(State::of("matches", &returned.coerce_to_bool())),
            _ => self.output(&returned, &job.handler, method),
        }
    }

    fn apply_policy(&mut self, name: &Arc<str>, handler: &Zval, desk: &Desk) -> Res<()> {
        if !self.policies.contains_key(name) {
            self.policies.insert(name.clone(), Arc::new(policies::of(handler)?));
        }
        if let Some(policy) = self.policies.get(name).filter(|policy| ***policy != Policy::default()) {
            desk.limit_time(policy.timeout.unwrap_or(self.timeout), Some(policy));
        }
        Ok(())
    }

    fn output(&self, returned: &Zval, class: &str, method: &str) -> Res<State> {
        if !returned.is_array() {
            invalid!(
                "{class}::{method}() must return an array, but returned {}.",
                returned.get_type().to_string().to_lowercase()
            );
        }
        let output = json::state(returned, "The step's output")?;
        limits::state("step's output", &output, self.data_bytes)?;
        Ok(output)
    }

    fn own_state(&mut self, state: &State) -> Res<Zval> {
        self.decoded = None;
        json::to_php(state)
    }

    /// PHP copies an array when it is written to, so no item sees another's changes.
    fn shared_state(&mut self, task: &Task, state: &State) -> Res<Zval> {
        let of = (task.job.workflow(), task.state.as_ref().map_or(0, |(version, _)| *version));
        if let Some(decoded) = self.decoded.as_ref().filter(|decoded| decoded.of == of) {
            return Ok(decoded.state.shallow_clone());
        }
        self.decoded = None;
        let before = memory_in_use();
        let state = json::to_php(state)?;
        self.decoded =
            Some(Decoded { of, state: state.shallow_clone(), bytes: memory_in_use().saturating_sub(before) });
        Ok(state)
    }
}
