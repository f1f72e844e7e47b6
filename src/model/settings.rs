use std::time::Duration;

use serde_json::Value;

use super::{Result, Span, Strategy, whole_number};
use crate::invalid;

/// The site's `QUEUETY_*` constants.
#[derive(Clone, Debug)]
pub struct Settings {
    pub backoff: Strategy,
    /// Whether this process may expire a workflow. A long-running worker always may.
    pub deadlines: bool,
    /// In seconds; zero for none.
    pub timeout: u64,
    pub lease: Duration,
    pub poll: Duration,
    pub max_jobs: Option<u64>,
    pub max_memory_mb: Option<u64>,
    pub scale_interval: Duration,
    pub idle_grace: Duration,
    pub debug: bool,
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
            Some(value) => match value.as_str().and_then(|name| name.to_lowercase().parse().ok()) {
                Some(strategy) => strategy,
                None => invalid!("QUEUETY_RETRY_BACKOFF must be 'exponential', 'linear' or 'fixed', but is {value}."),
            },
        };
        // Deadlines are found by the same poll, so it is never slower than twice a second.
        let sleeps = constant("QUEUETY_WORKER_SLEEP")
            .is_some_and(|value| whole_number("", &value).is_ok_and(|seconds| seconds > 0));
        Ok(Self {
            backoff,
            deadlines: constant("QUEUETY_ONE_SHOT_DEADLINES").is_none_or(|value| is_on(&value)),
            timeout: number("QUEUETY_MAX_EXECUTION_TIME")?.unwrap_or(300),
            lease: seconds("QUEUETY_STALE_TIMEOUT", 15)?,
            poll: Duration::from_millis(if sleeps { 500 } else { 140 }),
            max_jobs: above_zero("QUEUETY_WORKER_MAX_JOBS")?,
            max_memory_mb: above_zero("QUEUETY_WORKER_MAX_MEMORY")?,
            scale_interval: seconds("QUEUETY_WORKER_POOL_SCALE_INTERVAL", 1)?,
            idle_grace: seconds("QUEUETY_WORKER_POOL_IDLE_GRACE", 15)?,
            debug: constant("QUEUETY_DEBUG").is_some_and(|value| is_on(&value)),
        })
    }
}

/// `wp config set` writes `false` as a string unless it is given `--raw`.
fn is_on(value: &Value) -> bool {
    match value {
        Value::Bool(on) => *on,
        Value::String(text) => !matches!(text.to_lowercase().as_str(), "" | "0" | "false" | "no" | "off"),
        other => other.as_i64().is_some_and(|number| number != 0),
    }
}
