//! Turns stored rows into the events of a timeline, with the keys that Queuety 0.22 gives them.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Subject;
use crate::model::{Entry, Json, Kind, Logged, Plan, State, Step, StepKind, Tree};

const WORKFLOW_KEYS: &str = "id workflow_id job_id parent_event_id step_index step_name step_type handler event queue attempt \
    input output state_before state_after context artifacts chunks error duration_ms created_at error_message";
const MACHINE_KEYS: &str = "id machine_id job_id state_name handler event event_name transition_name queue attempt \
    input output state_before state_after context artifacts chunks error duration_ms created_at error_message";

pub struct TimelineBuilder {
    plan: Arc<Plan>,
    state: State,
    /// The list of the latest `for_each` and its parsed items, so that it is parsed once.
    items: Option<(Json, Vec<Json>)>,
    /// A template event, with the values that all events share.
    blank: Tree,
}

impl TimelineBuilder {
    /// `state` is the state before the first entry.
    pub fn new(subject: Subject, plan: Arc<Plan>, state: State) -> Self {
        let (keys, owner, id) = match subject {
            Subject::Workflow(id) => (WORKFLOW_KEYS, "workflow_id", id),
            Subject::Machine(id) => (MACHINE_KEYS, "machine_id", id),
        };
        let null = Tree::of(&());
        let mut blank = Tree::map(keys.split_whitespace().map(|key| (key, null.clone())));
        blank.set(owner, Tree::of(&id));
        Self { plan, state, items: None, blank }
    }

    /// The current state as an event shows it. A workflow's reserved keys are left out.
    fn shown_state(&self, entry: &Entry) -> Tree {
        Tree::State(if entry.machine.is_some() { self.state.clone() } else { self.state.public().into_owned() })
    }

    pub fn add(&mut self, entry: &Entry, events: &mut Vec<Tree>) {
        let (before, item) = (self.shown_state(entry), self.item(entry));
        entry.apply_to(&mut self.state);
        if entry.shown() == 0 {
            return;
        }
        let plan = self.plan.clone();
        let step = entry.step.and_then(|index| plan.step(index));
        let mut event = self.frame(entry, step, &before);
        if let Some(item) = item {
            let about = [("item", Tree::Json(item)), ("item_index", Tree::of(&entry.branch))];
            event.set("input", Tree::map([("state", before.clone())].into_iter().chain(about.clone())));
            event.set("context", Tree::map(about));
        } else if matches!(entry.kind, Some(Kind::Branch | Kind::Delay | Kind::Condition)) {
            event.set("input", Tree::map([("state", before.clone()), ("definition", Tree::of(&step))]));
        }
        if entry.kind.is_some() {
            events.push(started(event.clone(), entry));
        }
        if entry.event != Logged::Started {
            event.set("state_after", self.shown_state(entry));
            events.push(ended(event, entry, step, before));
        }
    }

    fn frame(&self, entry: &Entry, step: Option<&Step>, before: &Tree) -> Tree {
        let mut event = self.blank.clone();
        if entry.machine.is_none() {
            event.set("step_index", Tree::of(&entry.step));
            event.set("step_name", Tree::of(&step.map(|step| &step.name)));
            event.set("step_type", Tree::of(&step.map(|step| <&str>::from(&step.kind))));
            event.set("input", before.clone());
        }
        event.set("job_id", Tree::of(&entry.job));
        event.set("handler", Tree::of(&Some(&entry.handler).filter(|handler| !handler.is_empty())));
        event.set("queue", Tree::of(&Some(&entry.queue).filter(|queue| !queue.is_empty())));
        event.set("attempt", Tree::of(&entry.attempt));
        event.set("state_before", before.clone());
        event
    }

