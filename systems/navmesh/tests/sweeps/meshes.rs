//! What is baked: doorways, stairs, solid blocks and rubble, and the same mesh whatever came and went before.

use super::*;

#[test]
fn a_doorway_is_open_if_it_has_a_cell_to_spare_and_shut_if_it_is_too_narrow_or_low() {
    sweep(300, |dice| {
        let (placement, depth) = (dice.placement(), [0.02, 0.2, 1.0, 5.0][dice.below(4)]);
        let (width, height, is_open) = match dice.below(4) {
            0 => (dice.between(0.2, 0.57), 2.5, false),
            1 => (2.0, dice.between(1.0, 1.79), false),
            _ => (dice.between(0.6 + CELL + 0.02, 1.1), 1.8, true),
        };
        let [west, east] =
            [-1.0, 1.0].map(|side| Block::new([side * (3.0 + width / 2.0), 1.5, 0.0], [6.0, 3.0, depth]));
        let lintel = Block::new([0.0, height + 0.5, 0.0], [width, 1.0, depth]);
        let map = map_of(&[Block::floor(10.0), west, east, lintel], placement, USUAL);
        let found = path(&map.meshes[0], [-4.0, 4.0].map(|z| placement.of(Vec3::Z * z))).as_ref().map(length);
        require!(
            if is_open { found.is_some_and(|found| found < 8.05) } else { found.is_none() },
            "{width} by {height} by {depth}: {found:?}"
        );
        Ok(())
    });
}

#[test]
fn a_straight_stair_is_climbed_if_no_riser_is_over_a_step() {
    sweep(200, |dice| {
        let (placement, is_steep, is_open) = (dice.placement(), dice.below(5) == 0, dice.below(2) == 0);
        let riser = if is_steep { dice.between(0.41, 0.6) } else { dice.between(0.08, 0.44).min(0.4) };
        let (tread, width, count) = (
            [dice.between(0.06, 0.16), dice.between(0.16, 0.6)][dice.below(2)],
            dice.between(0.85, 2.5),
            3 + dice.below(16),
        );
        let mut blocks = vec![Block::floor(12.0)];
        for step in 0..count {
            let (top, depth) = (riser * (step + 1) as f32, if step + 1 == count { 2.0 } else { tread });
            let thickness = if is_open { 0.04 } else { top };
            blocks.push(Block::new(
                [tread * step as f32 + depth / 2.0, top - thickness / 2.0, 0.0],
                [depth, thickness, width],
            ));
        }
        let top = Vec3::new(tread * (count - 1) as f32 + 1.0, riser * count as f32, 0.0);
        let found =
            path(&map_of(&blocks, placement, USUAL).meshes[0], [Vec3::NEG_X * 2.0, top].map(|end| placement.of(end)));
        let is_at_top = found.is_some_and(|found| {
            found.points().last().unwrap().distance(placement.of(top)) < 0.1 && length(&found) < top.x + 2.1
        });
        require!(is_at_top != is_steep, "{count} of {riser} by {tread} by {width}");
        Ok(())
    });
}

#[test]
fn a_spiral_stair_of_any_number_of_turns_is_climbed() {
    sweep(100, |dice| {
        let (placement, degrees, hand) = (dice.placement(), dice.between(12.0, 30.0), [1.0, -1.0][dice.below(2)]);
        let (riser, outer, count) =
            (dice.between(2.5 * degrees / 360.0, 0.36).max(0.12), dice.between(1.6, 3.0), 6 + dice.below(70));
        let depth = outer * degrees.to_radians() * 1.05;
        let newel = Block::new([0.0, 15.0, 0.0], [0.4, 30.0, 0.4]);
        let tread = |step: usize| {
            let yaw = (hand * degrees * step as f32).to_radians();
            let middle =
                Quat::from_rotation_y(yaw) * Vec3::new(outer / 2.0 + 0.1, riser * (step + 1) as f32 - 0.05, 0.0);
            Block { middle, size: Vec3::new(outer - 0.2, 0.1, depth), yaw }
        };
        let blocks: Vec<_> = (0..count).map(tread).chain([Block::floor(12.0), newel]).collect();
        let top = tread(count - 3).corner(Vec3::new(0.3, 1.0, 0.0));
        let found = path(
            &map_of(&blocks, placement, USUAL).meshes[0],
            [Vec3::new(5.0, 0.0, 4.0), top].map(|end| placement.of(end)),
        );
        let end = found.and_then(|found| found.points().last());
        require!(
            end.is_some_and(|end| end.distance(placement.of(top)) < 0.6),
            "{count} of {riser} and {degrees}°, {outer} wide: {end:?}"
        );
        Ok(())
    });
}

