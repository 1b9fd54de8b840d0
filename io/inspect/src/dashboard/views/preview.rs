//! One moment of a group, text, clip, blend or emitter, on a copy of the world that is then thrown away.

use cuework_actors::protocol::{DrawList, ObjectId, Overlay, Playback, TextId, TextPlace, as_printed};
use cuework_actors::workers::Tuning;
use cuework_config::command::{Execute, FinishText, PlayText, Query, RevealText, Seek, Stop, StopText};
use cuework_config::model::Table;
use cuework_config::text::Stage;
use cuework_config::{Bounds, Name, PoseSource, Template, Tick, Verb};
use cuework_io::lock;
use cuework_systems::Engine;
use cuework_systems::protocol::{Command, EventKind, Reply};
use glam::Vec3;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::dashboard::Inspector;

/// How far into a text's stage or an emitter's life a preview goes.
const MAX_SECONDS: f64 = 60.0;
/// The most lines, and the most particles, that a page with no picture draws for itself.
const MAX_SKETCHED: usize = 3_000;
/// Pixels from the corner of the picture to a text.
const MARGIN: f32 = 32.0;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Preview {
    Group { object: Name, key: Name, time: f64 },
    Text { object: Name, stage: Stage, time: f64 },
    Clip { object: Name, clip: Name, phase: f64 },
    Mix { object: Name, mix: Name, at: [f64; 2], phase: f64 },
    Emitter { object: Name, system: Name, time: f64 },
}

type Outcome<T> = Result<T, String>;

fn step(engine: &mut Engine, commands: &[Command]) -> Outcome<()> {
    let mut events = Vec::new();
    engine.step(commands, &mut events).map_err(|failure| failure.to_string())?;
    events.into_iter().try_for_each(|event| match event.kind {
        EventKind::CommandFailed { message, cmd, .. } if commands.iter().any(|command| command.name() == cmd) => {
            Err(message)
        }
        _ => Ok(()),
    })
}

fn steps(engine: &Engine, seconds: f64) -> Tick {
    (seconds.clamp(0.0, MAX_SECONDS) * f64::from(engine.scene().rate.0)).round() as Tick
}

fn find<T>(table: &Table<T>, name: &Name) -> Outcome<u32> {
    table.get_index_of(name).map(|index| index as u32).ok_or_else(|| format!("there is no `{name}` here now"))
}

fn view(engine: &Engine, object: &Name) -> Outcome<Reply> {
    engine.read(&Query::new().object(object.clone()).into())
}

fn frame(engine: &Engine, overlays: &[Overlay]) -> Outcome<DrawList> {
    let mut frame = engine.draw_list(0, overlays).map_err(|failure| failure.to_string())?;
    frame.draws.append(&mut frame.unseen);
    (frame.camera, frame.prompt, frame.has_crosshair) = (None, None, false);
    frame.texts.clear();
    Ok(frame)
}

/// The group that a cycle runs before this one.
fn step_before<'a>(template: &'a Template, group: &Name) -> Option<&'a Name> {
    let name = |step: &cuework_config::Step| step.group().map(|group| template.verb_name(Verb::Group(group)));
    let mut pairs = template.cycles.values().flat_map(|cycle| cycle.steps.windows(2));
    pairs.find(|pair| name(&pair[1]) == Some(group)).and_then(|pair| name(&pair[0]))
}

/// A group is posed among all that it could address. Only its object, and what it moves, is drawn.
fn group(world: &Engine, object: &Name, key: &Name, time: f64) -> Outcome<(Engine, DrawList)> {
    let mut copy = Engine::new(world.scene().clone(), world.snapshot(), Tuning::new(1));
    let (object, owner) = (object.clone(), world.store().require(object)?);
    let (verb, target) = key.as_str().split_once(':').unwrap_or((key.as_str(), ""));
    let (mut commands, mut time) = (vec![Stop::new(object.clone()).immediate(true).into()], time);
    // From `@Zero`, a group that closes what another opens would show nothing.
    if let Some(before) = step_before(owner.template, &verb.into()) {
        let before = if target.is_empty() { before.clone() } else { format!("{before}:{target}").into() };
        commands.push(Seek::new(object.clone(), before, MAX_SECONDS).into());
        commands.push(Execute::new(object.clone()).action(verb).target(target).into());
        // The step moves it on by a tick, and `seek` rounds to the microsecond.
        time += 1e-6 - 1.0 / f64::from(world.scene().rate.0);
    }
    commands.push(Seek::new(object.clone(), key.clone(), time.max(0.0)).into());
    step(&mut copy, &commands)?;
    let (store, mut frame) = (copy.store(), frame(&copy, &[])?);
    let owner = store.require(&object)?;
    let tops = store.motions(owner).into_iter().map(|motion| motion.node).chain([owner.id.root()]);
    let shown: std::collections::BTreeSet<_> =
        tops.flat_map(|top| store.subtree(top)).map(|(at, node)| at.id.node(node).id()).collect();
    frame.draws.retain(|draw| shown.contains(&draw.id));
    frame.emitters.clear();
    Ok((copy, frame))
}

