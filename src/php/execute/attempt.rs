//! Runs a job's PHP, and tells a return, a throw, an exit, a timeout and a fatal error apart.

use std::collections::HashSet;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use ext_php_rs::zend::try_catch;

use super::contracts::Contracts;
use super::runtime_gates::{self, RuntimeGates};
use super::{forked, interrupt};
use crate::client::console;
use crate::model::{Error, Failure, Job, Kind, Notes, Outcome, Settings, State};
use crate::php::request::{database, notes, running};
use crate::php::zend::fail::{self, Fail, Res};
use crate::php::zend::invoke::{self, Kept};
use crate::php::zend::{exception, memory, throwable};
use crate::store::connection::server_status;
use crate::worker::{Desk, Handlers, Ran, Task, say};

pub struct PhpHandlers {
    /// The plugin's host object, which tidies WordPress between jobs.
    host: Option<Kept>,
    contracts: Contracts,
    /// The handlers that have been cut short because they could not reach our database.
    cut_short: HashSet<Arc<str>>,
    /// Set once PHP can run nothing more.
    pub death: Option<Fail>,
}

impl Handlers for PhpHandlers {
    fn run(&mut self, task: &Task, desk: &Desk) -> Ran {
        running::set_current(task);
        let outer = runtime_gates::swap(RuntimeGates { passed: task.gates.clone(), parked: None });
        let outer_notes = notes::swap(Some(Notes::default()));
        let guarded = try_catch(AssertUnwindSafe(|| self.attempt(task, desk)));
        let (outcome, torn) = guarded.unwrap_or_else(|_| {
            forked::end_after_fatal();
            desk.lift_limit();
            interrupt::settle();
            (self.die(Fail::Fatal), false)
        });
        let RuntimeGates { passed, parked } = runtime_gates::swap(outer);
        let parked = parked.filter(|_| self.death.is_none());
        Ran {
            outcome: if parked.is_some() { Outcome::NotRun } else { outcome },
            policy: self.contracts.policy.take(),
            memory_kb: u32::try_from(memory::peak() >> 10).ok(),
            fatal: self.death.is_some(),
            torn,
            holds: passed.iter().any(|gate| gate.frees_with_attempt),
            parked,
            notes: notes::swap(outer_notes).filter(|notes| !notes.is_empty()).map(Arc::new),
        }
    }

    fn memory(&self) -> u64 {
        memory::in_use().saturating_sub(self.contracts.cached_bytes())
    }
}

impl PhpHandlers {
    pub fn new(host: Option<Kept>, settings: Settings, data_bytes: usize) -> Self {
        Self { host, contracts: Contracts::new(settings, data_bytes), cut_short: HashSet::new(), death: None }
    }

    fn die(&mut self, how: Fail) -> Outcome {
        self.death = Some(how);
        Outcome::Died(throwable::cause_of_death())
    }

    /// Runs one attempt. Returns its outcome, and whether an interrupt had to unwind the handler's stack.
    fn attempt(&mut self, task: &Task, desk: &Desk) -> (Outcome, bool) {
        if task.job.kind == Kind::Delay {
            return (Outcome::Returned(State::default()), false);
        }
        // Starting such a handler again while the trouble lasts would only repeat what it does first.
        if self.cut_short.contains(&task.job.handler)
            && let Some((_, site)) = running::current()
        {
            match database::on_site(&site, |store| store.retry_idempotent(|store| server_status::uptime(&mut store.db)))
            {
                Err(error) if error.is_temporary() => return (postponed(&task.job, error.to_string()), false),
                _ => self.cut_short.remove(&task.job.handler),
            };
        }
        desk.limit_time(self.contracts.settings.timeout, None);
        let result = self.tell_host("before_job").and_then(|()| self.contracts.call(task, desk));
        forked::end_with_handler();
        let timed_out = desk.lift_limit().filter(|limit| limit.passed);
        let torn = interrupt::settle();
        if exception::pending_is_fiber_drop() {
            // The caller has given up its flush, which is no fault of the job's.
            self.death = Some(Fail::Pending);
            return (Outcome::NotRun, false);
        }
        if exception::pending_is_exit() && !torn {
            return (self.die(Fail::Pending), false);
        }
        let exception = Some(throwable::take_object()).filter(|thrown| thrown.is_object() && !torn);
        let outage = fail::take_outage();
        let outcome = match (timed_out, &exception, result) {
            // This is a timeout even if the handler caught the exception: its sleep or its loop was cut short.
            (Some(limit), _, _) => Outcome::Threw(Failure::timeout(limit.seconds)),
            (_, Some(exception), _) => match (throwable::describe(exception), outage) {
                (failure, Some(outage)) if failure.message.contains(&outage) => postponed(&task.job, outage),
                (failure, _) => Outcome::Threw(failure),
            },
            (_, _, Err(Fail::Error(error))) if error.is_temporary() => postponed(&task.job, error.to_string()),
            (_, _, Err(Fail::Error(Error::Invalid(message)))) if self.contracts.has_returned => {
                Outcome::Unstorable(Failure::new(message))
            }
            (_, _, Ok(output)) => Outcome::Returned(output),
            (_, _, Err(Fail::Error(Error::Invalid(message)))) => Outcome::Unusable(Failure::new(message)),
            (_, _, Err(fail)) => Outcome::Threw(Failure::new(fail.into_error().to_string())),
        };
        if matches!(outcome, Outcome::Postponed(_)) {
            self.cut_short.insert(task.job.handler.clone());
        }
        self.contracts.keep_exception(&task.job, exception);
        // A destructor may have thrown in turn.
        exception::clear();
        // The job's outcome stands even if the tidying fails.
        if self.tell_host("after_job").is_err() {
            if exception::pending_is_exit() {
                self.death = Some(Fail::Pending);
            } else {
                say(throwable::take().message);
            }
        }
        (outcome, torn)
    }

    fn tell_host(&self, method: &str) -> Res<()> {
        self.host.as_ref().map_or(Ok(()), |host| invoke::method(&host.0, method, []).map(drop))
    }
}

/// Our own trouble spends none of a job's attempts.
fn postponed(job: &Job, cause: String) -> Outcome {
    if console::is_verbose() {
        say(format_args!("Job #{} ({}) is put off for a moment. {cause}", job.id, job.handler));
    }
    Outcome::Postponed(cause)
}
