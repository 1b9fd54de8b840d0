//! How voices start, play on and end.

use cuework_actors::protocol::seed_of;
use cuework_actors::store::ObjectRef;
use cuework_config::limits::MAX_VOICES;
use cuework_config::{Name, NodeIndex, SoundDef, Time};

use super::keys::SourceDef;
use super::state::{Play, Voice};
use super::{Audio, commands, find_sound};
use crate::system::SystemContext;

/// The name of the voice of an action's sounds.
pub(super) fn voice_of(owner: ObjectRef<'_>, key: &Name, action: &Name) -> Name {
    format!("{}/{key}/{action}", owner.name()).into()
}

impl Audio {
    /// Adds a voice, which comes from `owner` if it is spatial. `adjust` may change how it plays before it starts.
    pub(super) fn start(
        &mut self,
        name: Name,
        def: &SoundDef,
        owner: Option<ObjectRef<'_>>,
        context: &mut SystemContext<'_>,
        adjust: impl FnOnce(&mut Voice),
    ) -> Result<(), String> {
        if self.state.voices.len() >= MAX_VOICES {
            return Err(format!("{MAX_VOICES} voices are playing already; stop some first"));
        }
        let (SoundDef { volume, pitch, loops, bus, range, fades, trim: [time, end], .. }, store) =
            (def.clone(), context.store);
        let length = find_sound(&def.path, context.world())?.length(store.scene().rate);
        let ids = (0u32..).map(|rank| seed_of(&(context.level_tick(), name.folded_hash(), &def.path, rank)) as u32);
        let id = ids.into_iter().find(|&id| self.state.voices.iter().all(|voice| voice.play.id != id)).unwrap_or(0);
        let source = owner.filter(|_| range.is_some());
        let play = Play {
            id,
            position: source.map(|owner| owner.world(NodeIndex::ROOT).position),
            range: range.unwrap_or(commands::USUAL_RANGE),
            end: if end == Time::ZERO { length } else { end.min(length) },
            volume,
            pitch,
            loops,
            time,
            fades,
            ..Play::default()
        };
        let (object, owner) = owner.map(|owner| (owner.name().clone(), owner.id)).unzip();
        let (sound, falloff) = (def.path.clone(), def.falloff.clone());
        let mut voice = Voice { name, sound, object, owner, follows: source.is_some(), bus, falloff, play };
        adjust(&mut voice);
        if voice.play.delay.is_none() {
            context.emit(voice.event(true));
        }
        self.state.voices.push(voice);
        Ok(())
    }

    /// Ends the voices that `is_doomed` picks, at once.
    pub(super) fn stop(&mut self, context: &mut SystemContext<'_>, is_doomed: impl Fn(&Voice) -> bool) {
        for voice in
            self.state.voices.extract_if(.., |voice| is_doomed(voice)).filter(|voice| voice.play.delay.is_none())
        {
            voice.end(context);
        }
    }

    pub(super) fn start_own(&mut self, owner: ObjectRef<'_>, context: &mut SystemContext<'_>) {
        if let Some(SourceDef(def, true)) = owner.template.keys::<SourceDef>() {
            // A sound that cannot start is left out, since no command waits for an answer.
            let _ = self.start(owner.name().clone(), def, Some(owner), context, |_| {});
        }
    }

    /// Starts the sounds of the objects that the scene begins with.
    pub(super) fn begin_step(&mut self, context: &mut SystemContext<'_>) {
        let store = context.store;
        self.spent.clear();
        std::mem::take(&mut self.state.waiting)
            .into_iter()
            .filter_map(|id| store.get(id))
            .for_each(|owner| self.start_own(owner, context));
    }

    /// Has a voice play for each action that is in a state with a continuous sound, and no others.
    fn sustain(&mut self, context: &mut SystemContext<'_>) {
        let (store, mut kept, mut hushed) = (context.store, Vec::new(), Vec::new());
        for owner in self.sustaining.take_step(store) {
            for action in owner.sustained(store.tick()) {
                let Some(def) = action.current(|state| state.continuous.as_ref(), |a, b| a.path == b.path) else {
                    continue;
                };
                let name = voice_of(owner, action.key, action.action);
                if let Some(entry) = self
                    .state
                    .hushed
                    .iter()
                    .find(|(id, voice, sound)| (*id, voice, sound) == (owner.id, &name, &def.path))
                {
                    hushed.push(entry.clone());
                    continue;
                }
                let is_it = |voice: &Voice| {
                    voice.play.is_held && (voice.owner, &voice.name, &voice.sound) == (Some(owner.id), &name, &def.path)
                };
                if !self.state.voices.iter().any(is_it) {
                    // A sound that cannot start is left out, since no command waits for an answer.
                    let _ = self.start(name.clone(), def, Some(owner), context, |voice| voice.play.is_held = true);
                }
                let next = action
                    .next
                    .and_then(|state| state.continuous.as_ref())
                    .filter(|next| next.path == def.path)
                    .unwrap_or(def);
                if let Some(Voice { play, .. }) = self.state.voices.iter_mut().find(|voice| is_it(voice)) {
                    play.volume = def.volume + (next.volume - def.volume) * action.progress;
                    (play.pitch, play.fades[1]) =
                        (def.pitch + (next.pitch - def.pitch) * f64::from(action.progress), def.fades[1]);
                    kept.push(play.id);
                }
            }
        }
        self.state.hushed = hushed;
        for Voice { play, .. } in
            self.state.voices.iter_mut().filter(|voice| voice.play.is_held && !kept.contains(&voice.play.id))
        {
            (play.is_held, play.leaving) = (false, Some(play.fades[1]));
        }
        self.stop(context, |voice| voice.play.leaving == Some(Time::ZERO));
    }

    /// Every voice follows its object and plays on by a step.
    pub(super) fn finish(&mut self, context: &mut SystemContext<'_>) {
        let store = context.store;
        self.sustain(context);
        // A loop would never end by itself once its object is gone, while any other sound plays out where it was.
        let is_orphan = |voice: &Voice| voice.object.is_some() && voice.owner.and_then(|id| store.get(id)).is_none();
        self.stop(context, |voice| voice.play.loops && voice.play.leaving.is_none() && is_orphan(voice));
        let spent = self.state.voices.extract_if(.., |voice| {
            let source = voice.owner.filter(|_| voice.follows).and_then(|id| store.get(id));
            voice.play.position = source.map(|owner| owner.world(NodeIndex::ROOT).position).or(voice.play.position);
            match voice.play.delay.take() {
                Some(left) if left > Time::ZERO => voice.play.delay = Some(left - Time::TICK),
                Some(_) => context.emit(voice.event(true)),
                None => {}
            }
            let is_over = voice.play.delay.is_none() && voice.play.advance();
            is_over.then(|| voice.end(context)).is_some()
        });
        self.spent.extend(spent);
    }
}
