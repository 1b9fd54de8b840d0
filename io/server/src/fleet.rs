//! The worlds of a server that runs them itself.

use std::path::Path;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use cuework_config::Name;
use cuework_config::limits::{MAX_WORLD_NAME_BYTES, MAX_WORLDS};
use cuework_config::model::Table;
use cuework_io::{FileError, Folder};
use futures_util::future::join_all;

use super::access::Grant;
use super::refusal::{Answer, refuse, unanswered};
use super::scenes::Served;
use super::site::{Site, World};
use super::store::{Data, Keeper, MemoryStore, Meta, RecorderRef};
use super::world::{Host, WorldConfig, WorldRef};
use super::{Settings, blocking, lock};
use crate::wire::{ClockChange, Code, NewWorld, Refusal, Status};

pub(super) struct Fleet {
    pub host: Arc<Host>,
    /// Where the worlds are stored, or `None` if they are kept in memory.
    data: Option<Data>,
    budget: u64,
    /// Oldest first.
    worlds: Mutex<Table<Arc<WorldRef>>>,
    /// Held while one is made or ended, which takes the disk's time. It is false once the server is stopping.
    is_open: tokio::sync::Mutex<bool>,
    starts_paused: bool,
}

pub(super) fn check_name(name: &Name) -> Answer<()> {
    let name = name.as_str();
    let is_plain = !name.contains(|letter: char| letter.is_control() || letter == '/');
    if !is_plain || name.trim_matches('.').trim().is_empty() || name.len() > MAX_WORLD_NAME_BYTES {
        let rule = format!("use 1 to {MAX_WORLD_NAME_BYTES} bytes that are more than dots, with no `/`");
        return refuse(Code::Malformed, format!("a world cannot have this name; {rule}"));
    }
    Ok(())
}

/// `world-1`, or a free one whose number follows one that is taken. It is found by doubling and then halving.
pub(super) fn free_name(is_free: impl Fn(&Name) -> bool) -> Name {
    let name = |number: u64| Name::from(format!("world-{number}"));
    let (mut taken, mut free) = (0, 1);
    while !is_free(&name(free)) && free < 1 << 62 {
        (taken, free) = (free, 2 * free);
    }
    while free - taken > 1 {
        let middle = taken.midpoint(free);
        *(if is_free(&name(middle)) { &mut free } else { &mut taken }) = middle;
    }
    name(free)
}

pub(super) fn taken(name: &Name) -> Refusal {
    Refusal::new(Code::Conflict, format!("there is a world `{name}` already; choose another name, or delete it"))
}

pub(super) fn no_world(name: &Name) -> Refusal {
    Refusal::new(Code::NotFound, format!("there is no world `{name}`; `GET /v1/worlds` lists them"))
}

impl Fleet {
    pub fn new(settings: &Settings, host: Arc<Host>) -> Result<Self, String> {
        let data = settings.data.as_ref().map(|root| Data::open(root, settings)).transpose();
        let (data, budget) = (data.map_err(|error| format!("error: {error}"))?, settings.budget());
        Ok(Self { host, data, budget, worlds: Mutex::default(), is_open: true.into(), starts_paused: settings.paused })
    }

    /// Brings the stored worlds back, and gives each scene a world of its name if it has none.
    ///
    /// The first scene's begins from `save`. One that is stored does not, or each restart would take it back.
    pub async fn populate(&self, save: Option<&Path>) -> Result<(), String> {
        let stored =
            self.data.as_ref().map_or(Ok(Vec::new()), Data::worlds).map_err(|error| format!("error: {error}"))?;
        let recovering = stored
            .into_iter()
            .map(|(name, meta)| self.launch(name, Meta { paused: meta.paused || self.starts_paused, ..meta }, false));
        for world in join_all(recovering).await {
            self.enrol(world.map_err(|refusal| format!("error: {}", refusal.message))?);
        }
        for served in &self.host.scenes.all {
            if let Some(refusal) = self.refresh(served).await {
                let help = "if it is another level, give it a `name` of its own, or give another --data; \
                            to drop that state, give --allow-state-loss";
                return Err(format!("error: {}\n = help: {help}", refusal.message));
            }
        }
        match save.zip(self.host.scenes.all.first()) {
            Some((_, served)) if self.get(&served.name).is_ok() => tracing::warn!(
                world = %served.name,
                "the world is stored, so it goes on and --load is not used; `PUT` the save to load it all the same"
            ),
            Some((path, served)) => self.begin_from(path, &served.name).await?,
            None => {}
        }
        for served in self.host.scenes.all.iter().filter(|served| self.get(&served.name).is_err()) {
            let world = NewWorld { name: Some(served.name.clone()), scene: Some(served.name.clone()), paused: None };
            let unmade =
                |refusal: Refusal| format!("error: the scene `{}` gets no world: {}", served.name, refusal.message);
            self.create(world).await.map_err(unmade)?;
        }
        // The dashboard opens the first, which must not be one that an earlier server left here.
        lock(&self.worlds).sort_by_cached_key(|_, world| world.served().is_none());
        Ok(())
    }

