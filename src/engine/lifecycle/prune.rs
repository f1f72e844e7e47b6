//! `prune_state_after()`: forgetting what older steps added to the state.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use crate::engine::turn::Turn;
use crate::model::{State, StepKind};

pub(crate) struct Pruning {
    /// The keys that each recent step wrote, oldest first. The last entry is for the step under way.
    pub written: VecDeque<Vec<Arc<str>>>,
    pub removed: Vec<Arc<str>>,
}

impl Turn<'_> {
    /// Prunes `state`, into which `output` has just been merged.
    pub fn prune(&self, state: &mut State, output: &State, ends_step: bool) -> Option<Pruning> {
        let kept = self.plan.prune_after? as usize;
        // A repeat step has no output. Counting it would prune keys that the next round reads.
        if matches!(self.flow.step()?.kind, StepKind::Repeat(_)) {
            return None;
        }
        let mut written = self.flow.at.progress.written.clone();
        let tracked: HashSet<Arc<str>> = written.iter().flatten().cloned().collect();
        // Never prune the initial payload: the keys that are in the state though no step put them there.
        let prunable = |key: &&Arc<str>| tracked.contains(*key) || self.flow.state.get(key).is_none();
        let mut newest = written.pop_back().unwrap_or_default();
        newest.extend(output.public().keys().filter(prunable).cloned());
        written.push_back(newest);

        let mut removed = Vec::new();
        if ends_step {
            removed.extend(written.drain(..written.len().saturating_sub(kept)).flatten());
            let rewritten: HashSet<_> = written.iter().flatten().collect();
            removed.retain(|key| !rewritten.contains(key));
            removed.iter().for_each(|key| state.remove(key));
            written.push_back(Vec::new());
        }
        Some(Pruning { written, removed })
    }
}
