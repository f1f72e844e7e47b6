//! What the tables are called, how they are defined, and how they are installed.

pub mod definitions;
pub mod install;
pub mod meta;
pub mod names;
