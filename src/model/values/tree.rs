//! Large results for callers, such as a history, built without copying.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use crate::model::{Json, State, json};

/// A JSON-like value whose parts are shared and not copied, since one state may appear in it a thousand times.
#[derive(Clone, Debug)]
pub enum Tree {
    Json(Json),
    State(State),
    List(Vec<Tree>),
    Map(Arc<IndexMap<Arc<str>, Tree>>),
}

impl Tree {
    pub fn of(value: &impl Serialize) -> Self {
        Self::Json(json(value))
    }

    pub fn map<'a>(members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(Arc::new(members.into_iter().map(|(key, value)| (key.into(), value)).collect()))
    }

    /// The member `key` of a map, if it can be read as a `T`.
    pub fn read<T: serde::de::DeserializeOwned>(&self, key: &str) -> Option<T> {
        let Self::Map(members) = self else { return None };
        let Self::Json(value) = members.get(key)? else { return None };
        serde_json::from_str(value.get()).ok()
    }

    pub fn set(&mut self, key: &str, value: Self) {
        if let Self::Map(members) = self {
            let members = Arc::make_mut(members);
            match members.get_mut(key) {
                Some(member) => *member = value,
                None => drop(members.insert(key.into(), value)),
            }
        }
    }
}
