//! Waits for signals and for other workflows.

use serde_json::json;

use super::define::*;
use super::world::{World, returned};
use crate::engine::{Command, HumanReply};
use crate::model::{State, Status};

#[test]
fn a_rejection_answers_one_round_of_a_loop() {
    let (mut world, id) = World::with(workflow([then("Draft"), decision(), repeat("Draft")]));
    world.run("Draft", json!({ "again": true }));
    world.signal(id, "no", json!({}));
    world.run("Draft", json!({ "again": false }));
    assert_eq!(world.status(id), Status::WaitingForSignal);
    world.signal(id, "yes", json!({}));
    assert_eq!((world.status(id), &world.state(id)["review"]["outcome"]), (Status::Completed, &json!("approved")));
}

#[test]
fn a_reply_becomes_the_signal_that_the_decision_waits_for() {
    for (reply, signal) in [(HumanReply::Approve, "yes"), (HumanReply::Reject, "no")] {
        let (mut world, id) = World::with(workflow([then("Draft"), decision()]));
        world.reply(id, reply, None, Default::default()).unwrap();
        assert_eq!(&*world.store.signals[0].signal.name, signal);
    }
}

#[test]
fn early_signals_are_kept_and_only_those_that_match_count() {
    let wait = wait_for_signals(&["paid"]).with(json!({ "correlation_key": "order", "match_payload": { "ok": true } }));
    let (mut world, id) = World::with_state(workflow([then("A"), wait]), json!({ "order": 7 }));
    world.signal(id, "paid", json!({ "order": 8, "ok": true, "n": 1 }));
    world.signal(id, "paid", json!({ "order": 7, "ok": false, "n": 2 }));
    world.signal(id, "paid", json!({ "order": 7, "ok": true, "n": 3 }));
    world.drain();
    assert_eq!(world.state(id)["n"], 3);
}

#[test]
fn pausing_a_waiting_workflow_does_nothing() {
    let (mut world, id) = World::with(workflow([wait_for_signals(&["go"])]));
    world.command(id, Command::Pause);
    assert_eq!(world.status(id), Status::WaitingForSignal);
}

#[test]
fn a_quorum_of_a_group_outlasts_a_failure() {
    let quorum = wait_for_team().with(json!({ "wait_mode": "quorum", "quorum": 2, "result_key": "team" }));
    let definition = workflow([start_workflows(workflow([then("Agent")])), quorum]);
    let (mut world, id) = World::with_state(definition, json!({ "items": ["a", "b", "c"] }));
    world.throw("Agent");
    world.run("Agent", json!({}));
    assert_eq!(world.status(id), Status::WaitingForWorkflows);
    world.run("Agent", json!({}));
    let team = json!({ "3": { "item": "b", "start_item_index": 1 }, "4": { "item": "c", "start_item_index": 2 } });
    assert_eq!(world.state(id)["team"], team);
}

#[test]
fn a_cycle_of_waits_fails_even_when_one_transaction_closes_it_from_both_sides() {
    for together in [false, true] {
        let definition = workflow([then("A"), wait_for_peers()]);
        let (mut world, one) = World::with_state(definition.clone(), json!({ "peers": 2 }));
        let other = world.dispatch(definition, json!({ "peers": one }));
        let reports = [world.start("A"), world.start("A")].map(|job| returned(job, State::default()));
        for part in reports.chunks(if together { 2 } else { 1 }) {
            world.exchange(part, None);
        }
        assert_eq!(world.status(one), Status::Failed, "together: {together}");
        assert!(world.error(other).contains("in a cycle through workflow 1"), "{}", world.error(other));
    }
}

#[test]
fn a_quorum_of_all_can_be_part_of_a_cycle() {
    let quorum = wait_for_peers().with(json!({ "wait_mode": "quorum", "quorum": 2 }));
    let (mut world, closer) = World::with_state(workflow([then("A"), wait_for_peers()]), json!({ "peers": 3 }));
    let bystander = world.dispatch(workflow([then("B")]), json!({}));
    let waiter = world.dispatch(workflow([quorum]), json!({ "peers": [closer, bystander] }));
    world.drain();
    assert_eq!([world.status(closer), world.status(waiter)], [Status::Failed; 2]);
}

/// The first two wait for any of each other and a helper, which is the third workflow for one and the fourth for the other.
fn two_that_wait_for_each_other_or_a_helper() -> World {
    let any = workflow([then("A"), wait_for_peers().with(json!({ "wait_mode": "any" }))]);
    let (mut world, _) = World::with_state(any.clone(), json!({ "peers": [2, 3] }));
    world.dispatch(any, json!({ "peers": [1, 4] }));
    world.dispatch(workflow([then("Third"), wait_for_peers()]), json!({ "peers": 2 }));
    world.dispatch(workflow([then("Fourth")]), json!({}));
    world.run("A", json!({}));
    world.run("A", json!({}));
    world
}

#[test]
fn a_cycle_with_a_way_out_goes_on() {
    let mut world = two_that_wait_for_each_other_or_a_helper();
    world.run("Third", json!({}));
    world.run("Fourth", json!({}));
    assert_eq!([1, 2, 3].map(|id| world.status(id)), [Status::Completed; 3]);
}

#[test]
fn a_cycle_fails_when_its_last_way_out_fails_or_joins_it() {
    for joins in [false, true] {
        let mut world = two_that_wait_for_each_other_or_a_helper();
        world.throw("Fourth");
        assert_eq!([1, 2].map(|id| world.status(id)), [Status::WaitingForWorkflows; 2]);
        if joins {
            world.run("Third", json!({}))
        } else {
            world.throw("Third")
        };
        assert_eq!([1, 2, 3].map(|id| world.status(id)), [Status::Failed; 3], "joins: {joins}");
    }
}

#[test]
fn a_child_that_begins_by_waiting_for_its_parent_fails_both() {
    let (world, id) = World::with_state(workflow([run_workflow(workflow([wait_for_peers()]))]), json!({ "peers": 1 }));
    assert!(world.error(id).contains("in a cycle"), "{}", world.error(id));
    assert!(world.status(world.child(id)).has_ended());
}
