//! Undoing steps after a cancel, a failure or an expiry.

use serde_json::{Value, json};

use super::define::*;
use super::world::World;
use crate::engine::Command;
use crate::model::Report;

fn reduced() -> Value {
    for_each().with(json!({ "reducer_class": "Reduce" }))
}

#[test]
fn a_cancel_undoes_the_newest_first_through_an_exception_and_a_crash() {
    let definition =
        workflow([undoable("A"), undoable("B"), undoable("C")]).with(json!({ "cancel_handler": "Cancelled" }));
    let (mut world, id) = World::with(definition);
    world.run("A", json!({ "n": 1 }));
    world.run("B", json!({ "n": 2 }));
    world.command(id, Command::Cancel);
    assert_eq!(world.queued(), ["UndoB"]);
    world.throw("UndoB");
    let crashed = world.start("UndoA");
    world.exchange(&[Report::orphaned(crashed, "Killed")], None);
    assert_eq!(world.drain(), ["UndoA", "Cancelled"]);
    assert_eq!(world.given_to("UndoA")[1], json!({ "n": 1 }));
}

#[test]
fn a_failure_is_undone_only_on_request_and_then_ends_retries() {
    let definition = workflow([undoable("A"), undoable("B")]);
    for (definition, undone) in [(definition.clone(), vec![]), (definition.with(compensating()), vec!["UndoA"])] {
        let (mut world, id) = World::with(definition);
        world.run("A", json!({}));
        world.throw("B");
        assert_eq!(world.drain(), undone);
        assert_eq!(world.try_command(id, Command::Retry).is_ok(), undone.is_empty());
    }
}

#[test]
fn an_expiry_waits_for_the_late_step_and_undoes_it_first() {
    let (mut world, _) = World::with(workflow([undoable("A"), undoable("B")]).with(within(60)).with(compensating()));
    world.run("A", json!({}));
    let late = world.start("B");
    world.sweep_after(60);
    assert_eq!(world.drain(), ["Expired"]);
    world.finish(late, json!({ "charge": 7 }));
    assert_eq!(world.drain(), ["UndoB", "UndoA"]);
    assert_eq!(world.given_to("UndoB"), [json!({ "charge": 7 })]);
}

#[test]
fn a_parent_that_expires_waits_for_the_late_step_of_its_grandchild() {
    let undone_inside = (vec![undoable("B"), undoable("Late")], "Late", vec!["UndoLate", "UndoB", "UndoA"]);
    for (steps, handler, undone) in [undone_inside, (vec![then("B"), for_each()], "Item", vec!["UndoA"])] {
        let child = workflow([run_workflow(workflow(steps))]);
        let definition = workflow([undoable("A"), run_workflow(child)]).with(within(60)).with(compensating());
        let (mut world, _) = World::with_state(definition, json!({ "items": [1] }));
        world.run("A", json!({}));
        world.run("B", json!({}));
        let late = world.start(handler);
        world.sweep_after(60);
        assert_eq!(world.drain(), ["Expired"]);
        world.finish(late, json!({}));
        assert_eq!(world.drain(), undone);
    }
}

#[test]
fn a_step_that_ends_after_a_cancel_is_undone_too() {
    let (mut world, id) = World::with(workflow([undoable("A"), undoable("B")]));
    world.run("A", json!({}));
    let late = world.start("B");
    world.command(id, Command::Cancel);
    assert_eq!(world.drain(), ["UndoA"]);
    world.finish(late, json!({}));
    assert_eq!(world.drain(), ["UndoB"]);
}

#[test]
fn work_that_ended_late_is_undone_as_often_as_it_was_done() {
    let cases = [
        (then("Late"), "Late", 2),
        (parallel(&["Late"]), "Late", 1),
        (for_each(), "Item", 1),
        (reduced(), "Item", 1),
        (reduced().with(json!({ "items_key": "none" })), "Reduce", 1),
        (run_workflow(workflow([then("Late")])), "Late", 1),
    ];
    for (step, handler, times) in cases {
        for retried in [false, true] {
            let steps = [step.clone().with(undone_by("Undo")), wait_for_signals(&["never"])];
            let (mut world, id) = World::with_state(workflow(steps).with(within(60)), json!({ "items": [1] }));
            let late = world.start(handler);
            world.pass(60);
            world.finish(late, json!({}));
            if retried {
                world.extend_and_retry(id);
            }
            world.drain();
            world.command(id, Command::Cancel);
            assert_eq!(world.drain(), vec!["Undo"; if retried { times } else { 1 }], "{step}, retried: {retried}");
        }
    }
}

#[test]
fn settled_items_are_undone_though_their_reducer_never_ran() {
    let definition = workflow([reduced().with(undone_by("Undo"))]).with(within(60)).with(compensating());
    let (mut world, _) = World::with_state(definition, json!({ "items": [1] }));
    world.run("Item", json!({}));
    world.sweep_after(60);
    assert_eq!(world.drain(), ["Expired", "Undo"]);
    assert_eq!(world.given_to("Undo")[0]["results"]["succeeded"], 1);
}

#[test]
fn work_that_a_budget_refuses_afterwards_is_undone() {
    for step in [then("B"), parallel(&["B"]), for_each(), reduced(), run_workflow(workflow([then("B")]))] {
        let definition = workflow([then("A"), step.clone().with(undone_by("Undo"))]).with(compensating());
        let definition = definition.with(json!({ "workflow_budget": { "max_transitions": 1 } }));
        let (mut world, _) = World::with_state(definition, json!({ "items": [1] }));
        world.drain();
        assert_eq!(world.given_to("Undo").len(), 1, "{step}");
    }
}

#[test]
fn a_child_is_replaced_only_once_its_compensation_has_succeeded() {
    let child = workflow([undoable("A"), then("B")]).with(compensating());
    let (mut world, id) = World::with(workflow([run_workflow(child)]));
    world.run("A", json!({}));
    world.throw("B");
    world.command(id, Command::Retry);
    let mut undo = world.start("UndoA");
    undo.max_attempts = 2;
    world.end(undo, crate::model::Outcome::Threw(crate::model::Failure::new("503")));
    assert_eq!(world.queued(), ["UndoA"]);
    world.pass(100);
    assert_eq!(world.drain(), ["UndoA", "A", "B"]);
}
