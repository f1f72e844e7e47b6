//! Writing only what has changed in a large state.

use std::sync::Arc;

use crate::model::State;

/// The size from which a state is patched. A smaller one is written whole.
const LARGE_BYTES: usize = 4096;

/// Which keys of a large state have changed since it was last written whole. Only those are written after a step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Patch {
    pub keys: Vec<Arc<str>>,
    /// A counter that rises whenever the state must be written whole. It is not stored.
    pub rewrites: u32,
}

impl Patch {
    /// Records a change of the state: adds the changed keys to the patch, or calls for a whole write.
    pub fn follow(&mut self, before: &State, after: &State) {
        let size = after.size();
        // A patch can't remove a key, nor move one.
        if size >= LARGE_BYTES && before.keys().eq(after.keys().take(before.keys().count())) {
            let mut patch = self.of(after);
            patch.extend(&after.changes_from(before));
            if patch.size() * 4 <= size {
                self.keys = patch.keys().cloned().collect();
                return;
            }
        }
        *self = Self { keys: Vec::new(), rewrites: self.rewrites.wrapping_add(1) };
    }

    /// The patched keys with their values, to be applied on top of the state as it was last written whole.
    pub fn of(&self, state: &State) -> State {
        self.keys.iter().filter_map(|key| Some((key.clone(), state.get(key)?.clone()))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_whole_state_and_its_patch_make_the_state() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut state = State::of("large", &"x".repeat(8000));
        let (mut whole, mut patch, mut patched) = (state.clone(), Patch::default(), 0);
        for round in 0..2000 {
            let (key, rewrites) = (format!("k{}", random.u8(..12)), patch.rewrites);
            let mut next = state.clone();
            match random.u8(..20) {
                0 => next.remove(&key),
                1 => next = next.with(&key, &"y".repeat(4000)),
                _ => next = next.with(&key, &(round % 3)),
            }
            patch.follow(&state, &next);
            state = next;
            if patch.rewrites == rewrites {
                patched += 1;
            } else {
                whole = state.clone();
            }
            let mut read = whole.clone();
            read.extend(&patch.of(&state));
            assert_eq!(read, state, "round {round}");
        }
        assert!(patched > 1500, "{patched}");
    }
}
