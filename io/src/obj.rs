//! Wavefront OBJ, for its geometry alone.

use cuework_config::Transform;
use cuework_config::asset::{Model, ModelNode, Primitive};
use cuework_config::limits::{MAX_FACE_CORNERS, MAX_NUMBER};
use glam::Vec3;
use rustc_hash::FxHashMap;

/// The indices of a position, texture coordinates and a normal.
type Corner = (usize, Option<usize>, Option<usize>);

#[derive(Default)]
struct Reader {
    positions: Vec<Vec3>,
    uvs: Vec<[f32; 2]>,
    normals: Vec<Vec3>,
    primitives: Vec<Primitive>,
    /// Whether the last primitive has texture coordinates and normals, while more faces can join it.
    open: Option<[bool; 2]>,
    /// The last primitive's vertices. Corners become one only where all three indices agree.
    vertices: FxHashMap<Corner, u32>,
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Model, String> {
    // Comments and names may be in any encoding, and the geometry is ASCII.
    let (text, bad_offset) = cuework_config::decode_text(bytes);
    if bad_offset.is_some_and(|offset| text[offset..].starts_with('\0')) {
        return Err("it is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8".to_owned());
    }
    let (mut reader, mut words) = (Reader::default(), Vec::new());
    for (line, number) in text.lines().chain([""]).zip(1..) {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        words.extend(line.trim_end_matches('\\').split_whitespace());
        if !line.ends_with('\\') {
            reader.statement(&words).map_err(|flaw| format!("in line {number}, {flaw}"))?;
            words.clear();
        }
    }
    if reader.primitives.is_empty() {
        return Err("it has no faces".to_owned());
    }
    let node = ModelNode {
        instances: Vec::new(),
        parent: None,
        rest: Transform::IDENTITY,
        mesh: Some(0),
        skin: None,
        morphs: 0..0,
        is_shown: true,
        light: None,
        camera: None,
        extra: None,
    };
    Ok(Model {
        nodes: [("0".into(), node)].into_iter().collect(),
        order: vec![0],
        meshes: vec![reader.primitives.into()],
        ..Model::default()
    })
}

/// The first three numbers, of which `least` must be there. Any more are a weight or a colour.
fn vector(words: &[&str], least: usize) -> Result<Vec3, String> {
    let mut vector = Vec3::ZERO;
    for (axis, word) in words.iter().take(3).enumerate() {
        let number = word.parse().ok().filter(|number: &f32| f64::from(number.abs()) <= MAX_NUMBER);
        vector[axis] = number.ok_or_else(|| format!("`{word:.40}` is not a finite number within ±1e9"))?;
    }
    if words.len() < least { Err("a vertex has too few numbers".to_owned()) } else { Ok(vector) }
}

/// From 1, or back from the last of the `count` so far.
fn index(word: &str, count: usize) -> Result<usize, String> {
    let index = word.parse().ok().and_then(|index: isize| match index {
        ..0 => count.checked_add_signed(index),
        _ => index.unsigned_abs().checked_sub(1).filter(|&index| index < count),
    });
    index.ok_or_else(|| format!("a face has the index `{word:.40}`, and there are {count} before it"))
}

/// A face's triangles, by its corners. A convex one is a fan.
fn triangulate(ring: &[Vec3]) -> Vec<[usize; 3]> {
    let turn = |[a, b, c]: [usize; 3]| (ring[b] - ring[a]).cross(ring[c] - ring[a]);
    let fan: Vec<_> = (2..ring.len()).map(|corner| [0, corner - 1, corner]).collect();
    let normal: Vec3 = fan.iter().copied().map(turn).sum();
    if fan.iter().all(|&triangle| turn(triangle).dot(normal) >= 0.0) {
        return fan;
    }
    let (across, mut corners) = (normal.abs().max_position(), Vec::<usize>::new());
    let flat = ring.iter().map(|point| [1, 2].map(|axis| f64::from(point[(across + axis) % 3])));
    earcut::Earcut::new().earcut(flat, &[], &mut corners);
    let wound = |&[a, b, c]: &[usize; 3]| if turn([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] };
    corners.as_chunks().0.iter().map(wound).collect()
}

impl Reader {
    fn statement(&mut self, words: &[&str]) -> Result<(), String> {
        match words {
            ["v", numbers @ ..] => self.positions.push(vector(numbers, 3)?),
            ["vn", numbers @ ..] => self.normals.push(vector(numbers, 3)?.normalize_or_zero()),
            // OBJ counts from the bottom of an image.
            ["vt", numbers @ ..] => self.uvs.push(vector(numbers, 1).map(|uv| [uv.x, 1.0 - uv.y])?),
            ["f", corners @ ..] if corners.len() > MAX_FACE_CORNERS => {
                return Err(format!("a face has over {MAX_FACE_CORNERS} corners"));
            }
            ["f", corners @ ..] if corners.len() >= 3 => {
                self.face(&corners.iter().map(|word| self.corner(word)).collect::<Result<Vec<_>, _>>()?)
            }
            ["o" | "g", ..] => self.open = None,
            _ => {}
        }
        Ok(())
    }

