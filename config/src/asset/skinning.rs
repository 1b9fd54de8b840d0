//! Where a posed model's vertices are: morphed, skinned, and then displaced by bulges. The shader does the same.

use glam::{Mat3, Mat4, Vec3};

use super::{Model, Piece};

/// How one bulge takes hold of one vertex.
#[derive(Clone, Copy, Debug, Default)]
pub struct VertexWeight {
    /// Away from the bone's axis, in the space in which the vertex was bound.
    pub outward: Vec3,
    /// The vertex's skin weight on the bulge's bones.
    pub mask: f32,
    /// The product of `mask` and the bulge's profile.
    pub weight: f32,
    /// How the product of `outward` and `weight` changes along the surface, which tilts the normal.
    pub slope: Mat3,
}

/// A bulge as it stands in one tick.
#[derive(Clone, Copy, Debug)]
pub struct Swell<'a> {
    /// One for each vertex of the model's pieces in turn.
    pub holds: &'a [VertexWeight],
    /// Metres at a weight of 1.
    pub amount: f32,
    /// The direction of the motion, of unit length or none, in the model's space.
    pub axis: Vec3,
    /// The share of the part along `axis` that is taken out of each vertex's direction.
    pub bias: f32,
    /// Whether it starts again from the skinned vertex, rather than adding to the bulges before it.
    pub reskins: bool,
}

impl Swell<'_> {
    /// The share of the earlier bulges' offset that it leaves to a vertex.
    fn kept(&self, vertex: usize) -> f32 {
        if self.reskins { 1.0 - self.holds[vertex].mask } else { 1.0 }
    }

    /// What it adds to the vertex at this position of its holds, whose skinning matrix is `skin`.
    fn displacement(&self, vertex: usize, skin: &Mat4) -> Vec3 {
        let hold = self.holds[vertex];
        let outward = skin.transform_vector3(hold.outward).normalize_or_zero();
        (outward - self.axis * (self.bias * outward.dot(self.axis))) * (hold.weight * self.amount)
    }

    /// What it adds to the skinning matrix, for the purpose of turning the vertex's normal.
    fn stretch(&self, vertex: usize, skin: &Mat4) -> Mat3 {
        let hold = self.holds[vertex];
        let size = skin.transform_vector3(hold.outward).length();
        let column = |slope: Vec3| {
            let along = skin.transform_vector3(slope) * if size > 0.0 { self.amount / size } else { 0.0 };
            along - self.axis * (self.bias * along.dot(self.axis))
        };
        Mat3::from_cols(column(hold.slope.x_axis), column(hold.slope.y_axis), column(hold.slope.z_axis))
    }
}

/// All that deforms a model in one tick.
#[derive(Clone, Copy, Debug)]
pub struct Figure<'a> {
    /// Each node's matrix in the model's space.
    pub matrices: &'a [Mat4],
    /// The morph weights of all its nodes.
    pub morphs: &'a [f32],
    /// In the order declared.
    pub swells: &'a [Swell<'a>],
    /// Metres that they may move a vertex between them.
    pub cap: f32,
}

/// The matrix of a vertex, from the palette of its piece.
pub fn skin_matrix(piece: Piece<'_>, palette: &[Mat4], vertex: usize) -> Mat4 {
    let Some((joints, weights)) = piece.skin.map(|_| piece.primitive.influences[vertex]) else { return palette[0] };
    joints.into_iter().zip(weights).map(|(joint, weight)| palette[usize::from(joint)] * weight).sum()
}

