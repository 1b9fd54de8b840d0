//! Doors that swing towards agents, or are opened by zones.

use super::*;

/// A door in a wall along X, which swings towards +Z no faster than an agent can run from it.
fn hinged(dice: &mut Dice, width: f32) -> Value {
    let (hand, angle) = (dice.pick(&[1.0, -1.0]), dice.between(85.0, 110.0));
    let swing =
        json!({ "target": "@Hinge", "keyframes": [{ "time": dice.between(0.5, 1.5) * width, "state": "Open" }] });
    json!({
        "nodes": {
            "Hinge": { "position": [-hand * width / 2.0, 0, 0.06] },
            "Leaf": { "parent": "Hinge", "position": [hand * width / 2.0, 1.25, 0], "collider": { "box": [width, 2.4, 0.06] } },
        },
        "states": { "Open": { "rotation": [0, -hand * angle, 0] } },
        "groups": { "Open": { "when_blocked": dice.pick(&["push", "wait", "reverse"]), "actions": { "Swing": swing } } },
        "passage": { "extent": [width / 2.0, 1, 0.3], "open_when": "@Hinge:=Open", "open_with": "Open" },
    })
}

fn site_with_door(dice: &mut Dice) -> (Site, f32) {
    let (mut site, width) = (Site::new(dice), dice.between(1.0, 2.2));
    site.put("floor", block([0.0, -0.5, 0.0], [12.0, 1.0, 12.0]));
    site.wall(width, 0.1);
    site.put("door", hinged(dice, width));
    (site, width)
}

#[test]
fn agents_get_through_a_swinging_door_from_anywhere_to_anywhere() {
    sweep(40, |dice| {
        let ((mut site, _), mut taken, side) = (site_with_door(dice), Vec::new(), dice.pick(&[1.0, 1.0, -1.0]));
        for _ in 0..=dice.pick(&[0, 0, 2]) {
            let from = free_place(dice, &mut taken, [[-2.5, 0.0, side * 0.42], [2.5, 0.0, side * 2.5]]);
            let reach = if side < 0.0 { dice.pick(&[-3.0, 3.0]) } else { 0.0 };
            let to = free_place(dice, &mut taken, [[reach - 1.0, 0.0, -side * 0.5], [reach + 1.0, 0.0, -side * 2.5]]);
            site.send(walker(from, true, 3.5), to);
        }
        site.run(12.0)
    });
}

#[test]
fn an_idle_agent_steps_clear_of_a_door_that_someone_else_opens() {
    sweep(30, |dice| {
        let (mut site, width) = site_with_door(dice);
        let place = Vec3::new(dice.between(-0.4, 0.4) * width, 0.0, dice.between(0.42, 0.7 * width));
        site.put("idler", walker(place, true, 3.5));
        let mut trial = site.start();
        trial.give(json!({ "cmd": "execute", "object": "door", "action": "Open" }));
        let events = crate::support::run(&mut trial.0, 200);
        let state = crate::support::query(&trial.0, "door")["nodes"]["Hinge"]["state"].take();
        require!(state == "Open" && count(&events, "crushed") == 0, "from {place} the door is {state}: {events:?}");
        Ok(())
    });
}

#[test]
fn a_door_that_a_zone_opens_blocks_no_route_and_any_other_does() {
    sweep(12, |dice| {
        let (mut site, has_zone) = (Site::new(dice), dice.one_in(2));
        site.put("floor", block([0.0, -0.5, 0.0], [12.0, 1.0, 16.0]));
        site.wall(1.6, 0.2);
        let mut door = keyframed(block([0.0, 1.25, 0.0], [1.6, 2.5, 0.1]), json!({ "position": [1.6, 0, 0] }), 1.0);
        door["proximity"] =
            json!(has_zone.then(|| json!({ "shape": "sphere", "detect": ["character"], "enter": ["!Go"] })));
        site.put("door", door);
        site.send(walker(Vec3::new(dice.between(-3.0, 3.0), 0.0, 6.0), true, 3.5), Vec3::NEG_Z * 4.0);
        let outcome = site.run(8.0);
        require!(
            if has_zone { outcome.is_ok() } else { outcome.as_ref().is_err_and(|fault| fault.contains("no_route")) },
            "{outcome:?}"
        );
        Ok(())
    });
}
