//! The ways in which callers describe a job.

use std::sync::Arc;

use ext_php_rs::types::Zval;

use crate::client::jobs::enqueue::JobRequest;
use crate::engine::jobs::options;
use crate::invalid;
use crate::model::{BULKY_BYTES, Error, Extras, Kind, Policy, Result, Span, limits, whole_number};
use crate::php::handlers::{job_class, registry};
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::invoke::{self, Kept};
use crate::php::zend::json;

const ITEM_KEYS: [&str; 6] = ["handler", "payload", "queue", "priority", "delay", "max_attempts"];

/// A job request, with the job object that it was made from, which the fake records.
#[derive(Clone)]
pub struct JobSpec {
    pub request: JobRequest,
    pub instance: Option<Kept>,
    /// Whether the caller named a queue for this particular job.
    pub has_queue: bool,
    /// The job object's `$tries`.
    tries: Option<u32>,
}

impl JobSpec {
    /// `handler` is a name, a class name or a job object, which brings its own payload.
    pub fn new(handler: &Zval, payload: &Zval) -> Res<Self> {
        let class = invoke::class_of(handler).filter(|class| invoke::implements(class, job_class::CONTRACT));
        let Some(name) = class.and_then(|class| class.name()).or(handler.str()) else {
            invalid!("A job's handler must be a name in UTF-8, or an object that implements {}.", job_class::CONTRACT);
        };
        let shape = class.map(job_class::shape).transpose()?;
        let name = limits::class(name)?;
        let (policy, payload) = match &shape {
            Some(shape) => (shape.policy(handler)?, shape.payload(handler)?),
            None => (Policy::default(), payload.shallow_clone()),
        };
        let (tries, declared) = (policy.max_attempts, registry::policy_of(&name)?);
        let payload: Arc<str> = json::encode(&payload, "The job's payload", |json| Ok(json.into()))?;
        let hooked = class.or_else(|| registry::resolve(&name).ok()).is_some_and(|class| {
            invoke::has_public_method(class, "failed") && invoke::implements(class, job_class::CONTRACT)
        });
        let mut job = options::at_dispatch(name.clone(), policy, registry::rate_of(&name), &declared);
        job.alone |= payload.len() > BULKY_BYTES;
        job.payload = Some(payload);
        if hooked {
            job.extras_mut().callbacks.push((Kind::FailedHook, name));
        }
        let request = JobRequest { job, ..JobRequest::default() };
        invoke::checked(Self { request, instance: class.map(|_| Kept::of(handler)), has_queue: false, tries })
    }

    /// A job object, or an array with `handler` and any other of the `ITEM_KEYS`.
    fn from_item(item: &Zval) -> Res<Self> {
        if !item.is_array() {
            return Self::new(item, &Zval::new_array());
        }
        let field = |name: &str| invoke::member(item, name).filter(|value| !value.is_null());
        let number = |name: &str| {
            field(name).map(|value| Ok::<_, Fail>(whole_number(name, &json::parse(value, name)?)?)).transpose()
        };
        let empty = Zval::new_array();
        let payload = field("payload").unwrap_or(&empty);
        let Some(handler) = field("handler").filter(|_| payload.is_array()) else {
            invalid!("It needs a 'handler', and its 'payload' must be an array.")
        };
        let mut keys = item.array().into_iter().flat_map(|fields| fields.iter()).map(|(key, _)| key.to_string());
        if let Some(key) = keys.find(|key| !ITEM_KEYS.contains(&key.as_str())) {
            invalid!("It has the key '{key}', which is none of {}.", ITEM_KEYS.join(", "));
        }
        let mut job = Self::new(handler, payload)?;
        field("queue").map(|queue| job.set_queue(&queue.coerce_to_string().unwrap_or_default())).transpose()?;
        number("max_attempts")?.map(|most| job.set_attempts(most)).transpose()?;
        job.request.delay = Span::of_seconds(number("delay")?.unwrap_or(0)).delay("delay")?;
        job.request.job.priority = limits::priority(number("priority")?.unwrap_or(0))?;
        Ok(job)
    }

    pub fn from_list(items: &Zval) -> Res<Vec<Self>> {
        let named = |index: usize, fail| match fail {
            Fail::Error(Error::Invalid(cause)) => Error::Invalid(format!("Job {index} of the list: {cause}")).into(),
            other => other,
        };
        invoke::values(items)
            .enumerate()
            .map(|(index, item)| Self::from_item(item).map_err(|fail| named(index, fail)))
            .collect()
    }

    pub fn set_queue(&mut self, queue: &str) -> Result<()> {
        (self.request.job.queue, self.has_queue) = (limits::queue(queue)?, true);
        Ok(())
    }

    /// Sets the queue, unless the job has one of its own.
    pub fn default_to(&mut self, queue: &Arc<str>) {
        if !self.has_queue {
            self.request.job.queue = queue.clone();
        }
    }

    pub fn set_attempts(&mut self, most: i64) -> Result<()> {
        options::set_attempts(&mut self.request.job, limits::attempts(most)?, self.tries);
        Ok(())
    }

    pub fn extras(&mut self) -> &mut Extras {
        self.request.job.extras_mut()
    }
}

pub fn requests(jobs: Vec<JobSpec>) -> Vec<JobRequest> {
    jobs.into_iter().map(|job| job.request).collect()
}
