//! Recurring jobs, and when each is next due.

use std::sync::Arc;

use chrono::{Datelike, FixedOffset, Months};
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::Timestamp;
use jiff::tz::{self, Offset, TimeZone, TimeZoneDatabase};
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
    /// Tells apart the schedules of one handler. It is empty for the unnamed one.
    pub name: Arc<str>,
    pub terms: ScheduleSpec,
    pub last_run: Option<Time>,
    pub next_run: Time,
    /// See `Slot::day_of_month`.
    pub day_of_month: Option<u32>,
    /// When the run that `Overlap::Buffer` is holding back was due. Later runs are timed from it.
    pub held_since: Option<Time>,
    pub enabled: bool,
    pub created_at: Time,
    /// Why the stored terms could not be read, if they could not.
    pub damage: Option<String>,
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
    Interval {
        months: u32,
        seconds: u64,
    },
    Cron {
        pattern: String,
        zone: Option<String>,
        /// Whether a day need match only one of its two fields. Schedules from before version 0.2 lack it.
        #[serde(default)]
        either_day: bool,
    },
}

/// A time at which a schedule is due.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot {
    pub at: Time,
    /// The day that an interval of months returns to, if this slot's month is too short to have it.
    pub day_of_month: Option<u32>,
}

impl From<Time> for Slot {
    fn from(at: Time) -> Self {
        Self { at, day_of_month: None }
    }
}

impl Slot {
    /// The same day of a later month, or that month's last day if it has no such day.
    fn plus_months(self, months: u32) -> Option<Self> {
        let from = self.at.utc();
        let ends_month = from.day() == u32::from(from.num_days_in_month());
        let day = self.day_of_month.filter(|_| ends_month).unwrap_or(from.day());
        let month = from.checked_add_months(Months::new(months))?;
        let date = month.with_day(day.min(month.num_days_in_month().into()))?;
        Some(Self { at: date.into(), day_of_month: (date.day() < day).then_some(day) })
    }
}

impl Default for Timing {
    fn default() -> Self {
        Self::Interval { months: 0, seconds: 0 }
    }
}

impl Timing {
    pub fn cron(pattern: &str, zone: Option<&str>) -> Result<Self> {
        let fields: Vec<_> = pattern.split_whitespace().collect();
        // As in crontab, either day field may match, unless one starts with a star. A `?` stands for a star.
        let either_day = [2, 4].iter().all(|&day| fields.get(day).is_some_and(|field| !field.starts_with(['*', '?'])));
        let pattern = fields.join(" ");
        parse_cron(&pattern, either_day)?;
        Ok(Self::Cron { pattern, zone: zone.map(parse_zone).transpose()?.map(|zone| zone.name), either_day })
    }

    /// Has a day match both its fields, as every cron expression did before version 0.2.
    pub fn with_both_days(self) -> Self {
        match self {
            Self::Cron { pattern, zone, .. } => Self::Cron { pattern, zone, either_day: false },
            interval => interval,
        }
    }

    /// This timing as it replaces `stored`. An unchanged cron expression keeps the meaning that it was stored with.
    pub fn replacing(self, stored: &Self) -> Self {
        match (&self, stored) {
            (Self::Cron { pattern, .. }, Self::Cron { pattern: old, either_day: false, .. }) if pattern == old => {
                self.with_both_days()
            }
            _ => self,
        }
    }

    /// The first slot after `now`. Intervals count from `slot`, an earlier one, so they don't drift. Missed runs are
    /// skipped.
    pub fn next_after(&self, slot: Slot, now: Time) -> Option<Slot> {
        match *self {
            Self::Interval { months: 0, seconds } => {
                let slots = now.since(slot.at).as_secs().checked_div(seconds)? + 1;
                Some(slot.at.plus_seconds(slots.saturating_mul(seconds)).into())
            }
            Self::Interval { months, seconds } => {
                let slots = (1..).map(|count: u32| {
                    let later = slot.plus_months(months.checked_mul(count)?)?;
                    // An interval such as `1 month 2 days` has no day to return to.
                    let rest = seconds.saturating_mul(count.into());
                    Some(if rest == 0 { later } else { later.at.plus_seconds(rest).into() })
                });
                slots.map_while(|slot| slot).find(|slot| slot.at > now)
            }
            Self::Cron { ref pattern, ref zone, either_day } => {
                let rules = zone.as_deref().map_or(Some(TimeZone::UTC), |zone| Some(parse_zone(zone).ok()?.rules))?;
                let now = Timestamp::from_microsecond(now.whole_second().0).ok()?.to_zoned_datetime(rules);
                let next = parse_cron(pattern, either_day).ok()?.find_next_occurrence(&now, false).ok()?;
                Some(Time(next.timestamp().as_microsecond()).into())
            }
        }
    }
}

pub struct Zone {
    /// In its usual spelling.
    name: String,
    rules: TimeZone,
}

