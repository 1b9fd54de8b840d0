//! What a world keeps through its restarts, and what it shares with the others of its process.

use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cuework_config::Name;
use tokio::runtime::Handle;

use crate::Settings;
use crate::access::Seat;
use crate::metrics::Metrics;
use crate::scenes::{Scenes, Served};
use crate::store::Meta;
use crate::wire::Status;
use cuework_inspect::dashboard::Painter;

pub(crate) struct Host {
    pub scenes: Scenes,
    pub metrics: Arc<Metrics>,
    /// The runtime on which the worlds run.
    pub worlds: Handle,
    /// The sockets' runtime. The worlds' own would ring late while the thread that keeps its time is in a long step.
    pub(super) timers: Handle,
    /// For their dashboards.
    pub(super) painter: Option<Painter>,
    pub(super) threads: usize,
    /// How many worlds would use more than one of those.
    pub(super) large_worlds: AtomicUsize,
    /// Whether an edited scene is taken even if most of a world has no place in it.
    pub allows_state_loss: bool,
    /// How long a player who has dropped keeps its object.
    pub(super) grace: Duration,
}

pub(crate) struct WorldConfig {
    pub(super) name: Name,
    pub(super) host: Arc<Host>,
    /// The world's scene, or `None` if the world was recovered and its scene is no longer served.
    pub(super) served: Option<Arc<Served>>,
    /// Kept up to date by the world, so that no one need wait for it to be asked.
    pub status: Arc<Mutex<Status>>,
    /// The scene file that it runs.
    pub(super) entry: Mutex<String>,
    /// The players whose input a restart must release, as they are stored.
    pub(super) seats: Mutex<Vec<Seat>>,
    /// How long a stream that a restart or a move has cut may take to come back, before its player's input is released.
    pub patience: Duration,
    pub(super) is_new: AtomicBool,
    pub(super) has_started: AtomicBool,
}

impl Host {
    pub fn new(settings: &Settings, scenes: Scenes, metrics: Arc<Metrics>, runtimes: [&Handle; 2]) -> Arc<Self> {
        let [worlds, timers] = runtimes.map(Handle::clone);
        Arc::new(Self {
            scenes,
            metrics,
            worlds,
            timers,
            painter: settings.painter.clone(),
            threads: settings.threads,
            large_worlds: AtomicUsize::new(0),
            allows_state_loss: settings.allows_state_loss,
            grace: settings.grace,
        })
    }
}

impl WorldConfig {
    pub fn new(name: Name, Meta { scene, paused, speed, seats }: Meta, is_new: bool, host: Arc<Host>) -> Self {
        let served = host.scenes.find(Some(&scene)).ok().cloned();
        let status = Arc::new(Mutex::new(Status { name: name.clone(), scene, paused, speed, ..Status::default() }));
        Self {
            name,
            host,
            served,
            status,
            entry: Mutex::default(),
            seats: seats.into(),
            patience: Duration::ZERO,
            is_new: is_new.into(),
            has_started: false.into(),
        }
    }
}
