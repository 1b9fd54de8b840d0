//! Writes the prefabs and static colliders that are placed under a world's node to a Cuework scene file.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use godot::classes::{
    BoxShape3D, CapsuleShape3D, CollisionShape3D, ConcavePolygonShape3D, ConvexPolygonShape3D, CylinderShape3D,
    Shape3D, SphereShape3D, StaticBody3D,
};
use godot::prelude::*;
use serde_json::{Map, Value, json};

/// Stands for one object of a prefab, under a CueworkWorld. The object has this node's name.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct CueworkPrefab {
    /// One of the Cuework scene's prefabs.
    #[export]
    prefab: GString,
    base: Base<Node3D>,
}

/// What is to be written.
pub struct Placements {
    /// The scene file's name, without its ending.
    stem: String,
    objects: Map<String, Value>,
    /// The OBJ file of each collider that is a mesh, by its name.
    meshes: Vec<(String, String)>,
    pub problems: Vec<String>,
}

/// So that 0.1 is written as that.
fn tidy(number: f32) -> f64 {
    (f64::from(number) * 1e4).round() / 1e4 + 0.0
}

fn three(vector: Vector3) -> [f64; 3] {
    vector.to_array().map(tidy)
}

/// Both turn about Z, then X, then Y.
fn placed(Transform3D { basis, origin }: Transform3D) -> Value {
    let scale = basis.get_scale();
    let turn = (basis * Basis::from_diagonal(1.0 / scale.x, 1.0 / scale.y, 1.0 / scale.z)).orthonormalized();
    let degrees = turn.get_euler_with(EulerOrder::YXZ) * 1f32.to_degrees();
    let mut keys = json!({ "position": three(origin), "rotation": three(degrees) });
    if three(scale) != [1.0; 3] {
        keys["scale"] = json!(three(scale));
    }
    keys
}

fn obj(points: &[Vector3], triangles: impl Iterator<Item = [usize; 3]>) -> String {
    let mut text = String::new();
    // Writing to a string cannot fail.
    points.iter().for_each(|Vector3 { x, y, z }| _ = writeln!(text, "v {x} {y} {z}"));
    triangles.for_each(|[a, b, c]| _ = writeln!(text, "f {} {} {}", a + 1, b + 1, c + 1));
    text
}

impl Placements {
    pub fn under(world: &Gd<Node3D>, stem: String) -> Self {
        let mut all = Self { stem, objects: Map::new(), meshes: Vec::new(), problems: Vec::new() };
        all.visit(&world.clone().upcast(), Transform3D::IDENTITY);
        all
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// The file that the scene must include.
    pub fn file(&self) -> String {
        format!("{}.placed.toml", self.stem)
    }

    fn visit(&mut self, parent: &Gd<Node>, above: Transform3D) {
        // What has no owner is not saved, as a stand-in is not.
        for child in parent.get_children().iter_shared().filter(|child| child.get_owner().is_some()) {
            let at =
                above * child.clone().try_cast::<Node3D>().map_or(Transform3D::IDENTITY, |own| own.get_transform());
            let name = child.get_name().to_string();
            if at.basis.determinant() == 0.0 {
                self.problems.push(format!("`{name}` is flat; give it a scale with no 0"));
                continue;
            }
            let keys = match_class! { child.clone(),
                placed @ CueworkPrefab => Some(("prefab", json!(placed.bind().prefab.to_string()))),
                body @ StaticBody3D => (body.get_class() == "StaticBody3D").then(|| ("nodes", self.colliders(&body))),
                _ => None,
            };
            if let Some((key, value)) = keys {
                let mut object = placed(at);
                object[key] = value;
                if self.objects.insert(name.clone(), object).is_some() {
                    self.problems.push(format!("two placed nodes are called `{name}`; rename one"));
                }
            }
            self.visit(&child, at);
        }
    }

    fn colliders(&mut self, body: &Gd<StaticBody3D>) -> Value {
        let mut nodes = Map::new();
        for holder in body.get_children().iter_shared().filter_map(|child| child.try_cast::<CollisionShape3D>().ok()) {
            let Some(shape) = holder.get_shape().filter(|_| !holder.is_disabled()) else { continue };
            let (name, class) = (holder.get_name().to_string(), shape.get_class());
            match self.collider(shape).filter(|_| holder.get_transform().basis.determinant() != 0.0) {
                Some(collider) => {
                    let mut node = placed(holder.get_transform());
                    node["collider"] = collider;
                    nodes.insert(name, node);
                }
                None => self.problems.push(format!(
                    "`{}/{name}` is a {class}, or flat; use a box, sphere, capsule, cylinder or polygon shape",
                    body.get_name()
                )),
            }
        }
        nodes.into()
    }

    fn collider(&mut self, shape: Gd<Shape3D>) -> Option<Value> {
        let mut file = |text: String| {
            self.meshes.push((format!("{}.placed.{}.obj", self.stem, self.meshes.len()), text));
            self.meshes[self.meshes.len() - 1].0.clone()
        };
        let round = |radius: f32, height: f32| json!({ "radius": tidy(radius), "height": tidy(height) });
        match_class! { shape,
            own @ BoxShape3D => Some(json!({ "box": three(own.get_size()) })),
            own @ SphereShape3D => Some(json!({ "sphere": tidy(own.get_radius()) })),
            own @ CapsuleShape3D => Some(json!({ "capsule": round(own.get_radius(), own.get_height()) })),
            own @ CylinderShape3D => Some(json!({ "cylinder": round(own.get_radius(), own.get_height()) })),
            own @ ConvexPolygonShape3D => {
                // Only the points count for a hull, but a file has no points without faces.
                let (points, count) = (own.get_points(), own.get_points().len());
                Some(json!({ "convex": file(obj(points.as_slice(), (0..count).map(|at| [at, (at + 1) % count, (at + 2) % count]))) }))
            },
            own @ ConcavePolygonShape3D => {
                // Godot's triangles are clockwise.
                let points = own.get_faces();
                Some(json!({ "mesh": file(obj(points.as_slice(), (0..points.len() / 3).map(|at| [3 * at, 3 * at + 2, 3 * at + 1]))) }))
            },
            _ => None,
        }
    }

    /// Writes them into `folder`. It replaces only files that the same Godot scene, `source`, has written.
    pub fn write(&self, folder: &Path, source: &str) -> Result<(), String> {
        let header =
            format!("# Written by Godot from {source}. Move the nodes there, since saving it replaces this file.\n");
        let is_own = |path: &PathBuf| std::fs::read(path).map(|old| old.starts_with(header.as_bytes())).ok();
        let scene = toml::to_string(&json!({ "objects": self.objects })).map_err(|error| error.to_string())?;
        let files: Vec<_> = [(self.file(), scene)]
            .into_iter()
            .chain(self.meshes.clone())
            .map(|(name, text)| (folder.join(name), text))
            .collect();
        if self.is_empty() && is_own(&files[0].0) != Some(true) {
            return Ok(());
        }
        if let Some((path, _)) = files.iter().find(|(path, _)| is_own(path) == Some(false)) {
            return Err(format!("{} was not written from {source}; delete it to have it replaced", path.display()));
        }
        for (path, text) in files {
            std::fs::write(&path, format!("{header}\n{text}"))
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        }
        let older = (self.meshes.len()..).map(|index| folder.join(format!("{}.placed.{index}.obj", self.stem)));
        older
            .take_while(|path| is_own(path) == Some(true))
            .try_for_each(std::fs::remove_file)
            .map_err(|error| error.to_string())
    }
}