    fn corner(&self, word: &str) -> Result<Corner, String> {
        let mut parts = word.split('/');
        let position = index(parts.next().unwrap_or_default(), self.positions.len())?;
        // Some exporters write indices into a list that they leave out.
        let mut optional = |count| {
            parts.next().filter(|part| !part.is_empty() && count > 0).map(|part| index(part, count)).transpose()
        };
        Ok((position, optional(self.uvs.len())?, optional(self.normals.len())?))
    }

    fn face(&mut self, corners: &[Corner]) {
        let has = [corners.iter().all(|corner| corner.1.is_some()), corners.iter().all(|corner| corner.2.is_some())];
        if self.open.replace(has) != Some(has) {
            self.primitives.push(Primitive::default());
            self.vertices = FxHashMap::default();
        }
        let Some(primitive) = self.primitives.last_mut() else { return };
        let ring: Vec<_> = corners.iter().map(|corner| self.positions[corner.0]).collect();
        for triangle in triangulate(&ring) {
            let triangle = triangle.map(|corner| {
                let (position, uv, normal) = corners[corner];
                let (uv, normal) = (uv.filter(|_| has[0]), normal.filter(|_| has[1]));
                *self.vertices.entry((position, uv, normal)).or_insert_with(|| {
                    primitive.positions.push(self.positions[position]);
                    primitive.uvs.extend(uv.map(|uv| self.uvs[uv]));
                    primitive.normals.extend(normal.map(|normal| self.normals[normal]));
                    primitive.positions.len() as u32 - 1
                })
            });
            primitive.triangles.push(triangle);
        }
    }
}

#[test]
fn faces_keep_their_own_shape_and_normals() {
    let ell = "v 2 0 1 1 0 0\nv 1 0 1\nv 1 0 2 # inner\nv 0 0 2\nv 0 0 0\nv 2 0 \\\n 0\nvt 0.5\nvn 0 -1 0\nusemtl\n";
    let model = decode(format!("{ell}f 1 2 3 4 5 -1\nf 1//1 2//1 3//1").as_bytes()).unwrap();
    let [floor, lit] = &model.meshes[0][..] else { panic!("faces with and without normals are apart") };
    let turns = floor.triangles.iter().map(|triangle| triangle.map(|vertex| floor.positions[vertex as usize]));
    let areas: Vec<_> = turns.map(|[a, b, c]| -(b - a).cross(c - a).y / 2.0).collect();
    assert!(areas.iter().all(|&area| area >= 0.0) && areas.iter().sum::<f32>() == 3.0, "{areas:?}");
    assert_eq!((floor.normals.len(), lit.normals.len()), (0, 3));
    assert_eq!(
        decode(b"v 0 0 0\nf 1 1 2").unwrap_err(),
        "in line 2, a face has the index `2`, and there are 1 before it"
    );
}
