//! Use cases for jobs outside workflows, and for their queues, batches and schedules.

pub mod admission;
pub mod batches;
pub mod enqueue;
pub mod manage;
pub mod queues;
pub mod schedules;
pub mod views;
