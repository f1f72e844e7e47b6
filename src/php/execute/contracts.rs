//! How each kind of job calls its handler: which method, with which arguments, and what its return means.

use std::collections::HashMap;
use std::sync::Arc;

use ext_php_rs::types::Zval;
use ext_php_rs::zend::ClassEntry;

use super::state_cache::StateCache;
use super::{machine_hooks, middleware, notifications, runtime_gates, streaming};
use crate::client::jobs::{batches, views};
use crate::client::machines;
use crate::engine::jobs::{gates, options};
use crate::model::{ActionPayload, Job, JobId, Kind, Policy, Settings, State, TIMEOUT_EXCEPTION, limits};
use crate::php::binding::value_object;
use crate::php::handlers::registry::{self, handler_with};
use crate::php::handlers::{job_class, policies};
use crate::php::request::{database, notes, running, site};
use crate::php::zend::fail::Res;
use crate::php::zend::{invoke, json};
use crate::store::Site;
use crate::worker::{Desk, Task};
use crate::{invalid, refuse};

pub struct Contracts {
    pub settings: Settings,
    /// The policy of the job that was last called.
    pub policy: Option<Arc<Policy>>,
    /// Whether the handler of the step that was last called has returned, and so done its work.
    pub has_returned: bool,
    data_bytes: usize,
    policies: HashMap<Arc<str>, Arc<Policy>>,
    decoded: StateCache,
    /// The last exception of a job that has a failure hook.
    thrown: Option<(JobId, Zval)>,
}

/// The payload that the workflow's definition has for a hook, which is passed as the hook's last argument.
fn hook_payload(job: &Job) -> Res<Option<Zval>> {
    job.extras().payload.as_ref().map(json::to_php).transpose()
}

/// The running job's own site, even if its handler has switched to another.
fn site_of_job() -> Res<Site> {
    running::current().map_or_else(site::current, |(_, site)| Ok(site))
}

impl Contracts {
    pub fn new(settings: Settings, data_bytes: usize) -> Self {
        Self {
            settings,
            policy: None,
            has_returned: false,
            data_bytes,
            policies: HashMap::new(),
            decoded: StateCache::default(),
            thrown: None,
        }
    }

    pub fn cached_bytes(&self) -> u64 {
        self.decoded.bytes
    }

    pub fn keep_exception(&mut self, job: &Job, exception: Option<Zval>) {
        if !job.kind.is_callback() {
            self.thrown = exception.filter(|_| !job.extras().callbacks.is_empty()).map(|exception| (job.id, exception));
        }
    }

    pub fn call(&mut self, task: &Task, desk: &Desk) -> Res<State> {
        self.has_returned = false;
        if let Some(damage) = &task.job.extras().damage {
            invalid!("{damage}");
        }
        if task.state.is_none() {
            self.decoded.release();
        }
        match task.job.kind {
            Kind::Job => self.call_job(&task.job, desk).map(|()| State::default()),
            Kind::Action => self.call_action(&task.job, desk),
            kind if kind.is_callback() => self.call_back(&task.job, desk).map(|_| State::default()),
            _ => self.call_step(task, desk),
        }
    }

    fn call_job(&mut self, job: &Job, desk: &Desk) -> Res<()> {
        let class = registry::resolve(&job.handler)?;
        let (handler, arguments) = registry::build(class, json::payload(job)?)?;
        let is_job_class = arguments.is_empty();
        let policy = if is_job_class {
            Arc::new(job_class::shape(class)?.policy(&handler)?)
        } else {
            self.config_of(job, &handler, Some(class))?
        };
        if !self.admit(job, options::at_run(job, policy, is_job_class), desk)? {
            return Ok(());
        }
        if is_job_class { middleware::run(&handler) } else { invoke::method(&handler, "handle", arguments).map(drop) }
    }

    fn call_action(&mut self, job: &Job, desk: &Desk) -> Res<State> {
        let Ok(action_payload) = serde_json::from_str::<ActionPayload>(job.payload.as_deref().unwrap_or_default())
        else {
            invalid!("The job of this action is damaged.")
        };
        let machine = database::on_site(&site_of_job()?, |store| machines::one(store, action_payload.machine_id))?;
        if machine.visit != action_payload.visit {
            invalid!("State machine {} has left the state '{}'.", machine.id, action_payload.state_name);
        }
        let action = handler_with(&job.handler, "handle")?;
        let policy = self.config_of(job, &action, None)?;
        if !self.admit(job, options::at_run(job, policy, false), desk)? {
            return Ok(State::default());
        }
        machine_hooks::act(&action, &machine, &action_payload, self.data_bytes)
    }

