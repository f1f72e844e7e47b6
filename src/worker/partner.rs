//! A second connection, on which part of a large group is committed at the same time as the rest.
//!
//! A database runs each connection on one processor, and that is what bounds a backlog. To the database the two are
//! like two workers, except that only the first takes jobs from the queues, which so keep their order.

use std::time::{Duration, Instant};

use super::Orders;
use super::exchange::{Claims, Exchange, Memory};
use super::lineup::Lineup;
use super::room::Room;
use super::task::Done;
use crate::model::{Error, Fault, Kind, Outcome, Result, Topics};
use crate::store::connection::server_status;
use crate::store::{Store, Timeouts};

/// A smaller share would not earn its own commit.
const SMALLEST_SHARE: usize = 48;
/// Connections are scarce, so it is kept only for as long as a backlog lasts.
const IDLE_LIMIT: Duration = Duration::from_millis(500);
/// The first connection waits for it, and meanwhile renews no lease and watches no deadline.
const PATIENCE: Duration = Duration::from_millis(500);
/// If the server has none to spare, or this one has failed, the worker makes do for so long.
const ABSTINENCE: Duration = Duration::from_mins(1);

pub struct Partner {
    store: Store,
    lineup: Lineup,
    memory: Memory,
    /// The part of a group that it takes. It follows which of the two was done first.
    share: f64,
    used: Instant,
    refused: Option<Instant>,
}

/// Its order among the others has no bearing on any result.
fn is_independent(done: &Done) -> bool {
    matches!(done.report.outcome, Outcome::Returned(_))
        && matches!(done.report.job.kind, Kind::Job | Kind::Step | Kind::Item)
}

impl Partner {
    pub fn new(orders: &Orders) -> Self {
        let lease = orders.settings.lease;
        Self {
            store: Store::with_timeouts(&orders.site, Timeouts { idle: Some(lease), reply: PATIENCE.min(lease / 5) }),
            lineup: Lineup::of_successors(),
            memory: Memory::default(),
            share: 0.5,
            used: Instant::now(),
            refused: None,
        }
    }

    pub fn rest_if_idle(&mut self) {
        if self.used.elapsed() > IDLE_LIMIT {
            self.store.db.disconnect();
        }
    }

    /// Runs the exchange on `store`, and takes some of its results off it if that pays. If either part fails, the other
    /// is as a commit whose reply was lost.
    pub fn share(&mut self, store: &mut Store, mut first: Exchange) -> Result<Option<Claims>> {
        let Some((count, room)) = self.offer(store, &first) else { return first.run(store) };
        let results;
        (first.results, results) = first.results.split_at(first.results.len() - count);
        let steps = results.iter().filter(|done| done.report.job.kind == Kind::Step);
        let reserved = room.fitting(steps.map(|done| first.speeds.usual(&done.report.job.handler)));
        (first.room, first.idle) = (Some(room - reserved), false);
        // It hears no bell, so it looks each time.
        self.lineup.expect_jobs();
        let (lineup, memory) = (&mut self.lineup, &mut self.memory);
        let second = Exchange { results, room: Some(reserved), lineup, memory, lease: None, on_desk: None, ..first };

        let began = Instant::now();
        let timed = |exchange: Exchange, store: &mut Store| (exchange.run(store), began.elapsed().as_secs_f64());
        let ((ours, our_time), (theirs, their_time)) =
            super::process::both(|| timed(first, store), || timed(second, &mut self.store))?;
        self.used = Instant::now();
        store.wakeups.extend(self.store.wakeups.drain());
        let theirs = theirs.map_err(|error| match error {
            // Whether the database is away is for the first connection to find.
            Error::Database(Fault::Unavailable, message) => {
                self.refused = Some(Instant::now());
                Error::Database(Fault::Contention, message)
            }
            other => other,
        });
        self.share = (self.share + (our_time - their_time) / (our_time + their_time) / 4.0).clamp(0.2, 0.9);
        Ok(ours?.zip(theirs?).map(|(ours, theirs)| ours.and(theirs)))
    }

    /// How many of the last results it takes.
    fn offer(&mut self, store: &mut Store, first: &Exchange) -> Option<(usize, Room)> {
        // Listeners hear of outcomes in the order in which they happened.
        let in_flow = first.on_desk.is_none()
            && !first.lineup.may_have_callbacks
            && first.orders.settings.actions == Topics::NONE;
        if !in_flow || first.results.len() < 2 * SMALLEST_SHARE || !first.results.iter().all(is_independent) {
            return None;
        }
        let room = first.room.filter(|_| self.refused.is_none_or(|when| when.elapsed() > ABSTINENCE))?;
        self.rest_if_idle();
        if !self.store.db.is_connected() {
            let opens = store.run_once(|store| server_status::has_connections_to_spare(&mut store.db)) == Ok(true)
                && self.store.run_once(|_| Ok(())).is_ok();
            self.refused = (!opens).then(Instant::now);
        }
        self.refused.is_none().then_some(((first.results.len() as f64 * self.share) as usize, room))
    }
}
