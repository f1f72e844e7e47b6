//! Reads a workflow's log from the top, and holds it to the definition and to what is stored.

use itertools::Itertools;
use serde_json::Value;

use crate::engine::tests::world::World;
use crate::model::{Entry, ForEach, Job, Kind, Logged, State, Status, StepKind, Workflow};

#[derive(Default)]
pub struct History<'a> {
    /// Each entry, and the state afterwards if it took the workflow past a step.
    pub entries: Vec<(&'a Entry, Option<State>)>,
    /// The branches that have been merged since the last join.
    pub branches: Vec<u32>,
    state: State,
    /// The steps that may end next.
    expected: Vec<u32>,
    waiting: bool,
    ended: bool,
    last_joined_visit: u64,
}

/// What a signal's payload holds, to be found again in the output of the wait that used it.
pub fn mark_of_signal(id: u64) -> String {
    format!("<signal {id}>")
}

pub fn replay<'a>(world: &'a World, flow: &Workflow) -> History<'a> {
    let mut history = History { expected: vec![0], ..History::default() };
    for entry in world.store.log.iter().filter(|entry| entry.workflow == Some(flow.id)) {
        history.follow_status(flow, entry);
        history.follow_state(entry);
        let left_step = history.follow_steps(world, flow, entry);
        history.entries.push((entry, left_step.then(|| history.state.clone())));
    }
    assert_eq!(history.state.encode(), flow.state.encode(), "the history of workflow {} gives another state", flow.id);
    assert!(history.expected.contains(&flow.at.step), "workflow {} skipped to step {}", flow.id, flow.at.step);
    assert_eq!((history.ended, history.waiting), (flow.at.status.has_ended(), flow.at.status.is_waiting()));
    let mut culprits = world.logged(flow.id, Logged::WorkflowFailed).into_iter().filter_map(|entry| entry.job);
    assert!(culprits.all_unique(), "a retry of workflow {} did not run its failed job again", flow.id);
    history.check_signals(world, flow);
    history.check_callbacks(world, flow);
    history
}

fn job(world: &World, id: Option<u64>) -> &Job {
    &world.store.settled[&id.unwrap()].job
}

