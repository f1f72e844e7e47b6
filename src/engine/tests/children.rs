//! Workflows that other workflows create.

use serde_json::json;

use super::define::*;
use super::world::World;
use crate::engine::Command;
use crate::model::Status;

#[test]
fn the_step_after_a_child_sees_its_results() {
    let definition = workflow([run_workflow(workflow([then("Inner")])), then("Next")]);
    let (mut world, _) = World::with_state(definition, json!({ "outer": 1 }));
    world.run("Inner", json!({ "inner": 2 }));
    world.drain();
    assert_eq!(world.given_to("Next"), [json!({ "outer": 1, "inner": 2 })]);
}

#[test]
fn a_failed_child_fails_its_parent_and_goes_on_with_it() {
    let (mut world, id) = World::with(workflow([run_workflow(workflow([then("A"), then("B")])), then("Next")]));
    world.run("A", json!({}));
    world.throw("B");
    assert_eq!(world.error(id), "Step '0': This wait can never end, because workflow 2 failed: Boom");
    world.command(id, Command::Retry);
    assert_eq!(world.drain(), ["B", "Next"]);
}

#[test]
fn a_cancelled_parent_stays_cancelled_and_so_does_its_child() {
    let (mut world, id) = World::with(workflow([run_workflow(workflow([then("A")])), then("Next")]));
    let running = world.start("A");
    world.command(id, Command::Cancel);
    world.finish(running, json!({}));
    assert_eq!([world.status(id), world.status(world.child(id))], [Status::Cancelled; 2]);
    assert!(world.queued().is_empty());
}

#[test]
fn a_new_child_starts_only_when_the_cancelled_one_has_been_undone() {
    let (mut world, id) = World::with(workflow([run_workflow(workflow([undoable("A"), then("B")]))]).with(within(60)));
    world.run("A", json!({}));
    world.sweep_after(60);
    world.run("Expired", json!({}));
    world.extend_and_retry(id);
    assert_eq!(world.queued(), ["UndoA"]);
    assert_eq!(world.drain(), ["UndoA", "A", "B"]);
    assert_eq!(world.status(id), Status::Completed);
}

#[test]
fn a_child_cancelled_during_an_item_fails_its_parent_and_is_replaced_on_a_retry() {
    let (mut world, id) = World::with_state(workflow([run_workflow(workflow([for_each()]))]), json!({ "items": [1] }));
    let late = world.start("Item");
    world.command(world.child(id), Command::Cancel);
    world.command(id, Command::Retry);
    world.finish(late, json!({}));
    assert_eq!(world.drain(), ["Item"]);
    assert_eq!(world.status(id), Status::Completed);
}

#[test]
fn a_child_is_not_retried_alone_while_its_parent_waits_to_clean_up() {
    let child = workflow([undoable("B"), parallel(&["Slow", "Bad"])]).with(compensating());
    let (mut world, id) = World::with(workflow([undoable("A"), run_workflow(child)]).with(compensating()));
    world.run("A", json!({}));
    world.run("B", json!({}));
    let slow = world.start("Slow");
    world.throw("Bad");
    let refusal = world.refusal(world.child(id), Command::Retry);
    assert_eq!(refusal, "Workflow 2 is being cleaned up along with its parent. Retry the parent instead.");
    world.finish(slow, json!({}));
    assert_eq!(world.drain(), ["UndoB", "UndoA"]);
}

#[test]
fn a_run_over_its_budget_of_workflows_starts_none() {
    let budget = json!({ "workflow_budget": { "max_started_workflows": 1 } });
    let definition = workflow([start_workflows(workflow([then("A")]))]).with(budget);
    let (world, id) = World::with_state(definition, json!({ "items": [1, 2] }));
    assert_eq!((world.status(id), world.store.flows.len()), (Status::Failed, 1));
}

#[test]
fn workflows_whose_ids_did_not_fit_the_state_are_not_started_again_but_are_undone() {
    let start = start_workflows(workflow([then("A")])).with(undone_by("Undo"));
    let definition = workflow([start]).with(json!({ "workflow_budget": { "max_state_bytes": 20 } }));
    let (mut world, id) = World::with_state(definition, json!({ "items": [1, 2] }));
    world.command(id, Command::Retry);
    assert_eq!(world.error(id), "Step '0': This goes over max_state_bytes( 20 ). Raise it if the workflow needs more.");
    world.command(id, Command::Cancel);
    assert_eq!(world.drain(), ["Undo", "A", "A"]);
    assert_eq!(world.given_to("Undo")[0]["started"], json!([2, 3]));
}
