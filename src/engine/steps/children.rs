//! Steps that create workflows: `run_workflow()`, whose child is cancelled and retried with its parent, and
//! `start_workflows()`, whose children are independent.

use std::sync::Arc;

use crate::engine::Event;
use crate::engine::turn::{Need, Turn};
use crate::model::{Definition, Logged, Parent, Plan, Start, State, Status, StepKind, Workflow, WorkflowId};

impl Turn<'_> {
    pub fn open_child(&mut self, name: &Arc<str>, definition: &Definition) {
        if let Some(child) = self.flow.at.progress.visit.child {
            return self.send(child, Event::ParentRetried);
        }
        let child = Workflow::new(Arc::new(Plan::new(definition.clone())), self.flow.state.clone(), self.now);
        let parent = Some(Parent { id: self.flow.id, step: self.flow.at.step });
        *self.need = Some(Need::Children(vec![Workflow { name: name.clone(), parent, ..child }]));
    }

    pub fn open_start(&mut self, start: &Start) {
        if let Some(ids) = self.flow.at.progress.visit.started.take() {
            return self.children_started(ids);
        }
        let items = self.items(&start.items_key).and_then(|items| self.spend_on_children(items.len()).map(|()| items));
        let items = match items {
            Ok(items) => items,
            Err(failure) => return self.fail(failure, None),
        };
        let mut inherited = State::default();
        if start.inherit_state {
            inherited.merge(&self.flow.state);
            inherited.remove(&start.items_key);
            inherited.remove(&start.result_key);
        }
        let plan = Arc::new(Plan::new(Definition::clone(&start.workflow_definition)));
        let flows = items.iter().enumerate().map(|(index, item)| {
            let mut state = inherited.clone();
            state.merge(&State::parse(item.get()).unwrap_or_else(|_| State::of(&start.payload_key, item)));
            Workflow::new(plan.clone(), state.with("start_item_index", &index), self.now)
        });
        *self.need = Some(Need::Children(flows.collect()));
    }

    pub fn children_started(&mut self, ids: Vec<WorkflowId>) {
        self.with_step(|turn, step| match &step.kind {
            StepKind::StartWorkflows(start) => {
                let output = State::of(&start.result_key, &ids);
                if let Some(group) = &start.group_key {
                    turn.flow.at.progress.workflow_groups.insert(group.clone(), ids.clone());
                }
                let visit = turn.visit();
                turn.finish_step(Logged::StepCompleted, output, 0);
                if turn.visit() == visit {
                    turn.flow.at.progress.visit.started = Some(ids);
                }
            }
            _ => {
                turn.flow.at.progress.visit.child = ids.first().copied();
                turn.ask_statuses(true);
            }
        });
    }

    /// Cancels or cleans up a child whose parent has ended. A failed child stays failed unless its parent was
    /// cancelled, so that both can be retried.
    pub fn parent_ended(&mut self, cancelled: bool) {
        let was_cancelled = self.status() == Status::Cancelled;
        let cleanup = &mut self.flow.at.progress.cleanup;
        (cleanup.parent_awaits, cleanup.is_to_be_replaced) = (true, false);
        // If a caller cancelled this child, its clean-up has already gone ahead, and it is no longer notified when its
        // items end, so it must not start waiting for them.
        cleanup.patient = !cancelled && (cleanup.patient || !was_cancelled);
        if !self.has_ended() || (cancelled && self.status() == Status::Failed) {
            self.cancel();
        } else {
            self.clean_up();
        }
    }

    pub fn child_cleaned_up(&mut self, completed: Option<State>) {
        if !self.has_ended() && !self.flow.at.progress.visit.unopened {
            return self.child_retried(false);
        }
        if !std::mem::take(&mut self.flow.at.progress.cleanup.awaits_child) {
            return;
        }
        if let Some(state) = completed {
            self.note_late_step(&state);
        }
        self.clean_up();
    }

    pub fn parent_retried(&mut self) {
        if self.can_retry() {
            self.retry();
        }
        if matches!(self.status(), Status::Failed | Status::Cancelled) {
            // Notify the parent only once this child's compensations have run, so that they can't undo the work of the
            // child that replaces it.
            let cleanup = &mut self.flow.at.progress.cleanup;
            (cleanup.parent_awaits, cleanup.is_to_be_replaced) = (true, true);
            self.clean_up();
        } else if let Some(parent) = self.flow.parent {
            self.send(parent.id, Event::ChildRetried);
        }
    }

    /// Waits for the child again after a retry. A child that was cancelled or compensated can't continue, so a new one
    /// replaces it.
    pub fn child_retried(&mut self, goes_on: bool) {
        if self.has_ended() {
            return;
        }
        if goes_on {
            self.ask_statuses(true);
        } else {
            self.flow.at.progress.visit.child = None;
            self.open();
        }
    }
}
