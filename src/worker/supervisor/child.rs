use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::Role;

/// A worker process.
pub struct Child {
    pub pid: Pid,
    pub token: u64,
    pub role: Role,
    /// It has booted and reached the database.
    pub ready: bool,
    pub told_to_stop: bool,
}

pub enum Ending {
    Clean,
    /// With the cause, as the log is to show it.
    Crash(String),
}

impl Child {
    /// Has it finish its job and end.
    pub fn stop(&mut self) {
        if !std::mem::replace(&mut self.told_to_stop, true) {
            // If it has ended already, `ending` says so.
            let _ = kill(self.pid, Signal::SIGTERM);
        }
    }

    pub fn ending(&self) -> Option<Ending> {
        match waitpid(self.pid, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::Exited(_, 0)) | Err(Errno::ECHILD) => Some(Ending::Clean),
            Ok(WaitStatus::Exited(_, status)) => {
                Some(Ending::Crash(format!("The worker process ended with exit status {status}.")))
            }
            Ok(WaitStatus::Signaled(_, signal, _)) => {
                let meaning = if signal == Signal::SIGSEGV { ", a segmentation fault" } else { "" };
                Some(Ending::Crash(format!(
                    "The worker process was killed by signal {} ({signal}{meaning}).",
                    signal as i32
                )))
            }
            _ => None,
        }
    }
}