    fn item(&mut self, entry: &Entry) -> Option<Json> {
        let (index, step) = (entry.branch.filter(|_| entry.kind == Some(Kind::Item))?, self.plan.step(entry.step?)?);
        let StepKind::ForEach(each) = &step.kind else { return None };
        let list = self.state.get(&each.items_key)?;
        if self.items.as_ref().is_none_or(|(known, _)| !Arc::ptr_eq(known, list)) {
            self.items = Some((list.clone(), self.state.list(&each.items_key)?));
        }
        self.items.as_ref()?.1.get(index as usize).cloned()
    }
}

/// Makes the `step_started` event of a row. A row stands for up to two events, whose ids are derived from its own.
fn started(mut event: Tree, entry: &Entry) -> Tree {
    event.set("id", Tree::of(&(entry.id * 2).saturating_sub(1)));
    event.set("event", Tree::of(&"step_started"));
    event.set("created_at", Tree::of(&entry.began().text()));
    if entry.kind != Some(Kind::Item) {
        event.set("context", Tree::List(Vec::new()));
    }
    event
}

fn ended(mut event: Tree, entry: &Entry, step: Option<&Step>, before: Tree) -> Tree {
    let name = match (entry.event, entry.kind) {
        (Logged::Failed | Logged::Buried, _) => "step_failed",
        (Logged::WaitBegan, _) => "workflow_waiting",
        (Logged::WaitEnded, _) => "workflow_resumed",
        (_, Some(Kind::Branch)) => "step_branch_completed",
        (_, Some(Kind::Item)) => "step_item_completed",
        _ => "step_completed",
    };
    event.set("id", Tree::of(&(entry.id * 2)));
    event.set("event", Tree::of(&name));
    event.set("duration_ms", Tree::of(&entry.duration_ms));
    event.set("created_at", Tree::of(&entry.at.text()));
    if let Some(output) = entry.output.clone().filter(|_| entry.event != Logged::Explicit) {
        event.set("output", Tree::State(output));
    }
    if let Some(context) = &entry.context {
        event.set("context", Tree::Json(context.clone()));
    }
    if let Some(failure) = &entry.failure {
        event.set("error", Tree::of(failure));
        event.set("error_message", Tree::of(&failure.message));
    }
    if let Some(wait) = step.filter(|_| entry.event == Logged::WaitBegan).and_then(awaited) {
        event.set("context", Tree::of(&json!({ "wait_type": wait["wait_type"] })));
        event.set("output", Tree::of(&wait));
    }
    for (key, value) in entry.notes.iter().flat_map(State::iter) {
        match &**key {
            "streamed" => event.set("chunks", chunk_references(entry, value)),
            Entry::INPUT_BESIDE_STATE => {
                let rest = State::parse(value.get()).unwrap_or_default();
                let rest = rest.iter().map(|(key, value)| (&**key, Tree::Json(value.clone())));
                event.set("input", Tree::map([("state", before.clone())].into_iter().chain(rest)));
            }
            key => event.set(key, Tree::Json(value.clone())),
        }
    }
    event
}

fn chunk_references(entry: &Entry, count: &Json) -> Tree {
    let reference = |index| json!({ "job_id": entry.job, "workflow_id": entry.workflow, "step_index": entry.step, "chunk_index": index, "content": null });
    Tree::of(&(0..count.get().parse().unwrap_or(0u64)).map(reference).collect::<Vec<_>>())
}

fn awaited(step: &Step) -> Option<Value> {
    Some(match &step.kind {
        StepKind::WaitForSignal(wait) => json!({
            "wait_type": "signal",
            "waiting_for": wait.signal_names,
            "wait_mode": wait.wait_mode,
            "step_name": step.name,
            "human_wait": wait.human_wait,
            "result_key": wait.result_key,
            "match_payload": wait.match_payload,
            "correlation_key": wait.correlation_key,
        }),
        StepKind::WaitForWorkflows(wait) => json!({
            "wait_type": "workflow",
            "waiting_for": wait.workflow_ids,
            "wait_mode": wait.wait_mode,
            "step_name": step.name,
            "result_key": wait.result_key,
            "quorum": wait.quorum,
            "group_key": wait.workflow_group_key,
        }),
        _ => return None,
    })
}
