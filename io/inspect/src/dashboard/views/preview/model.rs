//! A model that is posed by a clip, a blend space or a state of its machine.

use cuework_actors::protocol::Overlay;
use cuework_config::command::Query;
use cuework_config::{AnimatorDef, Name, PoseSource};
use cuework_systems::Engine;

use super::{Moment, Outcome, Piece, find};

pub(super) fn moment(world: &Engine, object: &Name, piece: &Piece, phase: f64) -> Outcome<Moment> {
    let (owner, no_model) = (world.store().require(object)?, "it has no model to pose");
    let (rig, plain) = (owner.template.main_rig().ok_or(no_model)?, AnimatorDef::default());
    let model = &owner.template.node(rig).skeleton().ok_or(no_model)?.model;
    let def = owner.template.animator.as_deref().unwrap_or(&plain);
    let mut params = Vec::from_iter(world.view(owner).animator.into_iter().flat_map(|animator| animator.params));
    let (source, speed) = match piece {
        Piece::Clip { clip } => (PoseSource::Clip(find(&model.clips, clip)?), def.speed.unwrap_or(1.0)),
        Piece::Mix { mix, at } => {
            let mix = find(&def.mixes, mix)?;
            params.extend(def.mixes[mix as usize].params.iter().cloned().zip(at.map(|part| part.clamp(-1e9, 1e9))));
            (PoseSource::Mix(mix), def.speed.unwrap_or(1.0))
        }
        Piece::State { state, params: given } => {
            params.extend(given.iter().map(|(name, &value)| (Name::new(name), value.clamp(-1e9, 1e9))));
            let playing = def.states[find(&def.states, state)? as usize];
            (playing.source, playing.speed)
        }
        _ => return Err("that is no pose of a model".to_owned()),
    };
    let phase = match speed {
        0.0 => 0.0,
        ..0.0 => 1.0 - phase,
        _ => phase,
    };
    let mut copy = world.excerpt(Some(owner.id));
    let lap = copy.strike_pose(owner.id.node(rig), source, phase, &params).ok_or(no_model)?;
    let length = if speed == 0.0 { 0.0 } else { lap / f64::from(speed.abs()) };
    Moment::of(&copy, Query::new().object(object.clone()), &[Overlay::Skeleton], length)
}
