//! Edits of whole scenes: what they write, and what they refuse to.

use serde_json::{Value, json};

use super::{Opened, at, data, draw, example, lines_changed, paths};
use crate::server::{Http, eventually};
use crate::support::{Shell, contents, query, simulation};

const BOX: &str = "[objects.box]\nposition = [0, 0, 0] # Here.\n";

fn set(path: Value, value: Value) -> Value {
    json!({ "op": "set", "path": path, "value": value })
}

#[test]
fn random_edits_and_their_undoing_give_back_the_same_bytes() {
    for (name, file, edits) in [("workshop", "scene.toml", 150), ("vault", "doors.toml", 16)] {
        let (open, mut seed) = (Opened::new(example(name), "scene.toml"), 1);
        let mut stages = vec![contents(&open.0.path(""))];
        for _ in 0..edits {
            let mut own = data(&String::from_utf8(open.0.read(file)).unwrap());
            let all = Vec::from_iter(paths(&own).into_iter().filter(|path| path.len() > 1));
            let path = &all[draw(&mut seed, all.len())];
            let (value, (last, above)) = (at(&mut own, path).clone(), path.split_last().unwrap());
            let outcome = open.change(match (draw(&mut seed, 3), value.as_f64()) {
                (0, _) => json!({ "op": "remove", "path": path }),
                (_, Some(number)) => set(json!(path), json!(number + 0.25)),
                _ => json!({ "op": "add", "into": above, "name": last.as_str(), "value": value, "beside": path }),
            });
            let now = contents(&open.0.path(""));
            assert_eq!(outcome.is_ok(), Some(&now) != stages.last(), "{path:?} {outcome:?}");
            stages.extend(outcome.is_ok().then_some(now));
        }
        assert!(stages.len() > edits / 3, "{}", stages.len());
        let (back, forth) =
            (stages.iter().rev().skip(1).map(|it| ("undo", it)), stages.iter().skip(1).map(|it| ("redo", it)));
        for (act, stage) in back.chain(forth) {
            open.act(json!({ "act": act })).unwrap();
            assert!(contents(&open.0.path("")) == *stage, "{act}");
        }
    }
}

#[test]
fn moving_any_object_changes_one_line_of_the_file_that_declares_it() {
    for (name, file) in [("workshop", "scene.toml"), ("vault", "roof.toml"), ("vault", "lift.toml")] {
        let open = Opened::new(example(name), "scene.toml");
        let text = || String::from_utf8(open.0.read(file)).unwrap();
        for object in data(&text())["objects"].as_object().unwrap().keys() {
            let (old, drag) = (text(), json!({ "move": [0.5, 0, 0] }));
            open.change(json!({ "op": "drag", "handles": [{ "object": object }], "drag": drag })).unwrap();
            assert!(matches!(lines_changed(&old, &text()), [0 | 1, 1]), "{object}\n{}", text());
        }
    }
}

#[test]
fn gizmos_and_reparenting_act_in_the_world_under_any_parent() {
    let place = |open: &Opened, node: &str| -> glam::Vec3 {
        serde_json::from_value(query(&simulation(&open.text()), "child")["nodes"][node]["world_position"].take())
            .unwrap()
    };
    for mut seed in 0..30 {
        let mut three = |size: f32| [(); 3].map(|()| (draw(&mut seed, 201) as f32 / 100.0 - 1.0) * size);
        let [a, b, c, d] = [three(5.0), three(180.0), three(5.0), three(80.0)];
        let (shift, axis, [degrees, scale, _]) = (three(3.0), glam::Vec3::from(three(1.0)).normalize(), three(170.0));
        let open = Opened::of(&format!(
            "[objects.parent]\nposition = {a:?}\nrotation = {b:?}\nscale = {:?}\n[objects.child]\nparent = 'parent'\n\
             position = {c:?}\nrotation = {d:?}\nnodes.Tip.position = [1, 0.5, 0.25]\n",
            [0.5 + scale.abs() / 100.0; 3]
        ));
        let (root, tip) =
            (place(&open, "Root") + glam::Vec3::from(shift), place(&open, "Tip") + glam::Vec3::from(shift));
        let turned = root + glam::Quat::from_axis_angle(axis, degrees.to_radians()) * (tip - root);
        let drag = |drag: Value| json!({ "op": "drag", "handles": [{ "object": "child" }], "drag": drag });
        let hang = |parent: Value| json!({ "op": "reparent", "handle": { "object": "child" }, "parent": parent });
        let doubled = root + 2.0 * (turned - root);
        for (change, wanted) in [
            (drag(json!({ "move": shift })), tip),
            (drag(json!({ "turn": { "axis": axis, "degrees": degrees } })), turned),
            (hang(Value::Null), turned),
            (drag(json!({ "scale": [2, 2, 2] })), doubled),
            (hang(json!("parent")), doubled),
        ] {
            open.change(change.clone()).unwrap();
            let misses = [place(&open, "Root").distance(root), place(&open, "Tip").distance(wanted)];
            assert!(misses.iter().all(|&miss| miss < 5e-3), "{change} {misses:?}\n{}", open.text());
        }
    }
}

