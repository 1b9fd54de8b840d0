//! The helpers for editors.

use cuework::authoring::*;

use crate::support::simulation;

#[test]
fn tokens_are_classified_as_a_scene_reads_them() {
    for (token, is_first, role, payload) in [
        ("Open", true, TokenRole::Verb, "Open"),
        ("Leaf", false, TokenRole::Address, "@Leaf"),
        ("+Steam", false, TokenRole::Verb, "Steam"),
        ("^Lift|Cage", false, TokenRole::Address, "%Lift^@Cage"),
        ("?@Lock:Off", false, TokenRole::Gate, "@Lock:Off"),
        ("=Door", true, TokenRole::Identity, "Door"),
        ("~Shiny", false, TokenRole::Marker, "Shiny"),
        ("$,,0.5", false, TokenRole::Offset, ",,0.5"),
        ("#unique", false, TokenRole::Modifier, "unique"),
    ] {
        let info = classify_token(token, is_first);
        assert_eq!((info.role, info.payload.as_str(), info.error), (role, payload, None));
    }
    let broken = classify_token("$1,up", false);
    assert_eq!(broken.role, TokenRole::Offset);
    assert!(broken.error.unwrap().contains("not an offset"));
}

#[test]
fn gates_are_put_into_words() {
    for (gate, words) in [
        ("?@Lock:!Off", "needs Lock not Off"),
        (":~Open", "while Opening"),
        (":~Closed", "while Closing"),
        ("%Lift:~Top", "while Lift going Top"),
        (":=Open", "once Open"),
        ("#Actor{keys>=1}", "needs keys at least 1"),
        ("all:%Bolt:Drawn", "needs every Bolt Drawn"),
        ("#Front", "only from the front"),
        ("@:", "@:"),
    ] {
        assert_eq!(describe_gate(gate), words);
    }
}

#[test]
fn renaming_touches_only_the_objects_own_nodes() {
    let tag = "Door  @door ?all:@Door:Off %Door@Door @=Door @Frame^@Door @Frame@Door ?Door ~Door";
    let renamed = "Door  @Leaf ?all:@Leaf:Off %Door@Door @=Door @Frame^@Door @Frame@Leaf ?Door ~Door";
    assert_eq!(rename_node_in_tag(tag, "Door", "Leaf"), renamed);
    assert_eq!(rename_node_in_address("Door:Open", "Door", "Leaf"), "@Leaf:Open");
    assert_eq!(rename_node_in_gate("#Actor@Door", "Door", "Leaf"), "#Actor@Door");
}

#[test]
fn names_are_derived_by_whole_words() {
    for (name, opposite, stated) in [
        ("LightOpen", "LightClose", "LightOpened"),
        ("turn_on", "turn_off", "turn_on"),
        ("OPEN", "close", "opened"),
        ("OpenDoorClose", "OpenDoorOpen", "OpenDoorClosed"),
        ("Open123", "Open123Reverse", "Open123"),
        ("Button", "ButtonReverse", "Button"),
        ("", "Reverse", ""),
    ] {
        assert_eq!((opposite_name(name, "Reverse").as_str(), stated_name(name).as_str()), (opposite, stated));
    }
    assert_eq!((stem_name("BP_Elevator_IO_01"), stem_name("Elevator")), ("Elevator", "Elevator"));
}

#[test]
fn each_role_has_its_colour() {
    let [cyan, green, yellow, blue, grey] =
        [(0, false, true), (1, true, false), (2, false, false), (0, true, false), (0, false, false)]
            .map(|(tags, is_target, is_isolated)| role_color(tags, is_target, is_isolated).map(|part| part > 0.5));
    assert_eq!([cyan, green, yellow], [[false, true, true], [false, true, false], [true, true, false]]);
    assert_eq!([blue, grey], [[false, false, true], [false; 3]]);
}

#[test]
fn nodes_have_a_best_root_and_a_target_count() {
    let simulation = simulation(
        r#"[objects.desk]
        nodes.DoorLeft.tags = ["!OpenLeft @DoorLeft"]
        nodes.DoorRight.tags = ["!OpenRight @Door*"]
        nodes.DoorLeftKnob.parent = "DoorLeft"
        nodes.Label.parent = "DoorLeft"
        groups.OpenLeft.actions.Move.keyframes = [{ time = 1, state = "@Zero" }]
        groups.OpenRight.actions.Move.keyframes = [{ time = 1, state = "@Zero" }]"#,
    );
    let best =
        ["DoorLeftKnob", "Label", "DoorLeft"].map(|node| simulation.best_root("desk", node).unwrap().to_string());
    assert_eq!(best, ["DoorLeft", "Label", "DoorLeft"]);
    assert_eq!(
        ["DoorLeft", "DoorRight", "Label"].map(|node| simulation.target_count("desk", node)),
        [Some(2), Some(1), Some(0)]
    );
}
