//! Routes against a visibility graph, which knows the blocks and nothing of the mesh.

use cuework_navmesh::{Area, Shortcut};

use super::*;

const SIDE: f32 = 26.0;

fn from_segment(point: Vec2, [a, b]: [Vec2; 2]) -> f32 {
    point.distance(a + (b - a) * ((point - a).dot(b - a) / a.distance_squared(b).max(1e-12)).clamp(0.0, 1.0))
}

fn sides(footprint: &[Vec2; 4]) -> [[Vec2; 2]; 4] {
    [0, 1, 2, 3].map(|index| [footprint[index], footprint[(index + 1) % 4]])
}

/// How near a line comes to a block, which is 0 if it enters that.
fn gap(line: [Vec2; 2], footprint: &[Vec2; 4]) -> f32 {
    let parts = |[a, b]: [Vec2; 2], [c, d]: [Vec2; 2]| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0;
    let apart = |side: [Vec2; 2]| match parts(line, side) && parts(side, line) {
        true => 0.0,
        false => [(line[0], side), (line[1], side), (side[0], line), (side[1], line)]
            .map(|(point, to)| from_segment(point, to))
            .into_iter()
            .fold(f32::MAX, f32::min),
    };
    let is_inside = sides(footprint).iter().all(|[a, b]| (*b - *a).perp_dot(line[0] - *a) > 0.0);
    if is_inside { 0.0 } else { sides(footprint).map(apart).into_iter().fold(f32::MAX, f32::min) }
}

struct Oracle {
    footprints: Vec<[Vec2; 4]>,
    radius: f32,
    /// Points round each corner, six to the quarter turn, whose chords just clear the radius.
    nodes: Vec<Vec2>,
    seen: Vec<Vec<usize>>,
}

impl Oracle {
    fn new(blocks: &[Block], radius: f32) -> Self {
        let footprints: Vec<_> = blocks.iter().map(Block::footprint).collect();
        let mut oracle = Self { footprints, radius, nodes: Vec::new(), seen: Vec::new() };
        for [a, b] in oracle.footprints.iter().flat_map(sides) {
            let around = |step: u8| {
                b + Vec2::from_angle((7.5 + 15.0 * f32::from(step)).to_radians()).rotate(-(b - a).normalize().perp())
                    * radius
                    * 1.01
            };
            oracle.nodes.extend((0..6).map(around).filter(|&node| oracle.is_clear([node; 2])).collect::<Vec<_>>());
        }
        oracle.seen = oracle.nodes.iter().map(|&node| oracle.seen_from(node)).collect();
        oracle
    }

    fn is_clear(&self, line: [Vec2; 2]) -> bool {
        line.iter().all(|end| end.abs().max_element() <= SIDE / 2.0 - self.radius)
            && self.footprints.iter().all(|footprint| gap(line, footprint) >= self.radius)
    }

    fn seen_from(&self, point: Vec2) -> Vec<usize> {
        (0..self.nodes.len()).filter(|&node| self.is_clear([point, self.nodes[node]])).collect()
    }

    fn shortest(&self, [from, to]: [Vec2; 2]) -> Option<f32> {
        let mut costs = vec![f32::INFINITY; self.nodes.len()];
        for node in self.seen_from(from) {
            costs[node] = from.distance(self.nodes[node]);
        }
        let mut open: Vec<_> = (0..costs.len()).collect();
        while let Some(next) = (0..open.len()).min_by(|&a, &b| costs[open[a]].total_cmp(&costs[open[b]])) {
            let node = open.swap_remove(next);
            for &other in &self.seen[node] {
                costs[other] = costs[other].min(costs[node] + self.nodes[node].distance(self.nodes[other]));
            }
        }
        let round = self.seen_from(to).into_iter().map(|node| costs[node] + self.nodes[node].distance(to));
        round
            .chain(self.is_clear([from, to]).then(|| from.distance(to)))
            .filter(|cost| cost.is_finite())
            .reduce(f32::min)
    }

