//! The files that a request names. They are checked and read where no tick waits for them.

use std::sync::Arc;

use cuework_config::join_path;
use cuework_systems::protocol::Command;
use cuework_systems::protocol::commands::PlaySound;

use super::{Replier, Submission, WorldConfig};
use crate::refusal::{Answer, refuse};
use crate::scenes::LoadedScene;
use crate::submit::Request;
use crate::wire::{Code, Role};
use crate::{blocking, lock};

/// Checks the paths that commands name, and takes out any `reload_scene` for the scene that it reads.
fn read_files(world: &WorldConfig, commands: &mut Vec<Command>) -> Answer<Option<LoadedScene>> {
    let Some(served) = &world.served else {
        return refuse(Code::Forbidden, "the world's scene is no longer served, so it has no files; serve that again");
    };
    let (level, mut edition) = (served.edition().level, None);
    for command in &*commands {
        match command {
            Command::PlaySound(PlaySound { sound: Some(sound), .. })
                if !level.sounds.contains_key(&*join_path("", sound)) =>
            {
                world.host.scenes.confine(served, sound)?
            }
            Command::ReloadScene(_) if edition.is_some() => {
                return refuse(Code::Malformed, "a request can reload the scene once; leave the others out");
            }
            Command::ReloadScene(reload) => {
                reload.scene.iter().try_for_each(|scene| world.host.scenes.confine(served, scene))?;
                let entry =
                    reload.scene.as_ref().map_or_else(|| lock(&world.entry).clone(), |scene| join_path("", scene));
                edition =
                    Some(LoadedScene::read(&served.folder, &entry).or_else(|faults| refuse(Code::BadScene, faults))?);
            }
            _ => {}
        }
    }
    commands.retain(|command| !matches!(command, Command::ReloadScene(_)));
    Ok(edition)
}

pub(super) async fn prepare(world: &Arc<WorldConfig>, request: Request, replier: Replier) -> Answer<Submission> {
    let (Request { text, grant, key, mut commands, tick, is_list, timing }, mut reload) = (request, None);
    let names_file = |command: &Command| {
        matches!(command, Command::ReloadScene(_) | Command::PlaySound(PlaySound { sound: Some(_), .. }))
    };
    // The world refuses these from any other role.
    if grant.role == Role::Admin && commands.iter().any(names_file) {
        let world = world.clone();
        (reload, commands) =
            blocking(move || read_files(&world, &mut commands).map(|reload| (reload, commands))).await?;
    }
    Ok(Submission { commands, reload, tick, is_list, timing, bytes: text.len(), grant, key, replier })
}
