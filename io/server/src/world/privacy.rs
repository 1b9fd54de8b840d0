//! What a player is told: what its client must show, and nothing that would spoil the game or spy on another player.

use std::cell::OnceCell;

use cuework_actors::protocol::{ChoiceView, NodeId, Pose, Reason};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::command::{Interact, Query, TypeKey};
use cuework_config::{Name, NodeIndex, fold};
use cuework_systems::Engine;
use cuework_systems::protocol::{Command, Event, EventKind, Reply};

use crate::access::Seat;

/// Words for a refusal whose own would give away gates, addresses or verbs.
fn plain_words(reason: Reason) -> Option<&'static str> {
    let is_harmless = matches!(reason, Reason::OutOfRange | Reason::Vetoed | Reason::Playing | Reason::Done);
    (!is_harmless).then_some("not now")
}

/// Takes the gates' details out of the answer to a player's `query`.
pub(super) fn redact(reply: &mut Reply) {
    let Reply::Object(view) = reply else { return };
    let focused =
        view.interactor.iter_mut().flat_map(|interactor| &mut interactor.focus).map(|focus| &mut focus.choices);
    for ChoiceView { reason, message, .. } in
        view.points.iter_mut().map(|point| &mut point.choices).chain(focused).flatten()
    {
        if let Some(words) = reason.and_then(plain_words) {
            *message = Some(words.to_owned());
        }
    }
}

fn is_public(owner: ObjectRef<'_>, name: &Name) -> bool {
    let template = owner.template;
    template.vars.get_index_of(name).is_some_and(|index| template.public_vars.contains(&(index as u32)))
}

/// The key of a keyboard that a node is, or is a part of.
fn key_of(owner: ObjectRef<'_>, node: NodeIndex) -> Option<NodeIndex> {
    let (template, prefix) = (owner.template, &owner.template.keyboard.as_ref()?.prefix);
    template.lineage(node).filter(|&node| fold(template.node_name(node).as_str()).starts_with(&*fold(prefix))).last()
}

/// The keys among `changes` that someone is typing, each with who that is. Their motion would spell out a code.
///
/// A key that stays somewhere new, or that its keyboard has carried along, is no secret.
pub(super) fn typed_keys<'a>(store: &'a ActorStore, changes: &[Pose]) -> Vec<(NodeId, &'a Name)> {
    let typed = |pose: &Pose| {
        let (owner, node) = store.node(pose.id).filter(|_| !pose.has(Pose::ADDED))?;
        let (template, key) = (owner.template, key_of(owner, node)?);
        let (rest, holder) = (template.node(key).zero.transform, owner.id.node(template.node(key).parent?).id());
        let is_passing = owner.is_driven(key) || owner.local(key) == rest;
        let typist =
            store.typist_of(owner, key).filter(|_| is_passing && changes.iter().all(|other| other.id != holder))?;
        Some((pose.id, typist.name()))
    };
    changes.iter().filter_map(typed).collect()
}

/// Whether what a player is told of an event depends on how its object is declared.
pub(super) fn depends_on_world(event: &EventKind) -> bool {
    let name = event.name();
    name.starts_with("action_") || ["var_changed", "keyframe_reached", "sound_started", "sound_ended"].contains(&name)
}

/// What becomes of an event on its way to a player.
pub(super) enum Verdict {
    Hidden,
    Shown,
    Redacted(EventKind),
}

/// One player's view of one step.
pub(super) struct Viewer<'a> {
    seat: &'a Seat,
    engine: &'a Engine,
    commands: &'a [Command],
    player: OnceCell<Option<u8>>,
    object: OnceCell<Option<Name>>,
}

impl<'a> Viewer<'a> {
    pub fn new(seat: &'a Seat, engine: &'a Engine, commands: &'a [Command]) -> Self {
        Self { seat, engine, commands, player: OnceCell::new(), object: OnceCell::new() }
    }

