//! The names of a site's tables.

use crate::invalid;
use crate::model::Result;
use crate::store::Keyed;

macro_rules! tables {
    ($($name:ident),* $(,)?) => {
        /// A site's table names, quoted for SQL.
        #[derive(Debug, PartialEq, Eq, Hash)]
        pub struct Tables {
            $(pub $name: String,)*
        }

        impl Tables {
            /// `full_name` is given each table's own name, such as `jobs`.
            pub fn new(full_name: impl Fn(&str) -> String) -> Result<Self> {
                Ok(Self { $($name: quote(&full_name(stringify!($name)))?,)* })
            }

            /// Unquoted.
            pub fn names(&self) -> Vec<&str> {
                vec![$(self.$name.trim_matches('`'),)*]
            }
        }
    };
}

tables!(
    artifacts,
    batches,
    branches,
    chunks,
    commit_receipts,
    definitions,
    followers,
    gate_lines,
    gate_places,
    gates,
    jobs,
    logs,
    meta,
    pending_actions,
    queue_states,
    // Only format 1 has this table.
    receipts,
    schedules,
    signals,
    state_machines,
    tallies,
    undos,
    webhooks,
    workers,
    workflow_dependencies,
    workflow_dispatch_keys,
    workflows,
);

impl Tables {
    pub fn of(&self, kind: Keyed) -> &str {
        match kind {
            Keyed::Workflow => &self.workflows,
            Keyed::Machine => &self.state_machines,
        }
    }
}

fn quote(name: &str) -> Result<String> {
    if name.chars().count() > 64 {
        invalid!("The table name '{name}' is longer than the 64 characters that MySQL allows.");
    }
    if !name.chars().all(|letter| letter.is_alphanumeric() || "_-$".contains(letter)) {
        invalid!("The table name '{name}' may hold only letters, digits, '_', '-' and '$'.");
    }
    Ok(format!("`{name}`"))
}
