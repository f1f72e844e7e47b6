//! Workflows that all wait for quorums of each other, which the other random runs seldom bring about.

use fastrand::Rng;
use itertools::Itertools;
use serde_json::json;

use super::definitions::one_in;
use super::invariants::check_at_rest;
use crate::engine::tests::define::*;
use crate::engine::tests::world::World;
use crate::model::Status;

struct Member {
    id: u64,
    throws: bool,
    peers: Vec<u64>,
    quorum: usize,
}

/// Whatever the order, exactly those complete whose own step and whose quorum can, and the rest fail.
pub fn play(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let count = rng.u64(2..8);
    let mut members = (1..=count).map(|id| member(&mut rng, id, count)).collect_vec();
    let mut world = World::new();
    for Member { id, peers, quorum, .. } in &members {
        let wait = wait_for_peers().with(json!({ "wait_mode": "quorum", "quorum": quorum, "result_key": "heard" }));
        let steps = [then(&format!("Step{id}"))].into_iter().chain((*quorum > 0).then_some(wait));
        world.dispatch(workflow(steps), json!({ "peers": peers }));
    }
    rng.shuffle(&mut members);
    for Member { id, throws, .. } in &members {
        let step = format!("Step{id}");
        if *throws {
            world.throw(&step)
        } else {
            world.run(&step, json!({}))
        };
        check_at_rest(&world);
    }

    let mut able = Vec::new();
    for _ in 0..count {
        let has_quorum = |one: &Member| one.peers.iter().filter(|peer| able.contains(*peer)).count() >= one.quorum;
        able = members.iter().filter(|one| !one.throws && has_quorum(one)).map(|one| one.id).collect();
    }
    for id in 1..=count {
        let expected = if able.contains(&id) { Status::Completed } else { Status::Failed };
        assert_eq!(world.status(id), expected, "workflow {id} of seed {seed}");
    }
}

fn member(rng: &mut Rng, id: u64, count: u64) -> Member {
    let peers = (0..rng.usize(1..5)).map(|_| rng.u64(1..=count)).unique().collect_vec();
    let quorum = if one_in(rng, 4) { 0 } else { rng.usize(1..=peers.len().min(2)) };
    Member { id, throws: one_in(rng, 4), peers, quorum }
}
