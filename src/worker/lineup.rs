//! Which jobs a worker claims next: some from its queues, and some that its own results have just created.

use std::collections::HashMap;
use std::time::Duration;

use itertools::Itertools;

use super::Deliveries;
use super::desk::Intake;
use super::lookout::Lookout;
use super::opening::Opening;
use super::room::{MOST_JOBS, Room};
use super::speeds::Speeds;
use super::turnstile::Turnstile;
use crate::engine::Ledger;
use crate::engine::jobs::gates;
use crate::model::{Claim, DELIVERY_PRIORITY, Job, Kind, Result, Settings, WorkerId, WorkflowId, same_queue};
use crate::store::tables::jobs;
use crate::store::{Store, wake};

/// A fast workflow's next step goes ahead of its equals in the queue, which spares a claim. After so many it queues.
const LONGEST_STREAK: u32 = 32;

pub struct Lineup {
    pub lookout: Lookout,
    pub may_have_callbacks: bool,
    pub may_have_jobs: bool,
    pub may_have_deliveries: bool,
    deliveries: Deliveries,
    /// How many queued jobs to read at a time. It follows how many could be taken.
    reach: usize,
    /// Otherwise it claims only what its own results create.
    takes_queued: bool,
}

/// The occasion of one pick.
pub struct Pick<'a> {
    pub opening: &'a Opening<'a>,
    pub speeds: &'a Speeds,
    pub intake: Intake,
    pub idle: bool,
    pub room: Option<Room>,
    pub worker: WorkerId,
    pub settings: &'a Settings,
}

#[derive(Default)]
pub struct Picked {
    /// Those that were taken from a queue. The others are in the ledger, marked as claimed.
    pub queued: Vec<Job>,
    pub streaks: HashMap<WorkflowId, u32>,
}

struct Candidate {
    rank: Rank,
    standing: Standing,
    expected: Option<Duration>,
    /// Into the queued jobs or the ledger's new ones.
    index: usize,
}

/// The order among jobs of one rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// It follows a fast step, and can be grouped only once it has been measured, alone.
    Unmeasured,
    Streak,
    Queued,
    New,
}

/// The queue's place in the worker's list, then the priority. Lower goes first.
pub type Rank = (usize, u8);

pub fn rank(queue: usize, priority: u8) -> Rank {
    (queue, u8::MAX - priority)
}

impl Lineup {
    pub fn new(deliveries: Deliveries) -> Self {
        Self {
            lookout: Lookout::default(),
            may_have_callbacks: true,
            may_have_jobs: true,
            may_have_deliveries: false,
            deliveries,
            reach: 1,
            takes_queued: true,
        }
    }

    pub fn of_successors() -> Self {
        Self { may_have_callbacks: false, takes_queued: false, ..Self::new(Deliveries::Never) }
    }

    pub fn expect_jobs(&mut self) {
        self.may_have_jobs = true;
        self.lookout.expect_jobs();
    }

    /// Notes the jobs that the present or last piece of work has added.
    pub fn expect_announced(&mut self, store: &Store) {
        for queue in &store.wakeups {
            self.expect_jobs();
            self.may_have_callbacks |= wake::may_be_callbacks(queue);
        }
    }

    pub fn may_find_work(&self, intake: Intake) -> bool {
        self.may_find_own_work(intake) || (self.may_have_deliveries && intake <= Intake::Callbacks)
    }

    fn may_find_own_work(&self, intake: Intake) -> bool {
        let callbacks = self.may_have_callbacks && intake <= Intake::Callbacks;
        self.deliveries != Deliveries::Only && (callbacks || (self.may_have_jobs && intake == Intake::Everything))
    }

    pub fn pick(&mut self, store: &mut Store, ledger: &mut Ledger, pick: &Pick) -> Result<Picked> {
        let mut picked = Picked::default();
        if self.deliveries != Deliveries::Only {
            picked = self.pick_own_work(store, ledger, pick)?;
        }
        // What a result sets off is not all known yet, and must go first.
        let is_free = || pick.idle && pick.opening.ours.iter().all(|done| done.report.job.kind == Kind::Webhook);
        if self.may_have_deliveries
            && pick.intake <= Intake::Callbacks
            && !self.may_find_own_work(pick.intake)
            && is_free()
        {
            picked.queued = jobs::lock_callback(store, DELIVERY_PRIORITY, true)?;
            self.may_have_deliveries = !picked.queued.is_empty();
            record(store, &mut picked.queued, Claim { worker: pick.worker, grouped: false })?;
        }
        Ok(picked)
    }

