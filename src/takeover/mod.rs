//! Converts the tables of Queuety 0.22, once.

mod definition;

pub use definition::split_state;
