//! Stairs, against what a character that is simply told to walk can climb.

use super::*;

#[test]
fn an_agent_climbs_every_straight_stair_that_its_character_can() {
    let climbed = std::cell::Cell::new(0);
    sweep(30, |dice| {
        let (mut site, step_height) = (Site::new(dice), dice.pick(&[0.4, 0.4, 0.25, 0.55]));
        let (riser, tread, width) = (dice.between(0.1, step_height), dice.between(0.17, 0.5), dice.between(0.9, 2.5));
        let (count, is_open) = (3 + dice.below(12), dice.one_in(3));
        site.put("floor", block([0.0, -0.5, 0.0], [16.0, 1.0, 10.0]));
        for step in 0..count {
            let (top, depth) = (riser * (step + 1) as f32, if step + 1 == count { 3.0 } else { tread });
            let thickness = if is_open { 0.05 } else { top };
            site.put(
                step,
                block([tread * step as f32 + depth / 2.0, top - thickness / 2.0, 0.0], [depth, thickness, width]),
            );
        }
        let (top, speed) =
            (Vec3::new(tread * (count - 1) as f32 + 1.5, riser * count as f32, 0.0), dice.between(2.0, 6.0));
        site.put("probe", json!({ "position": [-1, 0, 0], "character": { "step_height": step_height } }));
        let mut probe = site.start();
        probe.launch("probe", site.at(Vec3::X * speed) - site.shift);
        let can_be_climbed = (0..500).any(|_| {
            probe.step(1);
            site.local(probe.place("probe")).distance(top) < 0.2
        });
        site.objects.as_object_mut().unwrap().remove("probe");
        let foot = Vec3::new(dice.between(-3.0, 2.0), 0.0, dice.pick(&[3.0, -3.0]));
        let [from, to] = if dice.one_in(4) { [top, foot] } else { [foot, top] };
        let mut agent = walker(from, true, speed);
        agent["character"]["step_height"] = json!(step_height);
        site.send(agent, to);
        climbed.set(climbed.get() + u32::from(can_be_climbed));
        if can_be_climbed {
            site.run(12.0).map_err(|fault| format!("{count} of {riser} by {tread} by {width}: {fault}"))
        } else {
            Ok(())
        }
    });
    assert!(climbed.get() > 24);
}

#[test]
fn agents_climb_a_spiral_stair_and_come_down_it() {
    sweep(16, |dice| {
        let (mut site, degrees, hand) = (Site::new(dice), dice.between(15.0, 30.0), dice.pick(&[1.0, -1.0]));
        let (riser, outer, count) =
            (dice.between(2.7 * degrees / 360.0, 0.3), dice.between(1.7, 2.8), 8 + dice.below(36));
        site.put("floor", block([0.0, -0.5, 0.0], [12.0, 1.0, 12.0]));
        site.put(
            "newel",
            json!({ "position": [0, 8, 0], "collider": { "cylinder": { "radius": 0.3, "height": 16 } } }),
        );
        let place = |step: usize, radius: f32| {
            Quat::from_rotation_y((hand * degrees * step as f32).to_radians())
                * Vec3::new(radius, riser * (step + 1) as f32, 0.0)
        };
        for step in 0..count {
            let mut tread = block(
                (place(step, outer / 2.0 + 0.1) - Vec3::Y * 0.06).into(),
                [outer - 0.2, 0.12, outer * degrees.to_radians() * 1.05],
            );
            tread["rotation"] = json!([0, hand * degrees * step as f32, 0]);
            site.put(step, tread);
        }
        let (foot, top) = (Vec3::new(4.0, 0.0, 3.0), place(count - 3, outer * 0.65));
        site.send(walker(foot, !dice.one_in(4), dice.between(2.5, 5.0)), top);
        if dice.one_in(3) {
            site.send(walker(top, true, 3.5), foot);
        }
        site.run(25.0).map_err(|fault| format!("{count} of {riser} and {degrees}°, {outer} wide: {fault}"))
    });
}