    fn pick_own_work(&mut self, store: &mut Store, ledger: &mut Ledger, pick: &Pick) -> Result<Picked> {
        let mut picked = Picked::default();
        let Some(room) = pick.room.filter(|_| pick.intake != Intake::Nothing) else { return Ok(picked) };
        let mut claim = Claim { worker: pick.worker, grouped: false };
        // A callback runs alone and ahead of all else, so nothing is claimed until the desk is clear for it.
        if let Some(callback) = ledger.new_jobs().iter_mut().find(|job| job.kind.is_callback()) {
            pick.idle.then(|| callback.claim(claim));
            return Ok(picked);
        }
        if self.may_have_callbacks && !pick.idle {
            return Ok(picked);
        }
        if self.may_have_callbacks {
            picked.queued = jobs::lock_callback(store, 0, pick.settings.has_wordpress)?;
            self.may_have_callbacks = !picked.queued.is_empty();
        }
        if picked.queued.is_empty() && pick.intake == Intake::Everything && room.jobs > 0 {
            let mut turnstile = Turnstile::new(pick.settings);
            let mut line = Self::own_candidates(ledger, pick, &mut picked.streaks);
            let (mut queued, parked) = self.add_queued(store, pick, &mut turnstile, &mut line, room.jobs)?;
            // As many fast ones as there is room for, or one of any kind for an idle worker.
            let fast = room.fitting(line.iter().map_while(|candidate| candidate.expected)).jobs;
            let taken = &line[..fast.max(usize::from(pick.idle)).min(line.len())];
            claim.grouped = !pick.idle || taken.len() > 1;
            self.may_have_jobs = !line.is_empty() || parked || pick.opening.remembered;

            let (from_queue, own): (Vec<&Candidate>, Vec<_>) =
                taken.iter().partition(|candidate| candidate.standing == Standing::Queued);
            if from_queue.len() < queued.len() && !parked {
                self.reach = from_queue.len().max(1);
            } else if parked || from_queue.last().is_some_and(|candidate| candidate.expected.is_some()) {
                self.reach = (self.reach * 4).min(MOST_JOBS);
            }
            own.iter().for_each(|candidate| ledger.new_jobs()[candidate.index].claim(claim));
            queued.truncate(from_queue.len());
            queued.iter().try_for_each(|job| turnstile.let_through(store, job))?;
            picked.queued = queued;
        }
        record(store, &mut picked.queued, claim)?;
        Ok(picked)
    }

    /// One that must pass a gate is left to be found in its queue.
    fn own_candidates(ledger: &mut Ledger, pick: &Pick, streaks: &mut HashMap<WorkflowId, u32>) -> Vec<Candidate> {
        let fast = pick
            .opening
            .ours
            .iter()
            .filter(|done| done.streak < LONGEST_STREAK && pick.speeds.is_proven(&done.report.job.handler));
        streaks.extend(fast.filter_map(|done| Some((done.report.job.workflow()?, done.streak + 1))));
        let now = ledger.now;
        let due = ledger
            .new_jobs()
            .iter()
            .enumerate()
            .filter(|(_, job)| job.available_at <= now && gates::of_row(job, pick.settings).is_empty());
        let candidates = due.filter_map(|(index, job)| {
            let queue = pick.opening.fronts.iter().position(|(queue, _)| same_queue(queue, &job.queue))?;
            let expected = pick.speeds.groupable(job);
            let follows_fast = job.workflow().is_some_and(|id| streaks.contains_key(&id));
            let standing = match expected {
                Some(_) if follows_fast => Standing::Streak,
                None if follows_fast && !job.alone && !pick.speeds.is_slow(&job.handler) => Standing::Unmeasured,
                _ => Standing::New,
            };
            Some(Candidate { rank: rank(queue, job.priority), standing, expected, index })
        });
        candidates.take(MOST_JOBS).collect()
    }

    /// Locks the jobs at the front of the queues, and puts the whole line in order. Also says whether any were parked.
    fn add_queued(
        &self,
        store: &mut Store,
        pick: &Pick,
        turnstile: &mut Turnstile,
        line: &mut Vec<Candidate>,
        room: usize,
    ) -> Result<(Vec<Job>, bool)> {
        let ahead = line.iter().filter(|candidate| candidate.standing < Standing::Queued).count();
        // Always one, to see whether something more urgent waits.
        let wanted = room.saturating_sub(ahead).clamp(1, self.reach);
        let (mut queued, mut read) = (Vec::new(), 0);
        for (place, (queue, front)) in pick.opening.fronts.iter().enumerate() {
            let Some(front) = front.filter(|_| read < wanted) else { continue };
            if !self.takes_queued {
                // It stands for all that waits there, and nothing behind it is taken.
                let rank = rank(place, front.priority());
                line.push(Candidate { rank, standing: Standing::Queued, expected: None, index: 0 });
                continue;
            }
            let next = jobs::lock_next(store, queue, front, wanted - read)?;
            read += next.len();
            for (job, gated) in turnstile.screen(store, next)? {
                let expected = pick.speeds.groupable(&job).filter(|_| !gated);
                line.push(Candidate {
                    rank: rank(place, job.priority),
                    standing: Standing::Queued,
                    expected,
                    index: queued.len(),
                });
                queued.push(job);
            }
        }
        line.sort_by_key(|candidate| (candidate.rank, candidate.standing));
        // More may wait behind the last one read, and nothing may pass those.
        if read == wanted {
            line.truncate(
                line.iter().rposition(|candidate| candidate.standing == Standing::Queued).map_or(0, |last| last + 1),
            );
        }
        let parked = read > queued.len();
        Ok((queued, parked))
    }
}

fn record(store: &mut Store, queued: &mut [Job], claim: Claim) -> Result<()> {
    queued.iter_mut().for_each(|job| job.claim(claim));
    jobs::claim(store, &queued.iter().map(|job| job.id).collect_vec(), claim)
}
