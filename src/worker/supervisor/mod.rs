//! Keeps worker processes running. It has no thread, and runs no handler.

mod child;
mod post;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::unistd::Pid;

use self::post::Post;
use super::process::StopSignals;
use super::say;
use crate::invalid;
use crate::model::{Result, Settings};
use crate::store::{Server, Site, Store};

const TICK: Duration = Duration::from_millis(50);
const SITE_LIST_AGE: Duration = Duration::from_secs(2);
/// On a network, so many sites have workers at a time. The others take turns.
const SITES_AT_ONCE: usize = 8;
const TURN: Duration = Duration::from_secs(10);
pub const MOST_WORKERS: i64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
pub enum Role {
    Worker,
    /// Runs the callbacks that busy workers leave waiting, and then ends.
    Helper,
    /// Posts to webhooks, so that no worker waits for an endpoint.
    Courier,
}

/// How workers come to be.
pub trait Launcher {
    /// The sites to serve, each with the name by which `launch` knows it.
    fn sites(&mut self) -> Result<Vec<(String, Site)>>;
    fn launch(&mut self, site: &str, role: Role, token: u64) -> Result<Pid>;
    /// Whether a new worker runs newly deployed code. If not, a restart ends the whole pool.
    fn reloads_code(&self) -> bool;
    /// Whether its processes can post to webhooks.
    fn has_couriers(&self) -> bool;
}

pub struct Pool {
    pub least: usize,
    pub most: usize,
    pub queues: Vec<Arc<str>>,
    pub settings: Settings,
}

impl Pool {
    pub fn sizes(least: i64, most: i64) -> Result<(usize, usize)> {
        if least < 1 || most > MOST_WORKERS {
            invalid!("A pool holds 1 to {MOST_WORKERS} workers. Pick a size in that range.");
        }
        if most < least {
            invalid!("The maximum number of workers, {most}, is below the minimum, {least}.");
        }
        Ok((least as usize, most as usize))
    }
}

struct Supervisor<'a, L> {
    pool: Pool,
    launcher: &'a mut L,
    /// The site that has waited longest comes first.
    posts: Vec<Post>,
    connections: HashMap<Arc<Server>, Store>,
    listed: Instant,
    started: Instant,
}

/// Returns once it has been told to stop, and all its workers have.
pub fn supervise(mut pool: Pool, launcher: &mut impl Launcher) -> Result<()> {
    let signals = StopSignals::hold(true);
    pool.settings.deadlines = true;
    let (listed, started) = (Instant::now(), Instant::now());
    let mut supervisor = Supervisor { pool, launcher, posts: Vec::new(), connections: HashMap::new(), listed, started };
    supervisor.list_sites()?;
    let mut stopping = false;
    while !stopping || supervisor.posts.iter().any(Post::has_children) {
        stopping |= supervisor.tend(&signals, stopping);
        if let Some(pid) = signals.wait(TICK) {
            supervisor.posts.iter_mut().for_each(|post| post.mark_ready(pid));
        }
    }
    supervisor.posts.into_iter().find_map(|post| post.incompatible).map_or(Ok(()), Err)
}

impl<L: Launcher> Supervisor<'_, L> {
    fn list_sites(&mut self) -> Result<()> {
        self.listed = Instant::now();
        let mut sites: HashMap<String, Site> = self.launcher.sites()?.into_iter().collect();
        self.posts.iter_mut().for_each(|post| post.listed = sites.remove(&post.name).is_some());
        self.posts.retain(|post| post.listed || post.has_children());
        self.posts.extend(sites.into_iter().map(|(name, site)| Post::new(name, site)));
        Ok(())
    }

    /// Returns whether it is time to stop.
    fn tend(&mut self, signals: &StopSignals, mut stopping: bool) -> bool {
        if self.pool.least == 0 && !stopping && self.listed.elapsed() >= SITE_LIST_AGE {
            self.list_sites().unwrap_or_else(say);
        }
        let mut ended: Vec<_> = self.posts.iter_mut().map(Post::reap).collect();
        // A worker may have said that it was ready just before it ended, or have ended on the same Ctrl-C.
        for _ in 0..4 {
            while let Some(pid) = signals.wait(Duration::ZERO) {
                self.posts.iter_mut().for_each(|post| post.mark_ready(pid));
                ended.iter_mut().flatten().for_each(|(child, _)| child.ready |= child.pid == pid);
            }
        }
        stopping |= signals.seen();

        // A large network is asked no more than 200 questions a second.
        let interval = Duration::from_millis(250).max(Duration::from_millis(5) * self.posts.len() as u32);
        let mut served = self.posts.iter().filter(|post| post.has_children()).count();
        let mut crowded = false;
        for (post, ended) in self.posts.iter_mut().zip(ended) {
            let store = self.connections.entry(post.site.server.clone()).or_insert_with(|| Store::new(&post.site));
            store.use_site(&post.site);
            post.bury(ended, stopping);
            if stopping || !post.listed {
                post.stop_all();
                post.recover(store, &self.pool);
                continue;
            }
            post.look(store, &self.pool, interval);
            // A supervisor can't load a newer extension, so it ends and lets its service start it again.
            stopping |= post.incompatible.is_some();
            // Nor can it learn of its site's new address, after which the tables look like a copy to it.
            stopping |=
                (!self.launcher.reloads_code() || post.is_copy()) && post.restart_asked_since(store, self.started);
            while let Some(role) = post.vacancy(&self.pool, self.launcher.has_couriers()).filter(|_| !stopping) {
                if !post.has_children() && served >= SITES_AT_ONCE {
                    crowded = true;
                    break;
                }
                served += usize::from(!post.has_children());
                post.fill(role, self.launcher);
            }
        }
        self.posts.sort_by_key(|post| post.served_since);
        if crowded && !self.posts.iter().any(Post::is_leaving) {
            let longest = self.posts.iter_mut().find(|post| post.has_children());
            longest
                .filter(|post| post.is_idle() || post.served_since.elapsed() >= TURN)
                .into_iter()
                .for_each(Post::give_way);
        }
        stopping
    }
}
