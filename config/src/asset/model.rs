//! A glTF or OBJ file: a tree of nodes, the meshes on them, and the clips that move them.

use std::ops::Range;
use std::sync::Arc;

use glam::{Mat4, Vec3};

use super::{Clip, Figure, Surface};
use crate::model::{Camera, Light, Table};
use crate::{Bounds, Name, Transform, suggest};

/// Every index in it is in range, and every number finite.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// In the file's order. To animation, each is a joint.
    pub nodes: Table<ModelNode>,
    /// The nodes, with parents before their children.
    pub order: Vec<u32>,
    /// Each is the primitives that it is drawn as.
    pub meshes: Vec<Arc<[Primitive]>>,
    /// The points and lines of each mesh, if the file can have any. They are only drawn.
    pub strokes: Vec<Arc<[Primitive]>>,
    /// What nodes' `skin` is one of.
    pub skins: Vec<Skin>,
    /// In the file's order, and then those that it is given from other files.
    pub clips: Table<Arc<Clip>>,
    /// Further names of clips. One that stands for several cannot be used.
    pub clip_aliases: Table<Vec<u32>>,
    /// For each of the last clips, which are of other files: that file, and the clip's name there.
    pub clip_sources: Vec<(String, Name)>,
    /// What primitives' `surface` is one of.
    pub surfaces: Vec<Surface>,
    /// The morph weights of all its nodes, at rest.
    pub morphs: Vec<f32>,
    /// Whether its nodes are the file's own. An OBJ file has none, and is given one.
    pub has_joints: bool,
    /// What the file holds that is left out, each with what to do about it.
    pub omissions: Vec<(String, &'static str)>,
}

/// A node of a model.
#[derive(Clone, Debug)]
pub struct ModelNode {
    /// Nothing for the topmost.
    pub parent: Option<u32>,
    /// In its parent's space.
    pub rest: Transform,
    /// What it draws.
    pub mesh: Option<u32>,
    /// Where it draws each copy of that, in its own space. With none, it draws one.
    pub instances: Vec<Mat4>,
    /// The skin that deforms the node's mesh.
    pub skin: Option<u32>,
    /// The node's part of the model's morph weights.
    pub morphs: Range<usize>,
    /// Whether it is in the file's scene.
    pub is_shown: bool,
    /// The node's punctual light.
    pub light: Option<Light>,
    /// The node's camera.
    pub camera: Option<Camera>,
    /// The node's `cuework` extra, as JSON or TOML.
    pub extra: Option<String>,
}

/// The joints that deform a mesh.
#[derive(Clone, Debug)]
pub struct Skin {
    /// Each is a node, and the matrix from the mesh's space to that node's when they were bound.
    pub joints: Vec<(u32, Mat4)>,
}

/// Triangles, lines or points of one material. A list of attributes is empty or has one for each vertex.
#[derive(Debug, Default)]
pub struct Primitive {
    /// Metres.
    pub positions: Vec<Vec3>,
    /// Without them it is shaded flat.
    pub normals: Vec<Vec3>,
    /// Texture coordinates, from the top left.
    pub uvs: Vec<[f32; 2]>,
    /// Those of its surface's emissive, finish, normal, occlusion and transmission maps, unless they all take `uvs`.
    pub map_uvs: Vec<[[f32; 2]; 5]>,
    /// Linear. They multiply the surface's.
    pub colors: Vec<[f32; 4]>,
    /// Four of the skin's joints, and their weights, which sum to 1.
    pub influences: Vec<([u16; 4], [f32; 4])>,
    /// For each morph weight, what it adds to the positions and to the normals.
    pub targets: Vec<[Vec<Vec3>; 2]>,
    /// Counter-clockwise seen from outside.
    pub triangles: Vec<[u32; 3]>,
    /// The two ends of each line.
    pub lines: Vec<[u32; 2]>,
    /// The vertices that are drawn as points.
    pub points: Vec<u32>,
    /// Nothing means the default.
    pub surface: Option<u32>,
}

/// A primitive where a node draws it.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    /// The node's position in the model.
    pub index: usize,
    /// The node.
    pub node: &'a ModelNode,
    /// The primitive.
    pub primitive: &'a Primitive,
    /// The primitive's position in its mesh, where points and lines come last.
    pub slot: usize,
    /// Present if it is one of the node's instances.
    pub instance: Option<&'a Mat4>,
    /// Present if the primitive is skinned there.
    pub skin: Option<&'a Skin>,
}

impl Piece<'_> {
    /// Where it is, given where its node is. A skin overrides that.
    pub fn placed(&self, node: Mat4) -> Mat4 {
        self.instance.map_or(node, |&instance| node * instance)
    }
}

/// A triangle mesh, for collision.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// Metres.
    pub vertices: Vec<Vec3>,
    /// Indices into `vertices`, counter-clockwise seen from outside.
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// The box around the vertices, if there are any.
    pub fn bounds(&self) -> Option<Bounds> {
        self.vertices.iter().map(|&vertex| Bounds::around(vertex, Vec3::ZERO)).reduce(Bounds::union)
    }
}

impl Model {
    /// The name of a node.
    pub fn name(&self, node: u32) -> &Name {
        self.nodes.get_index(node as usize).expect("a model's indices are in range").0
    }

    /// The clip that has this name or alias.
    pub fn clip(&self, name: &Name) -> Option<u32> {
        let aliased = || self.clip_aliases.get(name).filter(|clips| clips.len() == 1).map(|clips| clips[0]);
        self.clips.get_index_of(name).map(|clip| clip as u32).or_else(aliased)
    }

