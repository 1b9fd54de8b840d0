//! Links and carriers, with several agents going both ways.

use super::*;

/// Sends up to `most` agents between floors, each of which is a box of places.
fn send_between(site: &mut Site, dice: &mut Dice, floors: &[[[f32; 3]; 2]], most: usize) {
    let (mut taken, is_character) = (Vec::new(), !dice.one_in(4));
    for _ in 0..=dice.below(most) {
        let from = dice.below(floors.len());
        let [from, to] = [from, (from + 1 + dice.below(floors.len() - 1)) % floors.len()]
            .map(|floor| free_place(dice, &mut taken, floors[floor]));
        site.send(walker(from, is_character, dice.between(2.5, 5.0)), to);
    }
}

fn keep_apart(site: &Site) -> impl FnMut(&Trial) -> Verdict {
    |trial| {
        let places: Vec<_> = site.goals.iter().map(|(name, _)| site.local(trial.place(name))).collect();
        require!(places.iter().all(|place| place.y > -0.1), "one has fallen: {places:?}");
        let meets = |(index, one): (usize, &Vec3)| places[..index].iter().any(|other| other.distance(*one) < 0.3);
        require!(!places.iter().enumerate().any(meets), "two are in one place: {places:?}");
        Ok(())
    }
}

#[test]
fn agents_share_a_jump_or_a_ladder_and_each_crossing_takes_the_time_that_it_said() {
    sweep(16, |dice| {
        let (mut site, gap, rise) = (Site::new(dice), dice.pick(&[0.0, 1.0, 3.0]), dice.between(0.6, 5.0));
        site.put("low", block([0.0, -0.5, 4.0], [8.0, 1.0, 8.0]));
        site.put("high", block([0.0, rise / 2.0, -4.0 - gap], [8.0, rise, 8.0]));
        let [from, to] = [[dice.between(-3.0, 3.0), 0.0, 0.4], [dice.between(-1.0, 1.0), rise, -gap - 0.4]];
        site.put(
            "ladder",
            json!({ "links": { "Up": { "from": from, "to": to, "speed": dice.pick(&[None, Some(2.0)]) } } }),
        );
        send_between(
            &mut site,
            dice,
            &[[[-3.0, 0.0, 1.0], [3.0, 0.0, 7.0]], [[-3.0, rise, -7.0 - gap], [3.0, rise, -1.0 - gap]]],
            6,
        );
        let events = site.finish(&mut site.start(), 50.0, keep_apart(&site))?;
        let crossings: Vec<_> =
            events.iter().filter(|event| event["link"] == "Up" && event["other"] == "ladder").collect();
        require!(crossings.len() == 2 * site.goals.len(), "{crossings:?}");
        for pair in crossings.chunks(2) {
            let took = (pair[1]["tick"].as_f64().unwrap() - pair[0]["tick"].as_f64().unwrap() + 1.0) / 60.0;
            require!(
                pair[0]["object"] == pair[1]["object"] && (took - pair[0]["seconds"].as_f64().unwrap()).abs() < 0.02,
                "{pair:?}"
            );
        }
        Ok(())
    });
}

/// A carrier with a stop at each of these places of its deck, and a landing beside each.
pub fn carrier(dice: &mut Dice, side: f32, stops: &[(Vec3, Vec3)]) -> Value {
    let deck = json!({ "position": [0, -0.1, 0], "collider": { "box": [side, 0.2, side] }, "initial_state": "S0" });
    let mut lift = json!({ "nodes": { "Deck": deck }, "carrier": { "deck": "Deck", "stops": [] } });
    for (index, (place, landing)) in stops.iter().enumerate() {
        let (state, verb) = (format!("S{index}"), format!("To{index}"));
        lift["states"][&state] = json!({ "position": place });
        lift["groups"][&verb] = json!({ "actions": { "Go": { "target": "@Deck", "keyframes": [{ "time": dice.between(1.0, 2.5), "state": state }] } } });
        lift["carrier"]["stops"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "landing": landing, "when": format!("@Deck:={state}"), "call": verb }));
    }
    lift
}

