//! Which commands a workflow accepts in its current status. The admin page also asks here which actions to offer.

use crate::engine::Command;
use crate::model::{Result, Status, Workflow};
use crate::refuse;

/// Refuses a command that does not fit the workflow, and says why.
pub fn check_command(flow: &Workflow, command: &Command) -> Result<()> {
    let (id, status, cleanup) = (flow.id, flow.at.status, &flow.at.progress.cleanup);
    match command {
        Command::Cancel if status.is_final() => {
            refuse!("Workflow {id} has ended as {status}, so there is nothing to cancel.")
        }
        Command::Cancel => Ok(()),
        _ if let Some(damage) = &flow.damage => refuse!("{damage}"),
        Command::Pause if status.has_ended() => {
            refuse!("Workflow {id} has ended as {status}, so there is nothing to pause.")
        }
        Command::Resume if status != Status::Paused => {
            refuse!("Only a paused workflow can be resumed, and workflow {id} is {status}.")
        }
        Command::Retry if status != Status::Failed => {
            refuse!("Only a failed workflow can be retried, and workflow {id} is {status}.")
        }
        Command::Retry if cleanup.compensated => {
            refuse!("Workflow {id} has been compensated, so it can't be retried. Dispatch a new one.")
        }
        Command::Retry if cleanup.parent_awaits => {
            refuse!("Workflow {id} is being cleaned up along with its parent. Retry the parent instead.")
        }
        Command::Rewind { .. } if cleanup.compensated => {
            refuse!("Workflow {id} has been compensated, so it can't be rewound.")
        }
        Command::Rewind { .. } if cleanup.is_under_way() => {
            refuse!("Workflow {id} is being cleaned up, so it can't be rewound yet.")
        }
        Command::ExtendDeadline { .. } if status.is_final() => {
            refuse!("Workflow {id} has ended as {status}, so it has no deadline left to extend.")
        }
        Command::ExtendDeadline { .. } if flow.at.deadline.is_none() => {
            refuse!("Workflow {id} has no deadline to extend.")
        }
        _ => Ok(()),
    }
}

/// Whether the command would be accepted and change something. Pausing a waiting or paused workflow is accepted, but
/// does nothing.
pub fn has_effect(flow: &Workflow, command: &Command) -> bool {
    check_command(flow, command).is_ok() && (!matches!(command, Command::Pause) || flow.at.status == Status::Running)
}

pub fn check_fork(source: &Workflow) -> Result<()> {
    if let Some(damage) = &source.damage {
        refuse!("{damage}");
    }
    if source.at.progress.cleanup.compensated {
        refuse!("Workflow {} has been compensated, so a fork would build on steps that were undone.", source.id);
    }
    Ok(())
}
