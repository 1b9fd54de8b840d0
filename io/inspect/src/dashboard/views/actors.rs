//! The tree of actors, and one of them in full.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use cuework_actors::inspect::Diagram;
use cuework_actors::protocol::{ObjectId, as_printed, hash_of};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::command::Query;
use cuework_config::{Name, TemplateId, Tick, fold};
use cuework_io::lock;
use cuework_systems::protocol::Reply;
use cuework_systems::{Engine, Level};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Search;
use crate::dashboard::Inspector;

/// The row of the world as a whole, which stands among the systems.
const SCENE: &str = "scene";
const MAX_ROWS: usize = 200;
/// The most nodes or joints of an object, or glyphs of a text, that are listed.
const MAX_LISTED: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    System,
    Object,
    Group,
    Cycle,
    Text,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Actor {
    pub kind: Kind,
    pub name: Name,
    /// The key of an object's group or cycle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Name>,
}

/// The rows that are on the screen.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Window {
    search: String,
    /// The objects whose insides are shown.
    open: Vec<Name>,
    offset: usize,
    limit: usize,
    /// An object or text whose row is to be found.
    reveal: Option<Name>,
}

struct RosterRow {
    name: Name,
    folded: String,
    template: TemplateId,
    depth: u16,
    has_children: bool,
}

/// Every object, each before those under it. It changes only when one comes or goes.
#[derive(Default)]
pub struct Roster {
    key: (u64, u64, u64),
    entries: Vec<RosterRow>,
}

/// The folded summaries that hold a word of a search, by actor.
type Words = FxHashMap<(Name, Option<Name>), String>;

type Listed = (ObjectId, Option<ObjectId>, Name, TemplateId);

impl Roster {
    fn new(key: (u64, u64, u64), mut objects: Vec<Listed>) -> Self {
        objects.sort_by_key(|&(id, parent, ..)| (parent, id));
        let under = |parent| {
            &objects
                [objects.partition_point(|other| other.1 < parent)..objects.partition_point(|other| other.1 <= parent)]
        };
        let (mut entries, mut open) = (Vec::new(), vec![under(None).iter()]);
        while let Some(siblings) = open.last_mut() {
            let Some((id, _, name, template)) = siblings.next() else {
                open.pop();
                continue;
            };
            let (children, depth) = (under(Some(*id)), open.len() as u16 - 1);
            entries.push(RosterRow {
                name: name.clone(),
                folded: fold(name.as_str()),
                template: *template,
                depth,
                has_children: !children.is_empty(),
            });
            open.push(children.iter());
        }
        Self { key, entries }
    }

    /// Shows `row` each row that a window could hold: its actor, its depth, and whether it is open if it can be.
    fn rows(
        &self,
        level: &Level,
        window: &Window,
        words: &Words,
        mut row: impl FnMut(Kind, &Name, Option<&Name>, u16, Option<bool>),
    ) {
        let (search, open) =
            (Search::new(&window.search), BTreeSet::from_iter(window.open.iter().map(|name| fold(name.as_str()))));
        let (is_searching, mut hidden_below) = (!window.search.trim().is_empty(), u16::MAX);
        let finds = |name: &Name, part: Option<&Name>, folded: &str| {
            search.finds(|| match words.get(&(name.clone(), part.cloned())) {
                Some(words) => Cow::from(format!("{folded} {words}")),
                None => folded.into(),
            })
        };
        for RosterRow { name, folded, template, depth, has_children } in &self.entries {
            if *depth > hidden_below {
                continue;
            }
            let (template, is_open, is_found) =
                (level.template(*template), open.contains(folded), finds(name, None, folded));
            let (groups, cycles) = (
                template.groups.keys().map(|key| (Kind::Group, key)),
                template.cycles.keys().map(|key| (Kind::Cycle, key)),
            );
            let is_shown = |part: &Name| {
                if is_found { is_open } else { finds(name, Some(part), &format!("{folded} {}", fold(part.as_str()))) }
            };
            let mut parts = groups.chain(cycles).filter(|(_, part)| is_shown(part)).peekable();
            let (depth, can_open) =
                (if is_searching { 0 } else { *depth }, *has_children || template.verbs().next().is_some());
            if is_found || parts.peek().is_some() {
                row(Kind::Object, name, None, depth, can_open.then_some(is_open || !is_found));
                parts.for_each(|(kind, part)| row(kind, name, Some(part), depth + 1, None));
            }
            hidden_below = if is_open || is_searching { u16::MAX } else { depth };
        }
        let texts = level.texts.defs.keys().filter(|name| finds(name, None, &fold(name.as_str())));
        texts.for_each(|name| row(Kind::Text, name, None, 0, None));
    }
}

fn read(engine: &Engine, query: Query) -> Result<Value, String> {
    engine.read(&query.into()).map(|reply| as_printed(&reply))
}

