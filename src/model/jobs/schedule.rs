//! Recurring jobs, and when each is next due.

use std::sync::Arc;

use chrono::{FixedOffset, Months, TimeZone};
use chrono_tz::Tz;
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use serde::{Deserialize, Serialize};

use crate::model::{Error, Extras, Result, Time};

/// What a schedule does when it is due while its handler still has a job queued or running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Overlap {
    #[default]
    Allow,
    Skip,
    Buffer,
}

#[derive(Clone, Debug, Default)]
pub struct Schedule {
    pub id: u64,
    pub handler: Arc<str>,
    pub terms: ScheduleSpec,
    pub last_run: Option<Time>,
    pub next_run: Time,
    /// When the run that `Overlap::Buffer` is holding back was due. Later runs are timed from it.
    pub held_since: Option<Time>,
    pub enabled: bool,
    pub created_at: Time,
}

/// Everything that a caller gives when registering a schedule. Comparing two shows whether registering again changes
/// anything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScheduleSpec {
    /// The interval or cron expression, as the caller wrote it.
    pub expression: String,
    pub timing: Timing,
    pub overlap: Overlap,
    pub queue: Arc<str>,
    /// The job's payload, as JSON.
    pub payload: Arc<str>,
    pub max_attempts: u32,
    pub extras: Extras,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timing {
    Interval { months: u32, seconds: u64 },
    Cron { pattern: String, zone: Option<String> },
}

impl Default for Timing {
    fn default() -> Self {
        Self::Interval { months: 0, seconds: 0 }
    }
}

impl Timing {
    pub fn cron(pattern: &str, zone: Option<&str>) -> Result<Self> {
        let pattern = itertools::join(pattern.split_whitespace(), " ");
        parse_cron(&pattern)?;
        Ok(Self::Cron { pattern, zone: zone.map(|zone| parse_zone(zone).map(|zone| zone.to_string())).transpose()? })
    }

    /// The first due time after `now`. Intervals count from `slot`, an earlier due time, so they don't drift. Missed
    /// runs are skipped.
    pub fn next_after(&self, slot: Time, now: Time) -> Option<Time> {
        match *self {
            Self::Interval { months: 0, seconds } => {
                let slots = now.since(slot).as_secs().checked_div(seconds)? + 1;
                Some(slot.plus_seconds(slots.saturating_mul(seconds)))
            }
            Self::Interval { months, seconds } => {
                let slots = (1..).map(|count: u32| {
                    let date = slot.utc().checked_add_months(Months::new(months.checked_mul(count)?))?;
                    Some(Time::from(date).plus_seconds(seconds.saturating_mul(count.into())))
                });
                slots.map_while(|slot| slot).find(|&slot| slot > now)
            }
            Self::Cron { ref pattern, ref zone } => {
                let cron = parse_cron(pattern).ok()?;
                match parse_zone(zone.as_deref().unwrap_or("UTC")).ok()? {
                    Zone::Named(zone) => next_in(&zone, &cron, now),
                    Zone::Offset(zone) => next_in(&zone, &cron, now),
                }
            }
        }
    }
}

fn next_in(zone: &impl TimeZone, cron: &Cron, now: Time) -> Option<Time> {
    let next = cron.find_next_occurrence(&now.whole_second().utc().with_timezone(zone), false).ok()?;
    Some(next.to_utc().into())
}

#[derive(strum::Display)]
pub enum Zone {
    #[strum(to_string = "{0}")]
    Named(Tz),
    /// A fixed UTC offset, which `wp_timezone_string()` returns on a site that has chosen no city.
    #[strum(to_string = "{0}")]
    Offset(FixedOffset),
}

pub fn parse_zone(name: &str) -> Result<Zone> {
    let name = name.trim();
    let named = chrono_tz::TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(name));
    // The parser ignores any text after an offset, so check that there was none.
    let offset = || name.parse::<FixedOffset>().ok().filter(|offset| offset.to_string() == name);
    named.copied().map(Zone::Named).or_else(|| offset().map(Zone::Offset)).ok_or_else(|| {
        Error::Invalid(format!("'{name}' is not a time zone. Write one such as 'Europe/Helsinki' or '+02:00'."))
    })
}

fn parse_cron(pattern: &str) -> Result<Cron> {
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        // As in Queuety 0.22, a day must match both its fields, and `5/15` is a step.
        .dom_and_dow(true)
        .sloppy_ranges(true)
        // A list of times, such as `30 3,15 * * *`, also fires once when daylight saving skips or repeats an hour.
        .fixed_time_rule(FixedTimeRule::NoWildcard);
    parser
        .build()
        .parse(pattern)
        .map_err(|error| Error::Invalid(format!("'{pattern}' is not a cron expression of five fields: {error}")))
}

#[cfg(test)]
mod tests {
    use super::{Time, Timing};

    fn at(text: &str) -> Time {
        Time::parse(&format!("{text}:00")).unwrap()
    }

    fn slots(timing: &Timing, from: &str, count: usize) -> Vec<String> {
        let slots = std::iter::successors(Some(at(from)), |&slot| timing.next_after(slot, slot));
        slots.skip(1).take(count).map(|slot| slot.text()[..16].to_owned()).collect()
    }

    #[test]
    fn a_wall_clock_time_fires_once_on_the_days_that_skip_or_repeat_it() {
        let timing = Timing::cron("30 3 * * *", Some("europe/helsinki")).unwrap();
        assert_eq!(slots(&timing, "2027-03-27 00:00", 3), ["2027-03-27 01:30", "2027-03-28 01:00", "2027-03-29 00:30"]);
        assert_eq!(slots(&timing, "2027-10-30 00:00", 3), ["2027-10-30 00:30", "2027-10-31 00:30", "2027-11-01 01:30"]);
    }

    #[test]
    fn an_offset_is_a_zone_whose_clocks_never_change() {
        let timing = Timing::cron("0 9 * * *", Some(" +05:30")).unwrap();
        assert_eq!(slots(&timing, "2027-03-27 00:00", 2), ["2027-03-27 03:30", "2027-03-28 03:30"]);
        assert!(Timing::cron("0 9 * * *", Some("+05:30pm")).is_err());
    }

    #[test]
    fn missed_slots_are_passed_over_and_the_cadence_is_kept() {
        let hourly = Timing::Interval { months: 0, seconds: 3600 };
        assert_eq!(hourly.next_after(at("2027-01-01 10:15"), at("2027-01-03 12:20")), Some(at("2027-01-03 13:15")));
        let monthly = Timing::Interval { months: 1, seconds: 0 };
        assert_eq!(monthly.next_after(at("2027-01-15 10:00"), at("2027-04-20 00:00")), Some(at("2027-05-15 10:00")));
    }

    #[test]
    fn broken_expressions_are_refused() {
        for pattern in ["", "x", "* * * *", "* * * * * *", "61 * * * *", "*/0 * * * *"] {
            assert!(Timing::cron(pattern, None).is_err(), "{pattern}");
        }
        assert!(Timing::cron("* * * * *", Some("Mars/Olympus")).is_err());
        assert_eq!(Timing::cron("0 0 30 2 *", None).unwrap().next_after(Time(0), at("2027-01-01 00:00")), None);
    }
}
