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
mod refusals;
mod room;
mod runner;
mod speeds;
mod stopwatch;
pub mod supervisor;
mod task;
mod turnstile;
mod upkeep;
mod watchdog;

pub use self::desk::Desk;
pub use self::orders::{Deliveries, Orders, Shift, identity, parse_queues};
pub use self::runner::{Crew, Handlers, Ran};
pub use self::task::Task;
pub use self::watchdog::{Interrupt, Interrupter};
pub use crate::client::console::say;
