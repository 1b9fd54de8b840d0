//! What glTF's materials and primitives look like, and fonts that have axes or colours.

use serde_json::{Value, json};

use super::{Photo, STUDIO, is_green, is_lit, is_red, photo, photo_with};
use crate::gltf::Gltf;
use crate::support::{asset, open};
use crate::trials::{require, sweep};
use crate::typesetting::{EMOJI, INTER};

/// A square of 10 m in `material`, whose texture 0 is `quarters.webp`. Each of its sets of coordinates is one point.
fn square(material: Value, sets: &[[f32; 2]], mode: u32, more: &str) -> Photo {
    let mut file = Gltf::default();
    let corners = [-5.0, -5.0, 0.0, 5.0, -5.0, 0.0, 5.0, 5.0, 0.0, -5.0, 5.0, 0.0];
    let mut attributes = json!({ "POSITION": file.accessor("VEC3", corners) });
    for (set, uv) in sets.iter().enumerate() {
        attributes[format!("TEXCOORD_{set}")] = file.accessor("VEC2", uv.repeat(4)).into();
    }
    let root = json!({
        "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [{ "attributes": attributes, "material": 0, "mode": mode }] }],
        "materials": [material], "extensionsRequired": ["EXT_texture_webp"],
        "images": [{ "bufferView": file.view(&asset("quarters.webp")), "mimeType": "image/webp" }],
        "textures": [{ "extensions": { "EXT_texture_webp": { "source": 0 } } }],
    });
    photo_with(
        &open(&format!("{STUDIO}objects.o = {{ mesh = 'm.glb', position = [0, 0, 0.01] }}\n{more}"), &file.glb(root)),
        &[],
    )
}

#[test]
#[ignore = "needs a GPU adapter"]
fn each_texture_reads_its_own_set_through_its_own_transform() {
    sweep(24, |dice| {
        let sets = [(); 3].map(|()| [dice.between(0.0, 1.0), dice.between(0.0, 1.0)]);
        // A reference that lands in the middle of one quarter, by the formula of the extension.
        let mut aimed = |quarter: usize| {
            let (set, angle, [wide, tall]) =
                (dice.below(3), dice.between(-3.0, 3.0), [(); 2].map(|()| dice.between(-3.0, 3.0)));
            let ((sin, cos), [u, v]) = (libm::sincosf(angle), sets[set]);
            let target = [quarter % 2, quarter / 2].map(|half| 0.25 + 0.5 * half as f32);
            let offset = [target[0] - (cos * wide * u + sin * tall * v), target[1] - (cos * tall * v - sin * wide * u)];
            let mut transform = json!({ "offset": offset, "rotation": angle, "scale": [wide, tall] });
            let is_overridden = dice.one_in(2);
            transform["texCoord"] = json!(is_overridden.then_some(set));
            json!({ "index": 0, "texCoord": (set + usize::from(is_overridden)) % 3, "extensions": { "KHR_texture_transform": transform } })
        };
        let (base, glow) = (sets[0][0].to_bits() as usize % 3, sets[0][1].to_bits() as usize % 3);
        // Blue makes it fully metal, and only red lets the sky's light reach it.
        let pbr = json!({ "baseColorTexture": aimed(base), "metallicRoughnessTexture": aimed(1) });
        let material = json!({
            "pbrMetallicRoughness": pbr, "emissiveTexture": aimed(glow), "emissiveFactor": [0.5, 0.5, 0.5], "occlusionTexture": aimed(0),
        });
        let lit = "objects.sun.light = { type = 'directional', intensity = 0 }\nrender.ambient = 2";
        let found = square(material, &sets, 6, lit).at(100, 100);
        require!(
            (0..3).all(|part| (found[part] > 120) == [base, glow].contains(&part)),
            "{found:?} for {base} and {glow}"
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs a GPU adapter"]
fn what_transmits_shows_and_tints_what_is_behind_it() {
    let through = |color: [f32; 4], transmission: Value| {
        let pbr = json!({ "baseColorFactor": color, "metallicFactor": 0, "roughnessFactor": 0.1 });
        let material =
            json!({ "pbrMetallicRoughness": pbr, "extensions": { "KHR_materials_transmission": transmission } });
        let behind = "objects.behind = { position = [0, 0, -1], shape.box = [20, 20, 1], materials = ['lamp'] }
            materials.lamp = { color = [0, 0, 0], emissive = [0.5, 0.5, 0] }\nrender.ambient = 0";
        square(material, &[[0.25, 0.25], [0.75, 0.25]], 6, behind).at(100, 100)
    };
    let clear = through([1.0; 4], json!({ "transmissionFactor": 1 }));
    assert!(clear[0].abs_diff(184) < 4 && clear[0] == clear[1] && clear[2] == 0, "{clear:?}");
    assert!(is_green(through([0.0, 1.0, 1.0, 0.0], json!({ "transmissionFactor": 1 }))));
    assert!(through([1.0; 4], json!({ "transmissionFactor": 0.5 }))[0].abs_diff(134) < 4);
    let masked = |set: u32| {
        through([1.0; 4], json!({ "transmissionFactor": 1, "transmissionTexture": { "index": 0, "texCoord": set } }))
    };
    assert_eq!([masked(0), masked(1)], [clear, [0; 3]]);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn points_and_lines_are_drawn_as_their_mode_says() {
    // Whether a corner shows, and the middles of the bottom, right, top and left sides.
    for (mode, expected) in [(0, [1, 0, 0, 0, 0]), (1, [1, 1, 0, 1, 0]), (2, [1, 1, 1, 1, 1]), (3, [1, 1, 1, 1, 0])] {
        let photo = square(json!({ "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0, 1] } }), &[], mode, "");
        let shows =
            |[x, y]: [u32; 2]| i32::from(photo.places(is_red).any(|[u, v]| u.abs_diff(x) < 3 && v.abs_diff(y) < 3));
        assert_eq!([[50, 150], [100, 150], [150, 100], [100, 50], [50, 100]].map(shows), expected, "mode {mode}");
        assert!(!is_lit(photo.at(100, 100)));
    }
}

#[test]
#[ignore = "needs a GPU adapter, and Debian's fonts-inter-variable and fonts-noto-color-emoji"]
fn a_variable_font_thickens_and_an_emoji_has_its_colours() {
    let written = |text: &str, font: &str| {
        photo(
            &format!(
                "fonts = ['{EMOJI}']\ntexts.t = {{ text = '{text}', size = 100, font = '{font}', play_on_start = true }}"
            ),
            1,
        )
    };
    let [regular, bold] = ["l", "<b>l</>"].map(|text| written(text, INTER).places(is_lit).count());
    assert!(2 * bold > 3 * regular, "{regular} {bold}");
    assert!(written("❤\u{fe0f}", "DejaVu Sans").places(is_red).count() > 2_000);
}
