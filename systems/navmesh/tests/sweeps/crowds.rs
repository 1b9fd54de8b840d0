//! Crowds that meet where there is little room. All must get through, and none may overlap.

use cuework_navmesh::crowd::{Crowd, Member, Route, Task, Urgency, Walker};

use super::*;

const STEP: f32 = 1.0 / 60.0;
const RADIUS: f32 = 0.32;

struct Person {
    walker: Walker,
    place: Vec3,
    goal: Option<Vec3>,
    speed: f32,
}

/// The seconds until all have arrived.
fn walk(mesh: &Navmesh, trips: Vec<(Vec3, Option<Vec3>, f32)>) -> Result<f32, String> {
    let person = |(place, goal, speed)| Person { walker: Walker::default(), place, goal, speed };
    let (mut people, mut crowd): (Vec<_>, _) = (trips.into_iter().map(person).collect(), Crowd::default());
    for tick in 0..60 * 120 {
        crowd.clear();
        for (id, person) in (0..).zip(&people) {
            let mut member = Member::new(id, person.place, RADIUS, 1.8);
            member.is_walking = person.goal.is_some();
            crowd.add(member, Some(&person.walker), true);
        }
        crowd.close();
        if tick % 6 == 0 {
            crowd.give_turns(people.iter_mut().map(|person| &mut person.walker).enumerate(), tick, STEP);
        }
        for (index, Person { walker, place, goal, speed }) in people.iter_mut().enumerate() {
            let spot = *walker.spot.get_or_insert_with(|| mesh.spots(*place).next().unwrap());
            let follow = |walker: &mut Walker| walker.follow(mesh, (place.xz(), *speed * STEP), &|_| true, |_| true);
            let leg = goal.and_then(|goal| {
                follow(walker).or_else(|| {
                    let found = Search::default().find(mesh, [spot, mesh.spots(goal).next()?], &|_| true)?;
                    walker.set_route(Route::along(mesh, &found.walks[0].corners, RADIUS, &|_| true));
                    follow(walker)
                })
            });
            let leg = leg.filter(|leg| leg.left > 0.1);
            if leg.is_none() && goal.take().is_some() {
                walker.start_afresh();
            }
            let neighbours = crowd.neighbours(index, *speed);
            let task = Task {
                index,
                mesh,
                gates: &|_| true,
                leg,
                flight: None,
                urgency: Urgency::Usual,
                is_detour: false,
                target: None,
                is_solid: true,
                speed: *speed,
                seconds: STEP,
                tick,
            };
            *place += on_floor(crowd.advance(walker, &task, &neighbours));
            require!(walker.stuck < 10.0, "{index} is stuck at tick {tick}: {:?}", walker.hindrance);
        }
        let overlaps =
            |(index, one): (usize, &Person)| people[..index].iter().any(|other| other.place.distance(one.place) < 0.6);
        require!(!people.iter().enumerate().any(overlaps), "two overlap at tick {tick}");
        if people.iter().all(|person| person.goal.is_none()) {
            return Ok(tick as f32 * STEP);
        }
    }
    Err("they are still at it".to_owned())
}

/// Up to ten each way through an opening of this length.
fn meet_at_opening(dice: &mut Dice, depth: f32) -> Result<(), String> {
    let (placement, width) = (dice.placement(), dice.between(1.0, 2.0));
    let [west, east] = [-1.0, 1.0].map(|side| Block::new([side * (10.0 + width / 2.0), 1.5, 0.0], [20.0, 3.0, depth]));
    let map = map_of(&[Block::new([0.0, -0.5, 0.0], [18.0, 1.0, depth + 20.0]), west, east], placement, USUAL);
    let (mut taken, mut trips, pace) = (Vec::<Vec2>::new(), Vec::new(), dice.between(1.5, 6.0));
    let (is_mixed, counts) = (dice.below(2) == 0, [[10, 10], [1 + dice.below(10), dice.below(11)]][dice.below(2)]);
    for (side, count) in [1.0, -1.0].into_iter().zip(counts) {
        for _ in 0..count {
            let [from, to] = [side, -side].map(|side| {
                let places = std::iter::repeat_with(|| {
                    Vec2::new(dice.between(-5.0, 5.0), side * (depth / 2.0 + dice.between(0.6, 8.0)))
                });
                let place =
                    places.into_iter().find(|place| taken.iter().all(|other| other.distance(*place) > 0.8)).unwrap();
                taken.push(place);
                placement.of(on_floor(place))
            });
            trips.push((from, Some(to), if is_mixed { pace * dice.between(0.7, 1.3) } else { pace }));
        }
    }
    let about = format!("{counts:?} at {pace} through {width} by {depth}");
    let seconds = walk(&map.meshes[0], trips).map_err(|fault| format!("{about}: {fault}"))?;
    // The longest trip, the opening once more each way, and two metres of a file for each walker.
    let allowed = (depth + 20.0 + 4.0 * (depth + 3.0) + 2.0 * (counts[0] + counts[1]) as f32) / (0.7 * pace) + 2.0;
    if std::env::var("SHOW").is_ok() {
        println!("T {} {width:.2} {seconds:.1} {allowed:.1} {about}", seconds / allowed);
    }
    require!(seconds < allowed, "{about}: {seconds} s, and not {allowed}");
    Ok(())
}

#[test]
fn ten_each_way_clear_a_doorway() {
    sweep(150, |dice| {
        let depth = dice.between(0.05, 0.6);
        meet_at_opening(dice, depth)
    });
}

#[test]
fn ten_each_way_clear_a_corridor() {
    sweep(150, |dice| {
        let depth = dice.between(1.0, 14.0);
        meet_at_opening(dice, depth)
    });
}

/// Rooms with narrow doors in every wall, in which some stand about and the rest cross in all directions.
#[test]
fn crowds_clear_a_warren() {
    sweep(60, |dice| {
        let (mut blocks, placement, room) = (vec![], dice.placement(), dice.between(2.5, 6.0));
        for (line, low, is_along_x) in (0..12).map(|index| (index % 2, index / 2 % 3, index >= 6)) {
            let (line, low, width) = ((line as f32 - 0.5) * room, (low as f32 - 1.5) * room, dice.between(1.0, 1.6));
            let door = low + dice.between(0.1, room - width - 0.1);
            for [a, b] in [[low, door], [door + width, low + room]] {
                let middle = if is_along_x { [a.midpoint(b), 1.5, line] } else { [line, 1.5, a.midpoint(b)] };
                blocks.push(Block::new(middle, if is_along_x { [b - a, 3.0, 0.2] } else { [0.2, 3.0, b - a] }));
            }
        }
        blocks.push(Block::floor(3.0 * room));
        let (map, mut taken) = (map_of(&blocks, placement, USUAL), Vec::<Vec2>::new());
        let mut place = |dice: &mut Dice| {
            let places = std::iter::repeat_with(|| {
                Vec2::from([(); 2].map(|()| (dice.below(3) as f32 - 1.0) * room)) + dice.point(room / 2.0 - 0.5)
            });
            let place =
                places.into_iter().find(|place| taken.iter().all(|other| other.distance(*place) > 0.7)).unwrap();
            taken.push(place);
            placement.of(on_floor(place))
        };
        let count = 4 + dice.below((3.0 * room) as usize + 3);
        let trips = (0..count).map(|number| (place(dice), (number % 5 > 0).then(|| place(dice)), 3.5)).collect();
        walk(&map.meshes[0], trips).map(drop).map_err(|fault| format!("{count} in rooms of {room}: {fault}"))
    });
}
