//! Random workflows under random interleavings, held to the engine's promises.
//!
//! `QUEUETY_SEEDS=100000` searches further, and `QUEUETY_SEED=42` repeats one run.

mod chaos;
mod definitions;
mod history;
mod invariants;
mod undos;
mod wait_graphs;

const USUAL_SEEDS: u64 = 1000;

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap())
}

fn seeds() -> std::ops::Range<u64> {
    match setting("QUEUETY_SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..setting("QUEUETY_SEEDS").unwrap_or(USUAL_SEEDS),
    }
}

#[test]
fn random_workflows_keep_every_promise() {
    seeds().for_each(|seed| chaos::Run::new(seed).play());
}

#[test]
fn random_waits_fail_exactly_when_they_can_never_end() {
    seeds().for_each(wait_graphs::play);
}

#[test]
fn discarding_a_copy_starts_nothing() {
    seeds().step_by(10).for_each(|seed| chaos::Run::new(seed).play_as_copy());
}
