//! Which gates a job must pass before it starts, and which of the jobs that wait at one may go next.

use std::time::Duration;

use crate::model::{Gate, Job, Kind, Limits, Settings, Time, queue_key};

/// How often a gate with waiting jobs is checked. A job released from the line may never take its place, as when its
/// queue is paused.
const RECHECK: Duration = Duration::from_secs(1);
/// The most jobs that are released from one gate's line at a time.
const MOST_AT_ONCE: u64 = 1000;

/// How full a gate is.
#[derive(Clone, Copy)]
pub struct Occupancy {
    pub places: u64,
    pub taken: u64,
    /// When the first of the taken places expires.
    pub frees_at: Option<Time>,
}

impl Occupancy {
    /// The most jobs that could be released from the line, whatever their weights.
    pub fn most_to_admit(self) -> usize {
        self.places.saturating_sub(self.taken).min(MOST_AT_ONCE) as usize
    }

    /// How many jobs at the front of the line fit, given their weights. No job overtakes another.
    pub fn admits(self, weights: impl Iterator<Item = u64>) -> usize {
        let mut taken = self.taken;
        let fits = |&weight: &u64| {
            let fits = Gate::fits(self.places, taken, weight);
            taken += weight;
            fits
        };
        weights.take(self.most_to_admit()).take_while(fits).count()
    }

    /// When to check again a gate that still has waiting jobs.
    pub fn next_check(self, now: Time) -> Time {
        let soon = now + RECHECK;
        self.frees_at.map_or(soon, |at| if self.taken >= self.places { at } else { at.min(soon) })
    }
}

/// The gates that a job must pass. The order is the same for every job, since they are locked one after another.
pub fn of(job: &Job, limits: &Limits, settings: &Settings) -> Vec<Gate> {
    let mut gates = Vec::new();
    if !matches!(job.kind, Kind::Job | Kind::Step | Kind::Branch | Kind::Item) {
        return gates;
    }
    let cost = limits.cost.unwrap_or(1);
    if let Some(group) = limits.concurrency_group.as_ref().map(|group| group.to_lowercase()) {
        gates.extend(limits.concurrency.map(|most| Gate::concurrent(format!("group:{group}"), most, 1)));
        gates.extend(
            settings.group_budgets.get(&group).map(|&most| Gate::concurrent(format!("group cost:{group}"), most, cost)),
        );
    }
    if !settings.queue_budgets.is_empty() {
        let queue = queue_key(&job.queue);
        gates.extend(
            settings.queue_budgets.get(&queue).map(|&most| Gate::concurrent(format!("queue cost:{queue}"), most, cost)),
        );
    }
    gates.extend(limits.rate.map(|rate| Gate::rate(&job.handler, rate)));
    gates.retain(|gate| gate.weight > 0);
    gates
}

/// The gates that are known when a job is claimed, from its row and the settings.
pub fn of_row(job: &Job, settings: &Settings) -> Vec<Gate> {
    of(job, &job.extras().limits, settings)
}

/// The gates that `limits` add to those that the job's claim has passed.
pub fn not_yet_passed(job: &Job, limits: &Limits, settings: &Settings) -> Vec<Gate> {
    let (passed, mut gates) = (of_row(job, settings), of(job, limits, settings));
    gates.retain(|gate| passed.iter().all(|passed| passed.name != gate.name));
    gates
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_admitted_from_its_front_as_far_as_it_fits() {
        let admits =
            |taken, weights: &[u64]| Occupancy { places: 5, taken, frees_at: None }.admits(weights.iter().copied());
        assert_eq!(admits(0, &[2, 2, 2, 1]), 2);
        assert_eq!(admits(4, &[2, 1]), 0);
        assert_eq!(admits(5, &[1]), 0);
        // A job that is heavier than the whole gate passes alone, once the gate is empty.
        assert_eq!((admits(0, &[9, 1]), admits(1, &[9, 1])), (1, 0));
    }
}
