//! Holds one claim's jobs to their gates.

use std::collections::HashMap;

use itertools::Itertools;

use crate::engine::jobs::gates::of_row;
use crate::model::{Gate, Job, Result, Settings};
use crate::store::Store;
use crate::store::tables::{gates, jobs};

/// How far ahead of a job others are looked for.
const MOST_AHEAD: usize = 1000;

pub struct Turnstile<'a> {
    settings: &'a Settings,
    /// The places taken at each gate that this transaction has locked.
    taken: HashMap<String, u64>,
}

impl<'a> Turnstile<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, taken: HashMap::new() }
    }

    /// Parks the jobs that find a gate full. Returns the others, each with whether it has a gate to pass.
    pub fn screen(&mut self, store: &mut Store, jobs: Vec<Job>) -> Result<Vec<(Job, bool)>> {
        let (mut passing, mut waiting) = (Vec::new(), Vec::new());
        for job in jobs {
            let wanted = of_row(&job, self.settings);
            let full = match self.first_full(store, &wanted)? {
                // A job with a gate is claimed only if it comes first.
                None if passing.is_empty() => self.first_promised(store, &job, &wanted)?,
                full => full,
            };
            match full {
                Some(gate) => waiting.push((gate.clone(), job)),
                None => passing.push((job, !wanted.is_empty())),
            }
        }
        for line in waiting.iter().into_group_map_by(|(gate, _)| (&gate.name, gate.weight)).into_values() {
            gates::park(store, &line[0].0, &line.iter().map(|(_, job)| job).collect_vec())?;
        }
        Ok(passing)
    }

    fn first_full<'g>(&mut self, store: &mut Store, wanted: &'g [Gate]) -> Result<Option<&'g Gate>> {
        for gate in wanted {
            if !self.taken.contains_key(&gate.name) {
                self.taken.insert(gate.name.clone(), gates::lock(store, gate)?.taken);
            }
            if !gate.has_room(self.taken[&gate.name]) {
                return Ok(Some(gate));
            }
        }
        Ok(None)
    }

    /// The first gate whose free places are for jobs that are ahead of this one.
    fn first_promised<'g>(&self, store: &mut Store, job: &Job, wanted: &'g [Gate]) -> Result<Option<&'g Gate>> {
        // Through a wider gate jobs start side by side, so their order is not worth two more queries for each.
        let wanted = wanted.iter().filter(|gate| gate.places == 1).collect_vec();
        if wanted.is_empty() {
            return Ok(None);
        }
        let queued =
            jobs::ahead_of(store, job, MOST_AHEAD)?.iter().flat_map(|job| of_row(job, self.settings)).collect_vec();
        for gate in wanted {
            let in_queue: u64 =
                queued.iter().filter(|other| other.name == gate.name).map(|other| u64::from(other.weight)).sum();
            if !gate.has_room(self.taken[&gate.name] + in_queue + gates::wanted_ahead_of(store, gate, job, MOST_AHEAD)?)
            {
                return Ok(Some(gate));
            }
        }
        Ok(None)
    }

    /// A job with a gate is claimed alone, so what `screen` found still holds.
    pub fn let_through(&self, store: &mut Store, job: &Job) -> Result<()> {
        of_row(job, self.settings).iter().try_for_each(|gate| gates::take_place(store, gate, job.id))
    }
}
