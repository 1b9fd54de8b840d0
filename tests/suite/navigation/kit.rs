//! A keep that is built from a real modular kit, which is read from the folder that `CUEWORK_DATA` names.

use super::*;

#[test]
#[ignore = "needs KayKit's dungeon pieces"]
fn agents_cross_a_keep_from_the_kit_in_public_data() {
    let kit = std::path::absolute(std::env::var_os("CUEWORK_DATA").expect("CUEWORK_DATA is set")).unwrap().join("kit");
    sweep(8, |dice| {
        let (mut site, mut taken) = (Site::new(dice), Vec::new());
        let piece = |file: &str, position: [f32; 3], yaw: f32| json!({ "position": position, "rotation": [0, yaw, 0], "collider": { "mesh": kit.join(file) } });
        for (x, z) in (0..12u8).map(|index| (f32::from(index % 3) * 4.0 - 4.0, f32::from(index / 3) * 4.0 + 2.0)) {
            site.put(format!("floor {x} {z}"), piece("floor_tile_large.glb", [x, -0.05, z], 0.0));
            site.put(format!("gallery {x}"), piece("floor_tile_large.glb", [x, 3.95, -2.0], 0.0));
        }
        site.put("stairs", piece("stairs.glb", [0.0; 3], 0.0));
        site.put("west", piece("wall.glb", [-4.0, 0.0, 10.0], 0.0));
        site.put("east", piece("wall_gated.glb", [4.0, 0.0, 10.0], 0.0));
        site.put("frame", piece("wall_doorway.glb#wall_doorway", [0.0, 0.0, 10.0], 0.0));
        for (file, position) in [
            ("pillar.glb", [-2.5, 0.0, 7.0]),
            ("table_medium.glb", [3.5, 0.0, 6.5]),
            ("barrel_small.glb", [-4.0, 0.0, 12.0]),
        ] {
            site.put(file, piece(file, position, dice.between(0.0, 90.0)));
        }
        let places = [[[-2.5, 0.0, 12.0], [5.0, 0.0, 15.0]], [[-5.0, 4.0, -3.4], [5.0, 4.0, -0.8]]];
        for index in 0..6 {
            let [from, to] = [index % 2, 1 - index % 2].map(|floor| free_place(dice, &mut taken, places[floor]));
            site.send(walker(from, index != 4, 3.5), to);
        }
        let shell = crate::support::Shell::new();
        shell.write("keep.json", json!({ "objects": site.objects }).to_string());
        let mut trial =
            Trial(cuework::Simulation::open(shell.path("keep.json"), 1).unwrap_or_else(|error| panic!("{error}")));
        site.finish(&mut trial, 30.0, |_| Ok(())).map(drop)
    });
}
