//! The tree of nodes, with their lights, cameras and extras.

use cuework_config::asset::{Model, ModelNode, Primitive};
use cuework_config::limits::MAX_MODEL_NUMBERS;
use cuework_config::model::{Camera, Light, LightKind};
use cuework_config::{Color, Transform};
use glam::{Mat4, Quat, Vec3, Vec4};
use gltf::json::extensions::scene::khr_lights_punctual as lights;
use gltf::json::{Index, Node};
use serde_json::Value;

use super::extensions::INSTANCING;
use super::{File, Outcome, each, index_at, items_of, named, sane, valid};

/// A quaternion of unit length. One of no length is no turn.
pub(super) fn unit_quaternion(parts: [f32; 4]) -> Quat {
    Quat::from_vec4(Vec4::from(parts).try_normalize().unwrap_or(Vec4::W))
}

/// glam cannot take apart a matrix that flattens an axis.
fn take_apart(mut matrix: Mat4) -> (Vec3, Quat, Vec3) {
    let axis = move |index: usize| matrix.col(index % 3).truncate();
    let flat = (0..3).find(|&index| axis(index) == Vec3::ZERO);
    if let Some(flat) = flat {
        *matrix.col_mut(flat) = axis(flat + 1).cross(axis(flat + 2)).normalize_or_zero().extend(0.0);
    }
    let (mut scale, rotation, position) = matrix.to_scale_rotation_translation();
    if let Some(flat) = flat {
        scale[flat] = 0.0;
    }
    (scale, rotation, position)
}

fn rest(node: &Node) -> Outcome<Transform> {
    let (scale, rotation, position) = match node.matrix {
        Some(matrix) => take_apart(Mat4::from_cols_array(&sane(matrix, "`matrix`")?)),
        None => (
            sane(node.scale.unwrap_or([1.0; 3]), "`scale`")?.into(),
            Quat::from_array(sane(node.rotation.unwrap_or_default().0, "`rotation`")?),
            sane(node.translation.unwrap_or_default(), "`translation`")?.into(),
        ),
    };
    Ok(Transform {
        position,
        rotation: unit_quaternion(rotation.into()),
        scale: Vec3::select(scale.is_finite_mask(), scale, Vec3::ONE),
    })
}

/// The `cuework` extra as text. A tool that has only text properties may have written JSON or TOML into one.
fn extra(node: &Node) -> Outcome<Option<String>> {
    let extras: Value = node.extras.as_ref().and_then(|raw| raw.get().parse().ok()).unwrap_or_default();
    match &extras["cuework"] {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.clone())),
        table @ Value::Object(_) => Ok(Some(format!("{table:#}"))),
        _ => Err("the `cuework` extra is neither a table of node keys nor text".to_owned()),
    }
}

fn primitives_of(model: &Model, mesh: usize) -> impl Iterator<Item = &Primitive> {
    model.meshes[mesh].iter().chain(model.strokes[mesh].iter())
}

impl File {
    /// Adds the nodes to a model that has its meshes and skins.
    pub fn nodes(&self, model: &mut Model) -> Outcome<()> {
        let sources = self.root.nodes.iter().zip(items_of(&self.json["nodes"]));
        let mut nodes = each(sources, "node", |(node, raw)| self.node(node, raw, model))?;
        let children = |node: u32| self.root.nodes[node as usize].children.iter().flatten().map(|child| child.value());
        for (parent, child) in
            (0..nodes.len() as u32).flat_map(|parent| children(parent).map(move |child| (parent, child)))
        {
            let node = nodes
                .get_mut(child)
                .ok_or_else(|| format!("node {parent} has the child {child}, and there is no such node"))?;
            if node.parent.replace(parent).is_some() {
                return Err(format!("node {child} has two parents"));
            }
        }
        let scene = self.root.scene.or((!self.root.scenes.is_empty()).then(|| Index::new(0)));
        match scene.map(|scene| self.get(scene, "scene")).transpose()? {
            Some(scene) => scene
                .nodes
                .iter()
                .try_for_each(|&top| self.get(top, "node").map(|_| nodes[top.value()].is_shown = true))?,
            None => nodes.iter_mut().for_each(|node| node.is_shown = true),
        }
        model.order = (0..nodes.len() as u32).filter(|&node| nodes[node as usize].parent.is_none()).collect();
        let mut next = 0;
        while let Some(&parent) = model.order.get(next) {
            for child in children(parent) {
                nodes[child].is_shown |= nodes[parent as usize].is_shown;
                model.order.push(child as u32);
            }
            next += 1;
        }
        if model.order.len() < nodes.len() {
            return Err("its nodes' children form a cycle".to_owned());
        }
        let size = |node: &ModelNode| {
            let primitives = node.mesh.into_iter().flat_map(|mesh| primitives_of(model, mesh as usize));
            let sizes = primitives.map(|own| own.positions.len().max(own.triangles.len() + own.lines.len()));
            sizes.sum::<usize>().saturating_mul(node.instances.len().max(1))
        };
        if nodes.iter().map(size).fold(0, usize::saturating_add) > MAX_MODEL_NUMBERS {
            return Err(format!("it draws over {MAX_MODEL_NUMBERS} vertices or triangles"));
        }
        model.nodes = named(self.root.nodes.iter().map(|node| node.name.as_deref()), nodes);
        Ok(())
    }

