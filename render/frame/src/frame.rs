//! A frame.

use cuework_actors::protocol::Pose;

use crate::records::*;

/// What a host must change to show the present, since the last frame.
///
/// Apply its lists in the order of these fields. Each thing is in a list at most once.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Frame {
    /// The time, the camera and the sky, and whether to begin again.
    pub info: FrameInfo,
    /// What is no longer drawn.
    pub removals: Vec<Removal>,
    /// New images.
    pub images: Vec<Image>,
    /// New materials.
    pub materials: Vec<Material>,
    /// New meshes.
    pub meshes: Vec<Mesh>,
    /// New and changed skins.
    pub skins: Vec<Skin>,
    /// New parts, and those with another material or paint.
    pub parts: Vec<Part>,
    /// For new parts, and those that have moved.
    pub placements: Vec<Placement>,
    /// For new parts that can change their shape, and those that have.
    pub deformations: Vec<Deformation>,
    /// New and changed lights.
    pub lights: Vec<Light>,
    /// New and changed camera nodes.
    pub cameras: Vec<Camera>,
    /// New pixels for the glyph atlas.
    pub patches: Vec<Patch>,
    /// New and changed texts.
    pub sheets: Vec<Sheet>,
    /// All particles, from back to front.
    pub particles: Vec<Particle>,
    /// All of the overlays' lines.
    pub lines: Vec<Line>,
    /// Present whenever the player can use something.
    pub prompt: Option<Prompt>,
    /// All lines of the prompt.
    pub choices: Vec<Choice>,
    /// The nodes that have changed, drawn or not, for a host that has something of its own follow them.
    pub poses: Vec<Pose>,
    /// For images and patches.
    pub pixels: Vec<Pixel>,
    /// For meshes.
    pub vertices: Vec<Vertex>,
    /// For meshes.
    pub indices: Vec<u32>,
    /// For meshes and deformations.
    pub numbers: Vec<f32>,
    /// For skins.
    pub matrices: Vec<Matrix>,
    /// For deformations.
    pub bulges: Vec<Bulge>,
    /// For sheets.
    pub quads: Vec<Quad>,
    /// For choices.
    pub text: String,
}

/// Empties a list, and gives back its room if that was mostly unused, as it is after a level's first frame.
fn empty<T>(list: &mut Vec<T>) {
    list.shrink_to(2 * list.len() + 64);
    list.clear();
}

impl Frame {
    pub(crate) fn clear(&mut self) {
        macro_rules! empty {
            ($($list:ident)*) => {
                let Self { info: _, prompt, text, $($list),* } = self;
                *prompt = None;
                text.clear();
                $(empty($list);)*
            };
        }
        empty! {
            removals images materials meshes skins parts placements deformations lights cameras patches sheets particles
            lines choices poses pixels vertices indices numbers matrices bulges quads
        }
    }
}

impl From<glam::Mat4> for Matrix {
    fn from(matrix: glam::Mat4) -> Self {
        Self { rows: bytemuck::cast([0, 1, 2].map(|row| matrix.row(row).to_array())) }
    }
}

impl From<Matrix> for glam::Mat4 {
    fn from(matrix: Matrix) -> Self {
        Self::from_cols_array(&matrix.columns())
    }
}

impl Matrix {
    /// As four columns of four, which is how most libraries take it.
    pub fn columns(&self) -> [f32; 16] {
        let [a, b, c, x, d, e, f, y, g, h, i, z] = self.rows;
        [a, d, g, 0.0, b, e, h, 0.0, c, f, i, 0.0, x, y, z, 1.0]
    }
}

impl Bounds {
    pub(crate) fn new(bounds: cuework_config::Bounds) -> Self {
        Self { min: bounds.min.into(), max: bounds.max.into() }
    }
}
