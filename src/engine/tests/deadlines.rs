//! The rules of `must_complete_within()` and `on_deadline()`.

use serde_json::json;

use super::define::*;
use super::world::{DELAY, World};
use crate::engine::Command;
use crate::model::{JobStatus, Logged, Report, Span, Status, WorkflowId};

fn two_steps_within_a_minute() -> (World, WorkflowId) {
    World::with(workflow([then("A"), then("B")]).with(within(60)))
}

#[test]
fn a_duration_adds_its_parts_and_must_be_positive_and_within_100_years() {
    assert_eq!(Span { seconds: 4, minutes: 3, hours: 2, days: 1 }.positive("deadline"), Ok(93_784));
    let cancelled_out = Span { seconds: -60, minutes: 1, ..Span::default() };
    let days = |days| Span { days, ..Span::default() };
    for span in [cancelled_out, days(-1), days(36_526), days(i64::MAX)] {
        assert!(span.positive("deadline").is_err(), "{span:?}");
    }
}

#[test]
fn the_deadline_counts_from_dispatch_and_is_optional() {
    let (mut world, id) = two_steps_within_a_minute();
    let endless = world.dispatch(workflow([then("A")]), json!({}));
    assert_eq!(world.flow(id).at.deadline, Some(world.now.plus_seconds(60)));
    world.sweep_after(1_000_000);
    assert_eq!((world.flow(endless).at.deadline, world.status(endless)), (None, Status::Running));
}

#[test]
fn an_overdue_workflow_fails_once_however_many_look() {
    let (mut world, id) = two_steps_within_a_minute();
    let running = world.start("A");
    world.sweep_after(59);
    assert_eq!(world.status(id), Status::Running);
    world.sweep_after(1);
    assert!(world.has_expired(id), "even while its handler runs");

    world.sweep_after(1);
    world.finish(running, json!({}));
    assert_eq!(world.logged(id, Logged::WorkflowDeadlineExceeded).len(), 1);
    assert_eq!(world.drain(), ["Expired"]);
}

#[test]
fn the_handler_gets_the_public_state() {
    let definition = workflow([then("A"), then("B")]).with(within(60));
    let (mut world, _) = World::with_state(definition, json!({ "feed": "url", "_secret": 1 }));
    world.run("A", json!({ "rows": 3 }));
    world.sweep_after(60);
    world.drain();
    assert_eq!(world.given_to("Expired"), [json!({ "feed": "url", "rows": 3 })]);
}

#[test]
fn the_handler_is_tried_three_times_if_its_workers_die() {
    let (mut world, _) = two_steps_within_a_minute();
    world.sweep_after(60);
    for _ in 0..3 {
        let job = world.start("Expired");
        world.exchange(&[Report::orphaned(job, "Killed")], None);
    }
    assert!(world.queued().is_empty());
}

#[test]
fn an_exception_from_the_handler_is_only_logged() {
    let (mut world, id) = two_steps_within_a_minute();
    world.sweep_after(60);
    world.throw("Expired");
    assert!(world.queued().is_empty() && world.has_expired(id));
    assert_eq!(world.logged(id, Logged::Failed)[0].failure.as_ref().unwrap().message, "Boom");
}

#[test]
fn a_last_step_that_ends_late_stays_in_history_and_completes_nothing() {
    let (mut world, id) = World::with(workflow([then("A")]).with(within(60)));
    let late = world.start("A");
    world.pass(60);
    world.finish(late, json!({ "rows": 3 }));
    assert!(world.has_expired(id));
    assert_eq!(world.state(id), json!({}));
    assert_eq!(world.logged(id, Logged::Completed)[0].output.as_ref().unwrap().read("rows"), Some(3));
}

#[test]
fn a_deadline_that_passes_in_the_queue_is_found_without_a_sweep() {
    let (mut world, id) = World::with(workflow([parallel(&["A", "B"])]).with(within(60)));
    world.pass(60);
    assert_eq!(world.drain(), ["Expired"]);
    assert!(world.has_expired(id));
    let buried = world.store.settled.values().filter(|row| row.status == JobStatus::Buried);
    let buried: Vec<_> = buried.map(|row| (row.job.attempts, row.error.as_deref())).collect();
    assert_eq!(buried, [(0, Some("Deadline exceeded")); 2]);
}