#[test]
fn agents_share_a_lift_of_any_size_between_any_storeys() {
    sweep(20, |dice| {
        let (mut site, side, gap) = (Site::new(dice), dice.between(1.0, 3.5), dice.pick(&[0.0, 0.03, 0.2]));
        let (edge, mut stops, mut floors) = (side / 2.0 + gap, Vec::new(), Vec::new());
        for storey in 0..2 + dice.below(2) {
            let (height, way) = (3.5 * storey as f32, dice.pick(&[1.0, -1.0]));
            site.put(storey, block([0.0, height - 0.1, way * (edge + 4.0)], [8.0, 0.2, 8.0]));
            stops.push((Vec3::Y * height, Vec3::new(0.0, height, way * (edge + dice.between(0.4, 1.2)))));
            floors.push([[-3.0, height, way * (edge + 1.0)], [3.0, height, way * (edge + 7.0)]]);
        }
        site.put("lift", carrier(dice, side, &stops));
        send_between(&mut site, dice, &floors, 6);
        let seconds = 10.0 + 12.0 * site.goals.len() as f32;
        site.finish(&mut site.start(), seconds, keep_apart(&site))
            .map(drop)
            .map_err(|fault| format!("{side} wide, {gap} off: {fault}"))
    });
}

#[test]
fn agents_share_a_ferry() {
    sweep(6, |dice| {
        let (mut site, side) = (Site::new(dice), dice.between(1.5, 3.5));
        site.put("near", block([0.0, -0.5, side / 2.0 + 4.0], [8.0, 1.0, 8.0]));
        site.put("far", block([0.0, -0.5, -side / 2.0 - 10.0], [8.0, 1.0, 8.0]));
        let stops = [(Vec3::ZERO, Vec3::Z * (side / 2.0 + 0.6)), (Vec3::NEG_Z * 6.0, Vec3::NEG_Z * (side / 2.0 + 6.6))];
        site.put("ferry", carrier(dice, side, &stops));
        send_between(
            &mut site,
            dice,
            &[[[-3.0, 0.0, 3.0], [3.0, 0.0, 8.0]], [[-3.0, 0.0, -14.0], [3.0, 0.0, -9.0]]],
            5,
        );
        site.finish(&mut site.start(), 60.0, keep_apart(&site)).map(drop)
    });
}

#[test]
fn three_who_wait_together_ride_together() {
    let (dice, mut site) = (&mut Dice(3), Site::new(&mut Dice(4)));
    site.put("low", block([0.0, -0.1, 5.5], [8.0, 0.2, 8.0]));
    site.put("high", block([0.0, 3.9, -5.5], [8.0, 0.2, 8.0]));
    site.put("lift", carrier(dice, 3.0, &[(Vec3::Y * 4.0, Vec3::new(0.0, 4.0, -2.5)), (Vec3::ZERO, Vec3::Z * 2.5)]));
    site.objects["lift"]["nodes"]["Deck"]["position"][1] = json!(3.9);
    site.objects["lift"]["states"] = json!({ "S0": {}, "S1": { "position": [0, -4, 0] } });
    for x in [-1.0, 0.0, 1.0] {
        site.send(walker(Vec3::new(x, 0.0, 6.0), true, 3.5), Vec3::new(x, 4.0, -7.0));
    }
    assert_eq!(count(&site.finish(&mut site.start(), 15.0, |_| Ok(())).unwrap(), "action_started"), 2);
}

#[test]
fn a_crowded_lift_takes_everyone_in_turn() {
    sweep(4, |dice| {
        let (mut site, side, count) = (Site::new(dice), dice.between(1.3, 2.2), 4 + dice.below(5));
        site.put("low", block([0.0, -0.1, side / 2.0 + 4.0], [10.0, 0.2, 8.0]));
        site.put("high", block([0.0, 2.9, -side / 2.0 - 4.0], [10.0, 0.2, 8.0]));
        let stops =
            [(Vec3::ZERO, Vec3::Z * (side / 2.0 + 0.7)), (Vec3::Y * 3.0, Vec3::new(0.0, 3.0, -side / 2.0 - 0.7))];
        site.put("lift", carrier(dice, side, &stops));
        for index in 0..count {
            let [low, high] = [(0.0, 6.0), (3.0, -6.0)].map(|(y, z)| Vec3::new(index as f32 - 4.0, y, z));
            let mut agent = walker(low, index % 2 == 0, 3.5);
            agent["agent"]["patrol"] = json!([site.at(high), site.at(low)]);
            site.put(format!("{index}"), agent);
        }
        site.check_patrols(count, 14 * count as u64 + 20, 2)
    });
}
