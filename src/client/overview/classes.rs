//! The classes and handlers that unfinished work will need.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::model::{CALLBACK_QUEUE, Definition, Kind, Plan, Result, StepKind, queue_key};
use crate::store::Store;
use crate::store::overview::{queues, unfinished};
use crate::store::tables::definitions;

/// How many definitions of workflows are read, and how many of machines.
const MOST_DEFINITIONS: usize = 250;

#[derive(Default)]
pub struct Needed {
    pub classes: BTreeSet<Arc<str>>,
    /// The handlers of standalone jobs, which are classes or registered names.
    pub handlers: BTreeSet<Arc<str>>,
}

pub fn needed(store: &mut Store) -> Result<Needed> {
    let mut needed = Needed::default();
    let mut earliest = IndexMap::new();
    for (hash, step) in unfinished::workflow_places(store)? {
        earliest.entry(hash).and_modify(|first: &mut u32| *first = step.min(*first)).or_insert(step);
    }
    for (hash, step) in earliest.into_iter().take(MOST_DEFINITIONS) {
        if let Some(plan) = definitions::load(store, &hash)? {
            add_classes(&plan, first_reachable(&plan, step), &mut needed.classes);
        }
    }

    for machine in unfinished::machine_definitions(store, MOST_DEFINITIONS)? {
        for state in machine.states.values() {
            let guards = state.transitions.iter().flat_map(|transition| &transition.guard);
            needed.classes.extend(guards.chain(&state.action).map(|hook| hook.class.clone()));
        }
    }

    let queues = queues::names(store, true)?.into_iter().unique_by(|name| queue_key(name));
    for (kind, handler) in unfinished::job_handlers(store, &queues.chain([CALLBACK_QUEUE.into()]).collect_vec())? {
        match kind {
            Kind::Delay | Kind::Webhook | Kind::Actions => {}
            Kind::Job | Kind::FailedHook => _ = needed.handlers.insert(handler),
            _ => _ = needed.classes.insert(handler),
        }
    }
    needed.handlers.extend(unfinished::schedule_handlers(store)?);
    Ok(needed)
}

/// The earliest step that a loop or a time-out can lead back to from `step`.
fn first_reachable(plan: &Plan, step: u32) -> usize {
    let mut first = step as usize;
    for (index, step) in plan.steps.iter().enumerate().rev() {
        if index < first {
            break;
        }
        let repeats = if let StepKind::Repeat(repeat) = &step.kind { Some(&repeat.target_step) } else { None };
        let targets = step.time_out.iter().flat_map(|time_out| &time_out.go_to).chain(repeats);
        first = targets.filter_map(|name| plan.position_of(name)).fold(first, |first, to| first.min(to as usize));
    }
    first
}

/// Adds the classes of the steps from `first` on, and those of all compensations and hooks.
fn add_classes(definition: &Definition, first: usize, classes: &mut BTreeSet<Arc<str>>) {
    let warning = definition.deadline_warning.iter().map(|warning| &warning.handler);
    let compensations = definition.steps.iter().flat_map(|step| &step.compensation);
    classes.extend(
        warning.chain(&definition.cancel_handler).chain(&definition.deadline_handler).chain(compensations).cloned(),
    );
    for step in definition.steps.iter().skip(first) {
        classes.extend(step.handlers().iter().cloned());
        match &step.kind {
            StepKind::ForEach(each) => classes.extend(each.reducer_class.clone()),
            StepKind::Repeat(repeat) => classes.extend(repeat.condition_class.clone()),
            _ => {}
        }
        if let Some(child) = step.child() {
            add_classes(child, 0, classes);
        }
    }
}
