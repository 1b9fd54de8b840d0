//! Carries a world over to another scene. Whatever that drops is kept in a save first.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cuework_actors::workers::Tuning;
use cuework_io::log::Entry;
use cuework_systems::{Engine, Level, Loss};

use super::live::Live;
use crate::blocking;
use crate::refusal::{Answer, refuse};
use crate::scenes::LoadedScene;
use crate::wire::{Code, Refusal};

impl Live {
    /// Tries a reload on a copy. One that panicked after it was logged would do so again in every recovery.
    pub fn rehearse(&self, level: &Level) -> Answer<Loss> {
        let copy = || Engine::new(self.session.engine.scene().clone(), self.session.engine.snapshot(), Tuning::new(1));
        catch_unwind(AssertUnwindSafe(|| copy().reload(level.clone(), &mut Vec::new()))).map_err(|_| {
            Refusal::new(Code::BadScene, "carrying the world over to this scene panics; make a new world of it")
        })
    }

    /// Keeps a save of the world as it is, unless `loss` is nothing.
    pub async fn keep_save(&mut self, loss: &Loss) -> Answer<()> {
        if loss.is_empty() { Ok(()) } else { self.keep_save_before("a reload", &loss.to_string()).await }
    }

    /// Keeps a save of the world as it is, since `change` is about to drop what `dropped` says.
    pub async fn keep_save_before(&mut self, change: &str, dropped: &str) -> Answer<()> {
        let kept = format!("{:012}-{:016x}", self.session.engine.tick(), self.session.engine.digests().hash());
        let (state, level) = (self.session.engine.snapshot(), self.session.engine.scene().clone());
        let path =
            self.log_writer.keep_save(&kept, blocking(move || cuework_io::save::encode(&state, &level)).await).await?;
        let world = &self.config.name;
        let save =
            path.map_or_else(|| format!("/v1/worlds/{world}/save?kept={kept}"), |path| path.display().to_string());
        tracing::warn!(%world, dropped, kept, save, "{change} drops state, so a save of the world as it was is kept");
        Ok(())
    }

    /// Takes an edition of the served scene, unless it has that or has been given another scene.
    pub async fn refresh(&mut self, edition: LoadedScene) -> Answer<()> {
        let (own, new) = (self.session.engine.scene(), &edition.level);
        let is_same_file = own.bundle.entry == new.bundle.entry;
        if (is_same_file || own.first().name == new.name) && !(is_same_file && own.fingerprint == new.fingerprint) {
            let loss = self.rehearse(new)?;
            if loss.is_most() && !self.config.host.allows_state_loss {
                let (world, entry) = (&self.config.name, &new.bundle.entry);
                return refuse(
                    Code::Conflict,
                    format!("{entry} has no place for most of the world `{world}`, and would drop {loss}"),
                );
            }
            self.keep_save(&loss).await?;
            self.write(vec![Entry::Reload(self.session.engine.tick(), Ok(new.bundle.clone()))], true).await?;
            self.reload(edition);
            self.report();
        }
        Ok(())
    }
}
