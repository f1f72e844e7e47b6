//! The reads and writes of each table.

pub mod artifacts;
pub mod batches;
pub mod branches;
pub mod chunks;
pub mod definitions;
pub mod followers;
pub mod gates;
pub mod history;
pub mod jobs;
pub mod keys;
pub mod logs;
pub mod machines;
pub mod pending_actions;
pub mod queue_states;
pub mod schedules;
pub mod signals;
pub mod tallies;
pub mod undos;
pub mod watches;
pub mod webhooks;
pub mod workers;
pub mod workflows;
