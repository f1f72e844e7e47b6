//! The registered classes and methods, as calls look them up.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::class::Handler;
use super::stub::{Method, Stub};

pub struct Registry {
    pub stubs: HashMap<&'static str, &'static Stub>,
    /// The methods, keyed by the address of each one's argument list, which its copies in closures and
    /// subclasses share.
    pub methods: HashMap<usize, (&'static Stub, &'static Method, Handler)>,
}

pub static REGISTRY: OnceLock<Registry> = OnceLock::new();
