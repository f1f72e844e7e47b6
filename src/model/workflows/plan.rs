//! A definition that is ready to run: hashed, and indexed by step name.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use crate::model::{Definition, Result, Step, hash_of};

/// A workflow's [`Definition`], with the hash that it is stored under and an index of its steps by name. It never
/// changes, so workflows can share it.
#[derive(Debug, Default)]
pub struct Plan {
    definition: Definition,
    pub hash: Arc<str>,
    positions: HashMap<Arc<str>, u32>,
}

impl Plan {
    /// Builds a plan, but refuses a definition that is known to be unable to run.
    pub fn checked(definition: Definition) -> Result<Self> {
        definition.check().map(|()| Self::new(definition))
    }

    /// The definition with its hash, as `build_runtime_definition()` returns it.
    pub fn serialized(&self) -> serde_json::Value {
        let mut value = serde_json::json!(self.definition);
        value["definition_hash"] = (*self.hash).into();
        value
    }

    pub fn new(definition: Definition) -> Self {
        let hash = hash_of(&definition);
        Self::stored(definition, hash)
    }

    pub fn stored(definition: Definition, hash: Arc<str>) -> Self {
        let positions = definition.positions();
        Self { definition, hash, positions }
    }

    pub fn position_of(&self, step_name: &str) -> Option<u32> {
        self.positions.get(step_name).copied()
    }

    pub fn step(&self, index: u32) -> Option<&Step> {
        self.steps.get(index as usize)
    }
}

impl Deref for Plan {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.definition
    }
}
