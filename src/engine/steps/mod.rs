//! What each kind of step does, in a file of its own.

mod children;
mod compare;
pub mod cycles;
pub mod for_each;
mod parallel;
mod repeat;
pub mod reply;
pub mod signal_wait;
mod time_out;
pub mod workflow_wait;
