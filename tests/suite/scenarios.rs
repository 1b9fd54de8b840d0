//! The scenario files, under `cuework test`, and that command's own verdicts.

use crate::support::{Shell, repo};

/// Makes a test of each file. A name's `_` stands for the `-` in its file's.
macro_rules! files {
    ($($(#[$condition:meta])* $name:ident)*) => {
        const FILES: &[&str] = &[$(stringify!($name)),*];
        $(
            #[test]
            $(#[$condition])*
            fn $name() {
                let file = repo("tests/scenarios").join(stringify!($name).replace('_', "-")).with_extension("toml");
                Shell::new().cuework(&["test", file.to_str().unwrap()]).expect(0, &[]);
            }
        )*
    };
}

files! {
    agents animation audio bulge characters constraints contacts controllers corners corners_of_physics flow hosted input logic navigation
    particles perception physics playback players routes scene_files skeletons solids text timeline ways wiring
    wiring_details
    #[cfg(feature = "script")] scripts
}

#[test]
fn every_scenario_file_has_its_test() {
    for entry in std::fs::read_dir(repo("tests/scenarios")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap().replace('-', "_");
        assert!(name.strip_suffix(".toml").is_none_or(|name| FILES.contains(&name)), "add {name} to `files!`");
    }
}

fn case(expect: &str) -> String {
    format!("[[case]]\nname = 'box'\nticks = 2\nscene = '[objects.box]'\nexpect = [{expect}]")
}

#[test]
fn a_wrong_expectation_fails_and_says_what_was_found() {
    for (expect, found) in [
        ("{ tick = 1, object = 'box', path = 'nodes.Root.position', is = [0, 1, 0] }", "found [0.0,0.0,0.0]"),
        ("{ tick = 1, object = 'box', path = 'nodes.Lid', null = true }", "there is no `Lid`"),
        ("{ ticks = [0, 2], object = 'box', path = 'nodes.#', min = 2 }", "found 1"),
        ("{ event = { event = 'spawned' }, count = 1 }", "found 0"),
    ] {
        let outcome =
            Shell::new().write("t.toml", case(expect)).cuework(&["test", "t.toml"]).expect(1, &["1 case failed"]);
        assert!(outcome.stdout.contains(found), "{}", outcome.stdout);
    }
}

#[test]
fn a_case_that_could_not_fail_is_refused() {
    Shell::new()
        .write("t.toml", case("{ tick = 1, object = 'box' }"))
        .cuework(&["test", "t.toml"])
        .expect(2, &["t.toml:5", "could not fail"]);
    Shell::new()
        .write("t.toml", case("{ tick = 9, object = 'box', null = false }"))
        .cuework(&["test", "t.toml"])
        .expect(2, &["within the run"]);
}

#[test]
fn a_misspelt_field_cannot_pass_by_selecting_nothing() {
    for (fields, words) in [
        ("event = 'var_changed', vaule = 1", "`value`"),
        ("objcet = 'a'", "`object`"),
        ("event = 'hit', group = 'a'", "no field `group`"),
    ] {
        let case =
            format!("[[case]]\nname = 'a'\nticks = 1\nscene = ''\nexpect = [{{ event = {{ {fields} }}, count = 0 }}]");
        Shell::new().write("t.toml", case).cuework(&["test", "t.toml"]).expect(2, &[words]);
    }
}
