//! Seeded sweeps of animated characters, each against plain geometry or counting.

mod attachments;
mod blending;
mod events;
mod exactness;
mod kit;
pub mod parts;
mod retargeting;
mod springs;

use cuework::{Scene, Simulation};
use cuework_config::Transform;
use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};

use crate::gltf::Gltf;
use crate::random::Dice;
use crate::support::repo;
use crate::trials::{Trial, floor, keyframed, require, sweep, turn};

/// A clip: its name, its seconds, its number of spans between keys, and each joint's local pose at a time.
type Clip<'a> = (&'a str, f32, usize, &'a dyn Fn(f32) -> Vec<Transform>);

/// A file with no meshes. Each joint has its name, its parent and its pose at rest.
fn rig(joints: &[(String, Option<usize>, Transform)], clips: &[Clip<'_>]) -> Vec<u8> {
    let (mut file, mut animations) = (Gltf::default(), Vec::new());
    for &(name, length, spans, pose) in clips {
        let times: Vec<f32> = (0..=spans).map(|key| length * (key as f32 / spans as f32)).collect();
        let poses: Vec<_> = times.iter().map(|&time| pose(time)).collect();
        let (input, mut samplers, mut channels) = (file.accessor("SCALAR", times), Vec::new(), Vec::new());
        for joint in 0..joints.len() {
            let moves = file.accessor("VEC3", poses.iter().flat_map(|pose| pose[joint].position.to_array()));
            let turns = file.accessor("VEC4", poses.iter().flat_map(|pose| pose[joint].rotation.to_array()));
            for (path, output) in [("translation", moves), ("rotation", turns)] {
                channels.push(json!({ "sampler": samplers.len(), "target": { "node": joint, "path": path } }));
                samplers.push(json!({ "input": input, "output": output }));
            }
        }
        animations.push(json!({ "name": name, "samplers": samplers, "channels": channels }));
    }
    let node = |(index, (name, _, rest)): (usize, &(String, _, Transform))| {
        let children: Vec<_> = (0..joints.len()).filter(|&child| joints[child].1 == Some(index)).collect();
        json!({ "name": name, "children": children, "translation": rest.position, "rotation": rest.rotation, "scale": rest.scale })
    };
    file.glb(json!({ "nodes": Vec::from_iter(joints.iter().enumerate().map(node)), "animations": animations }))
}

fn at(position: Vec3, rotation: Quat) -> Transform {
    Transform { position, rotation, scale: Vec3::ONE }
}

/// Joints `J0`, `J1` and so on, each under the one before and `bone` from it.
fn chain(count: usize, bone: Vec3) -> Vec<(String, Option<usize>, Transform)> {
    let joint =
        |index: usize| (format!("J{index}"), index.checked_sub(1), at(bone * index.min(1) as f32, Quat::IDENTITY));
    (0..count).map(joint).collect()
}

/// A scene whose other files are these and the test assets.
fn compile(scene: &Value, files: &[(&str, Vec<u8>)]) -> Result<Scene, cuework::Error> {
    let mut files: Vec<_> = files.iter().map(|(name, bytes)| (name.to_string(), bytes.clone())).collect();
    files.push(("scene.json".into(), scene.to_string().into()));
    Scene::read("scene.json", move |path: &str| match files.iter().find(|(name, _)| name == path) {
        Some((_, bytes)) => Ok(bytes.clone()),
        None => std::fs::read(repo("tests/scenarios/assets").join(path)),
    })
}

fn start(scene: &Value, files: &[(&str, Vec<u8>)]) -> Trial {
    Trial(Simulation::new(&compile(scene, files).unwrap_or_else(|error| panic!("{error}")), 1))
}

/// Each joint of an object's mesh, in the world.
fn joints(trial: &mut Trial, object: &str) -> Vec<Mat4> {
    let (world, id) = (trial.pose(object).matrix(), trial.0.node_id(object, "Root").unwrap());
    trial.0.joints(id, 1.0).iter().map(|joint| world * Mat4::from_cols_array(joint)).collect()
}

fn origin(matrix: &Mat4) -> Vec3 {
    matrix.w_axis.truncate()
}

fn rotation(matrix: &Mat4) -> Quat {
    matrix.to_scale_rotation_translation().1
}

/// Degrees.
fn apart(a: Quat, b: Quat) -> f32 {
    let change = a * b.conjugate();
    2.0 * libm::atan2f(change.xyz().length(), change.w.abs()).to_degrees()
}
