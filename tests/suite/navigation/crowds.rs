//! Characters that meet each other, and those who stand in their way.

use super::*;

fn meet(dice: &mut Dice, depth: f32) -> Verdict {
    let (mut site, mut taken, width, speed) =
        (Site::new(dice), Vec::new(), dice.between(1.0, 2.0), dice.between(2.5, 6.0));
    site.put("floor", block([0.0, -0.5, 0.0], [16.0, 1.0, depth + 16.0]));
    site.wall(width, depth);
    let counts = if dice.one_in(2) { [10, 10] } else { [1 + dice.below(10), dice.below(11)] };
    for side in [1.0, -1.0].into_iter().zip(counts).flat_map(|(side, count)| vec![side; count]) {
        let [from, to] = [side, -side].map(|side| {
            free_place(
                dice,
                &mut taken,
                [[-4.0, 0.0, side * (depth / 2.0 + 0.6)], [4.0, 0.0, side * (depth / 2.0 + 6.0)]],
            )
        });
        site.send(walker(from, true, speed), to);
    }
    site.run((60.0 + 5.0 * depth) / speed + 10.0)
        .map_err(|fault| format!("{counts:?} at {speed} through {width} by {depth}: {fault}"))
}

#[test]
fn ten_each_way_clear_a_doorway() {
    sweep(4, |dice| {
        let depth = dice.between(0.05, 0.6);
        meet(dice, depth)
    });
}

#[test]
fn ten_each_way_clear_a_corridor() {
    sweep(3, |dice| {
        let depth = dice.between(1.0, 10.0);
        meet(dice, depth)
    });
}

#[test]
fn an_agent_gets_round_those_who_stand_about_and_what_it_cannot_push() {
    sweep(30, |dice| {
        let (mut site, mut taken) = (Site::new(dice), Vec::new());
        site.put("floor", block([0.0, -0.5, 4.0], [16.0, 1.0, 10.0]));
        site.put("wall", block([0.0, 1.5, -0.5], [16.0, 3.0, 1.0]));
        let is_row = dice.one_in(3);
        for index in 0..1 + dice.below(5) {
            let loose = free_place(dice, &mut taken, [[-1.5, 0.0, 0.35], [1.5, 0.0, 2.0]]);
            let place = if is_row { Vec3::new(-0.1 * index as f32, 0.0, 0.5 + 0.8 * index as f32) } else { loose };
            let safe = json!({ "position": place.with_y(0.5), "collider": { "box": [0.5, 1, 0.5] }, "body": { "type": "kinematic" } });
            site.put(index, if dice.one_in(4) { safe } else { json!({ "position": place, "character": {} }) });
        }
        let [from, to] = [-5.0, 5.0].map(|x| Vec3::new(x, 0.0, dice.between(0.33, 1.5)));
        site.send(walker(from, true, dice.between(2.0, 6.0)), to);
        site.run(15.0)
    });
}

#[test]
fn an_idle_agent_gives_way_in_a_narrow_place_and_goes_back() {
    sweep(12, |dice| {
        let (mut site, depth, is_character) = (Site::new(dice), dice.pick(&[0.2, 3.0]), dice.one_in(2));
        site.put("floor", block([0.0, -0.5, 0.0], [12.0, 1.0, 16.0]));
        site.wall(dice.between(1.0, 1.4), depth);
        let post = Vec3::new(dice.between(-0.1, 0.1), 0.0, dice.between(-0.5, 0.5) * depth);
        site.put("sentry", walker(post, is_character, 3.5));
        site.send(
            walker(Vec3::new(dice.between(-3.0, 3.0), 0.0, 5.0), is_character, 3.5),
            Vec3::new(dice.between(-3.0, 3.0), 0.0, -6.0),
        );
        let mut trial = site.start();
        let heading = trial.pose("sentry").rotation;
        site.finish(&mut trial, 12.0, |trial| {
            require!(trial.place("sentry").distance(trial.place("a0")) > 0.59, "they overlap");
            Ok(())
        })?;
        let events = crate::support::run(&mut trial.0, 240);
        let miss = site.local(trial.place("sentry")) - post;
        require!(miss.length() < 0.05 && trial.pose("sentry").rotation == heading, "it is {miss} from its post");
        require!(count(&events, "arrived") == 0 && trial.0.is_settled(), "it goes on: {events:?}");
        Ok(())
    });
}

#[test]
fn a_queue_that_does_not_move_gives_up() {
    let mut site = Site::new(&mut Dice(1));
    site.put("floor", block([0.0, -0.5, 0.0], [12.0, 1.0, 16.0]));
    site.wall(1.0, 0.2);
    site.put("bouncer", json!({ "character": {} }));
    for x in [-1.0, 0.0, 1.0] {
        site.send(walker(Vec3::new(x, 0.0, 3.0), true, 3.5), Vec3::new(x, 0.0, -3.0));
    }
    let mut trial = site.start();
    trial.step(590);
    assert!(trial.events("path_failed").is_empty());
    trial.step(1_500);
    let failures = trial.events("path_failed");
    assert!(failures.len() == 3 && failures.iter().all(|event| event["reason"] == "stuck"), "{failures:?}");
}

#[test]
fn a_throng_gathers_round_its_goal_and_not_in_the_doorway() {
    sweep(4, |dice| {
        let (mut site, mut taken, count) = (Site::new(dice), Vec::new(), 8 + dice.below(20));
        site.put("floor", block([0.0, -0.5, 0.0], [16.0, 1.0, 20.0]));
        site.wall(dice.between(1.0, 1.6), 0.2);
        for _ in 0..count {
            site.send(
                walker(free_place(dice, &mut taken, [[-5.0, 0.0, 1.0], [5.0, 0.0, 8.0]]), false, 3.5),
                Vec3::NEG_Z * 5.0,
            );
        }
        let mut trial = site.start();
        trial.step(1_500);
        let farthest = site.goals.iter().map(|(name, goal)| trial.place(name).distance(*goal)).fold(0.0, f32::max);
        require!(
            trial.events("arrived").len() == count && farthest < 0.7 * (count as f32).sqrt() + 0.6,
            "one of {count} is {farthest} m off"
        );
        Ok(())
    });
}

#[test]
fn patrols_get_in_and_out_of_a_dead_end() {
    sweep(6, |dice| {
        let (mut site, width, count) = (Site::new(dice), dice.between(1.0, 1.4), 2 + dice.below(3));
        site.put("floor", block([0.0, -0.5, 2.0], [10.0, 1.0, 12.0]));
        site.wall(width, 8.0);
        for index in 0..count {
            let [inner, outer] = [Vec3::Z * (0.9 * index as f32 - 3.6), Vec3::new(1.5 * index as f32 - 2.0, 0.0, 7.0)];
            let mut agent = walker(inner, true, 3.5);
            agent["agent"]["patrol"] = json!([site.at(outer), site.at(inner)]);
            site.put(index, agent);
        }
        site.check_patrols(count, 40, 2)
    });
}
