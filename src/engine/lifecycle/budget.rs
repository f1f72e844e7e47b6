//! Workflow budgets: the limits that a definition sets on each of its runs.

use crate::engine::turn::Turn;
use crate::model::{BudgetUsage, Definition, Failure, Result, State, Time};
use crate::{invalid, refuse};

/// Runs the checks that are possible only at dispatch: of an absolute deadline, and of the payload's size.
pub fn check_start(definition: &Definition, state: &State, now: Time) -> Result<()> {
    if definition.deadline_by.is_some_and(|by| by <= now || by > now.plus_seconds(u64::MAX)) {
        invalid!("The deadline given to must_complete_by() must be in the future, by 100 years at most.");
    }
    match definition.workflow_budget.max_state_bytes {
        Some(most) if state.public().size() as u64 > most => {
            refuse!("The payload is larger than max_state_bytes( {most} ) allows. Dispatch less data, or raise that.")
        }
        _ => Ok(()),
    }
}

impl Turn<'_> {
    fn within(&self, name: &str, most: Option<u64>, used: impl FnOnce() -> u64) -> Result<(), Failure> {
        match most {
            Some(most) if used() > most => {
                Err(self.step_failure(format!("This goes over {name}( {most} ). Raise it if the workflow needs more.")))
            }
            _ => Ok(()),
        }
    }

    pub fn usage_after(&self, cost: u64, ends_step: bool) -> Result<BudgetUsage, Failure> {
        let budget = &self.plan.workflow_budget;
        let mut usage = self.flow.at.progress.usage;
        if budget.is_set() {
            usage.transitions += u64::from(ends_step);
            usage.cost_units += cost;
            self.within("max_transitions", budget.max_transitions, || usage.transitions)?;
            self.within("max_cost_units", budget.max_cost_units, || usage.cost_units)?;
        }
        Ok(usage)
    }

    pub fn check_state_budget(&self, state: &State) -> Result<(), Failure> {
        self.within("max_state_bytes", self.plan.workflow_budget.max_state_bytes, || state.public().size() as u64)
    }

    pub fn check_item_budget(&self, items: usize) -> Result<(), Failure> {
        self.within("max_for_each_items", self.plan.workflow_budget.max_for_each_items, || items as u64)
    }

    /// Charges new workflows to the budget before any is started, so that a step that would exceed it starts none.
    pub fn spend_on_children(&mut self, children: usize) -> Result<(), Failure> {
        let budget = &self.plan.workflow_budget;
        if budget.is_set() {
            let started = self.usage_after(0, true)?.started_workflows + children as u64;
            self.within("max_started_workflows", budget.max_started_workflows, || started)?;
            self.flow.at.progress.usage.started_workflows = started;
        }
        Ok(())
    }
}
