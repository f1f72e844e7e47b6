//! Which gates a job must pass before it starts.

use crate::model::{Gate, Job, Kind, Limits, Settings};

/// In one order for every job, since each is locked in turn.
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
        let queue = job.queue.to_lowercase();
        gates.extend(
            settings.queue_budgets.get(&queue).map(|&most| Gate::concurrent(format!("queue cost:{queue}"), most, cost)),
        );
    }
    gates.extend(limits.rate.map(|rate| Gate::rate(&job.handler, rate)));
    gates.retain(|gate| gate.weight > 0);
    gates
}

/// Those that a claim can know of, from the job's row and the settings.
pub fn of_row(job: &Job, settings: &Settings) -> Vec<Gate> {
    of(job, &job.extras().limits, settings)
}