    /// Where a node draws the copies of its mesh, by what it has under `attributes`.
    fn instances(&self, attributes: &Value) -> Outcome<Vec<Mat4>> {
        let accessor = |key: &str| attributes.get(key).map(|_| index_at(attributes, key)).transpose();
        let (positions, scales) = (self.vectors(accessor("TRANSLATION")?)?, self.vectors(accessor("SCALE")?)?);
        let turns =
            accessor("ROTATION")?.map(|turns| self.floats(turns, &[4], true)).transpose()?.unwrap_or_default().0;
        let turns = turns.as_chunks().0;
        let counts = [positions.len(), turns.len(), scales.len()];
        let count = counts.into_iter().max().unwrap_or(0);
        if counts.iter().any(|&own| own != 0 && own != count) {
            return Err("its instances' translations, rotations and scales differ in number".to_owned());
        }
        let matrix = |copy: usize| {
            let (scale, position) =
                (scales.get(copy).unwrap_or(&Vec3::ONE), positions.get(copy).unwrap_or(&Vec3::ZERO));
            let turn = turns.get(copy).map_or(Quat::IDENTITY, |&turn| unit_quaternion(turn));
            Mat4::from_scale_rotation_translation(*scale, turn, *position)
        };
        Ok((0..count).map(matrix).collect())
    }

    fn node(&self, node: &Node, raw: &Value, model: &mut Model) -> Outcome<ModelNode> {
        let mesh = node.mesh.map(|mesh| self.get(mesh, "mesh")).transpose()?;
        if let Some(joints) = node.skin.map(|skin| self.get(skin, "skin")).transpose()?.map(|skin| skin.joints.len()) {
            let primitives = node.mesh.into_iter().flat_map(|mesh| primitives_of(model, mesh.value()));
            let mut named = primitives.flat_map(|primitive| &primitive.influences).flat_map(|(joints, _)| joints);
            if let Some(joint) = named.find(|&&joint| usize::from(joint) >= joints) {
                return Err(format!("the mesh names joint {joint}, and the skin has {joints}"));
            }
        }
        // Morph targets are counted in the file's primitives, since the model lacks the empty ones.
        let targets = mesh.into_iter().flat_map(|mesh| &mesh.primitives).flat_map(|primitive| &primitive.targets);
        let (first, count) = (model.morphs.len(), targets.map(Vec::len).max().unwrap_or(0));
        let weights = node.weights.as_ref().or(mesh.and_then(|mesh| mesh.weights.as_ref()));
        if let Some(weights) = weights.filter(|weights| !weights.is_empty() && weights.len() != count) {
            return Err(format!("it has {} `weights` for {count} morph targets", weights.len()));
        }
        model.morphs.extend(sane(weights.map_or(&[][..], Vec::as_slice), "`weights`")?);
        model.morphs.resize(first + count, 0.0);
        let light = node.extensions.as_ref().and_then(|extensions| extensions.khr_lights_punctual.as_ref());
        let camera = node.camera.map(|camera| self.get(camera, "camera")).transpose()?.map(|camera| {
            let degrees = camera.perspective.as_ref().map(|perspective| perspective.yfov.to_degrees());
            degrees.map_or_else(Camera::default, |fov| Camera { fov: fov.clamp(1.0, 179.0) })
        });
        Ok(ModelNode {
            parent: None,
            rest: rest(node)?,
            mesh: node.mesh.map(|mesh| mesh.value() as u32),
            instances: match node.skin {
                None => self.instances(&raw["extensions"][INSTANCING]["attributes"])?,
                Some(_) => Vec::new(),
            },
            skin: node.skin.map(|skin| skin.value() as u32),
            morphs: first..first + count,
            is_shown: false,
            light: light.map(|light| self.light(light.light)).transpose()?,
            camera,
            extra: extra(node)?,
        })
    }

    fn light(&self, index: Index<lights::Light>) -> Outcome<Light> {
        let light = self.get(index, "light")?;
        let ([r, g, b], [intensity]) =
            (sane(light.color, "a light's `color`")?, sane([light.intensity], "a light's `intensity`")?);
        let cone = light.spot.as_ref().map(|spot| {
            let outer = spot.outer_cone_angle.to_degrees().clamp(0.1, 90.0);
            [spot.inner_cone_angle.to_degrees().clamp(0.0, outer), outer]
        });
        let kind = match valid(&light.type_, "type")? {
            lights::Type::Directional => LightKind::Directional,
            lights::Type::Point => LightKind::Point,
            lights::Type::Spot => LightKind::Spot,
        };
        let range = light.range.filter(|&range| range > 0.0 && range.is_finite());
        Ok(Light {
            kind,
            intensity: intensity.max(0.0),
            color: Some(Color([r, g, b, 1.0])),
            temperature: None,
            range,
            cone,
            shadows: None,
        })
    }
}