    /// Makes a scene's world from a save. If that is refused, it leaves none.
    async fn begin_from(&self, path: &Path, name: &Name) -> Result<(), String> {
        let save = Folder::read_file(path).map_err(|error| FileError::reading(path, "save", error).to_string())?;
        let made = async {
            self.create(NewWorld { name: Some(name.clone()), scene: Some(name.clone()), paused: Some(true) }).await?;
            let world = self.get(name)?;
            if let Err(refusal) = world.load(save).await {
                return self.delete(name).await.and(Err(refusal));
            }
            world.set_clock(ClockChange { paused: Some(self.starts_paused), step: None, speed: None }).await
        };
        made.await.map(drop).map_err(|refusal| format!("error: cannot load {}: {}", path.display(), refusal.message))
    }

    async fn launch(&self, name: Name, meta: Meta, is_new: bool) -> Answer<Arc<WorldRef>> {
        let (store, budget) = (self.data.as_ref().map(|data| data.store(&name)), self.budget);
        let recorder = async move |supervisor| match store {
            Some(store) => Arc::new(RecorderRef::spawn(&supervisor, store).await) as Arc<dyn Keeper>,
            None => Arc::new(MemoryStore::new(budget)),
        };
        let launched = WorldRef::launch(WorldConfig::new(name, meta, is_new, self.host.clone()), recorder);
        self.host.worlds.spawn(launched).await.map(Arc::new).map_err(|_| unanswered())
    }

    fn enrol(&self, world: Arc<WorldRef>) {
        lock(&self.worlds).insert(world.name().clone(), world);
        self.host.metrics.worlds.inc();
    }

    fn list(&self) -> Vec<Arc<WorldRef>> {
        lock(&self.worlds).values().cloned().collect()
    }

    fn get(&self, name: &Name) -> Answer<Arc<WorldRef>> {
        lock(&self.worlds).get(name).cloned().ok_or_else(|| no_world(name))
    }

    async fn erase(&self, world: &WorldRef) -> Answer<()> {
        // The world logs a failure itself.
        let _ = world.close().await;
        world.stop().await;
        let Some(store) = self.data.as_ref().map(|data| data.store(world.name())) else { return Ok(()) };
        blocking(move || store.erase()).await.or_else(|error| refuse(Code::DiskFailed, super::store::explain(error)))
    }

    /// Gives the worlds of a scene its latest edition. If any would lose most of its state, it gives that one's refusal.
    pub async fn refresh(&self, served: &Arc<Served>) -> Option<Refusal> {
        let worlds = self.list();
        let own = worlds.iter().filter(|world| world.served().is_some_and(|own| Arc::ptr_eq(own, served)));
        let outcomes = join_all(own.map(|world| world.refresh(served.edition()))).await;
        outcomes.into_iter().filter_map(Result::err).find(|refusal| refusal.is(Code::Conflict))
    }
}

#[async_trait]
impl Site for Fleet {
    fn names(&self) -> Vec<Name> {
        self.list().iter().map(|world| world.name().clone()).collect()
    }

    async fn statuses(&self, grant: &Grant) -> Answer<Vec<Status>> {
        Ok(self.list().iter().filter(|world| grant.sees(world.name())).map(|world| world.status()).collect())
    }

    async fn find(&self, name: &Name) -> Answer<Arc<dyn World>> {
        Ok(self.get(name)?)
    }

    async fn create(&self, NewWorld { name, scene, paused }: NewWorld) -> Answer<Status> {
        let (served, is_open) = (self.host.scenes.find(scene.as_ref())?, self.is_open.lock().await);
        let name = name.unwrap_or_else(|| free_name(|name| !lock(&self.worlds).contains_key(name)));
        check_name(&name)?;
        let count = lock(&self.worlds).len();
        match count {
            _ if !*is_open => return refuse(Code::Unavailable, "the server is stopping; try again when it is back"),
            _ if self.get(&name).is_ok() => return Err(taken(&name)),
            MAX_WORLDS.. => return refuse(Code::Conflict, format!("there are {MAX_WORLDS} worlds; delete one first")),
            _ => {}
        }
        let meta = Meta { scene: served.name.clone(), paused: paused.unwrap_or(self.starts_paused), ..Meta::default() };
        let world = self.launch(name, meta, true).await?;
        if let Some(error) = world.status().error {
            drop(self.erase(&world).await);
            return refuse(Code::DiskFailed, error);
        }
        tracing::info!(world = %world.name(), scene = %served.name, "created");
        self.enrol(world.clone());
        Ok(world.status())
    }

    async fn delete(&self, name: &Name) -> Answer<()> {
        let _alone = self.is_open.lock().await;
        let world = self.get(name)?;
        lock(&self.worlds).shift_remove(name);
        self.host.metrics.worlds.dec();
        tracing::info!(world = %world.name(), "deleted");
        self.erase(&world).await
    }

    /// Saves and stops every world.
    async fn close(&self) {
        *self.is_open.lock().await = false;
        let close = |world: Arc<WorldRef>| async move {
            // The world logs a failure itself.
            let _ = world.close().await;
            world.stop().await;
        };
        join_all(self.list().into_iter().map(close)).await;
    }
}
