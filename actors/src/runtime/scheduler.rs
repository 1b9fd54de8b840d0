//! The scheduler: it holds the actors between steps and takes them through the phases.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use cuework_config::limits::MAX_HELD_PER_OBJECT;
use cuework_config::{Name, Pattern, Scene};
use rustc_hash::FxHashMap;

use super::advance::Scratch;
use super::alarms::Alarms;
use super::{ActorStore, Failure, HeldMessage, NodeRef, Outbox, Snapshot, Systems, WorkerPool};
use crate::protocol::{Event, EventKind, Reason, TextDraw, TextFrame, TextId, TextView};
use crate::senses::Senses;
use crate::text::TextActors;
use crate::wiring::Cascade;

/// How work is spread. None of it changes a result.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The caller of `step` and its workers. 1 starts no thread.
    pub threads: usize,
    /// The objects in a shard, unless one tree has more.
    pub shard_size: usize,
    /// Fewer moving nodes or glyphs than this are not worth the hand-off to workers.
    pub least_shared_work: usize,
}

impl Tuning {
    /// The usual settings for this many threads.
    pub fn new(threads: usize) -> Self {
        Self { threads, shard_size: 1024, least_shared_work: 4096 }
    }
}

/// Steps one simulation's actors.
pub struct Scheduler {
    pub(super) store: ActorStore,
    /// For the next Decide.
    pub(super) held: Vec<HeldMessage>,
    pub(super) texts: TextActors,
    pub(super) pool: WorkerPool,
    /// For the runs that reach beyond their own object.
    pub(super) serial_alarms: Alarms,
    pub(super) senses: Senses,
    pub(super) out: Outbox,
    pub(super) cascade: Cascade,
    pub(super) scratch: Scratch,
    /// Scratch: the shards with poses to read, and how many each has.
    pub(super) unread: (Vec<u32>, Vec<usize>),
    /// The watched nodes that have moved in this step.
    pub(super) moved_nodes: Vec<NodeRef>,
    /// The object and key of each `seek` in this step. No event tells of one.
    pub sought: Vec<(Name, Name)>,
    /// The objects whose `action_tick` events are wanted.
    subscriptions: Vec<Pattern>,
}

impl Scheduler {
    /// A simulation as `snapshot` has it.
    pub fn new(scene: Arc<Scene>, snapshot: Snapshot, tuning: Tuning) -> Self {
        let Snapshot { tick, next_id, families, held, texts } = snapshot;
        let mut scheduler = Self {
            texts: TextActors::new(texts, &scene),
            store: ActorStore::new(scene, tick, next_id, tuning.shard_size, families.len()),
            held,
            pool: WorkerPool { tuning, workers: None },
            serial_alarms: Alarms::default(),
            senses: Senses::default(),
            out: Outbox { tick, ..Outbox::default() },
            cascade: Cascade::default(),
            scratch: Scratch::default(),
            unread: Default::default(),
            moved_nodes: Vec::new(),
            sought: Vec::new(),
            subscriptions: Vec::new(),
        };
        scheduler.populate(families);
        scheduler
    }

    /// Takes over from `old` what belongs to the host rather than to the state: threads, subscriptions, known nodes.
    pub fn succeed(&mut self, old: &mut Self) {
        self.store.succeed(&mut old.store);
        self.subscriptions = std::mem::take(&mut old.subscriptions);
        // Workers hold their scene.
        self.pool.workers = old.pool.workers.take().filter(|_| Arc::ptr_eq(&self.store.scene, &old.store.scene));
    }

    /// Forgets that a restore made every node jump, since the step that follows it can be blended.
    pub fn unsnap(&mut self) {
        self.store.unsnap();
    }

    /// The facts.
    pub fn store(&self) -> &ActorStore {
        &self.store
    }

    /// Whether its workers were started before a `fork`, so that they are another process's.
    pub fn has_inherited_workers(&self) -> bool {
        self.pool.workers.as_ref().is_some_and(super::ProcessBound::is_inherited)
    }

    /// How it spreads its work.
    pub fn tuning(&self) -> Tuning {
        self.pool.tuning
    }

    /// Runs the phases of one step, and turns a panic in them into a report.
    pub fn guard(&mut self, phases: impl FnOnce(&mut Self)) -> Result<(), Failure> {
        catch_unwind(AssertUnwindSafe(|| phases(self)))
            .map_err(|payload| Failure::new(&self.store, self.out.delivery, self.texts.busy, &*payload))
    }

    /// The actors' part of the Finish phase: proximity, focus and rules.
    pub fn sense(&mut self, systems: &dyn Systems) {
        let _span = tracing::debug_span!("senses").entered();
        self.store.take_moved_nodes(&mut self.moved_nodes);
        self.senses.sense(&self.store, systems, &self.moved_nodes, &mut self.out);
        self.moved_nodes.clear();
        self.deliver_all();
    }

