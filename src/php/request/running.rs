//! The workers that are running on this thread, and the job that each is in.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::slots::{self, Slots};
use crate::model::Job;
use crate::php::zend::frames::{self, Frame};
use crate::php::zend::throwable;
use crate::store::Site;
use crate::worker::{Crew, Desk, Task};

/// A worker that is running on this thread. A handler can start another, by a cancel or a flush.
struct Level {
    crew: Rc<Crew>,
    site: Site,
    job: Option<Job>,
    pid: u32,
    /// The call that started it, if that was in a Fiber. A handler can then suspend it, and let other code run.
    frame: Option<Frame>,
    slots: Slots,
}

/// The innermost worker that the running code is inside of. One in a suspended Fiber does not count.
fn innermost(levels: &mut [Level]) -> Option<&mut Level> {
    if levels.iter().all(|level| level.frame.is_none()) || frames::stack().next().is_none() {
        return levels.last_mut();
    }
    let in_fiber = frames::stack().find_map(|frame| levels.iter().position(|level| level.frame == Some(frame)));
    let index = in_fiber.or_else(|| levels.iter().rposition(|level| level.frame.is_none()))?;
    levels.get_mut(index)
}

fn with_innermost<R>(work: impl FnOnce(Option<&mut Level>) -> R) -> R {
    LEVELS.with_borrow_mut(|levels| work(innermost(levels)))
}

thread_local! {
    static LEVELS: RefCell<Vec<Level>> = RefCell::default();
}

/// Whether no worker is running on this thread.
pub fn is_outermost() -> bool {
    LEVELS.with_borrow(Vec::is_empty)
}

/// Records that `crew` is the innermost worker while `work` runs. A fatal error leaves it there for `abandon_all`.
pub fn within<T>(crew: &Rc<Crew>, site: Site, work: impl FnOnce() -> T) -> T {
    let (pid, frame) = (std::process::id(), frames::in_fiber());
    let level = Level { crew: crew.clone(), site, job: None, pid, frame, slots: Slots::new() };
    LEVELS.with_borrow_mut(|levels| levels.push(level));
    let result = work();
    // Workers in Fibers can end in any order.
    LEVELS.with_borrow_mut(|levels| levels.retain(|level| !Rc::ptr_eq(&level.crew, crew)));
    result
}

/// Ends the workers that a fatal error jumped out of.
pub fn abandon_all() {
    for level in LEVELS.take().into_iter().rev().filter(|level| level.pid == std::process::id()) {
        level.crew.finish(throwable::cause_of_death()).unwrap_or_else(crate::worker::say);
    }
}

pub fn set_current(task: &Task) {
    with_innermost(|level| level.map(|level| level.job = Some(task.job.clone())));
}

/// Works on the running worker's one value of a type, which must hold no PHP value. Outside a worker it is not kept.
pub fn slot<T: Default + 'static, R>(work: impl FnOnce(&mut T) -> R) -> R {
    with_innermost(|level| match level {
        Some(level) => slots::in_slot(&mut level.slots, work),
        None => work(&mut T::default()),
    })
}

/// The job that is running, and the site that it belongs to.
pub fn current() -> Option<(Job, Site)> {
    with_innermost(|level| level.and_then(|level| Some((level.job.clone()?, level.site.clone()))))
}

/// Whether a handler has forked this process.
pub fn is_forked() -> bool {
    LEVELS.with_borrow(|levels| levels.last().is_some_and(|level| level.pid != std::process::id()))
}

pub fn desk() -> Option<Arc<Desk>> {
    with_innermost(|level| level.map(|level| level.crew.desk.clone()))
}

/// Calls `act` on the desk of each worker in this process.
/// A handler's fork skips them: it has the desks, but not their threads.
fn each_desk(act: impl Fn(&Desk)) {
    LEVELS.with_borrow(|levels| {
        levels.iter().filter(|level| level.pid == std::process::id()).for_each(|level| act(&level.crew.desk))
    });
}

/// Waits until this thread's workers have committed their results, so that a handler sees those of the jobs before it.
pub fn await_commits() {
    each_desk(Desk::await_commit);
}

/// Has this thread's workers give back the jobs that they have claimed ahead, so that a handler's cancel or pause
/// also stops those.
pub fn recall_claims() {
    each_desk(Desk::recall);
}
