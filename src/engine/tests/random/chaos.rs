//! One seed's run: three workers and their callers act in a random order, and then all goes well until the end.

use std::collections::{HashSet, VecDeque};
use std::mem::take;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};

use super::definitions::{SIGNALS, definition, one_in};
use super::invariants::{self, Cause, Snapshot};
use super::{history, undos};
use crate::engine::tests::define::{With, state};
use crate::engine::tests::world::World;
use crate::engine::{Command, HumanReply};
use crate::model::{Claim, Failure, Job, JobId, Kind, Outcome, Report, Status, Time, WorkflowId};

const WORKERS: usize = 3;
const CHAOTIC_MOVES: usize = 250;
const MOST_CALM_ROUNDS: usize = 5000;

#[derive(Default)]
struct Desk {
    /// Each with the deadline that it was claimed under.
    claimed: VecDeque<(Job, Option<Time>)>,
    done: Vec<Report>,
}

pub struct Run {
    seed: u64,
    rng: Rng,
    world: World,
    desks: [Desk; WORKERS],
    calm: bool,
    /// The jobs whose handler's return was committed.
    returned: HashSet<JobId>,
    /// The items among them whose step had not waited for them.
    late_items: Vec<Job>,
    trace: Vec<String>,
}

impl Drop for Run {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}\nRepeat this run with QUEUETY_SEED={}", self.trace.join("\n"), self.seed);
        }
    }
}

fn describe(job: &Job) -> String {
    let place = job.place.unwrap_or_default();
    format!("job {} ({} of workflow {}, step {})", job.id, job.handler, place.workflow, place.step)
}

impl Run {
    pub fn new(seed: u64) -> Self {
        let (rng, world, desks) = (Rng::with_seed(seed), World::new(), Default::default());
        Self {
            seed,
            rng,
            world,
            desks,
            calm: false,
            returned: HashSet::new(),
            late_items: Vec::new(),
            trace: Vec::new(),
        }
    }

    pub fn play(mut self) {
        (0..3).for_each(|_| self.dispatch());
        (0..CHAOTIC_MOVES).for_each(|_| self.make_a_move());
        self.calm = true;
        self.trace.push("The chaos stops".into());
        assert!((0..MOST_CALM_ROUNDS).any(|_| !self.help_along()), "the workflows never come to rest");

        invariants::check_at_rest(&self.world);
        for flow in self.world.store.flows.values() {
            let history = history::replay(&self.world, flow);
            undos::check(&self.world, flow, &history, &self.returned, &self.late_items);
        }
    }

    /// The tables are copied at a random moment, and their work is discarded.
    pub fn play_as_copy(mut self) {
        (0..3).for_each(|_| self.dispatch());
        (0..self.rng.usize(..CHAOTIC_MOVES)).for_each(|_| self.make_a_move());
        let jobs = self.world.store.live.len();
        self.world.discard_all();
        assert_eq!(self.world.store.live.len(), jobs, "discarding started a job");
        for flow in self.world.store.flows.values() {
            assert!(
                flow.at.status.is_final() && !flow.at.progress.cleanup.compensates,
                "workflow {} can go on",
                flow.id
            );
        }
    }

    fn transaction<T>(&mut self, what: String, cause: Cause, work: impl FnOnce(&mut World) -> T) -> T {
        self.trace.push(format!("{} {what}", self.world.now.text()));
        let before = Snapshot::of(&self.world);
        let result = work(&mut self.world);
        self.trace.extend(before.changes(&self.world));
        invariants::check_transaction(&before, &self.world, cause);
        result
    }

    fn make_a_move(&mut self) {
        let worker = self.rng.usize(..WORKERS);
        match self.rng.u32(..100) {
            0..22 => self.claim(worker),
            22..50 => self.run_next(worker),
            50..70 => self.commit(worker),
            70..72 => self.die(worker),
            72..79 => self.world.pass(self.rng.u64(1..40)),
            79..83 => self.sweep(),
            83 => self.dispatch(),
            _ => self.interfere(),
        }
    }

