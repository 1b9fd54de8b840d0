//! Which extensions are read, and what a file holds that is left out.

use cuework_config::asset::Model;
use serde_json::Value;

use super::{File, Outcome, items_of};

pub(super) const DRACO: &str = "KHR_draco_mesh_compression";
pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
/// The second only adds to the first.
pub(super) const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
pub(super) const TRANSFORM: &str = "KHR_texture_transform";
pub(super) const TRANSMISSION: &str = "KHR_materials_transmission";
pub(super) const WEBP: &str = "EXT_texture_webp";

/// Those that every build reads.
const PLAIN: [&str; 7] = [
    INSTANCING,
    TRANSFORM,
    TRANSMISSION,
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
];
/// Those that need a Cargo feature, with whether this build has it.
const OPTIONAL: [(&str, &str, bool); 4] = [
    (DRACO, "draco", cfg!(feature = "draco")),
    (MESHOPT[0], "meshopt", cfg!(feature = "meshopt")),
    (MESHOPT[1], "meshopt", cfg!(feature = "meshopt")),
    (WEBP, "webp", cfg!(feature = "webp")),
];
/// They hold credits and the like, and change nothing that is seen.
const METADATA: [&str; 2] = ["KHR_xmp", "KHR_xmp_json_ld"];

fn listed<'a>(json: &'a Value, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    items_of(&json[key]).iter().filter_map(Value::as_str)
}

fn is_known(name: &str) -> bool {
    PLAIN.contains(&name) || METADATA.contains(&name) || OPTIONAL.iter().any(|(known, ..)| *known == name)
}

pub(super) fn is_required(json: &Value, name: &str) -> bool {
    listed(json, "extensionsRequired").any(|required| required == name)
}

/// What a buffer or a view has under either name of meshopt.
pub(super) fn meshopt(item: &Value) -> Option<&Value> {
    MESHOPT.iter().find_map(|name| item["extensions"].get(name))
}

pub(super) fn check_required(json: &Value) -> Outcome<()> {
    let unknown: Vec<_> = listed(json, "extensionsRequired").filter(|name| !is_known(name)).collect();
    if !unknown.is_empty() {
        return Err(format!("it requires the extension {}, which is not supported", unknown.join(" and ")));
    }
    match OPTIONAL.iter().find(|(name, _, is_built)| !is_built && is_required(json, name)) {
        Some((name, feature, _)) => {
            Err(format!("it requires the extension {name}, which needs Cuework's Cargo feature `{feature}`"))
        }
        None => Ok(()),
    }
}

impl File {
    /// For [`Model::omissions`].
    pub fn omissions(&self, model: &Model) -> Vec<(String, &'static str)> {
        let mut omissions = Vec::new();
        let unknown: Vec<_> = listed(&self.json, "extensionsUsed").filter(|name| !is_known(name)).collect();
        if !unknown.is_empty() {
            let what = format!("the extension {}", unknown.join(" and "));
            omissions.push((what, "see whether it looks right without, and export it without"));
        }
        let primitives = || items_of(&self.json["meshes"]).iter().flat_map(|mesh| items_of(&mesh["primitives"]));
        let morphed = primitives().flat_map(|primitive| items_of(&primitive["targets"])).filter_map(Value::as_object);
        let is_geometry = |key: &String| ["POSITION", "NORMAL", "TANGENT"].contains(&key.as_str());
        let mut nodes = self.root.nodes.iter().zip(items_of(&self.json["nodes"]));
        let checks = [
            (
                self.has_dropped_weights.get(),
                "the joints of a vertex beyond its four heaviest",
                "export it with four bone influences",
            ),
            (
                morphed.flat_map(|target| target.keys()).any(|key| !is_geometry(key)),
                "the morphing of colours and texture coordinates",
                "morph only positions and normals",
            ),
            (
                nodes.any(|(node, raw)| node.skin.is_some() && raw["extensions"].get(INSTANCING).is_some()),
                "the instances of a skinned mesh",
                "give each copy a node of its own",
            ),
            (
                self.root.cameras.iter().any(|camera| camera.perspective.is_none()),
                "the projection of an orthographic camera",
                "make it a perspective camera",
            ),
            (
                self.root.scenes.len() > 1 && model.nodes.values().any(|node| !node.is_shown && node.mesh.is_some()),
                "what only its other scenes show",
                "export each scene by itself",
            ),
        ];
        omissions.extend(checks.into_iter().filter(|check| check.0).map(|(_, what, help)| (what.to_owned(), help)));
        omissions
    }
}