#[test]
fn a_paused_workflow_expires_only_when_it_resumes() {
    let (mut world, id) = two_steps_within_a_minute();
    world.command(id, Command::Pause);
    world.sweep_after(100);
    assert_eq!(world.status(id), Status::Paused);
    world.command(id, Command::Resume);
    assert_eq!(world.drain(), ["Expired"]);
}

#[test]
fn a_wait_for_a_signal_expires_only_when_it_wakes_even_as_the_last_step() {
    let (mut world, id) = World::with(workflow([wait_for_signals(&["go"])]).with(within(60)));
    world.sweep_after(100);
    assert_eq!(world.status(id), Status::WaitingForSignal);
    world.signal(id, "go", json!({}));
    assert_eq!(world.drain(), ["Expired"]);

    world.extend_and_retry(id);
    assert_eq!(world.status(id), Status::Completed);
}

#[test]
fn a_wait_for_a_workflow_expires_only_when_it_wakes_and_starts_nothing_then() {
    let (mut world, peer) = World::with(workflow([then("A")]));
    let definition = workflow([wait_for_peers(), run_workflow(workflow([then("B")]))]).with(within(60));
    let id = world.dispatch(definition, json!({ "peers": peer }));
    world.sweep_after(100);
    assert_eq!(world.status(id), Status::WaitingForWorkflows);
    assert_eq!(world.drain(), ["A", "Expired"]);
    assert_eq!(world.store.flows.len(), 2);
}

#[test]
fn an_expiry_fails_the_workflows_that_wait_for_it() {
    let (mut world, peer) = two_steps_within_a_minute();
    let id = world.dispatch(workflow([wait_for_peers()]), json!({ "peers": peer }));
    world.sweep_after(60);
    assert_eq!(world.error(id), "Step '0': This wait can never end, because workflow 1 failed: Deadline exceeded");
}

#[test]
fn a_parent_that_expires_cancels_its_child() {
    let child = workflow([wait_for_signals(&["go"])]).with(json!({ "cancel_handler": "ChildCancelled" }));
    let (mut world, id) = World::with(workflow([run_workflow(child)]).with(within(60)));
    assert_eq!(world.status(id), Status::Running);
    world.sweep_after(60);
    assert_eq!(world.status(world.child(id)), Status::Cancelled);
    assert_eq!(world.drain(), ["Expired", "ChildCancelled"]);
}

#[test]
fn a_nested_workflow_keeps_its_own_deadline() {
    let (mut world, id) = World::with(workflow([then("A"), run_workflow(workflow([then("B")]).with(within(60)))]));
    world.pass(100);
    world.run("A", json!({}));
    world.sweep_after(59);
    assert_eq!(world.status(id), Status::Running);
    world.sweep_after(1);
    assert!(world.has_expired(world.child(id)));
    assert_eq!(world.status(id), Status::Failed);
}

#[test]
fn a_workflow_expires_during_a_delay_and_a_retry_serves_only_the_rest_of_it() {
    let (mut world, id) = World::with(workflow([delay(100), then("A")]).with(within(60)));
    assert_eq!(world.queued(), [DELAY]);
    world.sweep_after(60);
    assert_eq!(world.drain(), ["Expired"]);

    world.extend_and_retry(id);
    world.pass(39);
    assert!(world.drain().is_empty());
    world.pass(1);
    assert_eq!(world.drain(), [DELAY, "A"]);
}

#[test]
fn a_retry_keeps_the_deadline_so_the_workflow_expires_again() {
    let (mut world, id) = two_steps_within_a_minute();
    let deadline = world.flow(id).at.deadline;
    world.sweep_after(60);
    world.drain();
    world.command(id, Command::Retry);
    assert_eq!((world.status(id), world.error(id), world.queued()), (Status::Running, "", vec!["A"]));
    assert_eq!(world.flow(id).at.deadline, deadline);
    assert_eq!(world.drain(), ["Expired"]);
    assert_eq!(world.logged(id, Logged::WorkflowDeadlineExceeded).len(), 2);
}

#[test]
fn a_process_that_leaves_deadlines_to_others_runs_on() {
    let (mut world, id) = two_steps_within_a_minute();
    world.rules.deadlines = false;
    world.sweep_after(100);
    assert_eq!(world.drain(), ["A", "B"]);
    assert_eq!(world.status(id), Status::Completed);
}