#[test]
fn a_tight_spiral_stair_leads_under_its_landing_and_onto_it() {
    sweep(60, |dice| {
        let (placement, outer) = (dice.placement(), dice.between(1.36, 1.6));
        let tread = |step: usize| {
            let yaw = (22.5 * step as f32).to_radians();
            let middle = Quat::from_rotation_y(yaw) * Vec3::new(outer / 2.0, 0.15 + 0.2 * step as f32, 0.0);
            Block { middle, size: Vec3::new(outer, 0.1, 0.45 * outer), yaw }
        };
        let (newel, landing) =
            (Block::new([0.0, 2.0, 0.0], [0.3, 4.0, 0.3]), Block::new([-2.5, 3.95, -2.5], [5.0, 0.1, 5.0]));
        let blocks: Vec<_> = (0..20).map(tread).chain([Block::floor(12.0), newel, landing]).collect();
        let ends = [Vec3::new(4.0, 0.0, 4.0), Vec3::new(-3.0, 4.0, -3.0)].map(|end| placement.of(end));
        require!(path(&map_of(&blocks, placement, USUAL).meshes[0], ends).is_some(), "{outer} wide");
        Ok(())
    });
}

#[test]
fn a_stack_of_slabs_is_no_stair() {
    sweep(60, |dice| {
        let (placement, thickness) = (dice.placement(), dice.between(0.1, 0.39));
        let slab = |level: usize| {
            let middle = on_floor(dice.point(0.012)).with_y(thickness * (level as f32 + 0.5));
            Block::new(middle.into(), [3.0, thickness, 3.0])
        };
        let blocks: Vec<_> = (0..6).map(slab).chain([Block::floor(12.0)]).collect();
        let ends = [Vec3::X * 4.0, Vec3::Y * 6.0 * thickness].map(|end| placement.of(end));
        require!(path(&map_of(&blocks, placement, USUAL).meshes[0], ends).is_none(), "slabs of {thickness}");
        Ok(())
    });
}

#[test]
fn a_shell_is_solid_if_its_holes_are_cracks_and_hollow_if_one_is_a_doorway() {
    sweep(60, |dice| {
        let (placement, is_doorway) = (dice.placement(), dice.below(2) == 0);
        let width = if is_doorway { dice.between(0.9, 2.0) } else { dice.between(0.001, 0.15) };
        // A hut with no floor, whose south wall is a frame around the hole.
        let sill = if is_doorway { 0.0 } else { dice.between(0.1, 1.0) };
        let ring = |half: f32, [low, top]: [f32; 2], z: f32| {
            [[-half, low], [half, low], [half, top], [-half, top]].map(|[x, y]| placement.of(Vec3::new(x, y, z)))
        };
        let rings = [ring(2.0, [0.0, 3.0], -2.0), ring(2.0, [0.0, 3.0], 2.0), ring(width / 2.0, [sill, 2.2], 2.0)];
        let sides =
            [0, 4].into_iter().flat_map(|ring| (u32::from(ring == 0 || is_doorway)..4).map(move |at| (ring, at)));
        let faces = sides.map(|(ring, at)| [at, (at + 1) % 4, (at + 1) % 4 + 4, at + 4].map(|vertex| ring + vertex));
        let triangles: Vec<_> = faces.chain([[3, 2, 1, 0]]).flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
        let mut map = map_of(&[Block::floor(12.0)], placement, USUAL);
        map.insert(label(1), Item::Solid(Solid::new(rings.as_flattened(), &triangles, false))).unwrap();
        map.update();
        let inside = map.meshes[0].spots(placement.shift).next();
        require!(inside.is_some() == is_doorway, "a hole {width} wide");
        Ok(())
    });
}