#[test]
fn an_override_goes_on_the_object_and_copies_hang_on_each_other() {
    let open = Opened::of("[prefabs.p]\ntags = ['=A', '=B']\n[objects.a]\nprefab = 'p'\n[objects.b]\nparent = 'a'\n");
    open.change(set(json!(["objects", "A", "tags", 1]), json!("=C"))).unwrap();
    let now = data(&open.text());
    assert_eq!(
        [&now["prefabs"]["p"]["tags"], &now["objects"]["a"]["tags"]],
        [&json!(["=A", "=B"]), &json!(["=A", "=C"])]
    );
    let copy = |name: &str| json!({ "op": "add", "into": ["objects"], "name": name, "value": now["objects"][name], "beside": ["objects", name] });
    open.act(json!({ "act": "change", "label": "", "changes": [copy("b"), copy("a")] })).unwrap();
    assert_eq!(data(&open.text())["objects"]["b2"], json!({ "parent": "a2" }));
}

#[test]
fn an_edit_that_would_not_compile_or_that_meets_another_is_refused() {
    let open = Opened::of(BOX);
    let refusal = open.change(set(json!(["objects", "box", "parent"]), json!("bux"))).unwrap_err();
    assert!(refusal.contains("`bux`") && open.text() == BOX, "{refusal}");
    for path in
        [json!([]), json!([3]), json!(["objects", "box", "position", 9]), json!(["objects", "box", "position", "x"])]
    {
        assert!(open.change(set(path, json!(1))).is_err() && open.text() == BOX);
    }

    let moving = set(json!(["objects", "box", "position", 0]), json!(1));
    open.change(moving.clone()).unwrap();
    let theirs = BOX.replace("0, 0, 0", "7, 7, 7.5");
    open.0.write("scene.toml", &theirs);
    assert!(open.change(moving.clone()).unwrap_err().contains("another program"));
    let act = |action: Value, outside| open.1.act(serde_json::from_value(action).unwrap(), outside);
    let outside = || open.read(json!({ "read": "project" }))["outside"].as_u64().unwrap();
    assert!(act(json!({ "act": "undo" }), outside()).is_err() && open.text() == theirs);

    // Half of a line, as a text editor may save it.
    let broken = format!("{theirs}scale = [");
    open.0.write("scene.toml", &broken);
    eventually(|| open.read(json!({ "read": "project" }))["faults"][0]["line"] == 3);
    assert!(act(json!({ "act": "change", "label": "", "changes": [moving] }), outside()).is_err());
    assert_eq!(open.text(), broken);
}

#[test]
fn nothing_is_written_outside_the_scenes_folder() {
    let shell = Shell::new();
    shell.write("shared.toml", BOX).write("level/scene.toml", "include = ['../shared.toml']\n");
    let open = Opened::new(shell, "level/scene.toml");
    let refusal = open.change(set(json!(["objects", "box", "position", 0]), json!(1))).unwrap_err();
    assert!(
        refusal.contains("outside the scene's folder") && open.0.read("shared.toml") == BOX.as_bytes(),
        "{refusal}"
    );
}

#[test]
fn no_dashboard_but_the_editors_reads_or_writes_files() {
    let shell = Shell::new();
    let served = crate::server::Served::start(&shell, &[]);
    let mut own = simulation(BOX);
    let hosted = Http::new(own.dashboard("127.0.0.1:0").unwrap().replace("http://", "").replace('/', ""));
    for page in [&*served, &hosted] {
        for mut question in [
            json!({ "ask": "source", "read": "project" }),
            json!({ "ask": "edit", "outside": 0, "edit": { "act": "undo" } }),
        ] {
            question["world"] = "hall".into();
            let (status, body) = page.send("POST", "/dashboard/ask", question.to_string().as_bytes()).unwrap();
            assert!(status >= 400 && String::from_utf8(body).unwrap().contains("use `cuework edit`"));
        }
    }
}
