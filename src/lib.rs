//! Queuety: background jobs and workflows for WordPress, as a native PHP extension.
//!
//! Imports run down this list and never up: `php`, `conversion`, `worker`, `client`, `store`, `engine`, `model`.
//! The modules are private, so that the compiler reports whatever PHP can't reach.

// Tests link without PHP, and so reach only a part.
#![cfg_attr(test, allow(dead_code, unused_imports))]

mod client;
mod conversion;
mod engine;
mod model;
#[cfg(not(test))]
mod php;
mod store;
mod worker;
