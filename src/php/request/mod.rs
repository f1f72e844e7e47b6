//! What one PHP request knows: its site, its connections, and the job that it is running.

pub mod constants;
pub mod database;
pub mod host;
pub mod notes;
pub mod running;
pub mod site;
pub mod slots;
pub mod unsent;
pub mod with_wpdb;
pub mod wpdb;
