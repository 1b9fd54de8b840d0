//! The parts that the host has of a node, and what has changed about them.

use cuework_actors::protocol::{Draw, NodeId};
use cuework_config::Transform;
use glam::{Affine3A, Mat4};
use smallvec::SmallVec;

use crate::Frame;
use crate::pieces::{Piece, Pieces, SkinKey};
use crate::records::{Deformation, NONE, Placement, Removal, Skin, Span};
use crate::tracked::Shown;

/// Hands out small ids.
#[derive(Default)]
pub(crate) struct Ids {
    count: u32,
    free: Vec<u32>,
}

impl Ids {
    fn take(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.count += 1;
            self.count - 1
        })
    }

    /// Takes back those of a kind that a finished frame has removed.
    pub fn reclaim(&mut self, kind: u32, frame: &Frame) {
        self.free.extend(frame.removals.iter().filter(|removal| removal.kind == kind).map(|removal| removal.id));
    }
}

#[derive(Default)]
pub(crate) struct ShownParts {
    /// Where the node was last placed.
    world: Option<Transform>,
    /// Each has its own id and its skin's, and whether its placement is out of date.
    pieces: SmallVec<[(Piece, bool); 1]>,
    skins: Vec<(SkinKey, Vec<Mat4>, u32)>,
    /// What those were made from.
    draw: Option<Box<Draw>>,
}

impl ShownParts {
    /// Whether it was made from a draw that differs from this one at most in its place.
    pub fn shows(&self, draw: &Draw) -> bool {
        self.draw.as_ref().is_some_and(|old| {
            (old.template, old.node, &old.materials, &old.paint, old.finish, &old.pose)
                == (draw.template, draw.node, &draw.materials, &draw.paint, draw.finish, &draw.pose)
        })
    }

    /// Becomes `new`, which is made from `draw`. The ids are those of parts and of skins.
    pub fn set(&mut self, draw: &Draw, new: Pieces, [part_ids, skin_ids]: &mut [Ids; 2], frame: &mut Frame) {
        let mut old = std::mem::take(self);
        let mut changed_skins = SmallVec::<[bool; 4]>::new();
        for (key, matrices) in new.skins {
            let known = old.skins.iter().position(|(other, own, _)| (*other, own.len()) == (key, matrices.len()));
            let known = known.map(|position| old.skins.swap_remove(position));
            let id = known.as_ref().map_or_else(|| skin_ids.take(), |&(.., id)| id);
            let has_changed = known.is_none_or(|(_, own, _)| own != matrices);
            if has_changed {
                let matrices = Span::append(&mut frame.matrices, matrices.iter().map(|&matrix| matrix.into()));
                frame.skins.push(Skin { id, matrices });
            }
            changed_skins.push(has_changed);
            self.skins.push((key, matrices, id));
        }
        let mut earlier = std::mem::take(&mut old.pieces).into_iter().peekable();
        for mut piece in new.pieces {
            let skin = Some(piece.part.skin as usize).filter(|_| piece.part.skin != NONE);
            piece.part.skin = skin.map_or(NONE, |skin| self.skins[skin].2);
            let identity = |Piece { part, .. }: &Piece| (part.piece, part.mesh, part.skin);
            let is_gone = |(other, _): &(Piece, bool)| {
                other.part.piece <= piece.part.piece && identity(other) != identity(&piece)
            };
            old.pieces.extend(std::iter::from_fn(|| earlier.next_if(is_gone)));
            let known = earlier.next_if(|(other, _)| identity(other) == identity(&piece)).map(|(known, _)| known);
            let known = known.as_ref();
            piece.part.id = known.map_or_else(|| part_ids.take(), |known| known.part.id);
            frame.parts.extend(known.is_none_or(|known| known.part != piece.part).then_some(piece.part));
            let is_reshaped =
                known.is_none_or(|known| known.form != piece.form) || skin.is_some_and(|skin| changed_skins[skin]);
            if let Some(form) = piece.form.as_ref().filter(|_| is_reshaped) {
                frame.deformations.push(Deformation {
                    part: piece.part.id,
                    bounds: form.bounds,
                    morph_weights: Span::append(&mut frame.numbers, form.morphs.iter().copied()),
                    bulges: Span::append(&mut frame.bulges, form.bulges.iter().copied()),
                });
            }
            let is_stale = known.is_none_or(|known| known.local != piece.local);
            self.pieces.push((piece, is_stale));
        }
        old.pieces.extend(earlier);
        self.world = old.world;
        self.draw = Some(Box::new(draw.clone()));
        old.remove(draw.id, frame);
    }
}

impl Shown for ShownParts {
    fn place(&mut self, _: NodeId, world: &Transform, frame: &mut Frame) {
        // A quaternion and its negative are the same turn.
        let world = Transform { rotation: world.rotation * 1f32.copysign(world.rotation.w), ..*world };
        let (has_moved, mut matrix) = (self.world.replace(world) != Some(world), None);
        for (piece, is_stale) in &mut self.pieces {
            if std::mem::take(is_stale) || has_moved {
                let node = || Affine3A::from_scale_rotation_translation(world.scale, world.rotation, world.position);
                let matrix = *matrix.get_or_insert_with(node) * Affine3A::from_mat4(piece.local);
                frame.placements.push(Placement { part: piece.part.id, matrix: Mat4::from(matrix).into() });
            }
        }
    }

    fn remove(self, _: NodeId, frame: &mut Frame) {
        frame.removals.extend(self.pieces.iter().map(|(piece, _)| Removal { kind: Removal::PART, id: piece.part.id }));
        frame.removals.extend(self.skins.iter().map(|&(.., id)| Removal { kind: Removal::SKIN, id }));
    }
}