/// A group's runs, each under its key.
fn runs(
    store: &ActorStore,
    owner: ObjectRef<'_>,
    group: &Name,
) -> impl Iterator<Item = (Name, cuework_actors::protocol::GroupView)> {
    store.view_groups(owner).into_iter().filter(move |(key, _)| {
        key == group || key.as_str().strip_prefix(group.as_str()).is_some_and(|rest| rest.starts_with(':'))
    })
}

/// A few words on how it stands, and whether it is at work.
fn summary(engine: &Engine, Actor { kind, name, part }: &Actor) -> Option<(String, bool)> {
    let (store, scene) = (engine.store(), engine.scene());
    Some(match (kind, part) {
        (Kind::System, _) if *name == SCENE => (scene.name.to_string(), false),
        (Kind::System, _) => (String::new(), engine.systems().contains(&(name.as_str(), true))),
        (Kind::Text, _) => {
            let plain =
                engine.text(cuework_actors::protocol::TextId(scene.texts.defs.get_index_of(name)? as u32))?.plain;
            (
                plain.chars().take(40).collect(),
                engine.text_stage(name)?.0 == cuework_actors::protocol::Playback::Playing,
            )
        }
        (Kind::Group, Some(group)) => match runs(store, store.named(name)?, group).find(|(_, run)| run.playing) {
            Some((_, run)) => (format!("{:.0}%", run.progress * 100.0), true),
            None => (String::new(), false),
        },
        (Kind::Cycle, Some(cycle)) => {
            (format!("next: {}", store.view_cycles(store.named(name)?).get(cycle)?.next), false)
        }
        _ => {
            let owner = store.named(name)?;
            let states = BTreeSet::from_iter(
                owner.template.declared_nodes().take(MAX_LISTED).filter_map(|node| owner.state_label(node, scene)),
            );
            (
                Vec::from_iter(states.into_iter().take(3)).join(", "),
                store.view_groups(owner).values().any(|run| run.playing),
            )
        }
    })
}

/// What the rows say of how things stand, where that could matter to a search.
fn words_for(engine: &Engine, search: &Search) -> Words {
    let (store, scene, mut words) = (engine.store(), engine.scene(), Words::default());
    if search.0.is_empty() {
        return words;
    }
    let matters = |text: &str| search.0.iter().any(|(_, word)| text.contains(word));
    let mut note = |kind, name: &Name, part: Option<&Name>| {
        let (summary, _) =
            summary(engine, &Actor { kind, name: name.clone(), part: part.cloned() }).unwrap_or_default();
        words.extend(
            Some(fold(&summary)).filter(|text| matters(text)).map(|text| ((name.clone(), part.cloned()), text)),
        );
    };
    // By template, since most searches are for a name, and then no object need be asked.
    let mut could_match = vec![None; scene.templates.len()];
    for owner in store.objects() {
        let template = owner.template;
        let [state, step] = *could_match[owner.template_id().get()].get_or_insert_with(|| {
            let initial = template.nodes.values().filter_map(|node| node.initial_state.as_ref());
            let states = template.states.keys().map(|name| format!("~{name}"));
            let mut states = states.chain(initial.map(|&state| format!("~{}", scene.state(state))));
            let mut steps = template.verbs().map(|verb| format!("next: {}", template.verb_name(verb)));
            [states.any(|name| matters(&fold(&name))), steps.any(|name| matters(&fold(&name)))]
        });
        if state {
            note(Kind::Object, owner.name(), None);
        }
        for cycle in template.cycles.keys().filter(|_| step) {
            note(Kind::Cycle, owner.name(), Some(cycle));
        }
    }
    for name in scene.texts.defs.keys() {
        note(Kind::Text, name, None);
    }
    words
}

/// The level, the checkpoints and the players.
fn describe_scene(engine: &Engine) -> Result<Value, String> {
    let Reply::Scene(scene) = engine.read(&Query::new().system(SCENE).into())? else { return Ok(Value::Null) };
    let players =
        (0..=u8::MAX).filter_map(|player| Some((player.to_string(), json!(engine.object_of(player)?.name()))));
    Ok(json!({
        "level": scene.name, "levels": scene.levels, "checkpoints": scene.checkpoints, "players": Value::from_iter(players),
        "tick_rate": scene.tick_rate, "seed": scene.seed.to_string(), "weather": as_printed(&scene.weather),
    }))
}

/// Cuts the long lists of a view short, and says by how much.
pub(super) fn shorten(view: &mut Value) -> usize {
    let mut omitted = 0;
    for key in ["nodes", "joints", "glyphs", "points"] {
        match view.get_mut(key) {
            Some(Value::Array(items)) => omitted += items.drain(items.len().min(MAX_LISTED)..).count(),
            Some(Value::Object(items)) => {
                omitted += items.len().saturating_sub(MAX_LISTED);
                *items = std::mem::take(items).into_iter().take(MAX_LISTED).collect();
            }
            _ => {}
        }
    }
    omitted
}

