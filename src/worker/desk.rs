//! Where a worker's threads hand jobs and results to each other.

use std::collections::{HashSet, VecDeque};
use std::mem::take;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::room::Room;
use super::speeds::FAST;
use super::task::{Done, Task};
use crate::model::{Job, JobId, Outcome, Policy, Report, Result};

/// After this long in one handler, the jobs behind it go back for other workers.
const TURNED_SLOW: Duration = Duration::from_millis(25);

/// Which jobs the worker still takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Intake {
    #[default]
    Everything,
    Callbacks,
    Nothing,
}

pub(super) struct Running {
    pub job: Job,
    since: Instant,
    grouped: bool,
    pub limit: Option<Limit>,
    pub policy: Option<Arc<Policy>>,
}

#[derive(Clone, Copy)]
pub struct Limit {
    pub seconds: u64,
    pub at: Instant,
    pub passed: bool,
}

#[derive(Default)]
pub(super) struct Board {
    ready: VecDeque<Task>,
    pub running: Option<Running>,
    finished: Vec<Done>,
    /// The pump holds results that it has not committed.
    committing: bool,
    /// Nothing starts until all results are committed.
    barrier: bool,
    /// Rises whenever grouped jobs are called back, which also voids those being claimed just then.
    recalls: u64,
    intake: Intake,
    lease_until: Option<Instant>,
    rung: Option<Rung>,
    turned_slow: Option<JobId>,
    /// The pump is to think again about what it waits for.
    nudged: bool,
    closing: bool,
    /// How the pump ended, once it has.
    over: Option<Result<()>>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Rung {
    Jobs,
    Callbacks,
}

/// The desk as the pump finds it.
pub(super) struct View {
    pub intake: Intake,
    /// Nothing is running or waiting to, so a job of any kind may be claimed.
    pub idle: bool,
    /// For more fast jobs, if it holds no others.
    pub room: Option<Room>,
    pub turned_slow: Option<JobId>,
    pub recalls: u64,
    pub rung: Option<Rung>,
    pub closing: bool,
}

#[derive(Default)]
pub struct Desk {
    pub(super) board: Mutex<Board>,
    for_runner: Condvar,
    for_pump: Condvar,
}

impl Board {
    fn give_back(&mut self, which: impl Fn(&Task) -> bool) {
        let (back, kept): (VecDeque<_>, _) = take(&mut self.ready).into_iter().partition(which);
        self.ready = kept;
        self.finished.extend(back.into_iter().map(|task| task.ended(Outcome::NotRun)));
    }

    fn recall(&mut self) {
        self.recalls += 1;
        self.give_back(Task::is_grouped);
    }

    fn note_slow_handler(&mut self) {
        if let Some(running) =
            self.running.as_mut().filter(|running| running.grouped && running.since.elapsed() >= TURNED_SLOW)
        {
            running.grouped = false;
            self.turned_slow = Some(running.job.id);
            self.recall();
        }
    }

    fn is_idle(&self) -> bool {
        self.running.is_none() && self.ready.is_empty()
    }

    fn refuses(&self, task: &Task, now: Instant) -> bool {
        let unwanted = self.intake > if task.job.kind.is_callback() { Intake::Callbacks } else { Intake::Everything };
        // After a freeze or an outage, the job may be another worker's by now.
        unwanted || task.start_by.is_some_and(|by| by <= now) || self.lease_until.is_some_and(|until| until <= now)
    }
}

/// For the thread that runs handlers.
impl Desk {
    /// Waits for the next task. `None` once the pump has ended, or `should_stop` says so.
    pub(super) fn next(&self, mut should_stop: impl FnMut() -> bool) -> Option<Task> {
        let mut board = self.board.lock();
        while board.over.is_none() && board.intake != Intake::Nothing {
            let Some(task) = (!board.barrier).then(|| board.ready.pop_front()).flatten() else {
                self.for_runner.wait_for(&mut board, Duration::from_millis(50));
                if should_stop() {
                    break;
                }
                continue;
            };
            let since = Instant::now();
            if board.refuses(&task, since) {
                board.finished.push(task.ended(Outcome::NotRun));
                self.for_pump.notify_one();
                continue;
            }
            board.running =
                Some(Running { job: task.job.clone(), since, grouped: task.is_grouped(), limit: None, policy: None });
            return Some(task);
        }
        None
    }

