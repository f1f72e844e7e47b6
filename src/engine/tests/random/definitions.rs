//! Random definitions from every kind of step. Each loop is bounded, so a run can end.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::engine::tests::define::*;

pub const SIGNALS: [&str; 2] = ["yes", "no"];

pub fn one_in(rng: &mut Rng, cases: u32) -> bool {
    rng.u32(..cases) == 0
}

/// `nesting` is how many levels of children it may have.
pub fn definition(rng: &mut Rng, nesting: u32) -> Value {
    let count = rng.usize(1..=2 + 2 * nesting as usize);
    let mut steps = Vec::new();
    for index in 0..count {
        let mut step = step(rng, &steps, count, nesting);
        step["name"] = index.to_string().into();
        step["compensation"] = json!(rng.bool().then_some("Undo"));
        steps.push(step);
    }
    let mut definition = workflow(steps).with(json!({
        "max_attempts": rng.u32(1..=3),
        "cancel_handler": "Cancelled",
        "compensate_on_failure": one_in(rng, 3),
        "prune_after": one_in(rng, 4).then(|| rng.u32(1..=3)),
        "workflow_budget": one_in(rng, 4).then(|| budget(rng)),
    }));
    if rng.bool() {
        definition = definition.with(within(rng.u64(10..300))).with(json!({
            "deadline_warning": rng.bool().then(|| json!({ "handler": "Warn", "seconds_before": rng.u64(1..100) })),
            "stop_clock_while_waiting": one_in(rng, 3),
        }));
    }
    definition
}

fn budget(rng: &mut Rng) -> Value {
    match rng.u32(..5) {
        0 => json!({ "max_transitions": rng.u32(1..8) }),
        1 => json!({ "max_for_each_items": 2 }),
        2 => json!({ "max_state_bytes": rng.u32(60..300) }),
        3 => json!({ "max_cost_units": rng.u32(1..8) }),
        _ => json!({ "max_started_workflows": 3 }),
    }
}

fn step(rng: &mut Rng, earlier: &[Value], count: usize, nesting: u32) -> Value {
    let index = earlier.len();
    match rng.u32(..16) {
        0 | 1 => parallel(&["Left", "Middle", "Right"][..rng.usize(1..=3)]),
        2..=4 => for_each().with(json!({
            "mode": rng.choice(["all", "all", "first_success", "quorum"]),
            "quorum": 2,
            "reducer_class": rng.bool().then_some("Reduce"),
        })),
        5 => delay(rng.u64(..40)),
        6 => signal_wait(rng).with(maybe_time_out(rng, 0..count)),
        7 => workflow_wait(rng, wait_for_peers()).with(maybe_time_out(rng, index + 1..count)),
        8 | 9 if nesting > 0 => run_workflow(definition(rng, nesting - 1)),
        10 if nesting > 0 => start_workflows(definition(rng, 0)).with(json!({ "inherit_state": !one_in(rng, 4) })),
        11..=13 if earlier.last().is_some_and(|step| step["type"] == "start_workflows") => {
            workflow_wait(rng, wait_for_team()).with(maybe_time_out(rng, index + 1..count))
        }
        12..=14 if index > 0 => {
            let test =
                if rng.bool() { json!({ "state_key": null, "condition_class": "Condition" }) } else { json!({}) };
            repeat(&rng.usize(..index).to_string())
                .with(test)
                .with(json!({ "repeat_mode": rng.choice(["while", "while", "until"]), "max_iterations": 2 }))
        }
        _ => then("Step"),
    }
}

fn signal_wait(rng: &mut Rng) -> Value {
    match rng.u32(..4) {
        0 => decision(),
        1 => wait_for_signals(&SIGNALS[..1]),
        _ => wait_for_signals(&SIGNALS)
            .with(json!({ "wait_mode": rng.choice(["all", "any"]), "result_key": rng.bool().then_some("heard") })),
    }
}

fn workflow_wait(rng: &mut Rng, wait: Value) -> Value {
    wait.with(json!({
        "wait_mode": rng.choice(["all", "all", "any", "quorum"]),
        "quorum": 2,
        "result_key": rng.bool().then_some("awaited"),
    }))
}

fn maybe_time_out(rng: &mut Rng, targets: std::ops::Range<usize>) -> Value {
    let go_to = rng.choice(targets).filter(|_| !one_in(rng, 3)).map(|step| step.to_string());
    if rng.bool() { time_out(rng.u64(1..60), go_to.as_deref()) } else { json!({}) }
}