    /// Says whether there was anything left to do.
    fn help_along(&mut self) -> bool {
        self.sweep();
        let statuses = self.world.store.flows.values().map(|flow| (flow.id, flow.at.status)).collect_vec();
        let mut helped = false;
        for (id, status) in statuses {
            match status {
                Status::Paused => self.command(id, Command::Resume),
                Status::WaitingForSignal => SIGNALS.iter().for_each(|name| self.signal(id, name)),
                _ if self.world.dismiss_failed_undos(id) => {}
                _ => continue,
            }
            helped = true;
        }
        let next = self.world.store.live.values().map(|row| row.job.available_at).min();
        self.world.now = self.world.now.max(next.unwrap_or_default());
        for worker in 0..WORKERS {
            self.claim(worker);
            self.run_next(worker);
            self.commit(worker);
        }
        helped || next.is_some()
    }

    fn dispatch(&mut self) {
        let (definition, payload) = (definition(&mut self.rng, 2), self.inputs().with(json!({ "_own": 1 })));
        self.transaction(format!("dispatch {definition} with {payload}"), Cause::Other, |world| {
            world.dispatch(definition, payload)
        });
    }

    fn sweep(&mut self) {
        self.transaction("sweep".into(), Cause::Sweep, |world| world.sweep_after(0));
    }

    fn interfere(&mut self) {
        let open = self.world.store.flows.values().filter(|flow| !matches!(flow.at.status, Status::Completed));
        let open = open.map(|flow| (flow.id, flow.at.status)).collect_vec();
        let Some((id, status)) = self.rng.choice(open) else { return self.dispatch() };
        let extend = Command::ExtendDeadline { seconds: self.rng.u64(1..200) };
        match (self.rng.u32(..12), status) {
            (0, _) => self.command(id, Command::Cancel),
            (1, _) => self.command(id, extend),
            (2..5, Status::Failed) => self.command(id, Command::Retry),
            (_, Status::Failed) => [extend, Command::Retry].into_iter().for_each(|command| self.command(id, command)),
            (2..6, _) => self.command(id, Command::Pause),
            (_, Status::Paused) => self.command(id, Command::Resume),
            (9.., _) => self.reply(id),
            (roll, _) => self.signal(id, SIGNALS[roll as usize % 2]),
        }
    }

    fn signal(&mut self, id: WorkflowId, name: &str) {
        let payload = state(json!({ name: history::mark_of_signal(self.world.store.signals.len() as u64) }));
        self.command(id, Command::Signal { name: name.into(), payload });
    }

    /// A reply that is accepted, and is not the first of its name, must be for the wait that was open.
    fn reply(&mut self, id: WorkflowId) {
        let (name, number) = (SIGNALS[self.rng.usize(..2)], self.world.store.signals.len());
        let is_first = !self.world.store.signals.iter().any(|row| row.workflow == id && *row.signal.name == *name);
        let was_waiting = self.world.status(id) == Status::WaitingForSignal;
        let payload = state(json!({ name: history::mark_of_signal(number as u64) }));
        let send = |world: &mut World| world.reply(id, HumanReply::Approve, Some(name), payload);
        if self.transaction(format!("workflow {id}: reply {name}"), Cause::Other, send).is_ok() && !is_first {
            let flow = self.world.flow(id);
            let is_held = flow
                .at
                .progress
                .visit
                .signals_seen
                .iter()
                .flat_map(|seen| &seen.matched)
                .any(|(id, _)| *id == number as u64);
            let is_used = self.world.store.signals[number].used || is_held || flow.at.status == Status::Failed;
            assert!(was_waiting && is_used, "a spare reply to workflow {id} is kept for a later wait");
        }
    }

    fn command(&mut self, id: WorkflowId, command: Command) {
        let cause = match command {
            Command::Retry => Cause::Retry(id),
            Command::ExtendDeadline { .. } => Cause::Extension,
            _ => Cause::Other,
        };
        let what = format!("workflow {id}: {command:?}");
        if let Err(refusal) = self.transaction(what, cause, |world| world.try_command(id, command)) {
            self.trace.push(format!("    {refusal}"));
        }
    }

    fn claim(&mut self, worker: usize) {
        let mut due = self.world.due().iter().map(|job| job.id).collect_vec();
        self.rng.shuffle(&mut due);
        due.truncate(self.rng.usize(1..=3));
        let claim = Claim { worker: worker as u64, grouped: due.len() > 1 };
        for id in due {
            let job = self.world.claim(id, claim);
            self.receive(worker, job);
        }
    }

