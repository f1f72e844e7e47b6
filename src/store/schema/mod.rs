//! What the tables are called, how they are defined, and how they are installed and migrated.

pub mod create;
pub mod definitions;
pub mod format;
pub mod install;
pub mod meta;
pub mod migrations;
pub mod names;
pub mod origin;
