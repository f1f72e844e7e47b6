//! Running jobs. A worker is three threads around one [`Desk`]:
//!
//! - the caller's thread runs handlers, and never touches the database;
//! - the pump commits their results, claims more jobs, renews the lease and watches deadlines;
//! - the watchdog hears of new work, and stops a handler that runs too long.

mod desk;
mod exchange;
mod lease;
mod lineup;
mod orders;
pub mod process;
mod pump;
mod runner;
mod speeds;
pub mod supervisor;
mod turnstile;
mod upkeep;
mod watchdog;

pub use desk::{Desk, Task};
pub use orders::{Orders, Shift, identity, parse_queues};
pub use runner::{Crew, Handlers, Ran, Summary};
pub use watchdog::{Interrupt, Interrupter};

/// Tells the operator. A closed stderr is no reason to stop working.
pub fn say(message: impl std::fmt::Display) {
    use std::io::Write;
    let _ = std::io::stderr().write_all(format!("queuety[{}]: {message}\n", std::process::id()).as_bytes());
}
