//! Threads, signals and child processes.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Once;
use std::thread::JoinHandle;
use std::time::Duration;

use nix::sys::pthread::{Pthread, pthread_kill, pthread_self};
use nix::sys::signal::{self, SaFlags, SigAction, SigHandler, SigSet, SigmaskHow, Signal};
use nix::unistd::{ForkResult, Pid, getpid, getppid};

use crate::model::{Error, Result};

fn failed(what: &str) -> impl Fn(std::io::Error) -> Error {
    move |error| Error::Refused(format!("Could not start {what}: {error}"))
}

/// With all signals blocked, so that they keep going to the thread that PHP expects them on.
pub fn spawn_thread(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let before = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK);
    let thread = std::thread::Builder::new().name(name.to_owned()).spawn(work);
    let _ = before.map(|mask| mask.thread_set_mask());
    thread.map_err(failed("a thread"))
}

/// Runs `beside` on a thread of its own while `here` runs. That thread blocks the signals that this one does.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> Result<(A, B)> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, beside).map_err(failed("a thread"))?;
        Ok((here(), thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    })
}

/// A thread that can be woken from `sleep()`.
#[derive(Clone, Copy)]
pub struct Sleeper(Pthread);

impl Sleeper {
    pub fn current() -> Self {
        Self(pthread_self())
    }

    /// The thread must still exist.
    pub fn wake(self) {
        extern "C" fn do_nothing(_: i32) {}
        let action = SigAction::new(SigHandler::Handler(do_nothing), SaFlags::empty(), SigSet::empty());
        // SAFETY: the handler does nothing, and SIGURG is otherwise ignored.
        let _ = unsafe { signal::sigaction(Signal::SIGURG, &action) };
        let _ = pthread_kill(self.0, Signal::SIGURG);
    }
}

/// What a worker tells its supervisor once it has booted. Real-time signals queue, so none is lost.
fn ready_signal() -> i32 {
    libc::SIGRTMIN() + 1
}

pub fn announce_ready() {
    // SAFETY: a plain system call. The parent is the supervisor, or this process would have been killed with it.
    unsafe { libc::kill(getppid().as_raw(), ready_signal()) };
}

/// Asks the supervisor that started this process to stop.
pub fn stop_parent() {
    let _ = signal::kill(getppid(), Signal::SIGTERM);
}

/// Holds SIGTERM and SIGINT back until they are asked for. A signal handler would cut a job's `sleep()` short.
pub struct StopSignals {
    set: libc::sigset_t,
    before: SigSet,
    arrived: Cell<bool>,
}

impl StopSignals {
    /// A supervisor also hears its children end, and say that they are ready.
    pub fn hold(supervising: bool) -> Self {
        static CHILDREN: Once = Once::new();
        extern "C" fn release_in_child() {
            let _ = SigSet::from_iter([Signal::SIGTERM, Signal::SIGINT]).thread_unblock();
        }
        // SAFETY: the handler makes one system call, which is allowed after a fork. Without it, the programs
        // that a job starts would be deaf to these signals.
        CHILDREN.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(release_in_child)) });

        let mut set = *SigSet::from_iter([Signal::SIGTERM, Signal::SIGINT]).as_ref();
        let before = SigSet::thread_get_mask().unwrap_or(SigSet::empty());
        // SAFETY: `set` is initialized, and outlives the calls.
        unsafe {
            if supervising {
                libc::sigaddset(&mut set, libc::SIGCHLD);
                libc::sigaddset(&mut set, ready_signal());
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
        }
        Self { set, before, arrived: Cell::new(false) }
    }

    /// Waits for any held signal. Returns the process that said it is ready, if that is what came.
    pub fn wait(&self, timeout: Duration) -> Option<Pid> {
        let timeout = *nix::sys::time::TimeSpec::from(timeout).as_ref();
        // SAFETY: all pointers are to live values, a zeroed `siginfo_t` is valid, and a sent signal has a sender.
        let (number, sender) = unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            (libc::sigtimedwait(&self.set, &mut info, &timeout), info.si_pid())
        };
        self.arrived.set(self.arrived.get() || number == libc::SIGTERM || number == libc::SIGINT);
        (number == ready_signal()).then(|| Pid::from_raw(sender))
    }

    /// Whether a wait has met SIGTERM or SIGINT.
    pub fn seen(&self) -> bool {
        self.arrived.get()
    }

    pub fn arrived(&self) -> bool {
        self.wait(Duration::ZERO);
        self.seen()
    }
}

impl Drop for StopSignals {
    fn drop(&mut self) {
        // What is still pending was meant for the worker, which is stopping anyway.
        for _ in 0..4 {
            while self.wait(Duration::ZERO).is_some() {}
        }
        let _ = self.before.thread_set_mask();
    }
}

/// Runs in a new child. It makes only system calls, as the time between a fork and an exec demands.
fn become_child(parent: Pid) -> std::io::Result<()> {
    SigSet::empty().thread_set_mask()?;
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
    if getppid() != parent {
        exit_now(1);
    }
    Ok(())
}

/// Starts a program that is killed when this process ends.
pub fn execute(mut command: Command) -> Result<Pid> {
    let parent = getpid();
    // SAFETY: see `become_child`.
    unsafe { command.pre_exec(move || become_child(parent)) };
    // The supervisor waits for it by its id.
    command.spawn().map(|child| Pid::from_raw(child.id() as i32)).map_err(failed("a worker"))
}

/// Runs `work` in a copy of this process, which is killed when this one ends. No other thread may be running.
pub fn fork(work: impl FnOnce() -> i32) -> Result<Pid> {
    let parent = getpid();
    // SAFETY: the caller has no other thread, so the child may do all that the parent could.
    match unsafe { nix::unistd::fork() }.map_err(|errno| failed("a worker")(errno.into()))? {
        ForkResult::Parent { child } => Ok(child),
        ForkResult::Child => {
            fastrand::seed(fastrand::u64(..) ^ u64::from(std::process::id()));
            exit_now(become_child(parent).map_or(1, |()| work()))
        }
    }
}

/// Runs no destructor, which in a forked child would close what the parent still uses.
pub fn exit_now(status: i32) -> ! {
    // SAFETY: it ends the process, and has no preconditions.
    unsafe { libc::_exit(status) }
}
