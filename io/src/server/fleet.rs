//! The worlds that exist.

use std::sync::{Arc, Mutex};

use cuework_config::Name;
use cuework_config::limits::{MAX_WORLD_NAME_BYTES, MAX_WORLDS};
use futures_util::future::join_all;
use tokio::runtime::Handle;

use super::metrics::Metrics;
use super::refusal::{Answer, refuse, unanswered};
use super::scenes::{Scenes, Served};
use super::store::{Data, Meta};
use super::world::{Charter, WorldRef};
use super::{Settings, lock};
use crate::wire::{Code, NewWorld, Refusal};

pub(super) struct Fleet {
    pub scenes: Scenes,
    data: Data,
    /// Oldest first.
    worlds: Mutex<Vec<Arc<WorldRef>>>,
    /// Held while one is made or ended, which takes the disk's time. It is false once the server is stopping.
    is_open: tokio::sync::Mutex<bool>,
    starts_paused: bool,
    metrics: Arc<Metrics>,
    runtime: Handle,
    timers: Handle,
}

fn check_name(name: &Name) -> Answer<()> {
    let name = name.as_str();
    let is_plain = !name.contains(|letter: char| letter.is_control() || letter == '/');
    if !is_plain || name.trim_matches('.').trim().is_empty() || name.len() > MAX_WORLD_NAME_BYTES {
        let rule = format!("use 1 to {MAX_WORLD_NAME_BYTES} bytes that are more than dots, with no `/`");
        return refuse(Code::Malformed, format!("a world cannot have this name; {rule}"));
    }
    Ok(())
}

impl Fleet {
    pub fn new(
        settings: &Settings,
        scenes: Scenes,
        metrics: Arc<Metrics>,
        [runtime, timers]: [&Handle; 2],
    ) -> Result<Self, String> {
        Ok(Self {
            scenes,
            data: Data::open(settings).map_err(|error| format!("error: {error}"))?,
            worlds: Mutex::default(),
            is_open: true.into(),
            starts_paused: settings.paused,
            metrics,
            runtime: runtime.clone(),
            timers: timers.clone(),
        })
    }

    /// Brings the stored worlds back, and gives each scene a world of its name if it has none.
    pub async fn populate(&self) -> Result<(), String> {
        let stored = self.data.worlds().map_err(|error| format!("error: {error}"))?;
        let recovering = stored
            .into_iter()
            .map(|(name, meta)| self.launch(name, Meta { paused: meta.paused || self.starts_paused, ..meta }, false));
        for world in join_all(recovering).await {
            self.enrol(world.map_err(|refusal| format!("error: {}", refusal.message))?);
        }
        for served in &self.scenes.all {
            if self.find(&served.name).is_err() {
                let world =
                    NewWorld { name: Some(served.name.clone()), scene: Some(served.name.clone()), paused: None };
                let unmade =
                    |refusal: Refusal| format!("error: the scene `{}` gets no world: {}", served.name, refusal.message);
                self.create(world).await.map_err(unmade)?;
            }
            self.refresh(served).await;
        }
        Ok(())
    }

    async fn launch(&self, name: Name, meta: Meta, is_new: bool) -> Answer<Arc<WorldRef>> {
        let served = self.scenes.find(Some(&meta.scene)).ok().cloned();
        let store = self.data.store(&name);
        let charter = Charter::new(name, served, meta, is_new, self.metrics.clone(), self.timers.clone());
        self.runtime.spawn(WorldRef::launch(charter, store)).await.map(Arc::new).map_err(|_| unanswered())
    }

    fn enrol(&self, world: Arc<WorldRef>) {
        lock(&self.worlds).push(world);
        self.metrics.worlds.inc();
    }

    pub async fn create(&self, NewWorld { name, scene, paused }: NewWorld) -> Answer<Arc<WorldRef>> {
        let (served, is_open) = (self.scenes.find(scene.as_ref())?, self.is_open.lock().await);
        let mut numbered = (1..).map(|number| Name::from(format!("world-{number}")));
        let name = name.or_else(|| numbered.find(|name| self.find(name).is_err())).unwrap_or_default();
        check_name(&name)?;
        match self.list().len() {
            _ if !*is_open => return refuse(Code::Unavailable, "the server is stopping; try again when it is back"),
            _ if self.find(&name).is_ok() => {
                return refuse(
                    Code::Conflict,
                    format!("there is a world `{name}` already; choose another name, or delete it"),
                );
            }
            MAX_WORLDS.. => return refuse(Code::Conflict, format!("there are {MAX_WORLDS} worlds; delete one first")),
            _ => {}
        }
        let meta = Meta { scene: served.name.clone(), paused: paused.unwrap_or(self.starts_paused), speed: 1.0 };
        let world = self.launch(name, meta, true).await?;
        if let Some(error) = world.status().error {
            drop(world.close(true).await);
            return refuse(Code::DiskFailed, error);
        }
        tracing::info!(world = %world.name(), scene = %served.name, "created");
        self.enrol(world.clone());
        Ok(world)
    }

    pub fn list(&self) -> Vec<Arc<WorldRef>> {
        lock(&self.worlds).clone()
    }

    pub fn find(&self, name: &Name) -> Answer<Arc<WorldRef>> {
        let found = lock(&self.worlds).iter().find(|world| world.name() == name).cloned();
        found.ok_or_else(|| {
            Refusal::new(Code::NotFound, format!("there is no world `{name}`; `GET /v1/worlds` lists them"))
        })
    }

    /// Ends a world, and erases its log.
    pub async fn delete(&self, name: &Name) -> Answer<()> {
        let _alone = self.is_open.lock().await;
        let world = self.find(name)?;
        lock(&self.worlds).retain(|other| !Arc::ptr_eq(other, &world));
        self.metrics.worlds.dec();
        tracing::info!(world = %world.name(), "deleted");
        world.close(true).await
    }

    /// Gives the worlds of a scene its latest edition.
    pub async fn refresh(&self, served: &Arc<Served>) {
        let worlds = self.list();
        let own = worlds.iter().filter(|world| world.served().is_some_and(|own| Arc::ptr_eq(own, served)));
        join_all(own.map(|world| world.refresh(served.edition()))).await;
    }

    /// Saves and stops every world.
    pub async fn close(&self) {
        *self.is_open.lock().await = false;
        join_all(self.list().iter().map(|world| world.close(false))).await;
    }
}