#[test]
fn nothing_is_walkable_inside_a_block_even_if_a_storey_runs_through_it() {
    sweep(60, |dice| {
        let (placement, side, sunk) = (dice.placement(), dice.between(1.0, 25.0), [0.0, 0.3, -0.2][dice.below(3)]);
        let block = Block::new([0.0, 4.0 - sunk, 0.0], [side, 8.0, side]);
        let map =
            map_of(&[Block::floor(30.0), block, Block::new([0.0, 3.0, 0.0], [30.0, 0.2, 30.0])], placement, USUAL);
        let middles = map.meshes[0]
            .polygons()
            .map(|(_, polygon)| placement.turn.inverse() * (polygon.lift(polygon.center) - placement.shift));
        let inside = middles.filter(|middle| middle.y < 7.0 && middle.xz().abs().max_element() < side / 2.0).count();
        require!(inside == 0, "{inside} polygons are in a block of {side}");
        Ok(())
    });
}

fn rubble(dice: &mut Dice) -> (Block, Placement) {
    let size = [(); 3].map(|()| libm::expf(dice.between(-3.0, 2.0)));
    let tilt = Quat::from_rotation_x([0.0, dice.between(0.0, 1.5)][dice.below(2)]);
    let turn = Quat::from_rotation_y(dice.between(0.0, 7.0)) * tilt;
    (Block::new([0.0; 3], size), Placement { turn, shift: on_floor(dice.point(9.0)).with_y(dice.between(-0.5, 4.0)) })
}

#[test]
fn in_rubble_there_is_a_route_just_where_polygons_are_joined() {
    sweep(40, |dice| {
        let mut map = map_of(&[Block::floor(20.0)], Placement::default(), USUAL);
        for number in 1..10 + dice.below(200) {
            let (block, placement) = rubble(dice);
            map.insert(label(number), block.item(placement)).unwrap();
        }
        map.update();
        let (mesh, mut search) = (&map.meshes[0], Search::default());
        let all: Vec<_> = mesh.polygons().collect();
        for (id, polygon) in &all {
            require!(
                polygon.neighbours().all(|other| mesh.polygon(other).neighbours().any(|back| back == *id)),
                "{id:?} is joined one way"
            );
        }
        for _ in 0..40 {
            let ends = [(); 2]
                .map(|()| all[dice.below(all.len())])
                .map(|(id, polygon)| cuework_navmesh::Spot::new(id, polygon.center));
            let (mut joined, mut waiting) =
                (rustc_hash::FxHashSet::from_iter([ends[0].polygon]), vec![ends[0].polygon]);
            while let Some(id) = waiting.pop() {
                waiting.extend(mesh.polygon(id).neighbours().filter(|&other| joined.insert(other)));
            }
            let [there, back] =
                [ends, [ends[1], ends[0]]].map(|ends| search.find(mesh, ends, &|_| true).as_ref().map(length));
            require!(there.is_some() == joined.contains(&ends[1].polygon), "{ends:?}: {there:?}");
            require!((there.unwrap_or(0.0) - back.unwrap_or(0.0)).abs() < 0.01, "{ends:?}: {there:?} and {back:?}");
        }
        Ok(())
    });
}

#[test]
fn a_mesh_that_has_followed_changes_is_the_one_that_is_baked_afresh() {
    let outline = |map: &Map| -> Vec<_> {
        let polygons = map.meshes[0].polygons();
        polygons
            .map(|(id, polygon)| (id, polygon.corners().collect::<Vec<_>>(), polygon.neighbours().collect::<Vec<_>>()))
            .collect()
    };
    sweep(15, |dice| {
        let (mut map, mut standing) = (map_of(&[Block::floor(20.0)], Placement::default(), USUAL), [None; 20]);
        map.freeze();
        let (first, before) = (map.clone(), outline(&map));
        for _ in 0..40 {
            let number = dice.below(standing.len());
            standing[number] = (dice.below(4) > 0).then(|| rubble(dice));
            match standing[number] {
                Some((block, placement)) => map.insert(label(number + 1), block.item(placement)).unwrap(),
                None => map.remove(label(number + 1)),
            }
            require!(map.update().len() <= 9, "a block of 7 m has had more than its own tiles baked");
        }
        let mut fresh = map_of(&[Block::floor(20.0)], Placement::default(), USUAL);
        for (number, (block, placement)) in
            standing.iter().enumerate().rev().filter_map(|(number, block)| Some((number, (*block)?)))
        {
            fresh.insert(label(number + 1), block.item(placement)).unwrap();
        }
        fresh.update();
        require!(outline(&map) == outline(&fresh), "it differs from a fresh one");
        require!(outline(&first) == before, "a clone has changed with it");
        Ok(())
    });
}
