//! Puts the files of a world's scene into an exported game as they are. Godot would leave out or convert them.

use std::collections::BTreeSet;

use godot::classes::{EditorExportPlugin, EditorPlugin, FileAccess, IEditorExportPlugin, IEditorPlugin, Resource};
use godot::prelude::*;

use crate::files;

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct CueworkEditorPlugin {
    export: Option<Gd<CueworkExportPlugin>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for CueworkEditorPlugin {
    fn enter_tree(&mut self) {
        let export = self.export.insert(CueworkExportPlugin::new_gd()).clone();
        self.base_mut().add_export_plugin(&export);
    }

    fn exit_tree(&mut self) {
        if let Some(export) = self.export.take() {
            self.base_mut().remove_export_plugin(&export);
        }
    }
}

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorExportPlugin)]
struct CueworkExportPlugin {
    added: BTreeSet<String>,
    base: Base<EditorExportPlugin>,
}

/// The `cuework_scene` of each node of a Godot scene that has one.
fn scene_paths(packed: &Gd<PackedScene>) -> Vec<GString> {
    let Some(state) = packed.get_state() else { return Vec::new() };
    let properties = (0..state.get_node_count())
        .flat_map(|node| (0..state.get_node_property_count(node)).map(move |index| (node, index)));
    let paths = properties.filter(|&(node, index)| state.get_node_property_name(node, index) == "cuework_scene");
    paths.map(|(node, index)| files::resolve(&state.get_node_property_value(node, index).stringify())).collect()
}

#[godot_api]
impl IEditorExportPlugin for CueworkExportPlugin {
    fn get_name(&self) -> GString {
        "Cuework".into()
    }

    fn export_end(&mut self) {
        self.added.clear();
    }

    fn export_file(&mut self, path: GString, _: GString, _: PackedStringArray) {
        let is_scene = path.ends_with(".tscn") || path.ends_with(".scn");
        for entry in is_scene.then(|| try_load::<PackedScene>(&path).ok()).flatten().iter().flat_map(scene_paths) {
            match files::open(&entry) {
                Err(error) => godot_error!("{entry} is left out of the export: {error}"),
                Ok(scene) => {
                    for file in scene.files().map(|file| entry.get_base_dir().path_join(file).simplify_path()) {
                        if self.added.insert(file.to_string()) {
                            self.base_mut().add_file(&file, &FileAccess::get_file_as_bytes(&file), false);
                        }
                    }
                }
            }
        }
    }

    // Godot requires these, and calls them only for a plug-in that asks to customise.
    fn customize_resource(&mut self, _: Gd<Resource>, _: GString) -> Option<Gd<Resource>> {
        None
    }

    fn customize_scene(&mut self, _: Gd<Node>, _: GString) -> Option<Gd<Node>> {
        None
    }

    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }
}