    /// True if the job was claimed alone. The pump is then not woken, and the caller must see to the result.
    #[must_use]
    pub(super) fn finish(&self, done: Done, intake: Intake) -> bool {
        let mut board = self.board.lock();
        // The watchdog may have given up on it.
        let Some(running) = board.running.take() else { return false };
        // A failure hook is given the very exception, so this worker must be clear to take it.
        let hooked = done.report.outcome.failure().is_some() && !done.report.job.extras().callbacks.is_empty();
        let slow = done.effort >= FAST || hooked;
        board.finished.push(done);
        board.barrier |= slow || !running.grouped;
        if slow {
            board.recall();
        }
        if intake > board.intake {
            board.intake = intake;
        }
        if running.grouped {
            self.for_pump.notify_one();
        }
        !running.grouped
    }

    /// Wakes the pump, unless all there is is one job that was claimed alone, which needs no watching.
    pub(super) fn nudge(&self) {
        let mut board = self.board.lock();
        if !board.finished.is_empty() || board.ready.len() != 1 || board.ready[0].is_grouped() {
            board.nudged = true;
            self.for_pump.notify_one();
        }
    }

    /// Limits the running handler to so many more seconds, or not at all for zero.
    pub fn limit_time(&self, seconds: u64, policy: Option<&Arc<Policy>>) {
        if let Some(running) = &mut self.board.lock().running {
            let at = Instant::now().checked_add(Duration::from_secs(seconds)).filter(|_| seconds > 0);
            running.limit = at.map(|at| Limit { seconds, at, passed: false });
            running.policy = policy.cloned().or(running.policy.take());
        }
    }

    /// Puts back a limit that was lifted, unless the present one has been passed.
    pub fn restore_limit(&self, limit: Option<Limit>) {
        if let Some(running) =
            self.board.lock().running.as_mut().filter(|running| !running.limit.is_some_and(|limit| limit.passed))
        {
            running.limit = limit;
        }
    }

    /// Ends the limit, and returns it. No interruption comes after this.
    pub fn lift_limit(&self) -> Option<Limit> {
        self.board.lock().running.as_mut()?.limit.take()
    }

    /// Lets a handler that asks the database see what ran before it. In an outage it waits in vain, so not for long.
    pub fn await_commit(&self) {
        let mut board = self.board.lock();
        // It may be about to dispatch a job or pause a queue, and not every worker has a bell.
        board.rung = board.rung.or(Some(Rung::Jobs));
        let pending = |board: &mut Board| (board.committing || !board.finished.is_empty()) && board.over.is_none();
        self.for_runner.wait_while_for(&mut board, pending, Duration::from_secs(10));
    }

    /// A handler has changed what may run, so the jobs behind it must be claimed afresh.
    pub fn recall(&self) {
        self.board.lock().recall();
        self.for_pump.notify_one();
    }

    /// Gives back what has not started, and has the pump commit and end. A job still running ends with `outcome`.
    pub(super) fn close(&self, outcome: impl FnOnce() -> Outcome) {
        let mut board = self.board.lock();
        if let Some(running) = board.running.take() {
            let report = Report {
                took: running.since.elapsed(),
                policy: running.policy,
                holds: true,
                ..Report::new(running.job, outcome())
            };
            board.finished.push(Done { effort: report.took, report, state: None, streak: 0 });
        }
        (board.closing, board.intake) = (true, Intake::Nothing);
        board.give_back(|_| true);
        self.for_pump.notify_one();
    }

