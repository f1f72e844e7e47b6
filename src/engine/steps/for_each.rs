//! `for_each()`: one job per item. Each result is stored as a row, until there are enough to decide the step.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::value::RawValue;

use crate::engine::jobs::options;
use crate::engine::outbox::Outbox;
use crate::engine::turn::Turn;
use crate::engine::{Ask, BranchResult, Tally, VisitId, Write};
use crate::model::{
    BULKY_BYTES, Entry, Failure, ForEach, Job, JobId, Json, Kind, Logged, Mode, Outcome, Report, State, Step, StepKind,
    Time, json,
};

/// Records an item's success without locking its workflow, which gets a turn only when the tally runs out.
pub fn record_success(report: &Report, now: Time, out: &mut Outbox) {
    let Outcome::Returned(output) = &report.outcome else { return };
    out.changes.completed.push(report.job.id);
    out.changes
        .entries
        .push(Entry { output: Some(output.clone()), ..Entry::of_attempt(Logged::Completed, report, now) });
    record(&report.job, Ok(output.encode()), out);
}

fn record(job: &Job, result: Result<String, String>, out: &mut Outbox) {
    let Some(place) = job.place else { return };
    let visit = VisitId { workflow: place.workflow, visit: place.visit };
    out.counts.add(visit, result.is_ok());
    out.changes.results.push((visit, BranchResult { branch: place.branch, job: job.id, result }));
}

/// What the step stores under its result key.
#[derive(Serialize)]
struct Aggregate<'a> {
    mode: Mode,
    quorum: Option<u32>,
    total: usize,
    succeeded: usize,
    failed: usize,
    settled: bool,
    winner: Option<&'a Ended<'a>>,
    results: &'a [Ended<'a>],
    failures: &'a [Ended<'a>],
}

#[derive(Serialize)]
struct Ended<'a> {
    index: u32,
    item: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_message: Option<&'a str>,
    job_id: JobId,
}

/// Builds the step's output. `results` must be in the order in which the items ended.
fn aggregate(step: &Step, each: &ForEach, items: &[Json], results: &[BranchResult]) -> State {
    aggregate_of(step, each, items.len(), results, |branch| items.get(branch as usize))
}

/// The step's output if this item were all that it had, or `None` if the job is no item.
pub fn late_result(step: &Step, job: &Job, output: &State) -> Option<State> {
    let StepKind::ForEach(each) = &step.kind else { return None };
    let item: Option<Json> = job.payload.as_deref().and_then(|item| serde_json::from_str(item).ok());
    let result = BranchResult { branch: job.place?.branch, job: job.id, result: Ok(output.encode()) };
    Some(aggregate_of(step, each, 1, &[result], |_| item.as_ref()))
}

fn aggregate_of<'a>(
    step: &Step,
    each: &ForEach,
    total: usize,
    results: &'a [BranchResult],
    item: impl Fn(u32) -> Option<&'a Json>,
) -> State {
    let ended = results.iter().map(|ended| Ended {
        index: ended.branch,
        item: item(ended.branch),
        output: ended.result.as_ref().ok().and_then(|output| serde_json::from_str(output).ok()),
        error_message: ended.result.as_ref().err().map(String::as_str),
        job_id: ended.job,
    });
    let (mut successes, mut failures): (Vec<_>, Vec<_>) = ended.partition(|ended| ended.error_message.is_none());
    let first = successes.first().map(|ended| ended.index);
    successes.sort_by_key(|ended| ended.index);
    failures.sort_by_key(|ended| ended.index);
    let aggregate = Aggregate {
        mode: each.mode,
        quorum: each.quorum,
        total,
        succeeded: successes.len(),
        failed: failures.len(),
        settled: true,
        winner: successes.iter().find(|ended| Some(ended.index) == first),
        results: &successes,
        failures: &failures,
    };
    State::of(&each.key(&step.name), &aggregate)
}

fn tally(each: &ForEach, total: usize, results: &[BranchResult]) -> Tally {
    let succeeded = results.iter().filter(|ended| ended.result.is_ok()).count();
    Tally::remaining(total, each.mode.needed(total, each.quorum), succeeded, results.len() - succeeded)
}

