//! [`Turn`], the context in which one workflow handles an event, and the routing of events to its methods.

use std::sync::Arc;

use super::jobs::options;
use super::outbox::Outbox;
use super::{Answer, Ask, Event, Rules, VisitId, Write};
use crate::model::{
    BULKY_BYTES, Entry, Extras, Job, Kind, Logged, Place, Plan, Position, Status, Step, StepKind, Time, Workflow,
    WorkflowId,
};

/// What a workflow needs before it can go on.
pub(crate) enum Need {
    Facts(Ask),
    /// Child workflows to store. The parent then gets their ids.
    Children(Vec<Workflow>),
}

/// A workflow whose row this transaction has locked.
pub(crate) struct LockedWorkflow {
    pub flow: Workflow,
    /// The position as last written, for telling whether the row needs an update.
    pub stored: Position,
    pub need: Option<Need>,
    /// How many steps the workflow has opened in this transaction.
    pub hops: u32,
}

impl LockedWorkflow {
    pub fn new(flow: Workflow) -> Self {
        Self { stored: flow.at.clone(), flow, need: None, hops: 0 }
    }
}

/// One workflow's handling of one event, command, report or answer. A turn changes the workflow in memory, and leaves
/// its writes and its events for other workflows in the outbox.
///
/// The files in `lifecycle/` and `steps/` add its methods.
pub(crate) struct Turn<'a> {
    pub flow: &'a mut Workflow,
    pub plan: Arc<Plan>,
    pub need: &'a mut Option<Need>,
    pub hops: &'a mut u32,
    pub now: Time,
    pub rules: Rules,
    pub out: &'a mut Outbox,
}

impl<'a> Turn<'a> {
    pub fn new(locked: &'a mut LockedWorkflow, now: Time, rules: Rules, out: &'a mut Outbox) -> Self {
        let LockedWorkflow { flow, need, hops, .. } = locked;
        Self { plan: flow.plan.clone(), flow, need, hops, now, rules, out }
    }

    pub fn happened(&mut self, event: Event) {
        self.fail_if_damaged();
        match event {
            Event::Begin => self.begin(),
            Event::Tick => self.tick(),
            Event::Tallied { visit } if visit == self.flow.at.visit => self.tallied(),
            Event::Tallied { .. } => {}
            Event::CycleClosed { visit } => self.in_cycle(visit),
            Event::ParentEnded { cancelled } => self.parent_ended(cancelled),
            Event::ChildCleanedUp { completed } => self.child_cleaned_up(completed),
            Event::ParentRetried => self.parent_retried(),
            Event::ChildRetried => self.child_retried(true),
            Event::Copied => self.copied(),
            Event::Disowned if self.has_ended() => {}
            Event::Disowned => self.cancel(),
            Event::UndosDismissed(jobs) => self.undos_dismissed(&jobs),
            Event::Discarded => self.discard(),
        }
    }

    fn tallied(&mut self) {
        self.expire_if_overdue();
        if self.has_ended() {
            return self.clean_up();
        }
        match self.flow.step().map(|step| &step.kind) {
            Some(StepKind::ForEach(_)) => self.ask(Ask::Items { refill: false }),
            _ => self.ask_statuses(false),
        }
    }

    pub fn answered(&mut self, answer: Answer) {
        match answer {
            Answer::LiveJobs(live) if self.has_ended() => self.clean_up_beside(&live),
            Answer::LiveJobs(live) => self.reopen(&live),
            Answer::Items { results, .. } if self.has_ended() => self.items_ended_late(results),
            Answer::Items { refill, live, results } => self.count_items(results, refill.then_some(&live)),
            Answer::Signals(signals) => self.match_signals(&signals),
            Answer::Statuses { found, upstream, locked } => self.count_workflows(&found, &upstream, locked),
            Answer::States(states) => self.take_states(states),
            Answer::NextUndo(undo) => self.run_undo(undo),
        }
    }

    pub fn status(&self) -> Status {
        self.flow.at.status
    }

    pub fn has_ended(&self) -> bool {
        self.status().has_ended()
    }

    pub fn visit(&self) -> VisitId {
        VisitId { workflow: self.flow.id, visit: self.flow.at.visit }
    }

    /// Runs `decide` on the current step, which it may read while it changes the workflow.
    pub fn with_step(&mut self, decide: impl FnOnce(&mut Self, &Step)) {
        let plan = self.plan.clone();
        if let Some(step) = plan.step(self.flow.at.step) {
            decide(self, step);
        }
    }

    pub fn set_status(&mut self, status: Status) {
        self.flow.at.status = status;
        // A query made under the previous status no longer applies.
        *self.need = None;
        self.adjust_clock();
    }

    pub fn ask(&mut self, ask: Ask) {
        *self.need = Some(Need::Facts(ask));
    }

    pub fn write(&mut self, write: Write) {
        self.out.changes.writes.push(write);
    }

    pub fn send(&mut self, to: WorkflowId, event: Event) {
        self.out.messages.push((to, event));
    }

    pub fn log(&mut self, entry: Entry) {
        self.out.changes.entries.push(entry);
    }

    /// A log entry about the workflow as a whole.
    pub fn entry(&self, event: Logged) -> Entry {
        let (handler, queue) = (self.flow.name.clone(), self.plan.queue.clone());
        Entry { event, workflow: Some(self.flow.id), handler, queue, at: self.now, ..Entry::default() }
    }

    /// A log entry about the current step.
    pub fn step_entry(&self, event: Logged) -> Entry {
        let handler = self.flow.step().map_or_default(Step::label);
        Entry { step: Some(self.flow.at.step), handler, ..self.entry(event) }
    }

    /// Builds a job for the current visit, without queuing it.
    pub fn job(&self, kind: Kind, handler: &Arc<str>, branch: u32) -> Job {
        let step = self.flow.step();
        let own =
            step.filter(|_| !matches!(kind, Kind::Reducer | Kind::Delay)).and_then(|step| step.overrides_of(branch));
        let policy = options::of_step(&self.plan, handler, own);
        let payload = match kind {
            Kind::Reducer | Kind::Condition => step.and_then(|step| step.hook_payload.clone()),
            _ => own.and_then(|own| own.payload.clone()),
        };
        let own_policy = own.map(|own| Box::new(own.policy.clone()));
        Job {
            kind,
            queue: policy.queue.unwrap_or_else(|| self.plan.queue.clone()),
            handler: handler.clone(),
            priority: own.and_then(|own| own.priority).unwrap_or(self.plan.priority),
            max_attempts: policy.max_attempts.unwrap_or(self.plan.max_attempts),
            available_at: self.now.plus_seconds(own.map_or(0, |own| own.delay_seconds)),
            place: Some(Place { workflow: self.flow.id, step: self.flow.at.step, visit: self.flow.at.visit, branch }),
            alone: policy.alone || (kind != Kind::Item && self.flow.state.size() > BULKY_BYTES),
            extras: Extras { limits: policy.limits, policy: own_policy, payload, ..Extras::default() }.stored(),
            ..Job::default()
        }
    }

    pub fn enqueue(&mut self, job: Job) {
        self.out.changes.new_jobs.push(job);
    }
}
