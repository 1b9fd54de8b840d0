//! One world's time on this worker, from its first write to its last.

use std::sync::{Arc, OnceLock};

use super::nats_log::NatsLog;
use super::writer::{Claim, Fault, FencedWriter};
use crate::cluster::directory::WorldRecord;
use crate::cluster::stream::Stamp;
use crate::lock;
use crate::store::{Keeper, Meta};
use crate::world::{Host, WorldConfig, WorldRef};

pub(super) struct HostedWorld {
    pub claim: Claim,
    /// Once it has been made or recovered, or why that cannot be.
    pub world: OnceLock<Result<Arc<WorldRef>, String>>,
}

impl HostedWorld {
    async fn launch(&self, host: &Arc<Host>, budget: u64) -> Result<Arc<WorldRef>, Fault> {
        let (WorldRecord { name, scene, paused, .. }, writer) =
            (self.claim.record.clone(), FencedWriter::seize(self.claim.clone()).await?);
        let meta = match writer.end.segment() {
            0 if host.scenes.find(Some(&scene)).is_err() => {
                let record = WorldRecord { owner: None, needs_scene: true, ..self.claim.record.clone() };
                self.claim.persist(|| self.claim.cell.directory.swap(&record)).await?;
                return Err(Fault::Fenced);
            }
            0 => Meta { scene, paused, ..Meta::default() },
            _ => {
                self.claim.metrics.adoptions.inc();
                let Stamp { paused, speed, seats, .. } = writer.end.stamp.clone();
                Meta { scene, paused, speed, seats }
            }
        };
        let is_new = writer.end.segment() == 0;
        let mut config = WorldConfig::new(name, meta.clone(), is_new, host.clone());
        config.patience = self.claim.cell.lease;
        {
            let (mut status, Stamp { tick, hash, .. }) = (lock(&config.status), writer.end.stamp.clone());
            (status.worker, status.tick, status.hash) = (Some(self.claim.cell.me.clone()), tick, hash);
        }
        let nats_log = NatsLog::new(self.claim.clone(), writer, meta, config.status.clone(), budget).await?;
        let launched = WorldRef::launch(config, async move |_| Arc::new(nats_log) as Arc<dyn Keeper>);
        let world = host.worlds.spawn(launched).await.map_err(|_| Fault::Fenced)?;
        match world.status().error.filter(|_| is_new) {
            None => Ok(Arc::new(world)),
            Some(why) => {
                world.stop().await;
                Err(if self.claim.tenure.is_lost() { Fault::Fenced } else { Fault::Full(why) })
            }
        }
    }

    /// Runs the world until its tenure ends. One that is leaving ends its log with a save.
    pub async fn hold(&self, host: &Arc<Host>, budget: u64) {
        let (Claim { record, tenure, cell, .. }, worlds) = (&self.claim, &host.metrics.worlds);
        let world = match self.launch(host, budget).await {
            Ok(world) => world,
            Err(Fault::Fenced) => return tenure.lose(),
            // It is tried again in a while.
            Err(Fault::Full(error)) => {
                tracing::error!(world = %record.name, error, "the world cannot run until JetStream has room");
                // The first value stands.
                let _ = self.world.set(Err(error));
                return drop(tokio::time::timeout(cell.lease, tenure.ended()).await);
            }
        };
        // The first value stands.
        let _ = self.world.set(Ok(world.clone()));
        worlds.inc();
        tenure.ended().await;
        match tenure.is_lost() {
            true => tracing::info!(world = %record.name, "the world is no longer this worker's"),
            false => drop(world.close().await),
        }
        world.stop().await;
        worlds.dec();
    }
}
