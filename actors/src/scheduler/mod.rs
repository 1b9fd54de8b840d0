//! The scheduler: it holds the actors between steps and takes them through the phases.

mod advance;
mod attachment;
mod decide;
mod delivery;
mod describe;
mod digest;
mod failure;
mod population;
mod readout;
mod rehearsal;
mod rewind;
mod snapshot;
mod travel;
mod turn;
mod warm;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use cuework_config::limits::MAX_HELD_PER_OBJECT;
use cuework_config::{Name, Pattern, Scene};
use rustc_hash::FxHashMap;

use crate::object::{Cascade, would_start};
use crate::protocol::{ActorEvent, DeferredMessage, HeldMessage, NodeRef, Outbox, Reason, TextDraw, TextFrame, TextId};
use crate::snapshot::Snapshot;
use crate::store::{ActorStore, Alarms, ObjectActors};
use crate::text::TextActors;
use crate::workers::{ProcessBound, Tuning, WorkerPool};
use advance::Scratch;

pub use decide::HeldCommand;
pub use failure::{Failure, NO_ACTOR};
pub use rehearsal::ForcedRun;
pub use travel::Travellers;
pub use warm::BATCH;

/// Steps one simulation's actors.
pub struct Scheduler {
    store: ActorStore,
    /// The messages for the next Decide.
    held: Vec<HeldMessage>,
    texts: TextActors,
    pool: WorkerPool,
    /// The alarms of the runs that reach beyond their own object.
    serial_alarms: Alarms,
    out: Outbox,
    cascade: Cascade,
    scratch: Scratch,
    /// Scratch for the shards with poses to read, and how many each has.
    unread: (Vec<u32>, Vec<usize>),
    /// The watched nodes that have moved in this step.
    moved_nodes: Vec<NodeRef>,
    /// How many of `moved_nodes` are no longer new.
    reported_nodes: usize,
    /// The object and key of each `seek` in this step. No event tells of one.
    pub sought: Vec<(Name, Name)>,
    /// For the next step of a preview, after what is held over.
    pub forced_runs: Vec<ForcedRun>,
    /// The objects whose `action_tick` events are wanted.
    subscriptions: Vec<Pattern>,
}

impl Scheduler {
    /// A simulation as `snapshot` has it.
    pub fn new(scene: Arc<Scene>, snapshot: Snapshot, tuning: Tuning) -> Self {
        let Snapshot { tick, epoch, next_id, objects, held, texts } = snapshot;
        let mut scheduler = Self {
            texts: TextActors::new(texts, &scene),
            store: ActorStore::new(scene, tick, next_id, tuning.shard_size, objects.len()),
            held,
            pool: WorkerPool { tuning, workers: None },
            serial_alarms: Alarms::default(),
            out: Outbox { tick, epoch, ..Outbox::default() },
            cascade: Cascade::default(),
            scratch: Scratch::default(),
            unread: Default::default(),
            moved_nodes: Vec::new(),
            reported_nodes: 0,
            sought: Vec::new(),
            forced_runs: Vec::new(),
            subscriptions: Vec::new(),
        };
        scheduler.store.epoch = epoch;
        scheduler.populate(objects);
        scheduler
    }

    /// Takes over from `old` what belongs to the host rather than to the state: threads, subscriptions, language, known nodes.
    pub fn succeed(&mut self, old: &mut Self) {
        self.store.succeed(&mut old.store);
        self.take_wishes(old);
    }

    /// Takes over what the host has asked of `old`, and its workers if they will do.
    fn take_wishes(&mut self, old: &mut Self) {
        self.subscriptions = std::mem::take(&mut old.subscriptions);
        self.set_locale(old.texts.locale_tag.take());
        // Workers hold their scene.
        self.pool.workers = old.pool.workers.take().filter(|_| Arc::ptr_eq(&self.store.scene, &old.store.scene));
    }

