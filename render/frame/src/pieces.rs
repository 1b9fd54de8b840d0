//! Works out what a node draws: its shape, and then the pieces of its model.

use cuework_actors::protocol::Draw;
use cuework_config::asset::Figure;
use cuework_config::{Drawn, Scene};
use glam::Mat4;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Frame;
use crate::meshes::Binding;
use crate::records::{Bounds, Bulge, NONE, Part};
use crate::shapes::Solid;
use crate::stock::{Finish, Stock};

/// Tells apart the skins of one node: one of its model's, or one that a piece has to itself.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SkinKey {
    Shared(u32),
    Own(u32),
}

/// The shape of a piece that can change it.
#[derive(PartialEq)]
pub(crate) struct Form {
    pub bounds: Bounds,
    pub morphs: Vec<f32>,
    pub bulges: Vec<Bulge>,
}

/// A part, before it has an id or a place.
pub(crate) struct Piece {
    /// Its `skin` is a position in [`Pieces::skins`].
    pub part: Part,
    /// From its mesh to its node.
    pub local: Mat4,
    pub form: Option<Box<Form>>,
}

#[derive(Default)]
pub(crate) struct Pieces {
    /// In the order of their `piece`.
    pub pieces: SmallVec<[Piece; 1]>,
    pub skins: Vec<(SkinKey, Vec<Mat4>)>,
}

/// The matrices of models at rest, by model and part.
pub(crate) type RestMatrices = FxHashMap<(u32, Option<u32>), Vec<Mat4>>;

/// Paint replaces the colour of the material in its slot.
fn dressed(draw: &Draw, [piece, mesh]: [u32; 2], slot: usize, finish: Finish) -> Part {
    let paint = draw.paint.get(slot).or(draw.paint.first());
    let is_blended = finish.is_blended || paint.is_some_and(|&[.., alpha]| alpha < 1.0);
    Part {
        id: NONE,
        node: draw.id.0,
        piece,
        mesh,
        material: finish.id,
        skin: NONE,
        flags: u32::from(is_blended) * Part::BLENDED + u32::from(paint.is_some()) * Part::PAINTED,
        color: *paint.unwrap_or(&finish.color),
    }
}

fn rest_matrices(Drawn { model, part, .. }: &Drawn) -> Vec<Mat4> {
    let Some(part) = *part else { return model.rest_matrices() };
    // A level has thousands of parts, and only those with skins need any matrix but their own.
    let mut within = Vec::new();
    if model.nodes[part as usize].skin.is_some() {
        model.matrices_within(part, &model.rest_matrices(), &mut within);
    }
    within
}

impl Pieces {
    pub fn new(scene: &Scene, draw: &Draw, (stock, rest): (&mut Stock, &mut RestMatrices), frame: &mut Frame) -> Self {
        let (node, mut all) = (scene.template(draw.template).node(draw.node), Self::default());
        if let Some((solid, scale)) = node.shape.and_then(Solid::of) {
            let finish = stock.material(scene, ([draw.materials.first().copied(), None], None), draw.finish, frame);
            let part = dressed(draw, [0, stock.solid(solid, frame)], 0, finish);
            all.pieces.push(Piece { part, local: Mat4::from_scale(scale), form: None });
        }
        if let Some(drawn) = &node.mesh {
            let rest = rest.entry((drawn.id, drawn.part)).or_insert_with(|| rest_matrices(drawn));
            all.add_model(scene, (draw, drawn, rest), stock, frame);
        }
        all
    }

    fn add_model(
        &mut self,
        scene: &Scene,
        (draw, Drawn { model, part: only, .. }, rest): (&Draw, &Drawn, &[Mat4]),
        stock: &mut Stock,
        frame: &mut Frame,
    ) {
        let pose = draw.pose.as_deref();
        let (matrices, morphs) = pose.map_or((rest, &model.morphs), |pose| (&pose.matrices, &pose.morphs));
        let (swells, hidden, materials) =
            pose.map_or(Default::default(), |pose| (&pose.swells[..], &pose.hidden[..], &pose.materials[..]));
        let figure = Figure { matrices, morphs, swells: &[], cap: 0.0 };
        let animator = scene.template(draw.template).animator.as_deref();
        let (defs, cap) = (
            || animator.into_iter().flat_map(|animator| animator.bulges.values()).zip(swells),
            animator.map_or(0.0, |animator| animator.bulge_cap),
        );
        let mut first = 0;
        for (number, piece) in (1..).zip(model.pieces(*only).chain(model.stroke_pieces(*only))) {
            let (primitive, vertices) = (piece.primitive, first..first + piece.primitive.positions.len());
            first = vertices.end;
            if hidden.binary_search(&(piece.index as u32)).is_ok() {
                continue;
            }
            let held = defs().filter_map(|(def, &(amount, axis))| {
                let reskins = f32::from(def.reskins && def.is_active);
                Some((
                    def.holds.get(vertices.clone())?,
                    Bulge { axis: axis.into(), amount, bias: def.bias, reskins, cap },
                ))
            });
            let (holds, bulges): (Vec<_>, Vec<_>) = held.unzip();
            let (binding, key) = match piece.skin.and(piece.node.skin) {
                Some(skin) => (Binding::Skinned, Some(SkinKey::Shared(skin))),
                None if holds.is_empty() => (Binding::Rigid, None),
                None => (Binding::Whole, Some(SkinKey::Own(number))),
            };
            let skin = key.map(|key| {
                self.skins.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
                    self.skins.push((key, figure.palette(piece)));
                    self.skins.len() - 1
                })
            });
            let mesh = stock.mesh((primitive, binding), &holds, frame);
            let form = (skin.is_some() || !primitive.targets.is_empty()).then(|| {
                let weights = morphs[piece.node.morphs.clone()].iter().copied().chain(std::iter::repeat(0.0));
                let morphs: Vec<_> = weights.take(primitive.targets.len()).collect();
                let swell = cap.min(bulges.iter().map(|bulge| bulge.amount.abs()).sum());
                let matrices = skin.map_or(&[Mat4::IDENTITY][..], |skin| &self.skins[skin].1);
                Box::new(Form { bounds: stock.extents[mesh as usize].around(matrices, &morphs, swell), morphs, bulges })
            });

            // What a state has given its node within the model goes before the material in its slot.
            let slot = if only.is_some() { piece.slot } else { primitive.surface.unwrap_or(0) as usize };
            let given = materials.iter().find(|(node, _)| *node as usize == piece.index);
            let named = [given.and_then(|(_, own)| own.get(piece.slot)), draw.materials.get(slot)];
            let own = primitive.surface.map(|surface| &model.surfaces[surface as usize]);
            let finish = stock.material(scene, (named.map(Option::<&_>::copied), own), draw.finish, frame);
            let mut part = dressed(draw, [number, mesh], slot, finish);
            let mut local = piece.placed(matrices.get(piece.index).copied().unwrap_or(Mat4::IDENTITY));
            if let Some(skin) = skin {
                part.skin = skin as u32;
                part.flags |= u32::from(local.determinant() < 0.0) * Part::INSIDE_OUT;
                local = Mat4::IDENTITY;
            }
            self.pieces.push(Piece { part, local, form });
        }
    }
}