    fn receive(&mut self, worker: usize, job: Job) {
        self.trace.push(format!("    worker {worker} claims {}", describe(&job)));
        if !self.world.may_start(&job) {
            return self.desks[worker].done.push(Report::new(job, Outcome::NotRun));
        }
        let flow = self.world.flow(job.workflow().unwrap());
        let deadline = flow.at.deadline.filter(|_| !job.kind.is_callback());
        assert!(job.kind.is_callback() || flow.at.status == Status::Running, "a step starts while {}", flow.at.status);
        assert!(deadline.is_none_or(|deadline| self.world.now < deadline), "a step starts after the deadline");
        self.desks[worker].claimed.push_back((job, deadline));
    }

    fn run_next(&mut self, worker: usize) {
        let Some((job, deadline)) = self.desks[worker].claimed.pop_front() else { return };
        let outcome = match self.rng.u32(..20) {
            _ if deadline.is_some_and(|deadline| deadline <= self.world.now) => Outcome::NotRun,
            0 | 1 if !self.calm => Outcome::Threw(Failure::new("Boom")),
            2 if !self.calm && self.rng.bool() => Outcome::Postponed("Too many connections".into()),
            2 if !self.calm => Outcome::NotRun,
            3 if !self.calm && self.rng.bool() => Outcome::Unusable(Failure::new("Not an array")),
            _ => Outcome::Returned(state(self.output(&job))),
        };
        self.desks[worker].done.push(Report::new(job, outcome));
    }

    /// The keys that steps read.
    fn inputs(&mut self) -> Value {
        let (rng, flows) = (&mut self.rng, self.world.store.flows.len() as u64);
        json!({
            "items": (0..rng.choice([0, 1, 2, 2, 3, 3]).unwrap()).map(|_| rng.u16(..)).collect_vec(),
            "peers": (0..rng.u32(1..=2)).map(|_| rng.u64(1..=flows.max(3))).collect_vec(),
            "again": !self.calm && rng.bool(),
        })
    }

    fn output(&mut self, job: &Job) -> Value {
        let own = json!({ format!("key{}", self.rng.u32(..4)): job.id });
        match job.kind {
            Kind::Step | Kind::Reducer if !self.calm && one_in(&mut self.rng, 5) => {
                // One name in these is unknown.
                let steps = self.world.flow(job.workflow().unwrap()).plan.steps.len();
                own.with(json!({ "_next_step": self.rng.usize(..=steps).to_string() }))
            }
            Kind::Step | Kind::Reducer | Kind::Branch => own.with(self.inputs()),
            Kind::Item => own,
            Kind::Condition => json!({ "matches": self.rng.bool() }),
            _ => json!({}),
        }
    }

    fn commit(&mut self, worker: usize) {
        let reports = take(&mut self.desks[worker].done);
        let claim = self.rng.bool().then_some(Claim { worker: worker as u64, grouped: true });
        self.report(format!("worker {worker} commits"), &reports, claim)
            .into_iter()
            .for_each(|job| self.receive(worker, job));
    }

    fn die(&mut self, worker: usize) {
        let Desk { claimed, done } = take(&mut self.desks[worker]);
        let jobs = claimed.into_iter().map(|(job, _)| job).chain(done.into_iter().map(|report| report.job));
        let reports = jobs.map(|job| Report::orphaned(job, "Killed")).collect_vec();
        self.report(format!("worker {worker} dies"), &reports, None);
    }

    fn report(&mut self, what: String, reports: &[Report], claim: Option<Claim>) -> Vec<Job> {
        if reports.is_empty() {
            return Vec::new();
        }
        let mut lines = vec![what];
        for Report { job, outcome, .. } in reports {
            let outcome = match outcome {
                Outcome::Returned(output) => {
                    assert!(self.returned.insert(job.id), "{} ran again after its result", describe(job));
                    let place = job.place.unwrap();
                    if job.kind == Kind::Item && place.visit != self.world.flow(place.workflow).at.visit {
                        self.late_items.push(job.clone());
                    }
                    output.encode()
                }
                other => other.failure().map_or("not run".into(), |failure| failure.message.clone()),
            };
            lines.push(format!("{}: {outcome}", describe(job)));
        }
        let claimed = self.transaction(lines.join("\n    "), Cause::Other, |world| world.exchange(reports, claim));
        for Report { job, .. } in reports.iter().filter(|report| report.outcome.spends_no_attempt()) {
            let row = self.world.store.live.get(&job.id).or(self.world.store.settled.get(&job.id)).unwrap();
            assert_eq!(row.job.attempts, job.attempts - 1, "our own trouble cost {} an attempt", describe(job));
        }
        claimed
    }
}
