//! State machines and their definitions.

pub mod definition;
pub mod machine;
pub mod status;
