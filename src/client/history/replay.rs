//! Making a new workflow from an export, ours or one of Queuety 0.22.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::export::Inner;
use super::{Importer, Subject};
use crate::client;
use crate::client::follow_up;
use crate::engine::steps::workflow_wait;
use crate::engine::{Event, Undo, copy_of};
use crate::model::{
    Entry, Error, Failure, Json, Plan, Position, Progress, Result, Settings, State, Status, Time, Workflow, WorkflowId,
    limits,
};
use crate::store::tables::artifacts::{self, Artifact};
use crate::store::tables::{logs, signals, undos, workflows};
use crate::store::{SqlRecords, Store};

#[derive(Deserialize)]
struct Document {
    workflow: Option<Row>,
    engine: Option<String>,
    #[serde(default)]
    events: Vec<State>,
    #[serde(default)]
    logs: Vec<State>,
    #[serde(default)]
    signals: Vec<State>,
    #[serde(default)]
    artifacts: Vec<State>,
}

#[derive(Deserialize)]
struct Row {
    id: Option<WorkflowId>,
    name: String,
    status: String,
    state: Json,
    current_step: u32,
    completed_at: Option<String>,
    failed_at: Option<String>,
    error_message: Option<String>,
    deadline_at: Option<String>,
    definition_hash: Option<String>,
}

/// An export that has been read and checked.
pub struct Replay {
    source: Workflow,
    undos: Vec<Undo>,
    hash: Option<String>,
    document: Document,
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::Refused(format!("This can't be replayed: {cause} Export the workflow again."))
}

/// Refuses counts that would overflow as the workflow goes on, and times that the database can't store.
fn check_progress(progress: &Progress) -> Result<()> {
    let usage = progress.usage;
    let used = usage.transitions.max(usage.cost_units).max(usage.started_workflows);
    if i64::try_from(used).is_err() || progress.repeats.values().any(|&count| i32::try_from(count).is_err()) {
        return Err(invalid("its engine key has a count that is out of range."));
    }
    if progress.visit.until.into_iter().chain(progress.clock_stopped_at).any(|time| !time.is_storable()) {
        return Err(invalid("its engine key has a time that is out of range."));
    }
    Ok(())
}

impl Replay {
    /// Parses and checks an export. For one from Queuety 0.22, `read_old` converts the workflow's name and state.
    pub fn parse(text: &str, read_old: impl Fn(&str, &State) -> Result<Inner>) -> Result<Self> {
        let mut document: Document = serde_json::from_str(text).map_err(|error| match error.classify() {
            serde_json::error::Category::Eof => invalid("it ends too early, so it is empty or was cut off."),
            serde_json::error::Category::Syntax => invalid(format!("it is not valid JSON: {error}.")),
            _ => invalid(format!("it is not the export of a workflow: {error}.")),
        })?;
        let row = document.workflow.take().ok_or_else(|| invalid("it has no 'workflow' entry."))?;
        let state = State::parse(row.state.get()).map_err(|_| invalid("its state is not an object."))?;
        let inner: Inner = match &document.engine {
            Some(engine) => {
                serde_json::from_str(engine).map_err(|error| invalid(format!("its engine key is damaged: {error}.")))?
            }
            None => read_old(&row.name, &state).map_err(invalid)?,
        };
        check_progress(&inner.progress)?;
        let status = row.status.parse().map_err(|_| invalid(format!("'{}' is not a workflow status.", row.status)))?;
        if row.current_step as usize > inner.definition.steps.len() {
            return Err(invalid(format!("it has no step {}.", row.current_step)));
        }
        let time = |text: &Option<String>| text.as_deref().and_then(Time::parse);
        let mut state = state.public().into_owned();
        state.extend(&inner.reserved);
        // `deadline_at` overrides the engine's deadline, since people edit it. The engine's only adds the fraction.
        if let Some(text) = row.deadline_at.as_ref().filter(|_| time(&row.deadline_at).is_none()) {
            return Err(invalid(format!("its deadline_at is '{text}', and not a time such as '2027-01-31 12:00:00'.")));
        }
        let deadline = time(&row.deadline_at).map(|whole| {
            inner.deadline.filter(|exact| exact.is_storable() && exact.whole_second() == whole).unwrap_or(whole)
        });
        let at = Position {
            status,
            step: row.current_step,
            visit: 1,
            deadline,
            ended_at: time(&row.failed_at).or(time(&row.completed_at)).filter(|_| status.has_ended()),
            error: row.error_message.map(|message| Failure::new(message).message),
            progress: inner.progress,
            ..Position::default()
        };
        let (name, plan) = (limits::name("workflow name", &row.name)?, Arc::new(Plan::checked(inner.definition)?));
        let source = Workflow { id: row.id.unwrap_or(0), name, plan, at, state, ..Workflow::default() };
        Ok(Self { source, undos: inner.undos, hash: row.definition_hash, document })
    }

