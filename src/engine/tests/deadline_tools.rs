//! Extending a deadline, warning of it, stopping its clock, and timing out a wait.

use serde_json::{Value, json};

use super::define::*;
use super::world::World;
use crate::engine::Command;
use crate::model::Status;

fn warning(seconds_before: u64) -> Value {
    json!({ "deadline_warning": { "handler": "Warn", "seconds_before": seconds_before } })
}

fn stopping_the_clock() -> Value {
    json!({ "stop_clock_while_waiting": true })
}

#[test]
fn of_a_date_and_a_duration_the_earlier_holds() {
    let mut world = World::new();
    for (seconds, expected) in [(30, 30), (90, 60)] {
        let by = json!({ "deadline_by": world.now.plus_seconds(seconds) });
        let id = world.dispatch(workflow([then("A")]).with(within(60)).with(by), json!({}));
        assert_eq!(world.flow(id).at.deadline, Some(world.now.plus_seconds(expected)));
    }
}

#[test]
fn an_extension_adds_to_a_deadline_still_ahead() {
    let (mut world, id) = World::with(workflow([then("A")]).with(within(60)));
    world.pass(10);
    world.command(id, Command::ExtendDeadline { seconds: 30 });
    world.sweep_after(79);
    assert_eq!(world.status(id), Status::Running);
    world.sweep_after(1);
    assert!(world.has_expired(id));
}

#[test]
fn an_extension_after_expiry_counts_from_now_and_lets_a_retry_succeed() {
    let (mut world, id) = World::with(workflow([then("A")]).with(within(60)));
    world.sweep_after(10_000);
    world.command(id, Command::ExtendDeadline { seconds: 30 });
    assert!(world.has_expired(id));
    world.command(id, Command::Retry);
    world.sweep_after(29);
    world.drain();
    assert_eq!(world.status(id), Status::Completed);
}

#[test]
fn only_the_deadline_of_an_open_workflow_can_be_extended() {
    let extend = Command::ExtendDeadline { seconds: 30 };
    let (mut world, id) = World::with(workflow([then("A")]));
    assert_eq!(world.refusal(id, extend.clone()), "Workflow 1 has no deadline to extend.");
    world.drain();
    assert_eq!(world.refusal(id, extend), "Workflow 1 has ended as completed, so it has no deadline left to extend.");
}

#[test]
fn the_warning_comes_once_even_during_a_wait() {
    let (mut world, id) =
        World::with(workflow([wait_for_signals(&["go"]), then("A")]).with(within(60)).with(warning(10)));
    world.sweep_after(49);
    assert!(world.queued().is_empty());
    world.sweep_after(1);
    assert_eq!(world.drain(), ["Warn"]);
    world.signal(id, "go", json!({}));
    world.sweep_after(10);
    assert_eq!(world.drain(), ["Expired"]);
}

#[test]
fn the_warning_moves_with_the_deadline_and_spares_a_finished_workflow() {
    let (mut world, id) = World::with(workflow([then("A")]).with(within(60)).with(warning(10)));
    world.command(id, Command::ExtendDeadline { seconds: 30 });
    world.sweep_after(79);
    assert_eq!(world.drain(), ["A"]);
    world.sweep_after(100);
    assert!(world.queued().is_empty());
}

#[test]
fn a_stopped_clock_counts_neither_waits_nor_pauses() {
    let definition = workflow([then("A"), wait_for_signals(&["go"]), then("B")]);
    let (mut world, id) = World::with(definition.with(within(60)).with(warning(10)).with(stopping_the_clock()));
    world.pass(20);
    world.run("A", json!({}));
    world.sweep_after(1000);
    world.signal(id, "go", json!({}));
    world.pass(20);
    world.command(id, Command::Pause);
    world.sweep_after(1000);
    world.command(id, Command::Resume);

    world.sweep_after(9);
    assert_eq!(world.queued(), ["B"]);
    world.sweep_after(10);
    assert_eq!(world.queued(), ["B", "Warn"]);
    world.sweep_after(1);
    assert!(world.has_expired(id));
}

#[test]
fn an_extension_while_the_clock_stands_adds_to_the_time_left() {
    let definition = workflow([wait_for_signals(&["go"]), then("A")]).with(within(60)).with(stopping_the_clock());
    let (mut world, id) = World::with(definition);
    world.pass(1000);
    world.command(id, Command::ExtendDeadline { seconds: 30 });
    world.pass(1000);
    world.signal(id, "go", json!({}));
    assert_eq!(world.flow(id).at.deadline, Some(world.now.plus_seconds(90)));
}

#[test]
fn a_time_out_goes_to_its_step_and_a_signal_after_it_changes_nothing() {
    let wait = wait_for_signals(&["go"]).with(time_out(30, Some("Escalate")));
    let (mut world, id) = World::with(workflow([wait, then("Publish"), then("Escalate")]));
    world.sweep_after(29);
    assert_eq!(world.status(id), Status::WaitingForSignal);
    world.pass(1);
    world.signal(id, "go", json!({}));
    assert_eq!(world.drain(), ["Escalate"]);
}

#[test]
fn a_time_out_with_nowhere_to_go_fails_and_a_retry_waits_afresh() {
    let (mut world, id) = World::with(workflow([wait_for_signals(&["go"]).with(time_out(30, None))]));
    world.sweep_after(30);
    assert_eq!(world.error(id), "Step '0': The wait timed out after 30 seconds.");
    world.command(id, Command::Retry);
    world.sweep_after(29);
    world.signal(id, "go", json!({}));
    assert_eq!(world.status(id), Status::Completed);
}

#[test]
fn a_workflow_that_ends_after_the_wait_for_it_timed_out_wakes_nothing() {
    let (mut world, peer) = World::with(workflow([then("Slow")]));
    let steps = [wait_for_peers().with(time_out(30, Some("Escalate"))), then("Publish"), then("Escalate")];
    world.dispatch(workflow(steps), json!({ "peers": peer }));
    world.sweep_after(30);
    assert_eq!(world.drain(), ["Slow", "Escalate"]);
}