    /// Ends the step, and adds its events to `events`.
    pub fn publish(&mut self, events: &mut Vec<Event>) {
        self.report_progress();
        self.hold_over();
        events.extend(self.out.events.drain(..).map(|(_, event)| event));
    }

    /// Keeps for the next Decide what this step set off, up to each object's limit.
    fn hold_over(&mut self) {
        let (is_flooded, mut counts) = (self.out.held.len() > MAX_HELD_PER_OBJECT, FxHashMap::default());
        let mut held = std::mem::take(&mut self.out.held);
        for (sender, message) in held.drain(..) {
            let count =
                if is_flooded { *counts.entry(sender.object).and_modify(|count| *count += 1).or_insert(0) } else { 0 };
            if count < MAX_HELD_PER_OBJECT {
                self.held.push(message);
            } else if let Some(owner) = self.store.get(sender.object).filter(|_| count == MAX_HELD_PER_OBJECT) {
                let group =
                    owner.actors.groups.get(sender.slot.0 as usize).map(|group| group.key_name(owner.template).clone());
                self.out.emit(EventKind::ActionRejected {
                    object: owner.name().clone(),
                    group: group.unwrap_or_default(),
                    reason: Reason::TooDeep,
                    message: format!(
                        "set off more than {MAX_HELD_PER_OBJECT} messages in one step; the rest were dropped"
                    )
                    .into(),
                });
            }
        }
        self.out.held = held;
    }

    /// Turns `action_tick` on or off for the objects whose names fit `pattern`.
    pub fn subscribe(&mut self, pattern: &Name, on: bool) {
        self.subscriptions.retain(|other| other.name() != pattern);
        self.subscriptions.extend(on.then(|| Pattern::new(pattern.as_str())));
    }

    fn report_progress(&mut self) {
        let store = &self.store;
        let owners: Vec<_> = match self.subscriptions.iter().any(Pattern::is_wild) {
            true => store
                .objects()
                .filter(|owner| self.subscriptions.iter().any(|name| name.matches(owner.name())))
                .collect(),
            false => self.subscriptions.iter().filter_map(|name| store.named(name.name())).collect(),
        };
        for owner in owners {
            for run in owner.actors.groups.iter().filter(|group| group.is_playing()) {
                let (group, progress) =
                    (run.key_name(owner.template).clone(), run.progress(owner.template, store.tick));
                self.out.emit(EventKind::ActionTick { object: owner.name().clone(), group, progress });
            }
        }
    }

    /// A text as it stands, for a renderer.
    pub fn text(&self, id: TextId) -> Option<TextFrame<'_>> {
        self.texts.frame(id.0 as usize, &self.store)
    }

    /// The texts of a frame.
    pub fn text_draws(&self) -> Vec<TextDraw> {
        self.texts.draws(&self.store)
    }

    /// Whether the text of that name plays, and in which stage.
    pub fn text_stage(&self, name: &Name) -> Option<(crate::protocol::Playback, cuework_config::text::Stage)> {
        Some(self.texts.standing(self.store.scene.texts.defs.get_index_of(name)?))
    }

    /// One text as it stands, at the top left of the screen.
    pub fn text_draw(&self, id: TextId) -> Option<TextDraw> {
        self.texts.draw_alone(id.0 as usize, &self.store)
    }

    /// The answer to a query, if `name` is that of a text.
    pub fn view_text(&self, name: &Name) -> Option<TextView> {
        self.texts.view(self.store.scene.texts.defs.get_index_of(name)?, &self.store)
    }

    /// Whether anything is held over, but for retries that would be refused again.
    pub fn has_mail(&self) -> bool {
        let is_quiet = |held: &HeldMessage| match held.deferred {
            super::DeferredMessage::Enter { rule, tag, is_retry: true } => {
                self.store.get(held.to).is_none_or(|owner| {
                    let tag = &owner.template.rules[rule as usize].enter[tag as usize];
                    !crate::wiring::would_start(&self.store, owner, tag)
                })
            }
            _ => false,
        };
        !self.held.iter().all(is_quiet)
    }

    /// Whether nothing but loops and such retries would happen without another command.
    pub fn is_settled(&self) -> bool {
        let is_at_rest = |actors: &super::ObjectActors| {
            let template = actors.object.template(&self.store.scene);
            actors.object.extras().gaze.hold.is_none() && actors.groups.iter().all(|group| !group.is_ending(template))
        };
        !self.has_mail()
            && self.texts.is_settled(&self.store.scene)
            && self.store.shards.iter().flatten().flat_map(|shard| shard.families()).all(is_at_rest)
    }
}
