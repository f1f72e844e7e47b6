//! Users' data, carried as the JSON that PHP made of it.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::de::{DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::model::{Error, Result};

/// The keys of a handler's output that tell the engine what to do next.
const CONTROL_KEYS: [&str; 3] = ["_next_step", "_event", "_event_payload"];

/// One value as PHP encoded it. It is carried as text, so that nothing about it changes.
pub type Json = Arc<RawValue>;

/// Encodes one of this crate's values. Their map keys are all strings, so this can't fail.
pub fn json(value: &impl Serialize) -> Json {
    serde_json::value::to_raw_value(value).unwrap_or_default().into()
}

/// The SHA-256 of a value's JSON, which is what a definition is stored under.
pub fn hash_of(value: &impl Serialize) -> Arc<str> {
    hex::encode(Sha256::digest(json(value).get())).into()
}

/// A PHP array, such as a workflow's state or a payload: its top-level keys in order, each with its value as raw JSON.
/// Clones share their contents.
#[derive(Clone, Debug, Default)]
pub struct State(Arc<IndexMap<Arc<str>, Json>>);

impl State {
    /// Reads a JSON object, or a list, which is how PHP encodes the keys 0, 1, 2, ...
    pub fn parse(text: &str) -> Result<Self> {
        serde_json::from_str(text).map_err(|error| Error::Invalid(format!("Not a JSON array or object: {error}.")))
    }

    pub fn of(key: &str, value: &impl Serialize) -> Self {
        Self::default().with(key, value)
    }

    /// Converts a value that serializes as a JSON object, with one key for each field.
    pub fn from_fields(value: &impl Serialize) -> Self {
        Self::parse(json(value).get()).unwrap_or_default()
    }

    pub fn with(mut self, key: &str, value: &impl Serialize) -> Self {
        Arc::make_mut(&mut self.0).insert(key.into(), json(value));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        self.0.get(key)
    }

    /// The value under `key`, if it can be read as a `T`.
    pub fn read<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.get(key)?.get()).ok()
    }

    /// The array under `key`, if that holds one.
    pub fn child(&self, key: &str) -> Option<Self> {
        Self::parse(self.get(key)?.get()).ok()
    }

    /// The values of the array under `key`, if that holds one.
    pub fn list(&self, key: &str) -> Option<Vec<Json>> {
        self.read(key).or_else(|| Some(self.child(key)?.values().cloned().collect()))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Arc<str>, &Json)> {
        self.0.iter()
    }

    /// The address of the shared contents, for use as a cache key. It identifies them only while a clone is alive.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub fn keys(&self) -> impl Iterator<Item = &Arc<str>> {
        self.0.keys()
    }

    pub fn values(&self) -> impl Iterator<Item = &Json> {
        self.0.values()
    }

    pub fn remove(&mut self, key: &str) {
        if self.0.contains_key(key) {
            Arc::make_mut(&mut self.0).shift_remove(key);
        }
    }

    /// Like `merge`, but copies the private keys too.
    pub fn extend(&mut self, other: &Self) {
        Arc::make_mut(&mut self.0).extend(other.iter().map(|(key, value)| (key.clone(), value.clone())));
    }

    /// The keys that are new or changed since `before`, with their values.
    pub fn changes_from(&self, before: &Self) -> Self {
        let same = |old: &Json, new: &Json| Arc::ptr_eq(old, new) || old.get() == new.get();
        let changed = self.iter().filter(|(key, new)| !before.get(key).is_some_and(|old| same(old, new)));
        changed.map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    /// Replaces top-level keys in place and appends new ones. Private keys are not merged.
    pub fn merge(&mut self, other: &Self) {
        self.merge_keys(other, is_public);
    }

    /// As `merge`, for what a handler returned. A handler may write private keys, apart from those that steer the engine.
    pub fn merge_output(&mut self, output: &Self) {
        self.merge_keys(output, |key| !CONTROL_KEYS.contains(&key));
    }

    fn merge_keys(&mut self, other: &Self, is_merged: impl Fn(&str) -> bool) {
        for (key, value) in other.0.iter().filter(|(key, _)| is_merged(key)) {
            // Keep the old value if it is equal, as it may be decoded already. Handlers often return their input.
            if self.get(key).is_none_or(|old| old.get() != value.get()) {
                Arc::make_mut(&mut self.0).insert(key.clone(), value.clone());
            }
        }
    }

    pub fn merged<'a>(states: impl Iterator<Item = &'a Self>) -> Self {
        let mut merged = Self::default();
        states.for_each(|state| merged.merge(state));
        merged
    }

    /// Nests this under a step's result key, or returns it unchanged if there is none.
    pub fn under(self, key: Option<&str>) -> Self {
        match key {
            Some(key) => Self::of(key, &self),
            None => self,
        }
    }

    /// This state without the private keys, which start with `_`.
    pub fn public(&self) -> Cow<'_, Self> {
        if self.keys().all(|key| is_public(key)) {
            return Cow::Borrowed(self);
        }
        let mut public = Self::default();
        public.merge(self);
        Cow::Owned(public)
    }

    /// Estimates the encoded length in bytes, without encoding.
    pub fn size(&self) -> usize {
        self.0.iter().map(|(key, value)| key.len() + value.get().len() + 4).sum::<usize>() + 1
    }

    pub fn encode(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

fn is_public(key: &str) -> bool {
    !key.starts_with('_')
}

impl FromIterator<(Arc<str>, Json)> for State {
    fn from_iter<I: IntoIterator<Item = (Arc<str>, Json)>>(members: I) -> Self {
        Self(Arc::new(members.into_iter().collect()))
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Members)
    }
}

/// Deserializes a JSON object or list in one pass over the text.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = State;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an array or object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<State, A::Error> {
        std::iter::from_fn(|| members.next_entry().transpose()).collect()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut values: A) -> Result<State, A::Error> {
        let values = std::iter::from_fn(|| values.next_element().transpose());
        values.enumerate().map(|(at, value)| Ok((at.to_string().into(), value?))).collect()
    }
}

/// States are equal if they have the same keys in the same order, and each value has the same JSON text.
impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        self.keys().eq(other.keys())
            && self.values().map(|value| value.get()).eq(other.values().map(|value| value.get()))
    }
}
