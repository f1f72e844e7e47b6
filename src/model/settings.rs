//! The site's `QUEUETY_*` constants.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value;

use super::{Result, Span, Strategy, Topics, limits, queue_key, whole_number};
use crate::invalid;

#[derive(Clone, Debug)]
pub struct Settings {
    pub backoff: Strategy,
    /// Whether this process may fail a workflow for missing its deadline. A long-running worker always may.
    pub deadlines: bool,
    /// The default job timeout in seconds; zero for none.
    pub timeout: u64,
    pub lease: Duration,
    pub poll: Duration,
    pub max_jobs: Option<u64>,
    pub max_memory_mb: Option<u64>,
    pub scale_interval: Duration,
    pub idle_grace: Duration,
    pub debug: bool,
    /// The outcomes whose WordPress action has a listener.
    pub actions: Topics,
    pub has_wordpress: bool,
    /// Whether `actions` is all that the site has, as in a worker that has loaded WordPress and its plugins.
    pub knows_all_listeners: bool,
    /// How long completed jobs are kept.
    pub job_retention: Duration,
    /// How long log rows are kept. `None` keeps them for ever.
    pub log_retention: Option<Duration>,
    pub workflow_retention: Option<Duration>,
    /// How many cost units may run at once, by the queue's name in lower case.
    pub queue_budgets: HashMap<String, u32>,
    /// How many cost units may run at once, by the concurrency group's name in lower case.
    pub group_budgets: HashMap<String, u32>,
}

impl Settings {
    pub fn read(constant: impl Fn(&str) -> Option<Value>) -> Result<Self> {
        let number = |name: &str| {
            constant(name).map(|value| Span::of_seconds(whole_number(name, &value)?).delay(name)).transpose()
        };
        let above_zero = |name: &str| Ok(number(name)?.filter(|&number| number > 0));
        let seconds =
            |name: &str, default: u64| above_zero(name).map(|set| Duration::from_secs(set.unwrap_or(default)));
        let backoff = match constant("QUEUETY_RETRY_BACKOFF") {
            None => Strategy::default(),
            Some(value) => match value.as_str().and_then(|name| name.trim().to_lowercase().parse().ok()) {
                Some(strategy) => strategy,
                None => invalid!("QUEUETY_RETRY_BACKOFF must be 'exponential', 'linear' or 'fixed', but is {value}."),
            },
        };
        // The same poll finds due deadlines, so it runs at least twice a second whatever this constant says.
        let sleeps = match constant("QUEUETY_WORKER_SLEEP") {
            None => false,
            Some(value) => match fraction(&value) {
                Some(seconds) => seconds >= 1.0,
                None => invalid!("QUEUETY_WORKER_SLEEP must be a number of seconds, but is {value}."),
            },
        };
        let switch = |name: &str| constant(name).map(|value| is_on(name, &value)).transpose();
        let budgets = |name: &str, key_of: fn(&str) -> String| {
            let budgets = match constant(name) {
                Some(Value::Object(budgets)) => budgets,
                Some(other) if other != Value::Array(Vec::new()) => {
                    invalid!("{name} must be an array of budgets by name, but is {other}.")
                }
                _ => Default::default(),
            };
            let budget = |value: &Value| limits::count(name, whole_number(name, value)?, u32::MAX);
            budgets.iter().map(|(key, value)| Ok((key_of(key.trim()), budget(value)?))).collect::<Result<_>>()
        };
        let days = |name: &str| constant(name).map(|value| days_in(name, &value)).transpose();
        let unless_zero = |name: &str| days(name).map(|age: Option<Duration>| age.filter(|age| !age.is_zero()));
        Ok(Self {
            job_retention: days("QUEUETY_RETENTION_DAYS")?.unwrap_or(Duration::from_hours(7 * 24)),
            log_retention: unless_zero("QUEUETY_LOG_RETENTION_DAYS")?,
            workflow_retention: unless_zero("QUEUETY_WORKFLOW_RETENTION_DAYS")?,
            queue_budgets: budgets("QUEUETY_RESOURCE_QUEUE_COST_BUDGETS", queue_key)?,
            group_budgets: budgets("QUEUETY_RESOURCE_GROUP_COST_BUDGETS", str::to_lowercase)?,
            backoff,
            actions: Topics::NONE,
            has_wordpress: false,
            knows_all_listeners: false,
            deadlines: switch("QUEUETY_ONE_SHOT_DEADLINES")?.unwrap_or(true),
            timeout: number("QUEUETY_MAX_EXECUTION_TIME")?.unwrap_or(300),
            lease: seconds("QUEUETY_STALE_TIMEOUT", 15)?,
            poll: Duration::from_millis(if sleeps { 500 } else { 140 }),
            max_jobs: above_zero("QUEUETY_WORKER_MAX_JOBS")?,
            max_memory_mb: above_zero("QUEUETY_WORKER_MAX_MEMORY")?,
            scale_interval: seconds("QUEUETY_WORKER_POOL_SCALE_INTERVAL", 1)?,
            idle_grace: seconds("QUEUETY_WORKER_POOL_IDLE_GRACE", 15)?,
            debug: switch("QUEUETY_DEBUG")?.unwrap_or(false),
        })
    }
}

fn fraction(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

/// Parses a number of days, which may have a fraction.
fn days_in(name: &str, value: &Value) -> Result<Duration> {
    match fraction(value) {
        Some(days @ 0.0..=36_525.0) => Ok(Duration::from_secs_f64(days * 86_400.0)),
        _ => invalid!("{name} must be a number of days from 0 to 36525, but is {value}."),
    }
}

/// Parses a boolean constant. Strings count too, since `wp config set` writes `false` as one unless given `--raw`.
fn is_on(name: &str, value: &Value) -> Result<bool> {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    match text.as_str() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "" | "0" | "false" | "no" | "off" => Ok(false),
        _ => invalid!("{name} must be true or false, but is {value}."),
    }
}