    fn call_back(&mut self, job: &Job, desk: &Desk) -> Res<Zval> {
        let about = job.extras().about.unwrap_or(0);
        let arguments = match job.kind {
            Kind::FailedHook => {
                let (handler, _) = registry::build(registry::resolve(&job.handler)?, json::payload(job)?)?;
                return invoke::method(&handler, "failed", [self.exception(job)?]);
            }
            Kind::Webhook => {
                self.policy = Some(notifications::delivery_policy());
                return notifications::deliver(job).map(invoke::value);
            }
            Kind::Actions => return notifications::fire_actions(job).map(invoke::value),
            Kind::ChainCatch => match database::with_own_store(|store, _| views::find(store, about))? {
                Some(failed) => vec![value_object("Queuety\\Job", &failed)?, self.exception(job)?],
                None => refuse!("Job {about} has been deleted."),
            },
            Kind::BatchCallback => match database::with_own_store(|store, _| batches::find(store, about))? {
                Some(batch) => vec![value_object("Queuety\\Batch", &batch)?],
                None => refuse!("Batch {about} has been deleted."),
            },
            _ => [json::payload(job)?].into_iter().chain(hook_payload(job)?).collect(),
        };
        let handler = handler_with(&job.handler, "handle")?;
        if job.kind == Kind::Undo {
            let policy = self.config_of(job, &handler, None)?;
            self.admit(job, policy, desk)?;
        }
        invoke::method(&handler, "handle", arguments)
    }

    /// The exception to pass to a failure hook:
    /// the original if this process saw it thrown, or else a new one with its message.
    fn exception(&self, callback: &Job) -> Res<Zval> {
        let extras = callback.extras();
        if let Some((_, exception)) = self.thrown.as_ref().filter(|(job, _)| Some(*job) == extras.about) {
            return Ok(exception.shallow_clone());
        }
        let failure = extras.failure.clone().unwrap_or_default();
        let class =
            if failure.class.as_deref() == Some(TIMEOUT_EXCEPTION) { TIMEOUT_EXCEPTION } else { "RuntimeException" };
        invoke::instantiate(invoke::class(class)?, [invoke::value(failure.message)])
    }

    fn call_step(&mut self, task: &Task, desk: &Desk) -> Res<State> {
        let job = &task.job;
        let method = match job.kind {
            Kind::Item => "handle_item",
            Kind::Reducer => "reduce",
            Kind::Condition => "matches",
            _ if invoke::implements(invoke::class(&job.handler)?, streaming::CONTRACT) => "on_complete",
            _ => "handle",
        };
        let handler = handler_with(&job.handler, method)?;
        let policy = self.config_of(job, &handler, None)?;
        if !self.admit(job, options::at_run(job, policy, false), desk)? {
            return Ok(State::default());
        }
        let state = task.state.as_ref().map_or_default(|(_, state)| state.clone());
        let mut arguments = match job.kind {
            Kind::Item => vec![
                self.decoded.state(&state)?,
                json::payload(job)?,
                invoke::value(job.place.map_or(0, |place| place.branch)),
            ],
            Kind::Reducer => {
                let (state, key) = (self.decoded.state(&state)?, json::payload(job)?);
                let results = key.str().and_then(|key| invoke::member(&state, key));
                let results = results.map_or_else(Zval::new_array, Zval::shallow_clone);
                vec![state, results]
            }
            Kind::Condition => vec![self.decoded.state(&state.public())?],
            _ => vec![self.decoded.state(&state)?],
        };
        if matches!(job.kind, Kind::Reducer | Kind::Condition) {
            arguments.extend(hook_payload(job)?);
        }
        let returned = match method {
            "on_complete" => streaming::run(&handler, job, &site_of_job()?, arguments.remove(0))?,
            _ => invoke::method(&handler, method, arguments)?,
        };
        self.has_returned = true;
        match job.kind {
            Kind::Condition => Ok(State::of("matches", &returned.coerce_to_bool())),
            _ => self.output(&returned, &job.handler, method),
        }
    }

    /// A handler's policy from its `config()`, cached for each handler.
    /// `attributed` is the class whose attribute counts too.
    fn config_of(&mut self, job: &Job, handler: &Zval, attributed: Option<&ClassEntry>) -> Res<Arc<Policy>> {
        if let Some(policy) = self.policies.get(&job.handler) {
            return Ok(policy.clone());
        }
        let config = policies::of(handler)?;
        let policy = Arc::new(attributed.map_or(Ok(config.clone()), |class| registry::with_attribute(class, config))?);
        self.policies.insert(job.handler.clone(), policy.clone());
        Ok(policy)
    }

    /// Applies the handler's timeout and limits, and returns whether the job may run.
    /// The code that dispatched it may not have known them all.
    fn admit(&mut self, job: &Job, policy: Arc<Policy>, desk: &Desk) -> Res<bool> {
        if *policy != Policy::default() {
            desk.limit_time(policy.timeout.unwrap_or(self.settings.timeout), Some(&policy));
        }
        let limits = options::limits_at_run(job, &policy, registry::rate_of(&job.handler));
        self.policy = Some(policy);
        match limits {
            Some(limits) => runtime_gates::enter_or_park(job, gates::not_yet_passed(job, &limits, &self.settings)),
            None => Ok(true),
        }
    }

    fn output(&self, returned: &Zval, class: &str, method: &str) -> Res<State> {
        if !returned.is_array() {
            let kind = invoke::function("get_debug_type", [returned.shallow_clone()])?;
            invalid!("{class}::{method}() must return an array, but returned {}.", kind.str().unwrap_or_default());
        }
        let mut output = json::state(returned, "The step's output")?;
        notes::add(|notes| notes.take_from(&mut output));
        limits::state("step's output", &output, self.data_bytes)?;
        Ok(output)
    }
}
