//! Waits for other workflows. A parent waits for its child in the same way, but stays `running`.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::Value;

use crate::engine::turn::Turn;
use crate::engine::{Ask, StatusRow, Tally, Upstream, Write};
use crate::model::{Failure, Logged, State, Status, StepKind, Workflow, WorkflowId, WorkflowWait, whole_number};

/// The workflows that the current step waits for, each once.
pub fn awaited(flow: &Workflow) -> Result<Vec<WorkflowId>, String> {
    let Some(StepKind::WaitForWorkflows(wait)) = flow.step().map(|step| &step.kind) else {
        return Ok(flow.at.progress.visit.child.into_iter().collect());
    };
    let ids = match (&wait.workflow_group_key, &wait.workflow_id_key) {
        (Some(group), _) => flow
            .at
            .progress
            .workflow_groups
            .get(group)
            .cloned()
            .ok_or(format!("The group '{group}' has not been started."))?,
        (None, Some(key)) => {
            let ids = flow.state.read(key).and_then(|value| ids_in(&value));
            ids.ok_or(format!("The state's '{key}' must be a workflow id or a list of them."))?
        }
        (None, None) => wait.workflow_ids.clone().unwrap_or_default(),
    };
    Ok(ids.into_iter().unique().collect())
}

/// Reads one id or an array of them. Numeric strings count too, since WordPress often passes ids as strings.
pub fn ids_in(value: &Value) -> Option<Vec<WorkflowId>> {
    let id = |value: &Value| u64::try_from(whole_number("", value).ok()?).ok().filter(|&id| id > 0);
    match value {
        Value::Array(list) => list.iter().map(id).collect(),
        Value::Object(map) => map.values().map(id).collect(),
        single => Some(vec![id(single)?]),
    }
}

/// Why a workflow will never complete, if it won't.
fn obstacle(id: WorkflowId, row: Option<&StatusRow>, stuck: &HashSet<WorkflowId>) -> Option<String> {
    match row.map(|row| (row.status, row.error.as_deref())) {
        None => Some(format!("no workflow has the id {id}.")),
        Some((Status::Failed, error)) => Some(format!("workflow {id} failed: {}", error.unwrap_or_default())),
        Some((Status::Cancelled, _)) => Some(format!("workflow {id} was cancelled.")),
        Some(_) if stuck.contains(&id) => Some(format!("it would wait for itself, in a cycle through workflow {id}.")),
        Some(_) => None,
    }
}

impl Turn<'_> {
    fn with_awaited(&mut self, decide: impl FnOnce(&mut Self, Option<&WorkflowWait>, Vec<WorkflowId>)) {
        self.with_step(|turn, step| match (awaited(turn.flow), &step.kind) {
            (Err(cause), _) => turn.fail(turn.step_failure(cause), None),
            (Ok(ids), StepKind::WaitForWorkflows(wait)) => decide(turn, Some(wait), ids),
            (Ok(ids), StepKind::RunWorkflow { .. }) if !ids.is_empty() => decide(turn, None, ids),
            _ => {}
        });
    }

    pub fn ask_statuses(&mut self, lock: bool) {
        // Don't replace a pending query: its answer may be the one that sets up the watches.
        if self.need.is_none() && !self.time_out_if_due() {
            self.with_awaited(|turn, _, ids| turn.ask(Ask::Statuses { ids, lock }));
        }
    }

    pub fn count_workflows(&mut self, found: &HashMap<WorkflowId, StatusRow>, upstream: &Upstream, locked: bool) {
        self.with_awaited(|turn, wait, ids| {
            let needed = wait.map_or(1, |wait| wait.wait_mode.needed(ids.len(), wait.quorum));
            let (completed, others): (Vec<_>, Vec<_>) =
                ids.iter().copied().partition(|id| found.get(id).is_some_and(|row| row.status == Status::Completed));
            let stuck = upstream.stuck_behind(turn.flow.id);
            let obstacles = others.iter().filter_map(|&id| obstacle(id, found.get(&id), &stuck)).collect_vec();
            let tally = Tally::remaining(ids.len(), needed, completed.len(), obstacles.len());

            if tally.successes <= 0 {
                let first: HashSet<_> =
                    completed.iter().sorted_by_key(|&id| (found[id].ended_at, id)).take(needed).collect();
                turn.ask(Ask::States { ids: completed.iter().filter(|id| first.contains(id)).copied().collect() });
            } else if tally.failures < 0 {
                turn.fail(turn.unsatisfied(obstacles.first(), needed, ids.len()), None);
            } else {
                let mut may_close_cycle = false;
                if locked {
                    let required = turn.flow.step().is_some_and(|step| step.time_out.is_none());
                    may_close_cycle = others.iter().any(|id| upstream.members.contains(id))
                        || (required && turn.has_unwritten_watch());
                    turn.flow.at.progress.visit.in_cycle = false;
                    turn.write(Write::Watch { waiter: turn.visit(), ids: others, required });
                }
                turn.announce_cycle(upstream);
                let failures = if turn.flow.at.progress.visit.in_cycle { 0 } else { tally.failures };
                turn.write(Write::SetTally(turn.visit(), Tally { failures, ..tally }));
                if wait.is_some() {
                    turn.wait(Status::WaitingForWorkflows);
                }
                if may_close_cycle {
                    // Ask again: once this wait's watches are stored, the answer includes the whole cycle's waits.
                    turn.ask_statuses(false);
                }
            }
        });
    }

    /// Whether a wait with no time-out began in this round. It is not stored yet, so `upstream` does not include it.
    fn has_unwritten_watch(&self) -> bool {
        self.out.changes.writes.iter().rev().any(|write| matches!(write, Write::Watch { required: true, .. }))
    }

    fn unsatisfied(&self, obstacle: Option<&String>, needed: usize, total: usize) -> Failure {
        let cause =
            obstacle.cloned().unwrap_or_else(|| format!("its quorum of {needed} is above its {total} workflows."));
        self.step_failure(format!("This wait can never end, because {cause}"))
    }

    pub fn take_states(&mut self, states: Vec<(WorkflowId, State)>) {
        self.with_awaited(|turn, wait, ids| {
            let key = wait.and_then(|wait| wait.result_key.as_deref());
            let result = if key.is_some() && ids.len() != 1 {
                states.iter().fold(State::default(), |all, (id, state)| all.with(&id.to_string(), &*state.public()))
            } else {
                State::merged(states.iter().map(|(_, state)| state))
            };
            turn.write(Write::ClearTally(turn.flow.id));
            turn.finish_step(
                if wait.is_some() { Logged::WaitEnded } else { Logged::StepCompleted },
                result.under(key),
                0,
            );
        });
    }
}