    /// The remedy for a name that [`Model::clip`] does not find.
    pub fn suggest_clip(&self, name: &Name) -> String {
        let Some(clips) = self.clip_aliases.get(name) else {
            return suggest(name.as_str(), self.clips.keys().map(Name::as_str), "check the name");
        };
        let names: Vec<_> =
            clips.iter().take(8).filter_map(|&clip| Some(self.clips.get_index(clip as usize)?.0.as_str())).collect();
        format!("several files have one; write `{}`", names.join("` or `"))
    }

    /// A joint's matrix in the model's space, at rest.
    pub fn rest_matrix(&self, joint: u32) -> Mat4 {
        self.lineage(joint).fold(Mat4::IDENTITY, |below, joint| self.nodes[joint as usize].rest.matrix() * below)
    }

    /// `node`, its parent, and so on.
    pub fn lineage(&self, node: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(node), |&node| self.nodes[node as usize].parent)
    }

    /// The triangles that the whole model draws, or that one node of it does.
    pub fn pieces(&self, part: Option<u32>) -> impl Iterator<Item = Piece<'_>> {
        self.pieces_from(part, |mesh| (0, &self.meshes[mesh][..]))
    }

    /// Its points and lines likewise.
    pub fn stroke_pieces(&self, part: Option<u32>) -> impl Iterator<Item = Piece<'_>> {
        self.pieces_from(part, |mesh| (self.meshes[mesh].len(), self.strokes.get(mesh).map_or(&[][..], |own| own)))
    }

    /// `primitives` gives those of a mesh, after the slot of the first.
    fn pieces_from<'a>(
        &'a self,
        part: Option<u32>,
        primitives: impl Fn(usize) -> (usize, &'a [Primitive]),
    ) -> impl Iterator<Item = Piece<'a>> {
        let indices = part.map_or(0..self.nodes.len(), |part| part as usize..part as usize + 1);
        let nodes =
            indices.map(|index| (index, &self.nodes[index])).filter(move |(_, node)| node.is_shown || part.is_some());
        nodes.flat_map(move |(index, node)| {
            let skin = node.skin.map(|skin| &self.skins[skin as usize]);
            let (first, primitives) = node.mesh.map_or((0, &[][..]), |mesh| primitives(mesh as usize));
            primitives.iter().zip(first..).flat_map(move |(primitive, slot)| {
                let skin = skin.filter(|_| !primitive.influences.is_empty());
                let instances = (0..node.instances.len().max(1)).map(|copy| node.instances.get(copy));
                instances.map(move |instance| Piece { index, node, primitive, slot, instance, skin })
            })
        })
    }

    /// Each node's matrix in the model's space, at rest.
    pub fn rest_matrices(&self) -> Vec<Mat4> {
        let mut matrices = vec![Mat4::IDENTITY; self.nodes.len()];
        for &index in &self.order {
            let ModelNode { parent, rest, .. } = &self.nodes[index as usize];
            matrices[index as usize] =
                parent.map_or(Mat4::IDENTITY, |parent| matrices[parent as usize]) * rest.matrix();
        }
        matrices
    }

    /// Rest matrices in the space of one node, for drawing that node by itself. `rest` is [`Model::rest_matrices`].
    pub fn matrices_within(&self, part: u32, rest: &[Mat4], within: &mut Vec<Mat4>) {
        within.resize(rest.len(), Mat4::IDENTITY);
        let inverse = Some(rest[part as usize].inverse()).filter(Mat4::is_finite).unwrap_or(Mat4::IDENTITY);
        let joints = self.nodes[part as usize].skin.into_iter().flat_map(|skin| &self.skins[skin as usize].joints);
        joints.for_each(|&(joint, _)| within[joint as usize] = inverse * rest[joint as usize]);
        within[part as usize] = Mat4::IDENTITY;
    }

    /// The box around all that it draws at rest, with the nodes where `matrices` has them.
    pub fn bounds(&self, part: Option<u32>, matrices: &[Mat4]) -> Option<Bounds> {
        let figure = Figure { matrices, morphs: &self.morphs, swells: &[], cap: 0.0 };
        let boxes = self.pieces(part).chain(self.stroke_pieces(part)).flat_map(|piece| {
            let (palette, vertices) = (figure.palette(piece), 0..piece.primitive.positions.len());
            vertices.map(move |vertex| Bounds::around(figure.vertex(piece, &palette, vertex, 0), Vec3::ZERO))
        });
        boxes.reduce(Bounds::union)
    }

    /// The triangles of [`Model::pieces`] at rest, with the nodes where `matrices` has them.
    pub fn flatten(&self, part: Option<u32>, matrices: &[Mat4]) -> Mesh {
        let (mut mesh, figure) = (Mesh::default(), Figure { matrices, morphs: &self.morphs, swells: &[], cap: 0.0 });
        for piece in self.pieces(part) {
            let (first, palette) = (mesh.vertices.len(), figure.palette(piece));
            mesh.vertices
                .extend((0..piece.primitive.positions.len()).map(|vertex| figure.vertex(piece, &palette, vertex, 0)));
            let is_mirrored = piece.placed(matrices[piece.index]).determinant() < 0.0;
            let wound =
                piece.primitive.triangles.iter().map(|&[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] });
            mesh.triangles.extend(wound.map(|corners| corners.map(|corner| first as u32 + corner)));
        }
        mesh
    }
}
