//! The plain values that all records are made of, and the limits on them.

pub mod error;
pub mod failure;
pub mod limits;
pub mod queue;
pub mod span;
pub mod state;
pub mod time;
pub mod tree;