    /// Has texts drawn in the language that is nearest to a tag, or with none in the default. It changes no state.
    pub fn set_locale(&mut self, tag: Option<String>) {
        self.texts.set_locale(tag, &self.store.scene);
    }

    /// The language that texts are drawn in.
    pub fn locale(&self) -> cuework_config::Locale {
        self.texts.locale
    }

    /// Forgets that a restore made every node jump, since the step that follows it can be blended.
    pub fn unsnap(&mut self) {
        self.store.unsnap();
    }

    /// The state of the objects, groups and cycles.
    pub fn store(&self) -> &ActorStore {
        &self.store
    }

    /// Whether its workers were started before a `fork`, so that they are another process's.
    pub fn has_inherited_workers(&self) -> bool {
        self.pool.workers.as_ref().is_some_and(ProcessBound::is_inherited)
    }

    /// How it spreads its work.
    pub fn tuning(&self) -> Tuning {
        self.pool.tuning
    }

    /// Has later steps use this many threads.
    pub fn set_threads(&mut self, threads: usize) {
        if std::mem::replace(&mut self.pool.tuning.threads, threads) != threads {
            self.pool.workers = None;
        }
    }

    /// Runs the phases of one step, and turns a panic in them into a report.
    pub fn guard(&mut self, phases: impl FnOnce(&mut Self)) -> Result<(), Failure> {
        catch_unwind(AssertUnwindSafe(|| phases(self)))
            .map_err(|payload| Failure::new(&self.store, self.out.delivery, self.texts.busy, &*payload))
    }

    /// Ends the step. Its last events are left in the outbox.
    pub fn end_step(&mut self) {
        debug_assert!(self.out.mail.is_empty(), "all mail is delivered within its step");
        debug_assert!(self.out.notices.is_empty(), "the systems hear their mail within its step");
        debug_assert!(self.out.restated.is_empty(), "rules are tested in the step that changes what they read");
        debug_assert!(self.store.is_settled(), "world poses are up to date between steps");
        debug_assert_eq!(self.out.tick + 1, self.store.tick, "a step advances once");
        self.store.take_moved_nodes(&mut self.moved_nodes);
        self.moved_nodes.clear();
        self.reported_nodes = 0;
        self.report_progress();
        self.hold_over();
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
                self.out.emit(ActorEvent::ActionRejected {
                    object: owner.name().clone(),
                    group: group.unwrap_or_default(),
                    reason: Reason::TooDeep,
                    message: format!(
                        "set off more than {MAX_HELD_PER_OBJECT} messages in one step; the rest were dropped"
                    )
                    .into(),
                    hint: None,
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
                self.out.emit(ActorEvent::ActionTick { object: owner.name().clone(), group, progress });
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

    /// Whether anything is held over for an object that `counts` or that is gone, but for retries that would be refused again.
    pub fn has_mail_for(&self, counts: impl Fn(crate::store::ObjectRef<'_>) -> bool) -> bool {
        let is_quiet = |held: &HeldMessage| match held.deferred {
            _ if !self.store.get(held.to).is_none_or(&counts) => true,
            DeferredMessage::Enter { rule, tag, is_retry: true } => self.store.get(held.to).is_none_or(|owner| {
                let tag = &owner.template.rules[rule as usize].enter[tag as usize];
                !would_start(&self.store, owner, tag)
            }),
            _ => false,
        };
        !self.held.iter().all(is_quiet)
    }

    /// Whether nothing but loops and such retries would happen without another command.
    pub fn is_settled(&self) -> bool {
        let is_at_rest = |actors: &ObjectActors| {
            let template = actors.object.template(&self.store.scene);
            actors.object.extras().gaze.hold.is_none() && actors.groups.iter().all(|group| !group.is_ending(template))
        };
        !self.has_mail_for(|_| true)
            && self.texts.is_settled(&self.store.scene)
            && self.store.shards.iter().flatten().flat_map(|shard| shard.actors()).all(is_at_rest)
    }
}
