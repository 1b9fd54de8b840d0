//! Ways of seeded sizes, against what a character's size, speed and jump allow by arithmetic.

use proptest::prelude::*;

use super::Search;
use crate::support::{Shell, repo, seeded};

const GRAVITY: f32 = 9.81;
const SPRINT: f32 = 1.75;

/// A level with the shared props, in which the hero starts at one end of the yard and the exit is at the other.
pub fn yard(objects: &str) -> Shell {
    let shell = Shell::new();
    shell.write("common.toml", std::fs::read(repo("tests/levels/parts/common.toml")).unwrap());
    shell.write(
        "scene.toml",
        format!("include = ['common.toml']\nexplore.goal = ['%Exit:=Open']\n[objects]\n{objects}"),
    );
    shell
}

#[track_caller]
fn truth(objects: &str, is_safe: bool) -> &'static str {
    Search::of_file(yard(objects), "scene.toml", i32::from(!is_safe), &[]).truth()
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn a_doorway_is_a_way_if_it_is_wider_than_the_player(
        radius in 0.2f32..0.5, spare in 0.08f32..0.5, fits: bool, at in -2.5f32..2.5,
    ) {
        let half = radius + if fits { spare / 2.0 } else { -spare / 4.0 };
        let (left, right) = (at - half - 4.0, at + half + 4.0);
        let level = format!(
            "yard.prefab = 'yard'
            hero = {{ prefab = 'hero', position = [0, 0, 8], character.radius = {radius} }}
            left = {{ position = [{left}, 2, 0], collider.box = [8, 4, 0.2] }}
            right = {{ position = [{right}, 2, 0], collider.box = [8, 4, 0.2] }}
            exit = {{ prefab = 'exit', position = [0, 1, -10] }}"
        );
        prop_assert_eq!(truth(&level, fits), if fits { "safe" } else { "unsolvable" }, "{}", level);
    }

    #[test]
    fn a_pit_is_a_dead_end_if_it_is_deeper_than_a_jump(jump in 4.0f32..7.0, spare in 0.1f32..0.6, is_shallow: bool) {
        let apex = jump * jump / (2.0 * GRAVITY);
        // At the top of a jump, a character can still step up.
        let depth = if is_shallow { apex - spare } else { apex + 0.45 + spare };
        let level = format!(
            "yard.prefab = 'yard'
            hero = {{ prefab = 'hero', position = [0, {depth}, -6], controller.jump_speed = {jump} }}
            ledge = {{ position = [0, {}, -6], collider.box = [8, {depth}, 12] }}
            exit = {{ prefab = 'exit', position = [0, {}, -10] }}",
            depth / 2.0,
            depth + 1.0,
        );
        prop_assert_eq!(truth(&level, is_shallow), if is_shallow { "safe" } else { "dead end" }, "{}", level);
    }

    #[test]
    fn a_gap_is_crossed_if_a_running_jump_is_longer(speed in 2.0f32..5.0, spare in 0.3f32..1.2, is_narrow: bool) {
        let reach = speed * SPRINT * 2.0 * 4.5 / GRAVITY;
        // A character stands with its middle past an edge, and catches the other from below it.
        let gap = if is_narrow { reach - spare } else { reach * 1.15 + 0.8 + spare };
        let (length, middle) = (12.0 - gap / 2.0, 6.0 + gap / 4.0);
        let level = format!(
            "fence.prefab = 'fence'
            hero = {{ prefab = 'hero', position = [0, 0, 10], controller.speed = {speed} }}
            near = {{ position = [0, -2, {middle}], collider.box = [8, 4, {length}] }}
            far = {{ position = [0, -2, -{middle}], collider.box = [8, 4, {length}] }}
            exit = {{ prefab = 'exit', position = [0, 1, -11] }}"
        );
        prop_assert_eq!(truth(&level, false), if is_narrow { "dead end" } else { "unsolvable" }, "{}", level);
    }

    /// From over the shoulder, the wall beside a point or the player's own nearness can take the look off it.
    #[test]
    fn a_point_in_a_niche_is_used_from_over_the_shoulder(
        width in 0.9f32..1.6, depth in 0.2f32..2.0, range in 0.6f32..2.5, angle in 30.0f32..90.0,
    ) {
        let (side, z) = (width / 2.0 + 2.0, depth / 2.0 - 12.0);
        let level = format!(
            "yard.prefab = 'yard'
            left = {{ position = [-{side}, 2, {z}], collider.box = [4, 4, {depth}] }}
            right = {{ position = [{side}, 2, {z}], collider.box = [4, 4, {depth}] }}
            exit = {{ prefab = 'exit', position = [0, 1.5, -11.9] }}
            [objects.hero]
            prefab = 'hero'
            controller.camera = 'third_person'
            interactor = {{ range = {range}, view_angle = {angle} }}",
        );
        prop_assert_eq!(truth(&level, true), "safe", "{}", level);
    }

    #[test]
    fn a_timed_door_is_passed_if_a_sprint_takes_less(
        speed in 1.0f32..3.0, distance in 12.0f32..19.0, spare in 0.2f32..0.6, is_long: bool,
    ) {
        // The button is used from up to 1.5 m away, and the door takes 0.2 s each way.
        let time = if is_long { distance / (speed * SPRINT) + spare } else { (distance - 1.5) / (speed * SPRINT) - 0.4 - spare };
        let level = format!(
            "yard.prefab = 'yard'
            hero = {{ prefab = 'hero', position = [0, 0, 8], controller.speed = {speed}, interactor.range = 1.5 }}
            button = {{ position = [0, 1.5, {}], tags = ['!Open %Door^'] }}
            exit = {{ prefab = 'exit', position = [0, 1, -11.5] }}
            [objects.door]
            prefab = 'door'
            position = [0, 0, -8]
            tags = ['=Door']
            groups.Open.on_completed = ['!Wait']
            groups.Wait = {{ on_completed = ['!Close'], actions.Dwell.keyframes = [{{ time = {time} }}] }}",
            distance - 8.0,
        );
        prop_assert_eq!(truth(&level, is_long), if is_long { "safe" } else { "unsolvable" }, "{}", level);
    }
}

#[test]
fn agents_that_cannot_affect_the_goal_add_no_states() {
    let states = [0, 1, 4].map(|count| {
        let agent = |index| format!("a{index} = {{ position = [{index}, 0, 3], character = {{}}, agent.patrol = [[{index}, 0, 3], [-2, 0, 6]] }}\n");
        let shell = yard(&format!(
            "yard.prefab = 'yard'
            hero = {{ prefab = 'hero', position = [0, 0, 8] }}
            door = {{ prefab = 'door', tags = ['=Door'] }}
            button = {{ position = [3, 1.5, 10], tags = ['!Open %Door^'] }}
            exit = {{ prefab = 'exit', position = [0, 1, -10] }}
            {}[navmesh]",
            (0..count).map(agent).collect::<String>(),
        ));
        Search::of_file(shell, "scene.toml", 0, &[]).found["states"].clone()
    });
    assert!(states.iter().all(|count| *count == states[0]), "{states:?}");
}
