//! Large values of states, decoded once for all the steps and items that get them.
//! PHP copies an array when it is written to, so no handler sees another's changes.

use std::collections::HashMap;
use std::sync::Arc;

use ext_php_rs::types::Zval;

use super::fail::Res;
use super::handlers::memory_in_use;
use super::json;
use crate::model::{Json, State};

/// A smaller value is decoded faster than it is looked up.
const LARGE_BYTES: usize = 2048;
/// Of PHP's memory, beside the values of the state last asked for.
const MOST_BYTES: u64 = 24 << 20;

#[derive(Default)]
pub struct Decoded {
    /// By the address of the JSON, which is held so that the address stays its own.
    values: HashMap<usize, (Json, Zval, u64)>,
    /// The state last asked for, which the items of one `for_each` share.
    last: Option<(State, Zval)>,
    pub bytes: u64,
}

fn address(value: &Json) -> usize {
    Arc::as_ptr(value).addr()
}

impl Decoded {
    pub fn state(&mut self, state: &State) -> Res<Zval> {
        if let Some((_, array)) = self.last.as_ref().filter(|(last, _)| last.address() == state.address()) {
            return Ok(array.shallow_clone());
        }
        self.make_room(state);
        if state.size() < LARGE_BYTES {
            return json::to_php(state);
        }
        let values = state.values().map(|value| self.value(value)).collect::<Res<_>>()?;
        let array = json::array(state.keys(), values)?;
        self.last = Some((state.clone(), array.shallow_clone()));
        Ok(array)
    }

    /// Drops what no workflow holds any more. Past the limit it drops all that `next` does not need.
    pub fn make_room(&mut self, next: &State) {
        self.last = None;
        self.values.retain(|_, (json, ..)| Arc::strong_count(json) > 1);
        if self.values.values().map(|(.., bytes)| bytes).sum::<u64>() > MOST_BYTES {
            self.values = next.values().filter_map(|value| self.values.remove_entry(&address(value))).collect();
        }
        self.bytes = self.values.values().map(|(.., bytes)| bytes).sum();
    }

    fn value(&mut self, value: &Json) -> Res<Zval> {
        if let Some((_, known, _)) = self.values.get(&address(value)) {
            return Ok(known.shallow_clone());
        }
        let before = memory_in_use();
        let decoded = json::decode(value.get())?;
        if value.get().len() >= LARGE_BYTES {
            let bytes = memory_in_use().saturating_sub(before);
            self.values.insert(address(value), (value.clone(), decoded.shallow_clone(), bytes));
            self.bytes += bytes;
        }
        Ok(decoded)
    }
}
