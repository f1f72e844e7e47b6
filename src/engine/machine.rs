//! State machine transitions, and the history entries that record them.

use serde_json::json as object;

use crate::model::{
    ActionPayload, Entry, Error, Extras, Failure, GuardResult, Hook, Job, JobId, JobStatus, Kind, Logged, Machine,
    MachineEvent, MachineStatus, Outcome, Report, State, Time, json,
};

/// The key in an action's output that holds the event it emitted, with that event's [`GuardResult`].
pub const EMITTED: &str = "_queuety_emitted";
/// History stores the whole state once in this many visits.
const SNAPSHOT_EVERY: u64 = 64;

/// Finds the first transition for `event` that has no guard, or whose guard allows it. `ask` calls a guard, and returns
/// its result and the milliseconds that it took.
pub fn rule(machine: &Machine, event: &str, mut ask: impl FnMut(&Hook) -> (Result<bool, Failure>, u32)) -> GuardResult {
    let mut guard_result = GuardResult::default();
    for (index, transition) in
        machine.state_definition().transitions.iter().enumerate().filter(|(_, to)| *to.event == *event)
    {
        let asked = transition.guard.as_ref().map(&mut ask);
        guard_result.asked.extend(asked.as_ref().map(|(_, took)| (index, *took)));
        match asked.map_or(Ok(true), |(answer, _)| answer) {
            Ok(false) => continue,
            Ok(true) => guard_result.taken = Some(index),
            Err(failure) => guard_result.failure = Some(failure),
        }
        break;
    }
    guard_result
}

pub fn not_allowed(machine: &Machine, event: &str) -> Error {
    Error::Refused(format!(
        "No transition takes '{event}' out of '{}'. Check the event's name, and the guards of that state.",
        machine.current_state
    ))
}

/// A locked machine, and what has been decided about it.
pub struct MachineUpdate {
    pub machine: Machine,
    pub entries: Vec<Entry>,
    /// The action to queue. Its history entry is the last in `entries`, and gets the job's id in `job_stored()`.
    pub job: Option<Job>,
    now: Time,
}

impl MachineUpdate {
    pub fn new(machine: Machine, now: Time) -> Self {
        Self { machine, entries: Vec::new(), job: None, now }
    }

    pub fn start(&mut self) {
        let machine = &self.machine;
        let context = object!({
            "name": machine.definition.name,
            "initial_state": machine.current_state,
            "definition_hash": machine.hash
        });
        let details = State::of("input", &machine.state)
            .with("output", &object!({ "status": status_in(machine) }))
            .with("state_before", &())
            .with("context", &context);
        self.record("machine_started", None, details).snapshot = Some(self.machine.state.clone());
        self.enter(None);
    }

    /// Applies an event from a caller. If it is rejected, store the update anyway and then return the error to the
    /// sender, so that history shows the rejection.
    pub fn receive(&mut self, event: &MachineEvent, guard_result: &GuardResult) -> Result<(), Error> {
        let (id, status) = (self.machine.id, self.machine.status);
        let refusal = if status == MachineStatus::WaitingEvent {
            let details = State::of("input", &event.payload).with("output", &event.payload);
            self.record("event_received", Some(event), details.with("context", &State::of("event", &event.name)));
            if guard_result.taken.is_some() {
                self.absorb(&event.payload, State::merge);
            }
            if self.follow(event, guard_result) {
                return Ok(());
            }
            let thrown = guard_result.failure.as_ref().map(|failure| Error::Refused(failure.message.clone()));
            thrown.unwrap_or_else(|| not_allowed(&self.machine, &event.name))
        } else {
            Error::Refused(format!("Machine {id} is {status}, and takes an event only while it is waiting_event."))
        };
        let message = refusal.to_string();
        let details = State::of("input", &event.payload)
            .with("output", &object!({ "rejected": true, "message": message }))
            .with("context", &State::of("event", &event.name));
        let refused = Failure { class: Some("RuntimeException".into()), ..Failure::new(message) };
        self.record("event_rejected", Some(event), details).failure =
            Some(guard_result.failure.clone().unwrap_or(refused));
        Err(refusal)
    }

