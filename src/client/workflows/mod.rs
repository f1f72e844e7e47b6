//! Use cases for workflows: dispatching, steering and inspecting them.

pub mod artifacts;
pub mod control;
pub mod dispatch;
pub mod inspect;
pub mod streams;
