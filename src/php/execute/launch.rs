//! The two ways in which a supervisor gets its workers: by starting PHP afresh, and by forking.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use ext_php_rs::types::Zval;
use ext_php_rs::zend::{SapiGlobals, try_catch};
use nix::unistd::Pid;

use super::worker;
use crate::model::{Error, Result, VERSION};
use crate::php::binding;
use crate::php::request::site::Connection;
use crate::php::request::{host, running};
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::invoke;
use crate::store::Site;
use crate::worker::supervisor::{Launcher, Role};
use crate::worker::{Deliveries, Orders, Shift, process, say};

/// Tells a fresh process that it is a worker: its role, its token, and its supervisor's process id.
const BRIEF: &str = "QUEUETY_WORKER";
/// The version of the extension that the supervisor has loaded. Version 0.1.0 does not set it.
const SUPERVISOR_VERSION: &str = "QUEUETY_SUPERVISOR_VERSION";

/// How this process was started, as noted before any PHP code ran.
struct Start {
    at: Instant,
    directory: Option<PathBuf>,
    /// Read now, since a script can write its own title over them.
    arguments: Vec<OsString>,
    program: Option<PathBuf>,
}

static START: OnceLock<Start> = OnceLock::new();

pub fn note_start() {
    let line = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    let arguments = line
        .strip_suffix(b"\0")
        .unwrap_or(&line)
        .split(|&byte| byte == 0)
        .map(|part| OsStr::from_bytes(part).to_owned());
    let (directory, program) = (std::env::current_dir().ok(), std::env::current_exe().ok());
    START.get_or_init(|| Start { at: Instant::now(), directory, arguments: arguments.collect(), program });
}

/// This process's role and token, if a supervisor started it. A program that a job starts inherits the variable too,
/// but has another parent.
pub fn brief() -> Option<(Role, u64)> {
    let brief = std::env::var(BRIEF).ok()?;
    let [role, token, parent] = brief.split(' ').collect::<Vec<_>>().try_into().ok()?;
    (parent.parse() == Ok(std::os::unix::process::parent_id())).then_some((role.parse().ok()?, token.parse().ok()?))
}

/// A worker loads the extension that is installed now, but its supervisor keeps the one that it started with. After
/// an upgrade this stops the supervisor, so that its service starts it again.
pub fn stop_outdated_supervisor() -> Result<()> {
    let theirs = std::env::var(SUPERVISOR_VERSION).unwrap_or_else(|_| "0.1.0".into());
    if theirs == VERSION {
        return Ok(());
    }
    let error = Error::Incompatible(format!(
        "The extension is now version {VERSION}, but this command still runs version {theirs}, so it stops. Start it again."
    ));
    say(&error);
    process::stop_parent();
    Err(error)
}

pub fn work_as(role: Role, token: u64, queues: Vec<Arc<str>>, loaded: Option<Instant>) -> Res<()> {
    let endless = Shift::Endless { loaded: loaded.or(START.get().map(|start| start.at)).unwrap_or_else(Instant::now) };
    let (orders, deliveries) = match role {
        Role::Worker => (worker::orders(queues, endless)?, Deliveries::Never),
        Role::Helper => (worker::orders(Vec::new(), Shift::Drain { jobs: None, until: None })?, Deliveries::Never),
        Role::Courier => (worker::orders(Vec::new(), endless)?, Deliveries::Only),
    };
    worker::work(Orders { supervised: Some(token), deliveries, ..orders }, Vec::new()).map(drop)
}

/// Runs the same PHP, with the same options and script, on the arguments that a callback gives for each site.
pub struct Fresh<'a> {
    /// Returns a list of pairs: a site's `Connection`, and its workers' arguments.
    pub sites: &'a Zval,
}

impl Launcher for Fresh<'_> {
    fn sites(&mut self) -> Result<Vec<(String, Site)>> {
        let read = |pair: &Zval| {
            let mut parts = invoke::values(pair);
            let (connection, arguments) =
                parts.next().zip(parts.next()).ok_or(Fail::Throw("TypeError", "A site must be a pair.".into()))?;
            // The arguments serve as the site's name. None of them can hold a NUL.
            let name = itertools::join(invoke::values(arguments).filter_map(Zval::str), "\0");
            Ok((name, binding::data_of::<Connection>(connection)?.site))
        };
        invoke::callable(self.sites, [])
            .and_then(|sites| invoke::values(&sites).map(read).collect())
            .map_err(Fail::into_error)
    }

    fn launch(&mut self, site: &str, role: Role, token: u64) -> Result<Pid> {
        let unknown = || Error::Refused("Could not find out how this PHP process was started.".into());
        let start = START.get().ok_or_else(unknown)?;
        let script_arguments = SapiGlobals::get().request_info().argvc().max(1) as usize - 1;
        let php_and_script =
            start.arguments.get(1..start.arguments.len().saturating_sub(script_arguments)).ok_or_else(unknown)?;
        let mut command = Command::new(start.program.as_ref().ok_or_else(unknown)?);
        command
            .args(php_and_script)
            .args(site.split('\0'))
            .env(SUPERVISOR_VERSION, VERSION)
            .env(BRIEF, format!("{role} {token} {}", std::process::id()));
        start
            .directory
            .iter()
            .filter(|directory| directory.exists())
            .for_each(|directory| _ = command.current_dir(directory));
        process::execute(command)
    }

    fn reloads_code(&self) -> bool {
        true
    }

    fn has_couriers(&self) -> bool {
        host::get().is_some()
    }
}

/// For a pool that a script starts, which can't be run again for each worker.
pub struct Forked {
    pub site: Site,
    pub queues: Vec<Arc<str>>,
    pub started: Instant,
}

impl Launcher for Forked {
    fn sites(&mut self) -> Result<Vec<(String, Site)>> {
        Ok(vec![(String::new(), self.site.clone())])
    }

    /// The child never returns to the script, and runs none of its shutdown functions or destructors.
    fn launch(&mut self, _site: &str, role: Role, token: u64) -> Result<Pid> {
        let (queues, started) = (self.queues.clone(), self.started);
        let work = move || {
            // What the parent has buffered is the parent's to print.
            while invoke::function("ob_get_level", [])?.long() > Some(0)
                && invoke::function("ob_end_clean", [])?.is_true()
            {}
            host::tell("after_fork")?;
            work_as(role, token, queues, Some(started))?;
            // SAFETY: it flushes this request's output buffers.
            unsafe { ext_php_rs::ffi::php_output_end_all() };
            Ok(())
        };
        process::fork(|| match try_catch(std::panic::AssertUnwindSafe(work)).unwrap_or(Err(Fail::Fatal)) {
            Ok(()) => 0,
            Err(Fail::Fatal) => {
                running::abandon_all();
                255
            }
            Err(fail) => {
                say(fail.into_error());
                1
            }
        })
    }

    fn reloads_code(&self) -> bool {
        false
    }

    fn has_couriers(&self) -> bool {
        host::get().is_some()
    }
}
