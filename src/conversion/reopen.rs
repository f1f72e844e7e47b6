//! Has the engine set up what each unfinished workflow waits on: its tally, its watches, and any job that it lacks.

use super::chunk::Chunk;
use crate::client;
use crate::client::follow_up;
use crate::engine::turn::{Need, Turn};
use crate::engine::{Ask, Ledger, Write};
use crate::model::{Result, Settings, Status, StepKind, WorkflowId};
use crate::store::tables::workflows;
use crate::store::{Lock, SqlRecords, legacy};

pub fn convert(chunk: &mut Chunk) -> Result<()> {
    let ids = legacy::workflows::to_reopen(chunk.store, &chunk.slice)?;
    // Deadlines are for the first worker to enforce.
    let settings = Settings { deadlines: false, ..Settings::read(|_| None)? };
    let mut ledger = client::ledger(chunk.store, &settings);
    ledger.open(workflows::load(chunk.store, &ids, Lock::Update)?);
    let mut records = SqlRecords::new(chunk.store, None);
    for id in ids {
        start_the_rest(&mut ledger, &mut records, id)?;
        ledger.turn(id, reopen);
    }
    follow_up::settle(&mut ledger, &mut records).map(drop)
}

fn reopen(turn: &mut Turn) {
    if turn.status() == Status::Paused {
        turn.write(Write::HoldJobs(turn.visit()));
    }
    if turn.is_running_items() {
        turn.ask(Ask::Items { refill: true });
    } else if turn.status() == Status::WaitingForWorkflows || turn.flow.at.progress.visit.child.is_some() {
        turn.ask_statuses(true);
    } else if turn.status() == Status::Running {
        turn.ask(Ask::LiveJobs);
    }
}

/// Starts the remaining workflows of a step that was interrupted while it started them.
fn start_the_rest(ledger: &mut Ledger, records: &mut SqlRecords, id: WorkflowId) -> Result<()> {
    let unstarted = ledger.turn(id, |turn| {
        let started = turn.flow.at.progress.visit.started.take()?;
        turn.with_step(|turn, step| {
            if let StepKind::StartWorkflows(start) = &step.kind {
                turn.open_start(start);
            }
        });
        let Need::Children(all) = turn.need.take()? else { return None };
        Some((all.into_iter().skip(started.len()).collect(), started))
    });
    if let Some((rest, mut ids)) = unstarted.flatten() {
        ids.extend(ledger.start(records, rest)?);
        ledger.turn(id, |turn| turn.flow.at.progress.visit.started = Some(ids));
    }
    Ok(())
}
