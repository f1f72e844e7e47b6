//! What one PHP request knows: its site, its connections, and the job that it is running.

pub mod constants;
pub mod notes;
pub mod runtime;
pub mod wpdb;