    fn is_player(&self, player: i64) -> bool {
        self.player.get_or_init(|| self.seat.player(self.engine)).is_some_and(|own| i64::from(own) == player)
    }

    pub fn is_object(&self, object: &Name) -> bool {
        self.object.get_or_init(|| self.seat.object(self.engine)).as_ref() == Some(object)
    }

    /// The key that a node is of, if someone else typed that last.
    pub fn others_key(&self, owner: ObjectRef<'_>, node: NodeIndex) -> Option<NodeIndex> {
        let key = key_of(owner, node)?;
        self.engine.store().typist_of(owner, key).filter(|typist| !self.is_object(typist.name())).map(|_| key)
    }

    /// A `var_changed` for each variable of an object that it may know, since a player cannot ask for another object's.
    pub fn values(&self, owner: ObjectRef<'_>) -> Vec<Event> {
        let (object, is_own) = (owner.name(), !owner.template.vars.is_empty() && self.is_object(owner.name()));
        let view = (is_own || !owner.template.public_vars.is_empty())
            .then(|| self.engine.read(&Query::new().object(object).into()));
        let Some(Ok(Reply::Object(view))) = view else { return Vec::new() };
        let known = view.vars.into_iter().filter(|(name, _)| is_own || is_public(owner, name));
        known.map(|(name, value)| self.engine.var_changed(object.clone(), name, value)).collect()
    }

    fn gave(&self, command: &Command) -> bool {
        match command {
            Command::Interact(Interact { instigator, .. }) | Command::TypeKey(TypeKey { instigator, .. }) => {
                instigator.as_ref().is_some_and(|instigator| self.is_object(instigator))
            }
            _ => match crate::player_of(&mut command.clone()) {
                Some(player) => self.is_player(player.unwrap_or(0)),
                None => command.object().is_some_and(|object| self.is_object(object)),
            },
        }
    }

    /// Whether the step has commands that fit, and all are this player's. Events do not say whose command they answer.
    fn gave_all(&self, fits: impl Fn(&Command) -> bool) -> bool {
        let mut commands = self.commands.iter().filter(|command| fits(command)).peekable();
        commands.peek().is_some() && commands.all(|command| self.gave(command))
    }

    /// A run's key without its target, if that would tell which key someone else has typed.
    pub fn untyped(&self, object: &Name, key: &Name) -> Option<Name> {
        let ((group, _), store) = (key.as_str().split_once(':')?, self.engine.store());
        let owner = store.named(object).filter(|owner| owner.template.keyboard.is_some())?;
        store.instigator_of(owner, key).is_none_or(|typist| !self.is_object(typist.name())).then(|| group.into())
    }

    /// The name of a run's voice, `OBJECT/KEY/ACTION`, without its target, if that would tell what someone else has typed.
    fn untyped_voice(&self, object: &Name, voice: &Name) -> Option<Name> {
        let (key, action) = voice.as_str().strip_prefix(object.as_str())?.strip_prefix('/')?.rsplit_once('/')?;
        Some(format!("{object}/{}/{action}", self.untyped(object, &key.into())?).into())
    }