    pub(super) fn await_end(&self) -> Result<()> {
        let mut board = self.board.lock();
        self.for_runner.wait_while(&mut board, |board| board.over.is_none());
        board.over.clone().unwrap_or(Ok(()))
    }
}

/// For the pump and the watchdog.
impl Desk {
    /// Waits until there is something to commit or to claim, or until `until`.
    pub(super) fn await_need(&self, until: Instant, may_find_work: bool) {
        let mut board = self.board.lock();
        loop {
            board.note_slow_handler();
            let hungry = board.is_idle() && (may_find_work || board.rung.is_some());
            let has_news = !board.finished.is_empty() || board.turned_slow.is_some() || take(&mut board.nudged);
            let now = Instant::now();
            if hungry || has_news || board.closing || now >= until {
                return;
            }
            let watching = !board.ready.is_empty() || board.running.as_ref().is_some_and(|running| running.grouped);
            self.for_pump.wait_until(&mut board, if watching { until.min(now + TURNED_SLOW / 3) } else { until });
        }
    }

    /// Moves the results into `results`.
    pub(super) fn collect(&self, results: &mut Vec<Done>) -> View {
        let mut board = self.board.lock();
        results.append(&mut board.finished);
        board.committing = !results.is_empty();
        let flowing = board.running.as_ref().is_none_or(|running| running.grouped && running.since.elapsed() < FAST);
        let room = (flowing && board.ready.iter().all(Task::is_grouped))
            .then(|| Room::beside(board.ready.iter().map(|task| task.expected)));
        View {
            intake: board.intake,
            idle: board.is_idle(),
            room,
            turned_slow: board.turned_slow.take(),
            recalls: board.recalls,
            rung: board.rung.take(),
            closing: board.closing,
        }
    }

    /// The results last collected are committed, and these tasks claimed. `doomed` are those that may not start.
    pub(super) fn deliver(&self, tasks: Vec<Task>, doomed: Vec<Task>, recalls: u64) {
        let mut board = self.board.lock();
        board.committing = false;
        board.barrier &= !board.finished.is_empty();
        board.finished.extend(doomed.into_iter().map(|task| task.ended(Outcome::NotRun)));
        board.ready.extend(tasks);
        if board.closing {
            board.give_back(|_| true);
        } else if board.recalls != recalls || board.running.as_ref().is_some_and(|running| !running.grouped) {
            board.give_back(Task::is_grouped);
        }
        self.for_runner.notify_all();
    }

    pub(super) fn held(&self) -> HashSet<JobId> {
        let board = self.board.lock();
        let jobs = board.ready.iter().map(|task| &task.job).chain(board.finished.iter().map(|done| &done.report.job));
        jobs.chain(board.running.as_ref().map(|running| &running.job)).map(|job| job.id).collect()
    }

    pub(super) fn has_results(&self) -> bool {
        !self.board.lock().finished.is_empty()
    }

    pub(super) fn extend_lease(&self, until: Instant) {
        self.board.lock().lease_until = Some(until);
    }

    /// Other workers have its jobs now.
    pub(super) fn lose_lease(&self) {
        self.board.lock().ready.clear();
    }

    /// Lets the running handler finish, and starts no other.
    pub(super) fn stop_intake(&self) {
        self.board.lock().intake = Intake::Nothing;
        self.for_runner.notify_all();
    }

    pub(super) fn ring(&self, rung: Rung) {
        let mut board = self.board.lock();
        if board.rung < Some(rung) {
            board.rung = Some(rung);
        }
        self.for_pump.notify_one();
    }

    pub(super) fn end(&self, result: Result<()>) {
        self.board.lock().over = Some(result);
        self.for_runner.notify_all();
    }

    pub(super) fn is_closing(&self) -> bool {
        self.board.lock().closing
    }

    pub(super) fn has_ended(&self) -> bool {
        self.board.lock().over.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Claim;

    #[test]
    fn a_group_that_arrives_behind_a_slow_handler_goes_back() {
        let task = |id, grouped| Task {
            job: Job { id, claim: Some(Claim { worker: 1, grouped }), ..Job::default() },
            ..Task::default()
        };
        let (desk, mut results) = (Desk::default(), Vec::new());
        desk.deliver(vec![task(1, false)], Vec::new(), 0);
        desk.next(|| true).unwrap();

        // As when the claims of a commit that was in doubt are found.
        desk.deliver(vec![task(2, true), task(3, true)], Vec::new(), 0);

        desk.collect(&mut results);
        assert_eq!(results.iter().filter(|done| done.is_given_back()).count(), 2);
    }
}