impl History<'_> {
    fn follow_status(&mut self, flow: &Workflow, entry: &Entry) {
        let misplaced = || format!("workflow {} logged a misplaced {}", flow.id, entry.event);
        match entry.event {
            Logged::WorkflowCompleted | Logged::WorkflowFailed | Logged::WorkflowDeadlineExceeded => {
                let expired_in_a_wait = self.waiting && entry.event == Logged::WorkflowDeadlineExceeded;
                assert!(!self.ended && !expired_in_a_wait, "{}", misplaced());
                (self.ended, self.waiting) = (true, false);
            }
            Logged::WorkflowCancelled => (self.ended, self.waiting) = (true, false),
            Logged::WorkflowResumed => self.ended = false,
            Logged::WaitBegan => {
                assert!(!self.ended && !self.waiting, "{}", misplaced());
                self.waiting = true;
            }
            Logged::WaitEnded => self.waiting = false,
            _ => {}
        }
    }

    fn follow_state(&mut self, entry: &Entry) {
        if let Some(output) = entry.output.as_ref().filter(|_| entry.merged) {
            self.state.merge(output);
            entry.pruned.iter().for_each(|key| self.state.remove(key));
        }
        if let Some(snapshot) = &entry.snapshot {
            assert!(!entry.merged || snapshot.encode() == self.state.encode(), "a snapshot differs from its history");
            self.state = snapshot.clone();
        }
    }

    /// Each step ends once per visit, and leads where its definition says. Tells whether this entry completed one.
    fn follow_steps(&mut self, world: &World, flow: &Workflow, entry: &Entry) -> bool {
        let timed_out = entry.event == Logged::WaitEnded && !entry.merged;
        if !entry.merged && !timed_out {
            return false;
        }
        let (index, id) = (entry.step.unwrap(), flow.id);
        assert!(self.expected.contains(&index), "workflow {id} ended step {index}, not one of {:?}", self.expected);
        assert!(!self.ended || entry.kind == Some(Kind::Branch), "workflow {id} moved after its end");
        let (step, position) = (flow.plan.step(index).unwrap(), |name: &str| flow.plan.position_of(name).unwrap());
        match &step.kind {
            StepKind::Parallel { .. } if entry.kind == Some(Kind::Branch) => {
                self.branches.push(job(world, entry.job).place.unwrap().branch);
                return false;
            }
            StepKind::Parallel { handlers } => {
                let joined = self.branches.drain(..).sorted().collect_vec();
                assert_eq!(joined, (0..handlers.len() as u32).collect_vec(), "workflow {id} joined other branches");
            }
            StepKind::ForEach(each) if entry.kind.is_none() => self.check_items(world, each, entry),
            _ => {}
        }
        let jump = entry.output.as_ref().and_then(|output| output.read::<String>("_next_step"));
        self.expected = match (&step.kind, jump) {
            _ if entry.event == Logged::ItemsJoined => return false,
            _ if timed_out => vec![position(step.time_out.as_ref().unwrap().go_to.as_ref().unwrap())],
            (StepKind::Repeat(repeat), _) => vec![index + 1, position(&repeat.target_step)],
            (_, Some(name)) => vec![position(&name)],
            _ => vec![index + 1],
        };
        !timed_out
    }

    /// There are enough results, and each is from this round's job for that very item.
    fn check_items(&mut self, world: &World, each: &ForEach, entry: &Entry) {
        let aggregate: Value = entry.output.as_ref().unwrap().read("results").unwrap();
        let [successes, failures] = ["results", "failures"].map(|key| aggregate[key].as_array().unwrap());
        assert!(successes.len() >= each.mode.needed(aggregate["total"].as_u64().unwrap() as usize, each.quorum));
        let visits = successes.iter().chain(failures).map(|ended| {
            let job = job(world, ended["job_id"].as_u64());
            assert_eq!(job.payload.as_deref(), Some(&*ended["item"].to_string()), "job {} had another item", job.id);
            job.place.unwrap().visit
        });
        for (nth, visit) in visits.dedup().enumerate() {
            assert!(nth == 0 && visit > self.last_joined_visit, "an earlier round's result is in {aggregate}");
            self.last_joined_visit = visit;
        }
    }

    fn check_signals(&self, world: &World, flow: &Workflow) {
        let wakings = self.entries.iter().map(|(entry, _)| entry).filter(|entry| entry.event == Logged::WaitEnded);
        let outputs = wakings
            .filter(|entry| matches!(flow.plan.step(entry.step.unwrap()).unwrap().kind, StepKind::WaitForSignal(_)))
            .filter_map(|entry| Some(entry.output.as_ref()?.encode()))
            .collect_vec();
        for row in world.store.signals.iter().filter(|row| row.workflow == flow.id) {
            let mark = mark_of_signal(row.signal.id);
            let uses = outputs.iter().filter(|output| output.contains(&mark)).count();
            assert_eq!(uses, usize::from(row.used), "the uses of {mark}");
        }
    }

    fn check_callbacks(&self, world: &World, flow: &Workflow) {
        let logged = |event| self.entries.iter().filter(|(entry, _)| entry.event == event).count();
        let calls = |handler| {
            let jobs = world.store.settled.values().map(|row| &row.job);
            jobs.filter(|job| job.workflow() == Some(flow.id) && &*job.handler == handler).count()
        };
        let (id, expiries) = (flow.id, logged(Logged::WorkflowDeadlineExceeded));
        assert_eq!(calls("Expired"), expiries, "the deadline handler's calls for workflow {id}");
        assert_eq!(calls("Cancelled"), usize::from(flow.at.status == Status::Cancelled), "the cancel handler of {id}");
        let warnings_owed = usize::from(expiries > 0 && flow.plan.deadline_warning.is_some());
        assert!((warnings_owed..=1).contains(&calls("Warn")), "workflow {id} got {} warnings", calls("Warn"));
    }
}