    /// Applies the end of an action's attempt, which left its job with `status`.
    pub fn acted(&mut self, action_payload: &ActionPayload, report: &Report, status: JobStatus) {
        if action_payload.visit != self.machine.visit || report.outcome.spends_no_attempt() {
            return;
        }
        let cause = action_payload
            .event_name
            .clone()
            .map(|name| MachineEvent { name, payload: action_payload.event_payload.clone() });
        let mut context = State::of("action", &report.job.handler).with("state", &action_payload.state_name);
        context = context.with("event", &action_payload.event_name);
        let mut details = self.action_input(cause.as_ref()).with("context", &context);
        let attempt = |entry: &mut Entry| {
            (entry.job, entry.attempt) = (Some(report.job.id), Some(report.job.attempts));
            (entry.handler, entry.queue) = (report.job.handler.clone(), report.job.queue.clone());
        };
        let started = self.record("action_started", cause.as_ref(), details.clone());
        started.at = started.at - report.took;
        attempt(started);

        let mut output = if let Outcome::Returned(output) = &report.outcome { Some(output.clone()) } else { None };
        let emitted = output.as_ref().and_then(|output| output.read::<(MachineEvent, GuardResult)>(EMITTED));
        output.iter_mut().for_each(|output| output.remove(EMITTED));
        details = details.with("output", &output);
        if let Some(notes) = &report.notes {
            context.extend(&notes.context);
            details.extend(&notes.to_state().with("context", &context));
        }
        let ended =
            self.record(if output.is_some() { "action_completed" } else { "action_failed" }, cause.as_ref(), details);
        attempt(ended);
        (ended.duration_ms, ended.failure) = (Some(report.took_ms()), report.outcome.failure().cloned());

        if let Some(output) = output {
            self.absorb(&output, State::merge_output);
            (self.machine.error, self.machine.ended_at) = (None, None);
            if !emitted.is_some_and(|(event, guard_result)| self.follow(&event, &guard_result)) {
                self.change_status(MachineStatus::WaitingEvent, None);
            }
        } else if status == JobStatus::Buried {
            // The machine stays in this visit, so that a retry of the job can continue it.
            let message = report.outcome.failure().map_or_default(|failure| failure.message.clone());
            self.record("machine_failed", None, State::default()).failure = Some(Failure::new(&message));
            let machine = &mut self.machine;
            (machine.status, machine.error) = (MachineStatus::Failed, Some(message));
            (machine.updated_at, machine.ended_at) = (self.now, Some(self.now));
        }
    }

    pub fn job_stored(&mut self, id: JobId) {
        if let Some((entry, job)) = self.entries.last_mut().zip(self.job.take()) {
            let output =
                object!({ "job_id": id, "handler": job.handler, "queue": job.queue, "priority": job.priority });
            entry.notes = entry.notes.take().map(|details| details.with("output", &output));
            (entry.job, entry.handler, entry.queue) = (Some(id), job.handler, job.queue);
        }
    }

    /// Merges data into the state, and records that on the last history entry.
    fn absorb(&mut self, data: &State, merge: fn(&mut State, &State)) {
        merge(&mut self.machine.state, data);
        if let Some(entry) = self.entries.last_mut() {
            (entry.output, entry.merged) = (Some(data.clone()), true);
            entry.snapshot = self.machine.visit.is_multiple_of(SNAPSHOT_EVERY).then(|| self.machine.state.clone());
        }
    }

    /// Records the guards' calls, and takes the transition that they chose. Returns whether there was one.
    fn follow(&mut self, event: &MachineEvent, guard_result: &GuardResult) -> bool {
        let state_definition = self.machine.state_definition().clone();
        for &(index, took) in &guard_result.asked {
            let Some((to, guard)) =
                state_definition.transitions.get(index).and_then(|to| Some((to, to.guard.as_ref()?)))
            else {
                continue;
            };
            let details = hook_input(Some(event), guard).with("transition_name", &to.name).with(
                "context",
                &object!({ "from": state_definition.name, "to": to.target_state, "event": event.name }),
            );
            self.record("guard_started", Some(event), details.clone()).handler = guard.class.clone();
            let failure = guard_result.failure.clone().filter(|_| guard_result.asked.last() == Some(&(index, took)));
            let output = failure.is_none().then(|| State::of("allowed", &(guard_result.taken == Some(index))));
            let name = if failure.is_some() { "guard_failed" } else { "guard_completed" };
            let ended = self.record(name, Some(event), details.with("output", &output));
            (ended.handler, ended.duration_ms, ended.failure) = (guard.class.clone(), Some(took), failure);
        }
        let Some(to) = guard_result.taken.and_then(|index| state_definition.transitions.get(index)) else {
            return false;
        };
        let details = State::of("transition_name", &to.name)
            .with("input", &event.payload)
            .with(
                "output",
                &object!({
                    "from": state_definition.name, "to": to.target_state, "name": to.name, "event": event.name
                }),
            )
            .with("context", &object!({ "from": state_definition.name, "to": to.target_state }));
        self.record("transitioned", Some(event), details);
        self.machine.current_state = to.target_state.clone();
        self.enter(Some(event));
        true
    }

