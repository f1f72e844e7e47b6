//! Steps that run handlers, in loops, after retries and under pauses.

use serde_json::json;

use super::define::*;
use super::world::{DELAY, World, returned};
use crate::engine::Command;
use crate::model::{Logged, State, Status};

#[test]
fn output_replaces_keys_in_place_and_keeps_its_spelling() {
    let (mut world, id) = World::with_state(workflow([then("A")]), json!({ "z": 0, "_own": 1, "7": 2 }));
    let job = world.start("A");
    let output = State::parse(r#"{"a":9007199254740993,"_own":5,"z":1.0}"#).unwrap();
    world.exchange(&[returned(job, output)], None);
    assert_eq!(world.flow(id).state.encode(), r#"{"z":1.0,"_own":5,"7":2,"a":9007199254740993}"#);
}

#[test]
fn next_step_jumps_and_an_unknown_name_fails_the_workflow() {
    let (mut world, id) = World::with(workflow([then("A"), then("B"), then("C")]));
    world.run("A", json!({ "_next_step": "C" }));
    world.run("C", json!({ "_next_step": "D" }));
    assert_eq!(world.error(id), "Step 'C': It goes to 'D', and no step has that name.");
}

#[test]
fn a_for_each_in_a_loop_runs_every_page() {
    let (mut world, id) = World::with(workflow([then("Fetch"), for_each(), repeat("Fetch")]));
    world.run("Fetch", json!({ "items": [1, 2], "again": true }));
    world.run("Item", json!({}));
    world.run("Item", json!({}));
    world.run("Fetch", json!({ "items": [3, 4], "again": false }));
    world.drain();
    assert_eq!(world.given_to("Item"), [1, 2, 3, 4]);
    assert_eq!(world.status(id), Status::Completed);
}

#[test]
fn a_straggler_from_the_last_round_does_not_win_this_one() {
    let race = for_each().with(json!({ "mode": "first_success" }));
    let (mut world, id) = World::with(workflow([then("Fetch"), race, repeat("Fetch")]));
    world.run("Fetch", json!({ "items": [1, 2, 3], "again": true }));
    let straggler = world.start("Item");
    world.run("Item", json!({}));
    assert_eq!(world.queued(), ["Fetch"]);
    world.run("Fetch", json!({ "items": [4], "again": false }));
    world.finish(straggler, json!({ "round": 1 }));
    world.run("Item", json!({ "round": 2 }));
    assert_eq!(world.state(id)["results"]["winner"]["output"], json!({ "round": 2 }));
}

#[test]
fn a_quorum_fails_once_out_of_reach_and_a_retry_keeps_its_successes() {
    let quorum = for_each().with(json!({ "mode": "quorum", "quorum": 2, "reducer_class": "Reduce" }));
    let (mut world, id) = World::with_state(workflow([quorum]), json!({ "items": [1, 2, 3] }));
    world.run("Item", json!({}));
    world.throw("Item");
    assert_eq!(world.status(id), Status::Running);
    world.throw("Item");
    assert_eq!(world.error(id), "Step '0': 2 of 3 items must succeed, and too many failed: Boom");

    world.command(id, Command::Retry);
    assert_eq!(world.drain(), ["Item", "Reduce"]);
    assert_eq!(world.given_to("Reduce")[0]["results"]["succeeded"], 2);
}

#[test]
fn items_that_are_no_list_fail_the_step_by_name() {
    let (world, id) = World::with_state(workflow([for_each()]), json!({ "items": "many" }));
    assert_eq!(world.error(id), "Step '0': The state's 'items' must be a list of items.");
}

#[test]
fn a_parallel_in_a_loop_waits_for_all_branches_each_round() {
    let (mut world, _) = World::with(workflow([then("A"), parallel(&["Left", "Right"]), repeat("A")]));
    for _ in 0..2 {
        world.run("A", json!({ "again": true }));
        world.run("Right", json!({}));
        assert_eq!(world.queued(), ["Left"]);
        world.run("Left", json!({}));
    }
}

#[test]
fn a_retried_parallel_reruns_only_the_failed_branch_and_the_next_step_sees_every_result() {
    let (mut world, id) = World::with(workflow([parallel(&["Good", "Slow", "Bad"]), then("Next")]));
    world.run("Good", json!({ "good": 1 }));
    let slow = world.start("Slow");
    world.throw("Bad");
    world.command(id, Command::Retry);
    assert_eq!(world.queued(), ["Bad"]);
    world.run("Bad", json!({ "bad": 2 }));
    world.finish(slow, json!({ "slow": 3 }));
    world.drain();
    assert_eq!(world.given_to("Next"), [json!({ "good": 1, "bad": 2, "slow": 3 })]);
}

#[test]
fn a_pause_and_resume_before_or_during_a_step_runs_it_once() {
    let (mut world, id) = World::with(workflow([then("A"), then("B")]));
    world.command(id, Command::Pause);
    assert!(world.due().is_empty());
    world.command(id, Command::Resume);
    let running = world.start("A");
    world.command(id, Command::Pause);
    world.finish(running, json!({}));
    assert!(world.queued().is_empty());
    world.command(id, Command::Resume);
    assert_eq!(world.drain(), ["B"]);
}

#[test]
fn pruning_keeps_the_payload_and_a_key_that_a_newer_step_rewrote() {
    let definition = workflow([then("A"), then("B"), then("C")]).with(json!({ "prune_after": 2 }));
    let (mut world, id) = World::with_state(definition, json!({ "input": 0 }));
    world.run("A", json!({ "input": 1, "old": 1, "shared": 1 }));
    world.run("B", json!({ "shared": 2 }));
    world.run("C", json!({}));
    assert_eq!(world.state(id), json!({ "input": 1, "shared": 2 }));
}

#[test]
fn three_iterations_allow_four_runs() {
    let definition = workflow([then("A"), repeat("A").with(json!({ "max_iterations": 3 }))]);
    let (mut world, id) = World::with_state(definition, json!({ "again": true }));
    assert_eq!(world.drain(), ["A"; 4]);
    assert_eq!(
        world.error(id),
        "Step '1': The loop has used up its 3 repeats. Check its condition, or raise max_iterations."
    );
}

#[test]
fn a_repeat_compares_strictly() {
    let (mut world, _) = World::with_state(workflow([then("A"), repeat("A")]), json!({ "again": 1 }));
    world.run("A", json!({}));
    assert!(world.queued().is_empty());
}

#[test]
fn a_loop_that_runs_no_handler_leaves_its_transaction() {
    let definition = workflow([for_each(), repeat("0")]).with(json!({ "workflow_budget": { "max_transitions": 600 } }));
    let (mut world, id) = World::with_state(definition, json!({ "again": true }));
    assert_eq!(world.queued(), [DELAY]);
    world.drain();
    assert_eq!(world.logged(id, Logged::StepCompleted).len(), 600);
    assert_eq!(
        world.error(id),
        "Step '0': This goes over max_transitions( 600 ). Raise it if the workflow needs more."
    );
}
