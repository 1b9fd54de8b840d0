//! A host that keeps all that frames give it, and insists that they give only changes.

use std::collections::BTreeMap;
use std::fmt::Debug;

use cuework::frame::*;
use glam::{Mat4, Vec3};

#[derive(Clone)]
pub struct Placed {
    pub part: Part,
    pub matrix: Option<Matrix>,
    pub form: Option<(Bounds, Vec<f32>, Vec<Bulge>)>,
}

#[derive(Default)]
pub struct Mirror {
    pub info: FrameInfo,
    images: Vec<u64>,
    materials: Vec<Material>,
    meshes: Vec<(Mesh, Vec<Vertex>, Vec<f32>)>,
    skins: BTreeMap<u32, Vec<Matrix>>,
    pub parts: BTreeMap<u32, Placed>,
    pub lights: BTreeMap<u32, Light>,
    pub cameras: BTreeMap<u32, Camera>,
    pub sheets: BTreeMap<u32, (Matrix, Vec<Quad>)>,
    atlas: Vec<Pixel>,
}

#[track_caller]
fn change<T: PartialEq + Debug + Clone>(known: &mut BTreeMap<u32, T>, id: u32, new: T) {
    assert_ne!(known.insert(id, new.clone()), Some(new), "{id} is given again");
}

impl Mirror {
    pub fn apply(&mut self, frame: &Frame) {
        if frame.info.flags & FrameInfo::RESET != 0 {
            *self = Self::default();
        }
        for &Removal { kind, id } in &frame.removals {
            let was_there = match kind {
                Removal::PART => self.parts.remove(&id).is_some(),
                Removal::SKIN => self.skins.remove(&id).is_some(),
                Removal::LIGHT => self.lights.remove(&id).is_some(),
                Removal::CAMERA => self.cameras.remove(&id).is_some(),
                _ => self.sheets.remove(&id).is_some(),
            };
            assert!(was_there, "there is no {id} of kind {kind}");
        }
        self.add_assets(frame);
        frame
            .skins
            .iter()
            .for_each(|skin| change(&mut self.skins, skin.id, frame.matrices[skin.matrices.range()].to_vec()));
        for &part in &frame.parts {
            assert!(self.parts.get(&part.id).is_none_or(|old| old.part != part));
            let old = std::mem::replace(
                &mut self.parts.entry(part.id).or_insert(Placed { part, matrix: None, form: None }).part,
                part,
            );
            assert_eq!((old.node, old.piece, old.mesh, old.skin), (part.node, part.piece, part.mesh, part.skin));
        }
        for placement in &frame.placements {
            self.parts.get_mut(&placement.part).unwrap().matrix = Some(placement.matrix);
        }
        for Deformation { part, bounds, morph_weights, bulges } in &frame.deformations {
            let form = (*bounds, frame.numbers[morph_weights.range()].to_vec(), frame.bulges[bulges.range()].to_vec());
            self.parts.get_mut(part).unwrap().form = Some(form);
        }
        frame.lights.iter().for_each(|&light| change(&mut self.lights, light.node, light));
        frame.cameras.iter().for_each(|&camera| change(&mut self.cameras, camera.node, camera));
        self.add_texts(frame);
        self.info = frame.info;
    }