pub fn parse_zone(name: &str) -> Result<Zone> {
    let name = name.trim();
    offset_zone(name).or_else(|| named_zone(name)).ok_or_else(|| {
        Error::Invalid(format!("'{name}' is not a time zone. Write one such as 'Europe/Helsinki' or '+02:00'."))
    })
}

/// A fixed UTC offset, which `wp_timezone_string()` returns on a site that has chosen no city.
fn offset_zone(name: &str) -> Option<Zone> {
    // The parser ignores any text after an offset, so check that there was none.
    let offset = name.parse::<FixedOffset>().ok().filter(|offset| offset.to_string() == name)?;
    Some(Zone { name: name.into(), rules: TimeZone::fixed(Offset::from_seconds(offset.local_minus_utc()).ok()?) })
}

/// A zone with the system's rules, so that its updates apply. The bundled rules serve where the system has none:
/// some leave out old names such as `US/Eastern`.
fn named_zone(name: &str) -> Option<Zone> {
    // These files lie among the zones, but differ from host to host.
    if ["localtime", "posixrules"].iter().any(|file| file.eq_ignore_ascii_case(name)) {
        return None;
    }
    let rules = tz::db().get(name).or_else(|_| TimeZoneDatabase::bundled().get(name)).ok()?;
    Some(Zone { name: rules.iana_name().filter(|_| !rules.is_unknown())?.into(), rules })
}

fn parse_cron(pattern: &str, either_day: bool) -> Result<Cron> {
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .dom_and_dow(!either_day)
        // As in Queuety 0.22, `5/15` is a step.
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
    use super::{Slot, Time, Timing, parse_zone};

    fn at(text: &str) -> Time {
        Time::parse(&format!("{text}:00")).unwrap()
    }

    fn slots(timing: &Timing, from: &str, count: usize) -> Vec<String> {
        let slots = std::iter::successors(Some(Slot::from(at(from))), |&slot| timing.next_after(slot, slot.at));
        slots.skip(1).take(count).map(|slot| slot.at.text()[..16].to_owned()).collect()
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
        assert_eq!(
            hourly.next_after(at("2027-01-01 10:15").into(), at("2027-01-03 12:20")),
            Some(at("2027-01-03 13:15").into())
        );
        let monthly = Timing::Interval { months: 1, seconds: 0 };
        assert_eq!(
            monthly.next_after(at("2027-01-15 10:00").into(), at("2027-04-20 00:00")),
            Some(at("2027-05-15 10:00").into())
        );
    }

    #[test]
    fn months_and_years_return_to_the_day_that_they_began_on() {
        let every = |months| Timing::Interval { months, seconds: 0 };
        assert_eq!(
            slots(&every(1), "2027-01-31 10:00", 3),
            ["2027-02-28 10:00", "2027-03-31 10:00", "2027-04-30 10:00"]
        );
        assert_eq!(slots(&every(1), "2027-01-30 10:00", 2), ["2027-02-28 10:00", "2027-03-30 10:00"]);
        assert_eq!(slots(&every(1), "2027-02-28 10:00", 1), ["2027-03-28 10:00"]);
        assert_eq!(slots(&every(12), "2028-02-29 10:00", 4)[2..], ["2031-02-28 10:00", "2032-02-29 10:00"]);
    }

    #[test]
    fn either_day_field_matches_unless_one_starts_with_a_star() {
        let days = |timing: Timing| slots(&timing, "2027-03-28 00:00", 2);
        let cron = |pattern| Timing::cron(pattern, None).unwrap();
        assert_eq!(days(cron("0 9 1 * 1")), ["2027-03-29 09:00", "2027-04-01 09:00"]);
        assert_eq!(days(cron("0 9 */2 * 1")), ["2027-03-29 09:00", "2027-04-05 09:00"]);
        assert_eq!(days(cron("0 9 1 * */2")), ["2027-04-01 09:00", "2027-05-01 09:00"]);
        for both in [cron("0 9 1 * +1"), cron("0 9 1 * 1").with_both_days()] {
            assert_eq!(days(both), ["2027-11-01 09:00", "2028-05-01 09:00"]);
        }
    }

    #[test]
    fn a_zone_is_stored_in_its_usual_spelling() {
        for name in ["Europe/Helsinki", "US/Eastern", "Asia/Calcutta", "UTC", "-03:30"] {
            assert_eq!(parse_zone(&name.to_lowercase()).unwrap().name, name);
        }
        for name in ["", "localtime", "Etc/Unknown", "Europe", "../zoneinfo/UTC", "zone.tab", "+99:00"] {
            assert!(parse_zone(name).is_err(), "{name}");
        }
    }

    #[test]
    fn broken_expressions_are_refused() {
        for pattern in ["", "x", "* * * *", "* * * * * *", "61 * * * *", "*/0 * * * *"] {
            assert!(Timing::cron(pattern, None).is_err(), "{pattern}");
        }
        assert!(Timing::cron("* * * * *", Some("Mars/Olympus")).is_err());
        assert_eq!(Timing::cron("0 0 30 2 *", None).unwrap().next_after(Time(0).into(), at("2027-01-01 00:00")), None);
    }
}