fn text(world: &Engine, object: &Name, wanted: Stage, time: f64) -> Outcome<(Engine, DrawList)> {
    let (mut copy, id) = (world.excerpt(None), TextId(find(&world.scene().texts.defs, object)?));
    let is_there = |copy: &Engine| {
        copy.text_stage(object).is_none_or(|(playback, stage)| playback != Playback::Playing || stage == wanted)
    };
    step(&mut copy, &[StopText::new(object.clone()).into(), PlayText::new(object.clone()).into()])?;
    if !is_there(&copy) {
        step(
            &mut copy,
            &[if wanted == Stage::Outro {
                FinishText::new(object.clone()).into()
            } else {
                RevealText::new(object.clone()).into()
            }],
        )?;
    }
    for _ in 0..steps(world, MAX_SECONDS) {
        if is_there(&copy) {
            break;
        }
        step(&mut copy, &[])?;
    }
    (1..steps(world, time)).try_for_each(|_| step(&mut copy, &[]))?;
    let mut frame = frame(&copy, &[])?;
    frame.texts.extend(
        copy.text_draw(id)
            .map(|draw| cuework_actors::protocol::TextDraw { place: TextPlace::Screen([MARGIN; 2]), ..draw }),
    );
    Ok((copy, frame))
}

fn pose(
    world: &Engine,
    id: ObjectId,
    source: PoseSource,
    phase: f64,
    params: &[(Name, f64)],
) -> Outcome<(Engine, DrawList)> {
    let mut copy = world.excerpt(Some(id));
    let rig = copy.store().get(id).and_then(|owner| owner.template.main_rig()).ok_or("it has no model to pose")?;
    copy.strike_pose(id.node(rig), source, phase.clamp(0.0, 1.0), params);
    frame(&copy, &[Overlay::Skeleton]).map(|frame| (copy, frame))
}

/// Where each particle is, and its size at birth.
fn particles(frame: &DrawList) -> impl Iterator<Item = (Vec3, f32)> {
    frame.emitters.iter().flat_map(|emitter| emitter.particles(&frame.scene))
}

/// What a page can draw with no picture, and the box around it.
fn sketch(frame: &DrawList) -> Value {
    let boxes = frame.draws.iter().filter(|draw| draw.pose.is_none()).filter_map(|draw| {
        Some(
            frame
                .scene
                .template(draw.template)
                .node(draw.node)
                .bounds?
                .corners()
                .map(|corner| draw.world.point(corner)),
        )
    });
    let edges = |corners: [Vec3; 8]| {
        (0..8).flat_map(move |from| {
            [1, 2, 4]
                .into_iter()
                .filter(move |bit| from & bit == 0)
                .map(move |bit| [corners[from], corners[from | bit]])
        })
    };
    let lines: Vec<_> =
        boxes.flat_map(edges).chain(frame.lines.iter().map(|(ends, _)| *ends)).take(MAX_SKETCHED).collect();
    let dots: Vec<_> = particles(frame).take(MAX_SKETCHED).map(|(place, size)| place.extend(size)).collect();
    let places = lines.iter().flatten().copied().chain(dots.iter().map(|dot| dot.truncate()));
    let extent = places
        .map(|place| Bounds::around(place, Vec3::ZERO))
        .reduce(Bounds::union)
        .map(|Bounds { min, max }| [min, max]);
    json!({ "lines": as_printed(&lines), "dots": as_printed(&dots), "extent": as_printed(&extent) })
}

fn make(world: &Engine, preview: &Preview) -> Outcome<(DrawList, Value)> {
    let (Preview::Group { object, .. }
    | Preview::Text { object, .. }
    | Preview::Clip { object, .. }
    | Preview::Mix { object, .. }
    | Preview::Emitter { object, .. }) = preview;
    let owner = || world.store().require(object);
    let (copy, frame) = match preview {
        Preview::Group { key, time, .. } => group(world, object, key, *time)?,
        Preview::Text { stage, time, .. } => text(world, object, *stage, *time)?,
        Preview::Clip { clip, phase, .. } => {
            let (id, template) = owner().map(|owner| (owner.id, owner.template))?;
            let model =
                template.main_rig().and_then(|rig| template.node(rig).skeleton()).ok_or("it has no model to pose")?;
            pose(world, id, PoseSource::Clip(find(&model.model.clips, clip)?), *phase, &[])?
        }
        Preview::Mix { mix, at, phase, .. } => {
            let mixes = &owner()?.template.animator.as_ref().ok_or("it has no animator")?.mixes;
            let mix = find(mixes, mix)?;
            let params: Vec<_> =
                mixes[mix as usize].params.iter().cloned().zip(at.map(|part| part.clamp(-1e9, 1e9))).collect();
            pose(world, owner()?.id, PoseSource::Mix(mix), *phase, &params)?
        }
        Preview::Emitter { system, time, .. } => {
            let (id, system) = (owner()?.id, find(&world.scene().particles, system)?);
            let copy = world.excerpt(Some(id));
            let mut frame = frame(&copy, &[])?;
            (frame.draws, frame.emitters) =
                (Vec::new(), Vec::from_iter(copy.emit(system, id.root(), steps(world, *time))));
            (copy, frame)
        }
    };
    let mut state = as_printed(&view(&copy, object)?);
    super::actors::shorten(&mut state);
    let facts = json!({ "state": state, "sketch": sketch(&frame), "alive": particles(&frame).count() });
    Ok((frame, facts))
}

impl Inspector {
    pub(in crate::dashboard) fn preview(&self, tick: Tick, preview: &Preview) -> Outcome<(DrawList, Value)> {
        let mut viewer = lock(&self.viewer);
        let world = viewer.seek(tick)?;
        tracing::dispatcher::with_default(&tracing::Dispatch::none(), || make(world, preview))
    }
}