    /// Creates the workflow and all its rows in one transaction.
    pub fn run(&self, store: &mut Store, settings: &Settings) -> Result<WorkflowId> {
        store.transact(|store| {
            limits::state("state", &self.source.state, store.data_bytes())?;
            let mut copy = [copy_of(&self.source, "replay", store.now())];
            workflows::create(store, &mut copy)?;
            let [flow] = copy;
            let (id, entries) = (flow.id, self.entries(&flow, store.now()));
            logs::insert(store, &entries)?;
            self.undos.iter().try_for_each(|undo| undos::push(store, id, undo))?;
            self.copy_belongings(store, id)?;

            // If the workflows that it waits for don't exist here, it is left waiting so that it can be inspected.
            let awaited = workflow_wait::awaited(&flow).ok().filter(|_| flow.at.status == Status::WaitingForWorkflows);
            let awaited = awaited.unwrap_or_default();
            let found = workflows::statuses(store, &awaited, false)?;
            if awaited.iter().all(|other| *other != id && found.contains_key(other)) {
                let mut ledger = client::ledger(store, settings);
                ledger.open([flow]);
                ledger.apply(id, Event::Copied);
                follow_up::settle(&mut ledger, &mut SqlRecords::new(store, None))?;
            }
            Ok(id)
        })
    }

    fn entries(&self, flow: &Workflow, now: Time) -> Vec<Entry> {
        let mut entries: Vec<Entry> =
            self.document.logs.iter().filter_map(|line| log_entry(line, flow.id, now)).collect();
        let mut importer = Importer::new(Subject::Workflow(flow.id));
        for mut event in self.document.events.iter().cloned() {
            ["id", "job_id", "parent_event_id"].iter().for_each(|key| event.remove(key));
            entries.push(importer.event(event, now));
        }
        let about = json!({
            "source_workflow_id": self.source.id,
            "source_status": self.source.at.status.to_string(),
            "definition_version": flow.plan.definition_version,
            "definition_hash": self.hash,
        });
        let replayed = json!({
            "event": "workflow_replayed",
            "handler": "__queuety_replay",
            "step_index": flow.at.step,
            "input": null,
            "state_before": null,
            "output": about,
            "context": about,
        });
        let replayed = importer.event(State::from_fields(&replayed), now);
        entries.push(Entry { snapshot: Some(flow.state.clone()), ..replayed });
        entries
    }

    fn copy_belongings(&self, store: &mut Store, workflow: WorkflowId) -> Result<()> {
        let name =
            |row: &State, key: &str| row.read::<String>(key).ok_or_else(|| invalid(format!("a row lacks its {key}.")));
        for signal in &self.document.signals {
            let (signal_name, payload) =
                (limits::key("signal name", &name(signal, "signal_name")?)?, signal.child("payload"));
            signals::add(
                store,
                workflow,
                &signal_name,
                &payload.unwrap_or_default(),
                signal.read("used") == Some(true),
            )?;
        }
        for row in &self.document.artifacts {
            let (key, kind) = limits::artifact(&name(row, "key")?, &name(row, "kind")?)?;
            let content = row.read("content").or_else(|| row.get("content").map(|content| content.get().to_owned()));
            let (metadata, step) = (row.child("metadata").unwrap_or_default(), row.read("step_index"));
            let artifact = Artifact { workflow, key, kind, content, metadata, step, ..Artifact::default() };
            client::workflows::artifacts::check(store, &artifact)?;
            artifacts::put(store, &artifact)?;
        }
        Ok(())
    }
}

/// Turns an exported log line into an entry.
/// The entry has no kind, so it reads back as that one line, and is not part of the history.
fn log_entry(line: &State, workflow: WorkflowId, now: Time) -> Option<Entry> {
    let text =
        |key: &str, most: usize| line.read::<String>(key).unwrap_or_default().chars().take(most).collect::<String>();
    let context = line.read::<String>("context").and_then(|text| serde_json::from_str(&text).ok());
    Some(Entry {
        event: text("event", 64).parse().ok().filter(|event: &crate::model::Logged| !event.is_history_only())?,
        workflow: Some(workflow),
        step: line.read("step_index"),
        handler: text("handler", limits::NAME_CHARS).into(),
        queue: text("queue", limits::QUEUE_CHARS).into(),
        attempt: line.read::<u16>("attempt").map(u32::from),
        duration_ms: line.read("duration_ms"),
        failure: line.read::<String>("error_message").map(Failure::new),
        context: context.or_else(|| line.child("context").map(|context| crate::model::json(&context))),
        at: Time::parse(&text("created_at", 64)).unwrap_or(now),
        ..Entry::default()
    })
}
