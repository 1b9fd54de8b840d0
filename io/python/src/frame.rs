//! A frame as bytes, which `cuework.frame` gives their types.

use cuework::Error;
use cuework::frame::{Camera, Frame, Overlay, Viewport};

/// A size, a density, a player, a camera's position, rotation and field of view, and the names of overlays.
pub type ViewportParts = ([u32; 2], f32, u8, Option<([f32; 3], [f32; 4], f32)>, Vec<String>);

pub fn viewport(([width, height], density, player, camera, overlays): ViewportParts) -> Result<Viewport, Error> {
    let overlay = |name: &String| {
        name.parse()
            .map_err(|_| Error::Invalid(format!("there is no overlay `{name}`; give {}", Overlay::NAMES.join(", "))))
    };
    let mut viewport = Viewport::new(width, height);
    (viewport.density, viewport.player) = (density, player);
    viewport.camera = camera.map(|(position, rotation, fov)| Camera::new(position, rotation, fov));
    viewport.overlays = overlays.iter().map(overlay).collect::<Result<_, _>>()?;
    Ok(viewport)
}

/// The bytes of each list that is not empty, by its name in the C header.
pub fn lists(frame: &Frame) -> Vec<(&'static str, Vec<u8>)> {
    macro_rules! lists {
        ($($list:ident)*) => { [$((stringify!($list), bytemuck::cast_slice(&frame.$list))),*] };
    }
    let lists = lists! {
        removals images materials meshes skins parts placements deformations lights cameras patches sheets particles
        lines choices poses pixels vertices indices numbers matrices bulges quads
    };
    let others = [
        ("info", bytemuck::bytes_of(&frame.info)),
        ("prompts", bytemuck::cast_slice(frame.prompt.as_slice())),
        ("text", frame.text.as_bytes()),
    ];
    lists
        .into_iter()
        .chain(others)
        .filter(|(_, bytes)| !bytes.is_empty())
        .map(|(name, bytes)| (name, bytes.to_vec()))
        .collect()
}