    fn free_point(&self, dice: &mut Dice, middle: Vec2, reach: f32) -> Vec2 {
        std::iter::repeat_with(|| middle + dice.point(reach)).find(|&point| self.is_clear([point; 2])).unwrap()
    }
}

/// Walls, posts and blocks, with no gap that is within a cell of the agents' width: the grid decides those.
fn clutter(dice: &mut Dice, radius: f32) -> Vec<Block> {
    let (mut blocks, count, is_square) = (Vec::<Block>::new(), 2 + dice.below(15), dice.below(2) == 0);
    while blocks.len() < count {
        let size = match dice.below(3) {
            0 => Vec3::new(dice.between(0.02, 0.4), 3.0, dice.between(2.0, 16.0)),
            1 => Vec3::new(dice.between(0.02, 0.5), 3.0, dice.between(0.02, 0.5)),
            _ => Vec3::new(dice.between(0.5, 5.0), 3.0, dice.between(0.5, 5.0)),
        };
        let yaw = if is_square { 90.0 * dice.below(2) as f32 } else { dice.between(0.0, 180.0) };
        let middle = if is_square { dice.point(SIDE / 2.0).round() } else { dice.point(SIDE / 2.0) };
        let block = Block { middle: on_floor(middle).with_y(1.5), size, yaw: yaw.to_radians() };
        let is_doubtful = |gap: f32| (gap - 2.0 * radius - 0.05).abs() < CELL;
        let corners_near =
            |a: &Block, b: &Block| a.footprint().iter().any(|&corner| is_doubtful(gap([corner; 2], &b.footprint())));
        let is_near_edge = block.footprint().iter().any(|corner| is_doubtful(SIDE / 2.0 - corner.abs().max_element()));
        if !is_near_edge && !blocks.iter().any(|other| corners_near(&block, other) || corners_near(other, &block)) {
            blocks.push(block);
        }
    }
    blocks
}

#[test]
fn every_route_is_within_5_percent_and_two_cells_of_the_shortest() {
    sweep(60, |dice| {
        let (radius, placement) = ([0.3, 0.3, 0.5, 0.14][dice.below(4)], dice.placement());
        let blocks = clutter(dice, radius);
        let oracle = Oracle::new(&blocks, radius);
        let profile = Profile { radius, is_fine: radius < 0.2, ..USUAL };
        let map = map_of(&[&blocks[..], &[Block::floor(SIDE)]].concat(), placement, profile);
        for trip in 0..24 {
            let from = oracle.free_point(dice, Vec2::ZERO, SIDE / 2.0);
            let to = oracle.free_point(dice, from, if trip % 2 == 0 { SIDE } else { 3.0 });
            let found = path(&map.meshes[0], [from, to].map(|end| placement.of(on_floor(end))));
            let (walked, shortest) = (found.as_ref().map(length), oracle.shortest([from, to]));
            let is_close = |(walked, shortest): (f32, f32)| (walked - shortest).abs() <= 0.05 * shortest + 2.0 * CELL;
            require!(
                walked == shortest || walked.zip(shortest).is_some_and(is_close),
                "{from} to {to}: {walked:?}, not {shortest:?}"
            );
            let points: Vec<_> = found
                .iter()
                .flat_map(Path::points)
                .map(|point| (placement.turn.inverse() * (point - placement.shift)).xz())
                .collect();
            let legs = points
                .windows(2)
                .flat_map(|leg| oracle.footprints.iter().map(|footprint| gap([leg[0], leg[1]], footprint)));
            let least = legs.fold(f32::MAX, f32::min);
            require!(least > radius - 0.4 * CELL, "{from} to {to} comes within {least} of a block");
        }
        Ok(())
    });
}