impl Turn<'_> {
    /// The values of the array under `key`. A missing or null key counts as an empty list.
    pub fn items(&self, key: &str) -> Result<Vec<Json>, Failure> {
        if self.flow.state.get(key).is_none_or(|items| items.get() == "null") {
            return Ok(Vec::new());
        }
        self.flow
            .state
            .list(key)
            .ok_or_else(|| self.step_failure(format!("The state's '{key}' must be a list of items.")))
    }

    fn with_items(&mut self, decide: impl FnOnce(&mut Self, &Step, &ForEach, &[Json])) {
        self.with_step(|turn, step| {
            let StepKind::ForEach(each) = &step.kind else { return };
            match turn.items(&each.items_key).and_then(|items| turn.check_item_budget(items.len()).map(|()| items)) {
                Ok(items) => decide(turn, step, each, &items),
                Err(_) if turn.has_ended() => {}
                Err(failure) => turn.fail(failure, None),
            }
        });
    }

    pub fn open_for_each(&mut self, step: &Step, each: &ForEach) {
        match each.reducer_class.as_ref().filter(|_| self.flow.at.progress.visit.reducing) {
            Some(reducer) => {
                // The reducer's payload is the state key under which it finds the results.
                let payload = Some(json(&each.key(&step.name)).get().into());
                self.enqueue(Job { payload, ..self.job(Kind::Reducer, reducer, 0) });
            }
            None => self.count_items(Vec::new(), Some(&HashSet::new())),
        }
    }

    pub fn refill_items(&mut self) {
        self.write(Write::ForgetFailedItems(self.visit()));
        self.ask(Ask::Items { refill: true });
    }

    pub fn item_failed(&mut self, job: &Job, failure: Failure) {
        record(job, Err(failure.message), self.out);
    }

    /// Finishes or fails the step if the results decide it. Otherwise it resets the tally and, given `live`, queues
    /// each item that has neither a result nor a job.
    pub fn count_items(&mut self, results: Vec<BranchResult>, live: Option<&HashSet<u32>>) {
        self.with_items(|turn, step, each, items| {
            let tally = tally(each, items.len(), &results);
            if tally.successes <= 0 {
                let succeeded = results.iter().filter(|ended| ended.result.is_ok()).count();
                let cost = succeeded as u64 * options::cost(turn.flow, &each.class, 0);
                return turn.join_items(each, aggregate(step, each, items, &results), cost);
            }
            if tally.failures < 0 {
                return turn.give_up_items(each, items.len(), &results);
            }
            turn.write(Write::SetTally(turn.visit(), tally));
            let Some(live) = live else { return };
            let ended: HashSet<u32> = results.iter().map(|ended| ended.branch).collect();
            let is_missing = |branch: &u32| !ended.contains(branch) && !live.contains(branch);
            for (branch, item) in (0..).zip(items).filter(|(branch, _)| is_missing(branch)) {
                let mut job = turn.job(Kind::Item, &each.class, branch);
                if step.compensation.is_some() {
                    job.extras_mut().may_outlast_step = true;
                }
                // Unless all must succeed, claim items alone: any result may make the rest unnecessary.
                let alone = job.alone || each.mode != Mode::All || item.get().len() > BULKY_BYTES;
                turn.enqueue(Job { payload: Some(item.get().into()), alone, ..job });
            }
        });
    }

    fn give_up_items(&mut self, each: &ForEach, total: usize, results: &[BranchResult]) {
        let last = results.iter().rev().find_map(|ended| Some((ended.job, ended.result.as_ref().err()?)));
        let needed = each.mode.needed(total, each.quorum);
        let failure = match last {
            Some((_, message)) if each.mode == Mode::All => Failure::new(message),
            Some((_, message)) => {
                self.step_failure(format!("{needed} of {total} items must succeed, and too many failed: {message}"))
            }
            None => self.step_failure(format!("It needs a quorum of {needed} to succeed, and has only {total} items.")),
        };
        self.fail(failure, last.map(|(job, _)| job));
    }

    fn join_items(&mut self, each: &ForEach, output: State, cost: u64) {
        if self.expire_if_overdue() {
            return;
        }
        let reduces = each.reducer_class.is_some();
        let mut entry = self.step_entry(if reduces { Logged::ItemsJoined } else { Logged::StepCompleted });
        if let Err(failure) = self.absorb(&mut entry, &output, cost, !reduces) {
            return self.fail(failure, None);
        }
        self.log(entry);
        if each.mode != Mode::All {
            self.write(Write::DropJobs(self.visit(), self.drop_reason()));
        }
        self.write(Write::ClearTally(self.flow.id));
        if reduces {
            self.next_visit();
            self.flow.at.progress.visit.reducing = true;
            self.open();
        } else {
            self.leave_for(self.flow.at.step + 1);
        }
    }

    /// The step's output so far, if any of its items has succeeded.
    pub fn partial_result(&self, results: &[BranchResult]) -> Option<State> {
        let step = self.flow.step()?;
        let StepKind::ForEach(each) = &step.kind else { return None };
        let items = self.items(&each.items_key).unwrap_or_default();
        let has_worked =
            self.flow.at.progress.visit.has_refused_part || results.iter().any(|ended| ended.result.is_ok());
        has_worked.then(|| aggregate(step, each, &items, results))
    }

    /// Continues the clean-up of a workflow that ended during a `for_each`. The items that succeeded are compensated.
    pub fn items_ended_late(&mut self, results: Vec<BranchResult>) {
        if let Some(output) = self.partial_result(&results) {
            self.note_late_step(&output);
        }
        self.flow.at.progress.visit.undoable = true;
        self.ask(Ask::NextUndo);
    }
}
