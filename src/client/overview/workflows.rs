//! Workflows as an operator sees them.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::timeline::{self, TimeSpan};
use crate::engine::{Command, HumanReply, has_effect};
use crate::model::{Plan, Result, Step, StepKind, Workflow, WorkflowId};
use crate::store::Store;
use crate::store::overview::activity;
use crate::store::overview::lists::{self, WorkflowRow};
use crate::store::tables::{jobs, logs, undos};

/// How many of a workflow's latest log entries its timeline is made from.
const ENTRIES: usize = 5000;
/// How many steps are drawn on each side of the current one.
const STEPS_AROUND: usize = 30;

#[derive(Serialize)]
pub struct WorkflowSummary {
    #[serde(flatten)]
    row: WorkflowRow,
    step_title: Option<Arc<str>>,
    clock_stopped: bool,
    /// The operator's actions that would have an effect now.
    actions: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct Detail {
    summary: WorkflowSummary,
    steps: Vec<Drawn>,
    timeline: Vec<TimeSpan>,
    /// Whether earlier entries were left out.
    timeline_is_cut: bool,
    state_bytes: u64,
    child_id: Option<WorkflowId>,
}

#[derive(Serialize)]
struct Drawn {
    index: usize,
    title: Arc<str>,
    kind: &'static str,
    /// The step's handlers, its signals, or whatever else it refers to.
    subjects: Vec<Arc<str>>,
    seconds: Option<u64>,
    compensation: Option<Arc<str>>,
}

pub fn summaries(store: &mut Store, ids: &[WorkflowId]) -> Result<Vec<WorkflowSummary>> {
    let rows = lists::workflows(store, ids)?;
    let flows = rows.iter().map(WorkflowRow::without_state).collect_vec();
    let owed =
        undos::owed(store, &flows.iter().filter(|flow| !flow.at.progress.cleanup.set_aside.is_empty()).collect_vec())?;
    let has_failed_undo = |id| owed.get(&id).is_some_and(|owed| owed.iter().any(|owed| owed.failed_job.is_some()));
    let summary = |(row, flow): (WorkflowRow, &Workflow)| WorkflowSummary {
        step_title: row.plan.step(row.step).and_then(title),
        clock_stopped: row.progress.clock_stopped_at.is_some(),
        actions: actions(flow).into_iter().chain(has_failed_undo(flow.id).then_some("compensate")).collect(),
        row,
    };
    Ok(rows.into_iter().zip(&flows).map(summary).collect())
}

/// Unfinished workflows whose clock runs, the earliest deadline first.
pub fn near_deadline(store: &mut Store, most: usize) -> Result<Vec<WorkflowSummary>> {
    let ids = lists::earliest_deadlines(store, most)?;
    let ticking = summaries(store, &ids)?.into_iter().filter(|flow| !flow.clock_stopped);
    Ok(ticking.sorted_by_key(|flow| flow.row.deadline_at).take(most).collect())
}

pub fn detail(store: &mut Store, id: WorkflowId) -> Result<Option<Detail>> {
    let Some(summary) = summaries(store, &[id])?.pop() else { return Ok(None) };
    let mut entries = activity::history(store, id, ENTRIES)?;
    let timeline_is_cut = entries.len() == ENTRIES;
    entries.extend(jobs::running(store, &logs::Filter { workflow: Some(id), ..logs::Filter::default() })?);
    let first = (summary.row.step as usize).saturating_sub(STEPS_AROUND);
    let steps = summary.row.plan.steps.iter().enumerate().skip(first).take(2 * STEPS_AROUND + 1);
    Ok(Some(Detail {
        steps: steps.map(|(index, step)| draw(&summary.row.plan, index, step)).collect(),
        timeline: timeline::spans(entries),
        timeline_is_cut,
        state_bytes: lists::state_bytes(store, id)?,
        child_id: summary.row.progress.visit.child,
        summary,
    }))
}

fn actions(flow: &Workflow) -> Vec<&'static str> {
    let replies = [("approve", HumanReply::Approve), ("reject", HumanReply::Reject)];
    let replies = replies.into_iter().filter(|(_, reply)| reply.answers_without_data(flow)).map(|(action, _)| action);
    let commands = [
        ("retry", Command::Retry),
        ("pause", Command::Pause),
        ("resume", Command::Resume),
        ("extend", Command::ExtendDeadline { seconds: 1 }),
        ("cancel", Command::Cancel),
    ];
    replies
        .chain(commands.into_iter().filter(|(_, command)| has_effect(flow, command)).map(|(action, _)| action))
        .collect()
}

/// A step's title: its own name, or else that of its class, workflow or signals.
/// The builder gives unnamed steps a number, which tells the reader nothing.
fn title(step: &Step) -> Option<Arc<str>> {
    let stem = step.name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let numbered = stem.is_empty() || (stem.ends_with('_') && step.handlers().is_empty());
    match (&step.kind, step.handlers()) {
        _ if !numbered => Some(step.name.clone()),
        (StepKind::RunWorkflow { workflow_name, .. }, _) => Some(workflow_name.clone()),
        (StepKind::WaitForSignal(wait), _) => Some(wait.signal_names.join(", ").into()),
        (_, [class]) => class.rsplit('\\').next().map(Into::into),
        _ => None,
    }
}

fn draw(plan: &Plan, index: usize, step: &Step) -> Drawn {
    let (subjects, seconds) = match &step.kind {
        StepKind::Delay { delay_seconds } => (Vec::new(), Some(*delay_seconds)),
        StepKind::Repeat(repeat) => {
            let target = plan.steps.iter().find(|step| step.name == repeat.target_step);
            (Vec::from_iter(target.and_then(title)), None)
        }
        StepKind::WaitForSignal(wait) => (wait.signal_names.clone(), None),
        _ => (step.child().map_or_else(|| step.handlers().to_vec(), |child| vec![child.name.clone()]), None),
    };
    Drawn {
        index,
        title: title(step).unwrap_or_default(),
        kind: (&step.kind).into(),
        subjects,
        seconds,
        compensation: step.compensation.clone(),
    }
}