fn describe(engine: &Engine, Actor { kind, name, part }: &Actor, locale: Option<&str>) -> Result<Value, String> {
    let (store, mut gates, mut moving, mut query) = (engine.store(), Vec::new(), 0, Query::new().object(name.clone()));
    query.locale = locale.map(Into::into);
    let mut state = match kind {
        Kind::System if *name == SCENE => describe_scene(engine)?,
        Kind::System => engine.describe_system(name),
        _ => read(engine, query)?,
    };
    if let Some(owner) = store.named(name).filter(|_| *kind != Kind::System) {
        let mut diagram = Diagram::default();
        diagram.add(store, owner, None);
        let own =
            diagram.gates.into_iter().filter(|(guarded, _)| part.as_ref().is_none_or(|part| guarded.name == *part));
        gates.extend(own.take(MAX_LISTED).map(|(guarded, verdict)| json!({ "guards": guarded, "verdict": verdict })));
        moving = owner.template.declared_nodes().filter(|&node| owner.is_gliding(node)).count();
        match (kind, part) {
            (Kind::Group, Some(group)) => {
                state =
                    Value::from_iter(runs(store, owner, group).map(|(key, run)| (key.to_string(), as_printed(&run))))
            }
            (Kind::Cycle, Some(cycle)) => {
                let is_own = |key: &String| key.split(':').next().is_some_and(|verb| Name::new(verb) == *cycle);
                state = state["cycles"].take();
                if let Some(all) = state.as_object_mut() {
                    all.retain(|key, _| is_own(key));
                }
            }
            _ => {}
        }
    }
    let view = store.named(name).filter(|_| *kind == Kind::Object).map(|owner| engine.view(owner));
    let systems = Vec::from_iter(view.iter().flat_map(|view| view.systems.keys()));
    let doing = view.as_ref().and_then(|view| view.agent.as_ref()?.doing());
    let (omitted, prefab) = (shorten(&mut state), store.named(name).and_then(|owner| owner.template.prefab.clone()));
    Ok(json!({
        "tick": engine.tick(), "state": state, "omitted": omitted, "prefab": prefab, "gates": gates,
        "moving_nodes": moving, "systems": systems, "doing": doing,
    }))
}

impl Inspector {
    pub(in crate::dashboard) fn actors(&self, tick: Option<Tick>, window: &Window) -> Result<Value, String> {
        let (known, revision) = (lock(&self.roster).clone(), lock(&self.chronicle).revision);
        let (known_key, search) = (known.key, Search::new(&window.search));
        let (level, systems, key, objects, words) = self.at(tick, move |engine| {
            let (store, level) = (engine.store(), engine.scene().clone());
            let key = (level.fingerprint ^ hash_of(&level.name), store.census(), revision);
            let list = || {
                store
                    .objects()
                    .map(|owner| (owner.id, owner.parent(), owner.name().clone(), owner.template_id()))
                    .collect()
            };
            (level, engine.systems(), key, (key != known_key).then(list), words_for(engine, &search))
        })?;
        let roster = objects.map_or(known, |objects| Arc::new(Roster::new(key, objects)));
        *lock(&self.roster) = roster.clone();

        let (mut rows, mut total, mut revealed) = (Vec::new(), 0, None);
        let mut row = |kind, name: &Name, part: Option<&Name>, depth, is_open| {
            if total >= window.offset && rows.len() < window.limit.min(MAX_ROWS) {
                rows.push((Actor { kind, name: name.clone(), part: part.cloned() }, depth, is_open));
            }
            revealed = revealed.or((kind != Kind::System && window.reveal.as_ref() == Some(name)).then_some(total));
            total += 1;
        };
        let search = Search::new(&window.search);
        let systems = [SCENE].into_iter().chain(systems.iter().map(|&(name, _)| name));
        for name in systems.filter(|name| search.finds(|| name)) {
            row(Kind::System, &name.into(), None, 0, None);
        }
        roster.rows(&level, window, &words, row);
        let (now, rows) = self.at(tick, move |engine| {
            let row = |(actor, depth, is_open): &(Actor, u16, Option<bool>)| {
                let (summary, is_busy) = summary(engine, actor).unwrap_or_default();
                json!({ "actor": actor, "depth": depth, "open": is_open, "summary": summary, "busy": is_busy })
            };
            (engine.tick(), rows.iter().map(row).collect::<Vec<_>>())
        })?;
        Ok(json!({
            "tick": now, "total": total, "offset": window.offset, "rows": rows, "revealed": revealed,
            "objects": roster.entries.len(),
        }))
    }

    pub(in crate::dashboard) fn actor(
        &self,
        tick: Option<Tick>,
        actor: Actor,
        locale: Option<String>,
    ) -> Result<Value, String> {
        self.at(tick, move |engine| describe(engine, &actor, locale.as_deref()))?
    }
}
