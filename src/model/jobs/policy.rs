//! The options that a handler declares in its `config()`, and retry backoff.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::invalid;
use crate::model::{Error, Limits, Rate, Result, Span, State, is_default, limits};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Strategy {
    Fixed,
    Linear,
    #[default]
    Exponential,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Backoff {
    Strategy(Strategy),
    /// The seconds to wait before each retry. The last value repeats for further retries.
    Seconds(Vec<u64>),
}

impl Backoff {
    /// How long to wait after the given attempt, counted from 1, has failed. A strategy is lengthened by up to a
    /// fifth, as `seed` decides, so that jobs that failed together don't come back together.
    pub fn wait_after(&self, attempt: u32, seed: u64) -> Duration {
        let wait = Duration::from_secs(self.seconds_after(attempt).min(limits::LONGEST_SECONDS));
        match self {
            Self::Strategy(_) => wait + (wait / 5).mul_f64(fastrand::Rng::with_seed(seed).f64()),
            Self::Seconds(_) => wait,
        }
    }

    fn seconds_after(&self, attempt: u32) -> u64 {
        let earlier = attempt.saturating_sub(1);
        match self {
            Self::Strategy(Strategy::Fixed) => 60,
            Self::Strategy(Strategy::Linear) => 60 * u64::from(attempt),
            Self::Strategy(Strategy::Exponential) => (60 << earlier.min(6)).min(3600),
            Self::Seconds(list) => list.get(earlier as usize).or(list.last()).copied().unwrap_or(0),
        }
    }
}

/// The options that a job runs with, as declared by one source, such as a handler's `config()` or a step.
///
/// Unset options fall back to the workflow's or the settings. `engine/jobs/options.rs` says which source overrides
/// which.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    #[serde(skip_serializing_if = "is_default")]
    pub queue: Option<Arc<str>>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_attempts: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub backoff: Option<Backoff>,
    /// In seconds; zero for none.
    #[serde(skip_serializing_if = "is_default")]
    pub timeout: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub limits: Limits,
    /// Set by `'group' => false`: always commit this handler's result before anything else starts.
    #[serde(skip_serializing_if = "is_default")]
    pub alone: bool,
}

impl Policy {
    /// Fills in the unset options from `defaults`.
    pub fn or(self, defaults: &Self) -> Self {
        Self {
            queue: self.queue.or(defaults.queue.clone()),
            max_attempts: self.max_attempts.or(defaults.max_attempts),
            backoff: self.backoff.or(defaults.backoff.clone()),
            timeout: self.timeout.or(defaults.timeout),
            limits: self.limits.or(&defaults.limits),
            alone: self.alone || defaults.alone,
        }
    }

    /// Parses the array that `config()` returned. Unknown keys are ignored, since the handler may use them itself.
    pub fn from_config(config: &State) -> Result<Self> {
        let value = |key: &str| config.read::<Value>(key).filter(|value| !value.is_null());
        let number = |key: &str| value(key).map(|value| whole_number(key, &value)).transpose();
        let seconds = |key: &str| number(key)?.map(|seconds| Span::of_seconds(seconds).delay(key)).transpose();
        let group = config.read::<String>("concurrency_group").filter(|name| !name.trim().is_empty());
        Ok(Self {
            queue: config
                .read::<String>("queue")
                .filter(|name| !name.is_empty())
                .map(|name| limits::queue(&name))
                .transpose()?,
            max_attempts: number("max_attempts")?.map(limits::attempts).transpose()?,
            backoff: value("backoff").map(backoff).transpose()?.flatten(),
            timeout: seconds("timeout")?,
            limits: Limits {
                concurrency_group: group.map(|name| limits::key("concurrency group", &name)).transpose()?,
                concurrency: number("concurrency_limit")?
                    .map(|most| limits::count("concurrency_limit", most, u32::MAX))
                    .transpose()?,
                rate: value("rate_limit").map(rate).transpose()?,
                cost: number("cost_units")?.map(|units| units.clamp(0, u32::MAX.into()) as u32),
            },
            alone: config.read("group") == Some(false),
        })
    }
}

/// Parses an integer. Numeric strings count too, since options and constants often arrive as those.
pub fn whole_number(what: &str, value: &Value) -> Result<i64> {
    let number = match value {
        Value::String(text) => text.trim().parse().ok(),
        _ => value.as_i64().or(value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64)),
    };
    number.ok_or_else(|| Error::Invalid(format!("{what} must be a whole number, but is {value}.")))
}

fn backoff(value: Value) -> Result<Option<Backoff>> {
    let list = match value {
        Value::String(name) if name.trim().parse::<i64>().is_err() => match name.trim().to_lowercase().parse() {
            Ok(strategy) => return Ok(Some(Backoff::Strategy(strategy))),
            Err(_) => {
                invalid!("backoff must be 'exponential', 'linear', 'fixed' or a list of seconds, but is '{name}'.")
            }
        },
        Value::Array(list) => list,
        Value::Object(map) => map.into_values().collect(),
        single => vec![single],
    };
    let seconds = list.iter().map(|value| Span::of_seconds(whole_number("backoff", value)?).delay("backoff"));
    let seconds = seconds.collect::<Result<Vec<_>>>()?;
    Ok((!seconds.is_empty()).then_some(Backoff::Seconds(seconds)))
}

fn rate(value: Value) -> Result<Rate> {
    let part = |index: usize, key: &str| {
        value.get(index).or(value.get(key)).map(|part| whole_number("rate_limit", part)).transpose()
    };
    match part(0, "max")?.zip(part(1, "window")?) {
        Some((most, seconds)) => Rate::new(most, seconds),
        None => invalid!("rate_limit must be [ executions, seconds ], but is {value}."),
    }
}
