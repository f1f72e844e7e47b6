//! Queuety: a job queue and durable workflow engine for WordPress, as a native PHP extension.
//!
//! Imports run down this list and never up: `php`, `takeover`, `worker`, `client`, `store`, `engine`, `model`.

pub mod client;
pub mod engine;
pub mod model;
// Tests link without PHP.
#[cfg(not(test))]
mod php;
pub mod store;
pub mod takeover;
pub mod worker;