    fn enter(&mut self, cause: Option<&MachineEvent>) {
        self.change_status(status_in(&self.machine), cause);
    }

    fn change_status(&mut self, status: MachineStatus, cause: Option<&MachineEvent>) {
        let machine = &mut self.machine;
        (machine.status, machine.updated_at, machine.visit) = (status, self.now, machine.visit + 1);
        let context = object!({ "state": machine.current_state, "event": cause.map(|event| &event.name) });
        let payload = cause.map_or_default(|event| event.payload.clone());
        let mut details = State::of("input", &payload).with("output", &payload);
        let event = match status {
            MachineStatus::Running => {
                (self.job, details) = (self.action_job(cause), self.action_input(cause));
                "action_enqueued".to_owned()
            }
            MachineStatus::WaitingEvent => "machine_waiting".to_owned(),
            MachineStatus::Paused => "machine_paused".to_owned(),
            ended => {
                machine.ended_at = Some(self.now);
                format!("machine_{ended}")
            }
        };
        self.record(&event, cause, details.with("context", &context));
    }

    fn action_input(&self, cause: Option<&MachineEvent>) -> State {
        self.machine.state_definition().action.as_ref().map_or_default(|action| hook_input(cause, action))
    }

    fn action_job(&self, cause: Option<&MachineEvent>) -> Option<Job> {
        let (machine, definition) = (&self.machine, &self.machine.definition);
        let class = &machine.state_definition().action.as_ref()?.class;
        let policy = definition.policies.get(class).cloned().unwrap_or_default();
        let action_payload = ActionPayload {
            machine_id: machine.id,
            visit: machine.visit,
            state_name: machine.current_state.clone(),
            event_name: cause.map(|event| event.name.clone()),
            event_payload: cause.map_or_default(|event| event.payload.clone()),
        };
        Some(Job {
            kind: Kind::Action,
            queue: policy.queue.unwrap_or(definition.queue.clone()),
            handler: class.clone(),
            payload: Some(json(&action_payload).get().into()),
            priority: definition.priority,
            max_attempts: policy.max_attempts.unwrap_or(definition.max_attempts),
            available_at: self.now,
            alone: policy.alone,
            extras: Extras { limits: policy.limits, ..Extras::default() }.stored(),
            ..Job::default()
        })
    }

    /// Adds an event to the machine's history, and returns its entry for the caller to fill in.
    fn record(&mut self, event: &str, cause: Option<&MachineEvent>, details: State) -> &mut Entry {
        let mut details = details.with("event", &event).with("state_name", &self.machine.current_state);
        if let Some(cause) = cause {
            details = details.with("event_name", &cause.name);
        }
        let machine = Some(self.machine.id);
        self.entries.push_mut(Entry {
            event: Logged::Explicit,
            machine,
            notes: Some(details),
            at: self.now,
            ..Entry::default()
        })
    }
}

/// The status of a machine that has just entered its current state.
fn status_in(machine: &Machine) -> MachineStatus {
    match machine.state_definition() {
        state_definition if state_definition.action.is_some() => MachineStatus::Running,
        state_definition => state_definition.terminal_status.unwrap_or(MachineStatus::WaitingEvent),
    }
}

fn hook_input(event: Option<&MachineEvent>, hook: &Hook) -> State {
    let input = State::of("event", &event.map(|event| &event.name))
        .with("event_payload", &event.map_or_default(|event| event.payload.clone()))
        .with("payload", &hook.payload);
    State::of(Entry::INPUT_BESIDE_STATE, &input)
}
