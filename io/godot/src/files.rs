//! Reads scenes as Godot reads its own files, so that they are found in an exported game too.

use std::io;

use cuework::{Error, Scene};
use godot::classes::{FileAccess, ProjectSettings, ResourceUid};
use godot::prelude::*;

/// The editor gives a file that it knows of by its id.
pub fn resolve(path: &GString) -> GString {
    let ids = ResourceUid::singleton();
    let id = ids.text_to_id(path);
    if path.begins_with("uid://") && ids.has_id(id) { ids.get_id_path(id) } else { path.clone() }
}

pub fn open(path: &GString) -> Result<Scene, Error> {
    let path = resolve(path);
    let folder = path.get_base_dir().to_string();
    Scene::read(&path.get_file().to_string(), move |file: &str| {
        let path = GString::from(&folder).path_join(file);
        match FileAccess::file_exists(&path) {
            true => Ok(FileAccess::get_file_as_bytes(&path).to_vec()),
            false => Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no {path}"))),
        }
    })
}

/// A path such as `user://slot.save` as the system has it.
pub fn native(path: &GString) -> String {
    ProjectSettings::singleton().globalize_path(path).to_string()
}
