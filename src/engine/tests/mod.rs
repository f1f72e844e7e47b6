//! The engine on a virtual clock: scenarios, and a seeded search through random ones.

mod children;
mod compensation;
mod deadline_tools;
mod deadlines;
mod define;
mod memory;
mod random;
mod steps;
mod waits;
mod world;