impl Figure<'_> {
    /// The matrices that a piece's vertices choose from: its skin's, or else its node's alone.
    pub fn palette(&self, piece: Piece<'_>) -> Vec<Mat4> {
        match piece.skin {
            Some(skin) => skin.joints.iter().map(|&(joint, bind)| self.matrices[joint as usize] * bind).collect(),
            None => vec![piece.placed(self.matrices[piece.index])],
        }
    }

    /// A vertex of a piece in the model's space. `first` is the number of vertices in the pieces before it.
    pub fn vertex(&self, piece: Piece<'_>, palette: &[Mat4], vertex: usize, first: usize) -> Vec3 {
        let targets = piece.primitive.targets.iter().zip(&self.morphs[piece.node.morphs.clone()]);
        let shifts = targets.filter_map(|([positions, _], &weight)| Some(*positions.get(vertex)? * weight));
        let skin = skin_matrix(piece, palette, vertex);
        let offset = self.offset(first + vertex, &skin).clamp_length_max(self.cap);
        skin.transform_point3(shifts.fold(piece.primitive.positions[vertex], |sum, shift| sum + shift)) + offset
    }

    /// The normal of that vertex, of unit length, or zero if the piece has none.
    fn normal(&self, piece: Piece<'_>, palette: &[Mat4], vertex: usize, first: usize) -> Vec3 {
        let targets = piece.primitive.targets.iter().zip(&self.morphs[piece.node.morphs.clone()]);
        let shifts = targets.filter_map(|([_, normals], &weight)| Some(*normals.get(vertex)? * weight));
        let normal = piece.primitive.normals.get(vertex).copied().unwrap_or_default() + shifts.sum::<Vec3>();
        let (skin, vertex) = (skin_matrix(piece, palette, vertex), first + vertex);
        let add = |sum: Mat3, swell: &Swell<'_>| sum * swell.kept(vertex) + swell.stretch(vertex, &skin);
        let length = self.offset(vertex, &skin).length();
        let share = if length > self.cap { self.cap / length } else { 1.0 };
        let Mat3 { x_axis: x, y_axis: y, z_axis: z } =
            Mat3::from_mat4(skin) + self.swells.iter().fold(Mat3::ZERO, add) * share;
        (Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * normal).normalize_or_zero() * skin.determinant().signum()
    }

    /// What the bulges add to a vertex, before the cap.
    fn offset(&self, vertex: usize, skin: &Mat4) -> Vec3 {
        self.swells.iter().fold(Vec3::ZERO, |sum, swell| sum * swell.kept(vertex) + swell.displacement(vertex, skin))
    }

    /// Visits each vertex of a model or of one part with its piece, that piece's palette, and the vertices before the piece.
    fn each_vertex(
        &self,
        (model, part): (&Model, Option<u32>),
        mut visit: impl FnMut(Piece<'_>, &[Mat4], usize, usize),
    ) {
        model.pieces(part).fold(0, |first, piece| {
            let (palette, count) = (self.palette(piece), piece.primitive.positions.len());
            (0..count).for_each(|vertex| visit(piece, &palette, vertex, first));
            first + count
        });
    }

    /// Every vertex of a model or of one part, in its own space, piece after piece.
    pub fn vertices(&self, model: &Model, part: Option<u32>) -> Vec<Vec3> {
        let mut vertices = Vec::new();
        self.each_vertex((model, part), |piece, palette, vertex, first| {
            vertices.push(self.vertex(piece, palette, vertex, first))
        });
        vertices
    }

    /// The normal of each of [`Figure::vertices`].
    pub fn normals(&self, model: &Model, part: Option<u32>) -> Vec<Vec3> {
        let mut normals = Vec::new();
        self.each_vertex((model, part), |piece, palette, vertex, first| {
            normals.push(self.normal(piece, palette, vertex, first))
        });
        normals
    }

    /// For each bulge, the farthest that it moves a vertex, after the cap.
    pub fn reaches(&self, model: &Model) -> Vec<f32> {
        let mut reaches = vec![0f32; self.swells.len()];
        self.each_vertex((model, None), |piece, palette, vertex, first| {
            let (skin, vertex) = (skin_matrix(piece, palette, vertex), first + vertex);
            let length = self.offset(vertex, &skin).length();
            let mut share = if length > self.cap { self.cap / length } else { 1.0 };
            for (swell, reach) in self.swells.iter().zip(&mut reaches).rev() {
                *reach = reach.max(swell.displacement(vertex, &skin).length() * share);
                share *= swell.kept(vertex);
            }
        });
        reaches
    }
}
