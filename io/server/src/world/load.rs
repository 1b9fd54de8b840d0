//! Has a world go on from a save that an admin has sent. The world as it was is kept in a save first.

use cuework_actors::workers::Tuning;
use cuework_config::command::Query;
use cuework_io::log::Entry;
use cuework_io::{Session, SoundSource, save};
use cuework_systems::protocol::commands::ReleaseInput;
use cuework_systems::protocol::{Command, Event, Reply};
use cuework_systems::{Engine, Level, State};

use super::live::Live;
use crate::blocking;
use crate::refusal::{Answer, refuse};
use crate::wire::Code;

/// A save that has been tried on a world of its own.
struct Rehearsal {
    state: State,
    /// What of it has no place.
    dropped: Vec<Event>,
    /// Those who held anything down as it was saved are not there to let go.
    releases: Vec<Command>,
}

fn rehearse(save: &[u8], game: Level, may_lose_most: bool) -> Answer<Rehearsal> {
    let engine = Engine::new(game.clone(), State::initial(&game), Tuning::new(1));
    let (mut session, mut dropped) = (Session::new(engine, SoundSource::Given(<_>::default())), Vec::new());
    if let Err((cause, help)) = session.load(save, may_lose_most, &mut dropped) {
        return refuse(Code::Malformed, format!("{cause}; {help}"));
    }
    // The world itself can read the sounds that this one lacks.
    dropped.truncate(dropped.len() - session.engine.lost_sounds().len());
    let holds_any = |&player: &u8| match session.engine.read(&Query::new().system("input").player(player).into()) {
        Ok(Reply::Input(input)) => !input.keys.is_empty() || !input.mouse_buttons.is_empty() || input.pad_connected,
        _ => false,
    };
    let releases = (0..=u8::MAX).filter(holds_any).map(|player| ReleaseInput::new().player(player).into()).collect();
    Ok(Rehearsal { state: session.engine.snapshot(), dropped, releases })
}

impl Live {
    /// The tick goes on, since the log and the clients count on that. Only a world that has not begun takes the save's.
    pub async fn load(&mut self, save: Vec<u8>) -> Answer<()> {
        self.commit().await;
        let (game, may_lose_most) = (self.session.engine.scene().clone(), self.config.host.allows_state_loss);
        let Rehearsal { mut state, mut dropped, releases } =
            blocking(move || rehearse(&save, game, may_lose_most)).await?;
        if self.has_begun() {
            state.set_tick(self.session.engine.tick());
            self.keep_save_before("a load", "all").await?;
        }
        let (tick, game) = (state.tick(), self.session.engine.scene().clone());
        let save = blocking(move || save::encode(&state, &game)).await;
        self.write(vec![Entry::Restore(tick, save.clone()), Entry::Commands(tick, releases.clone())], true).await?;
        dropped.iter_mut().for_each(|event| event.tick = tick);
        let loaded = self.session.load(&save, true, &mut dropped);
        loaded.or_else(|(cause, help)| refuse(Code::Malformed, format!("{cause}; {help}")))?;
        self.pending.extend(releases);
        let noted = self.session.take_entries().into_iter().filter(|entry| !matches!(entry, Entry::Restore(..)));
        // These are only the files of its voices. The status reports a failure, and the next segment has them.
        let _ = self.write(noted.collect(), false).await;
        self.greet_again(&dropped);
        self.report();
        Ok(())
    }
}