/// Walls in rows, with a doorway in each, have many corners in one line.
#[test]
fn routes_through_rooms_are_as_long_one_way_as_the_other() {
    sweep(20, |dice| {
        let (mut blocks, placement) = (vec![Block::floor(24.0)], dice.placement());
        for (line, low, is_along_x) in (0..24).map(|index| (index % 3 * 6 - 6, index / 3 % 4 * 6 - 12, index >= 12)) {
            let (line, low) = (line as f32, low as f32);
            let door = low + 1.0 + dice.below(4) as f32;
            for [a, b] in [[low, door], [door + 1.0, low + 6.0]] {
                let middle = if is_along_x { [a.midpoint(b), 1.5, line] } else { [line, 1.5, a.midpoint(b)] };
                blocks.push(Block::new(middle, if is_along_x { [b - a, 3.0, 0.2] } else { [0.2, 3.0, b - a] }));
            }
        }
        let map = map_of(&blocks, placement, USUAL);
        for _ in 0..100 {
            let [from, to] = [(); 2].map(|()| placement.of(on_floor((dice.point(11.4) * 2.0).round() / 2.0)));
            let [there, back] = [[from, to], [to, from]].map(|ends| path(&map.meshes[0], ends).as_ref().map(length));
            require!(
                there.zip(back).is_some_and(|(there, back)| (there - back).abs() < 0.01),
                "{from} to {to}: {there:?} and {back:?}"
            );
        }
        Ok(())
    });
}

#[test]
fn a_barred_area_is_gone_round_as_a_block_is() {
    sweep(40, |dice| {
        let blocks = clutter(dice, 0.35);
        let mut map = map_of(&[Block::floor(SIDE)], Placement::default(), USUAL);
        for (number, block) in blocks.iter().enumerate() {
            let corners = block.footprint().map(on_floor);
            map.insert(
                label(number + 1),
                Item::Area(Area::around(&corners, corners[1] - corners[0], [-1.0, 1.0], Some(0.0))),
            )
            .unwrap();
        }
        map.update();
        // An area keeps agents off by 0.35, and by a little more at its corners.
        let (oracle, mesh) = (Oracle::new(&blocks, 0.38), &map.meshes[0]);
        for _ in 0..12 {
            let ends = [(); 2].map(|()| oracle.free_point(dice, Vec2::ZERO, SIDE / 2.0));
            let spots = ends.map(|end| mesh.spots(on_floor(end)).next().unwrap());
            let [through, round] =
                [true, false].map(|is_open| Search::default().find(mesh, spots, &|_| is_open).as_ref().map(length));
            require!(
                through.is_some_and(|through| (through - ends[0].distance(ends[1])).abs() < 0.01),
                "{ends:?} is not straight"
            );
            let shortest = oracle.shortest(ends);
            let is_close = |(round, shortest): (f32, f32)| (round - shortest).abs() <= 0.05 * shortest + 2.0 * CELL;
            require!(
                round == shortest || round.zip(shortest).is_some_and(is_close),
                "{ends:?}: {round:?}, not {shortest:?}"
            );
        }
        Ok(())
    });
}

#[test]
fn a_shortcut_is_taken_only_where_it_is_shorter_and_only_its_own_way() {
    sweep(40, |dice| {
        let wall = Block::new([0.0, 1.5, 0.0], [0.3, 3.0, 18.0]);
        let (oracle, mut map) =
            (Oracle::new(&[wall], 0.3), map_of(&[wall, Block::floor(SIDE)], Placement::default(), USUAL));
        let (ends, is_one_way) = ([-2.0, 2.0].map(|x| Vec2::new(x, dice.between(-8.0, 8.0))), dice.below(2) == 0);
        map.insert(label(9), Item::Shortcut(Shortcut { ends: ends.map(on_floor).into(), is_one_way })).unwrap();
        map.update();
        for _ in 0..20 {
            let [from, to] = [(); 2].map(|()| oracle.free_point(dice, Vec2::ZERO, SIDE / 2.0));
            let walk = |ends| oracle.shortest(ends).unwrap();
            let by = |[near, far]: [Vec2; 2]| walk([from, near]) + near.distance(far) + walk([far, to]);
            let shortest =
                walk([from, to]).min(by(ends)).min(if is_one_way { f32::MAX } else { by([ends[1], ends[0]]) });
            let found = path(&map.meshes[0], [from, to].map(on_floor)).as_ref().map(length);
            require!(
                found.is_some_and(|found| (found - shortest).abs() < CELL),
                "{from} to {to}: {found:?}, not {shortest}"
            );
        }
        Ok(())
    });
}
