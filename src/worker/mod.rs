//! Running jobs. A worker is three threads around one [`Desk`]:
//!
//! - the caller's thread runs handlers, and stands in for the pump after a job that was claimed alone;
//! - the pump commits their results, claims more jobs, renews the lease and watches deadlines;
//! - the watchdog hears of new work, and stops a handler that runs too long.
//!
//! Now and then a fourth, the janitor, deletes old rows.

mod desk;
mod exchange;
mod janitor;
mod lease;
mod lineup;
mod lookout;
mod narrator;
mod opening;
mod orders;
mod partner;
pub mod process;
mod pump;
mod room;
mod runner;
mod speeds;
mod stopwatch;
pub mod supervisor;
mod task;
mod turnstile;
mod upkeep;
mod watchdog;

pub use desk::Desk;
pub use orders::{Deliveries, Orders, Shift, identity, parse_queues};
pub use runner::{Crew, Handlers, Ran};
pub use task::Task;
pub use watchdog::{Interrupt, Interrupter};

pub use crate::client::progress::say;
