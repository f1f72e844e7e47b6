//! Which of a job's options overrides which. From the strongest to the weakest:
//!
//! 1. `$tries` on a job object.
//! 2. What the dispatch says, or what the step says in a serialized definition.
//! 3. A rate from `RateLimiter::register()`.
//! 4. The job object's other properties, or the handler's `config()`.
//! 5. The handler's `#[QueuetyHandler]` attribute.
//! 6. The workflow's or the machine's own options, and then the defaults.

use std::sync::Arc;

use crate::model::{
    DEFAULT_ATTEMPTS, DEFAULT_QUEUE, Extras, Job, Kind, Limits, Overrides, Plan, Policy, Rate, Workflow,
};

/// Combines a handler class's `config()` with its attribute, which can give only a queue and a number of attempts.
pub fn declared(config: Policy, attribute: Policy) -> Policy {
    Policy {
        queue: config.queue.or(attribute.queue),
        max_attempts: config.max_attempts.or(attribute.max_attempts),
        ..config
    }
}

/// Builds a standalone job, before the caller's own options are applied. `object` holds a job object's properties.
pub fn at_dispatch(handler: Arc<str>, object: Policy, registered_rate: Option<Rate>, declared: &Policy) -> Job {
    let policy = Policy { limits: with_rate(&object, registered_rate), ..object }.or(declared);
    Job {
        kind: Kind::Job,
        handler,
        queue: policy.queue.unwrap_or_else(|| DEFAULT_QUEUE.into()),
        max_attempts: policy.max_attempts.unwrap_or(DEFAULT_ATTEMPTS),
        alone: policy.alone,
        extras: Extras { limits: policy.limits, ..Extras::default() }.stored(),
        ..Job::default()
    }
}

/// Applies a caller's `max_attempts()`. `tries` is the job object's `$tries`.
pub fn set_attempts(job: &mut Job, most: u32, tries: Option<u32>) {
    if tries.is_none() {
        job.max_attempts = most;
        job.extras_mut().own_attempts = true;
    }
}

/// The options of one handler of a step, as far as they were known when its workflow was dispatched.
pub fn of_step(plan: &Plan, handler: &str, overrides: Option<&Overrides>) -> Policy {
    let declared = plan.policies.get(handler).cloned().unwrap_or_default();
    match overrides {
        Some(own) => own.policy.clone().or(&declared),
        None => declared,
    }
}

/// What one run of a handler of the current step counts against the workflow's budget.
pub fn cost(flow: &Workflow, handler: &str, branch: u32) -> u64 {
    let overrides = flow.step().and_then(|step| step.overrides_of(branch));
    of_step(&flow.plan, handler, overrides).limits.cost.unwrap_or(1).into()
}

/// The options that a job runs with, given what its handler declares in the worker. Only a job object has `$tries`.
pub fn at_run(job: &Job, mut declared: Arc<Policy>, is_job_object: bool) -> Arc<Policy> {
    if job.extras().own_attempts && !is_job_object {
        Arc::make_mut(&mut declared).max_attempts = None;
    }
    match &job.extras().policy {
        Some(of_step) => Arc::new(Policy::clone(of_step).or(&declared)),
        None => declared,
    }
}

/// The limits that a job runs under. `None` if the code in the worker declares none, so that only those stored with the
/// job apply.
pub fn limits_at_run(job: &Job, policy: &Policy, registered_rate: Option<Rate>) -> Option<Limits> {
    let own = with_rate(policy, registered_rate);
    (own != Limits::default()).then(|| job.extras().limits.clone().or(&own))
}

fn with_rate(policy: &Policy, registered_rate: Option<Rate>) -> Limits {
    Limits { rate: registered_rate.or(policy.limits.rate), ..policy.limits.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attempts(most: u32) -> Policy {
        Policy { max_attempts: Some(most), ..Policy::default() }
    }

    #[test]
    fn attempts_come_from_tries_then_the_dispatch_then_the_config_then_the_attribute() {
        let dispatch =
            |object, config, attribute| at_dispatch("Mail".into(), object, None, &declared(config, attribute));
        let none = Policy::default;
        assert_eq!(dispatch(none(), none(), none()).max_attempts, 3);
        assert_eq!(dispatch(none(), none(), attempts(4)).max_attempts, 4);

        let mut job = dispatch(none(), attempts(5), attempts(4));
        assert_eq!(job.max_attempts, 5);
        set_attempts(&mut job, 6, None);
        assert_eq!((job.max_attempts, at_run(&job, Arc::new(attempts(5)), false).max_attempts), (6, None));

        let mut job = dispatch(attempts(7), attempts(5), attempts(4));
        set_attempts(&mut job, 6, Some(7));
        assert_eq!((job.max_attempts, at_run(&job, Arc::new(attempts(7)), true).max_attempts), (7, Some(7)));
    }
}
