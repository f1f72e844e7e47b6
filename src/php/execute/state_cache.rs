//! A cache of states' large values, decoded once for all the steps and items that get them.
//! PHP copies an array when it is written to, so no handler sees another's changes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ext_php_rs::types::Zval;

use crate::model::{Json, State};
use crate::php::zend::fail::Res;
use crate::php::zend::{json, memory};

/// The smallest value that is cached. A smaller one is decoded faster than it is looked up.
const LARGE_BYTES: usize = 2048;
/// How much of PHP's memory the cache may take, beside the values of the state last asked for.
const MOST_BYTES: u64 = 24 << 20;

#[derive(Default)]
pub struct StateCache {
    /// The decoded values, keyed by the address of their JSON. The JSON is held so that its address is not reused.
    values: HashMap<usize, (Json, Zval, u64)>,
    /// The state last asked for, which the items of one `for_each` share.
    last: Option<(State, Zval)>,
    /// How much of PHP's memory `values` take.
    pub bytes: u64,
}

fn address(value: &Json) -> usize {
    Arc::as_ptr(value).addr()
}

impl StateCache {
    pub fn state(&mut self, state: &State) -> Res<Zval> {
        if let Some((_, array)) = self.last.as_ref().filter(|(last, _)| last.address() == state.address()) {
            return Ok(array.shallow_clone());
        }
        self.make_room(state.values());
        if state.size() < LARGE_BYTES {
            return json::to_php(state);
        }
        let values = state.values().map(|value| self.value(value)).collect::<Res<_>>()?;
        let array = json::array(state.keys(), values)?;
        self.last = Some((state.clone(), array.shallow_clone()));
        Ok(array)
    }

    /// Frees what the cache no longer needs, before a job that has no state.
    pub fn release(&mut self) {
        self.make_room(std::iter::empty());
    }

    /// Drops what no workflow holds any more. Past the limit it drops all but the `next` values.
    fn make_room<'a>(&mut self, next: impl Iterator<Item = &'a Json>) {
        self.last = None;
        // Most workers never meet a large state.
        if self.values.is_empty() {
            return;
        }
        self.forget(|json| Arc::strong_count(json) == 1);
        if self.bytes > MOST_BYTES {
            let needed: HashSet<_> = next.map(address).collect();
            self.forget(|json| !needed.contains(&address(json)));
        }
    }

    fn forget(&mut self, is_spare: impl Fn(&Json) -> bool) {
        for (_, (.., bytes)) in self.values.extract_if(|_, (json, ..)| is_spare(json)) {
            self.bytes -= bytes;
        }
    }

    fn value(&mut self, value: &Json) -> Res<Zval> {
        if let Some((_, known, _)) = self.values.get(&address(value)) {
            return Ok(known.shallow_clone());
        }
        let before = memory::in_use();
        let decoded = json::decode(value.get())?;
        if value.get().len() >= LARGE_BYTES {
            let bytes = memory::in_use().saturating_sub(before);
            self.values.insert(address(value), (value.clone(), decoded.shallow_clone(), bytes));
            self.bytes += bytes;
        }
        Ok(decoded)
    }
}
