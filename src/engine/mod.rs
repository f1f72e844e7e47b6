//! Every decision about a workflow. Nothing here does I/O or reads a clock.
//!
//! A [`Ledger`] holds the workflows that one transaction has locked. Each [`Event`] gives one of them a
//! [`Turn`](turn::Turn), which changes the record and adds to the [`Changes`]. A turn that needs more facts leaves an
//! [`Ask`], and gets its [`Answer`] in the next round of the same transaction.

mod changes;
mod events;
mod facts;
pub mod jobs;
mod ledger;
mod lifecycle;
pub mod machine;
mod outbox;
mod rules;
pub mod steps;
pub mod turn;

#[cfg(test)]
mod tests;

pub use self::changes::*;
pub use self::events::*;
pub use self::facts::*;
pub use self::ledger::{Ledger, Records};
pub use self::lifecycle::budget::check_start;
pub use self::lifecycle::permissions::{check_fork, has_effect};
pub use self::lifecycle::rewind::copy_of;
pub use self::rules::Rules;
pub use self::steps::reply::{HumanReply, Reply};