    fn add_assets(&mut self, frame: &Frame) {
        for image in &frame.images {
            assert_eq!((image.id as usize, image.pixels.count), (self.images.len(), image.size[0] * image.size[1]));
            self.images.push(xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&frame.pixels[image.pixels.range()])));
        }
        for material in &frame.materials {
            assert_eq!(material.id as usize, self.materials.len());
            self.materials.push(*material);
        }
        for mesh in &frame.meshes {
            assert_eq!(mesh.id as usize, self.meshes.len());
            assert!(frame.indices[mesh.indices.range()].iter().all(|&index| index < mesh.vertices.count));
            self.meshes.push((
                *mesh,
                frame.vertices[mesh.vertices.range()].to_vec(),
                frame.numbers[mesh.morphs.range()].to_vec(),
            ));
        }
    }

    fn add_texts(&mut self, frame: &Frame) {
        let side = frame.info.atlas_side as usize;
        if self.atlas.len() != side * side {
            self.atlas = vec![Pixel::default(); side * side];
        }
        for Patch { origin: [x, y], size: [width, _], pixels } in &frame.patches {
            for (row, pixels) in (*y as usize..).zip(frame.pixels[pixels.range()].chunks(*width as usize)) {
                self.atlas[row * side + *x as usize..][..pixels.len()].copy_from_slice(pixels);
            }
        }
        for sheet in &frame.sheets {
            let is_kept = sheet.flags & Sheet::ONLY_MOVED != 0;
            let quads = if is_kept { &self.sheets[&sheet.id].1 } else { &frame.quads[sheet.quads.range()] }.to_vec();
            self.sheets.insert(sheet.id, (sheet.matrix, quads));
        }
    }

    /// A part's vertices, morphed and skinned, before its placement.
    pub fn vertices(&self, placed: &Placed) -> Vec<Vec3> {
        let (mesh, vertices, shifts) = &self.meshes[placed.part.mesh as usize];
        assert_eq!(mesh.flags & Mesh::SKINNED != 0, placed.part.skin != NONE);
        let weights = placed.form.as_ref().map_or(&[][..], |(_, weights, _)| weights);
        assert_eq!(weights.len(), mesh.morph_count as usize);
        let deform = |(index, vertex): (usize, &Vertex)| {
            let shift = |(target, weight): (usize, &f32)| {
                Vec3::from_slice(&shifts[6 * (target * vertices.len() + index)..]) * weight
            };
            let position = Vec3::from(vertex.position) + weights.iter().enumerate().map(shift).sum::<Vec3>();
            let Some(skin) = self.skins.get(&placed.part.skin) else { return position };
            let moved = |slot: usize| {
                Mat4::from(skin[vertex.joints[slot] as usize]).transform_point3(position) * vertex.weights[slot]
            };
            (0..4).map(moved).sum()
        };
        vertices.iter().enumerate().map(deform).collect()
    }

    /// The sum of the alpha under a quad's uvs.
    pub fn ink(&self, quad: &Quad) -> u32 {
        let side = self.info.atlas_side as usize;
        let [left, top, right, bottom] = [0, 1, 4, 5].map(|index| (quad.uvs[index] * side as f32) as usize);
        let row = |y: usize| &self.atlas[y * side..][left.min(right)..=left.max(right)];
        (top.min(bottom)..=top.max(bottom)).flat_map(row).map(|pixel| u32::from(pixel.rgba[3])).sum()
    }

    /// All that shows, in words that do not depend on the ids that it was given.
    pub fn picture(&self) -> Vec<String> {
        let part = |placed: &Placed| {
            let Placed { part, matrix, form } = placed;
            let ((mesh, ..), material) = (&self.meshes[part.mesh as usize], &self.materials[part.material as usize]);
            let finish = (material.emissive, material.metallic, self.images.get(material.color_map.image as usize));
            let (look, skin) = ((part.flags, part.color, finish, mesh.bounds), self.skins.get(&part.skin));
            format!(
                "{} {} {look:?} {:?} {form:?} {skin:?}",
                part.node,
                part.piece,
                matrix.unwrap().rows.map(|number| number + 0.0)
            )
        };
        let sheet = |(id, (matrix, quads)): (&u32, &(Matrix, Vec<Quad>))| {
            format!("{id} {matrix:?} {:?}", Vec::from_iter(quads.iter().map(|quad| (quad.corners, quad.color))))
        };
        let light =
            |light: &Light| format!("{:?}", Light { direction: light.direction.map(|part| part + 0.0), ..*light });
        let mut lines: Vec<_> = self.parts.values().map(part).chain(self.sheets.iter().map(sheet)).collect();
        lines.extend(self.lights.values().map(light).chain(self.cameras.keys().map(|node| format!("camera {node}"))));
        lines.sort();
        lines
    }
}