    /// A kind that is not listed here is hidden.
    fn sees(&self, event: &EventKind) -> bool {
        use EventKind as Kind;
        let owner = |object| self.engine.store().named(object);
        match event {
            Kind::VarChanged { object, name, .. } => {
                owner(object).is_some_and(|owner| is_public(owner, name)) || self.is_object(object)
            }
            Kind::FocusChanged { object, .. } => self.is_object(object),
            Kind::ZoneEntered { other, .. } | Kind::ZoneLeft { other, .. } => self.is_object(other),
            Kind::Seen { object, other, .. } | Kind::LostSight { object, other, .. } => {
                self.is_object(object) || self.is_object(other)
            }
            Kind::Heard { object, other, .. } => {
                self.is_object(object) || other.as_ref().is_some_and(|other| self.is_object(other))
            }
            Kind::System(_) => event.object().is_some_and(|object| self.is_object(object)),
            Kind::InputPressed { player, .. } | Kind::InputReleased { player, .. } | Kind::InputAxis { player, .. } => {
                self.is_player((*player).into())
            }
            Kind::CommandFailed { cmd, object, .. } => {
                self.gave_all(|command| command.name() == *cmd && command.object() == object.as_ref())
            }
            Kind::ActionSimulated { .. } => self.gave_all(|command| {
                matches!(
                    command,
                    Command::Interact(Interact { simulate: Some(true), .. })
                        | Command::Execute(_)
                        | Command::ExecuteTags(_)
                )
            }),
            Kind::ActionStarted { object, .. }
            | Kind::ActionCompleted { object, .. }
            | Kind::ActionStopped { object, .. }
            | Kind::ActionBlocked { object, .. }
            | Kind::ActionUnblocked { object, .. }
            | Kind::ActionTick { object, .. }
            | Kind::KeyframeReached { object, .. } => {
                owner(object).is_none_or(|owner| owner.template.replicates_actions) || self.is_object(object)
            }
            Kind::ActionRejected { .. }
            | Kind::CollisionEnter { .. }
            | Kind::CollisionExit { .. }
            | Kind::Crushed { .. }
            | Kind::Hit { .. }
            | Kind::Grabbed { .. }
            | Kind::Released { .. }
            | Kind::ConstraintBroken { .. }
            | Kind::OutOfBounds { .. }
            | Kind::Arrived { .. }
            | Kind::PathFailed { .. }
            | Kind::LinkStarted { .. }
            | Kind::LinkEnded { .. }
            | Kind::AnimatorStateChanged { .. }
            | Kind::ClipEvent { .. }
            | Kind::MontageEnded { .. }
            | Kind::SoundStarted { .. }
            | Kind::SoundEnded { .. }
            | Kind::EffectStarted { .. }
            | Kind::EffectEnded { .. }
            | Kind::GlyphRevealed { .. }
            | Kind::TextEvent { .. }
            | Kind::StageChanged { .. }
            | Kind::TextCompleted { .. }
            | Kind::Spawned { .. }
            | Kind::Despawned { .. }
            | Kind::Attached { .. }
            | Kind::Detached { .. }
            | Kind::PlayerJoined { .. }
            | Kind::PlayerLeft { .. }
            | Kind::LevelChanged { .. }
            | Kind::CheckpointTaken { .. }
            | Kind::CheckpointRestored { .. }
            | Kind::SceneReloaded { .. } => true,
            _ => false,
        }
    }

    pub fn judge(&self, event: &EventKind) -> Verdict {
        use EventKind as Kind;
        if !self.sees(event) {
            return Verdict::Hidden;
        }
        let mut shown = event.clone();
        match &mut shown {
            Kind::ActionRejected { object, group, reason, message, .. } => {
                // The run's target may be a key that someone has typed, and a refusal leaves no run to say who.
                if let Some((verb, _)) = group.as_str().split_once(':')
                    && self.engine.store().named(object).is_some_and(|owner| owner.template.keyboard.is_some())
                {
                    *group = verb.into();
                }
                if let Some(words) = plain_words(*reason) {
                    *message = words.into();
                }
            }
            Kind::ActionStarted { object, group, .. }
            | Kind::ActionCompleted { object, group, .. }
            | Kind::ActionStopped { object, group, .. }
            | Kind::ActionBlocked { object, group, .. }
            | Kind::ActionUnblocked { object, group, .. }
            | Kind::ActionTick { object, group, .. }
            | Kind::KeyframeReached { object, group, .. } => {
                *group = self.untyped(object, group).unwrap_or(group.clone())
            }
            Kind::SoundStarted { object: Some(object), voice, .. }
            | Kind::SoundEnded { object: Some(object), voice, .. } => {
                *voice = self.untyped_voice(object, voice).unwrap_or(voice.clone());
            }
            _ => {}
        }
        if shown == *event { Verdict::Shown } else { Verdict::Redacted(shown) }
    }
}
