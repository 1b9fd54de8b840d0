//! The manual's snippets: a `toml` block is a scene or a scenario file, and a `jsonl` block a script for the scene above it.

use std::collections::BTreeSet;

use crate::support::{Shell, repo};

fn copy_assets(shell: &Shell) {
    for asset in std::fs::read_dir(repo("tests/scenarios/assets")).unwrap().map(Result::unwrap) {
        shell.write(&format!("assets/{}", asset.file_name().display()), std::fs::read(asset.path()).unwrap());
    }
}

#[test]
fn every_snippet_runs() {
    let pages = std::fs::read_dir(repo("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .chain([repo("README.md")]);
    let mut count = 0;
    for page in pages {
        let (text, shell) = (std::fs::read_to_string(&page).unwrap(), Shell::new());
        copy_assets(&shell);
        for (language, block) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            let outcome = match language {
                "toml" if block.starts_with("[[case]]") => {
                    shell.write("cases.toml", block).cuework(&["test", "cases.toml"])
                }
                "toml" => shell.write("scene.toml", block).cuework(&["check", "scene.toml"]),
                "jsonl" => {
                    shell.write("s.jsonl", block).cuework(&["run", "scene.toml", "--script", "s.jsonl", "--json"])
                }
                _ => continue,
            };
            let is_clean =
                outcome.status == 0 && outcome.stderr.is_empty() && !outcome.stdout.contains("command_failed");
            assert!(is_clean, "{}:\n{block}\n{}{}", page.display(), outcome.stdout, outcome.stderr);
            count += 1;
        }
    }
    assert!(count >= 10, "only {count} snippets were found");
}

#[test]
fn each_recipe_does_what_it_says() {
    let (page, shell) = (std::fs::read_to_string(repo("docs/recipes.md")).unwrap(), Shell::new());
    let cases = std::fs::read_to_string(repo("tests/recipes.toml")).unwrap();
    copy_assets(&shell);
    for recipe in page.split("\n## ").skip(1) {
        let heading = recipe.lines().next().unwrap().to_lowercase();
        let words = heading.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        let file = words.collect::<Vec<_>>().join("-") + ".toml";
        assert!(cases.contains(&format!("\"{file}\"")), "no case plays {file}");
        shell.write(&file, recipe.split("```toml\n").nth(1).unwrap().split("```").next().unwrap());
    }
    shell.write("cases.toml", cases).cuework(&["test", "cases.toml"]).expect(0, &[]);
}

#[test]
fn the_crypt_is_played_through_by_its_two_players() {
    let path = |file: &str| repo("examples/crypt").join(file).display().to_string();
    assert_eq!(Shell::new().cuework(&["check", &path("scene.toml")]).expect(0, &[]).stderr, "");
    Shell::new().cuework(&["test", &path("tests.toml")]).expect(0, &[]);
}

/// Every property name and constant in a schema.
fn words(schema: &serde_json::Value, found: &mut Vec<String>) {
    found.extend(schema["properties"].as_object().into_iter().flat_map(|keys| keys.keys().cloned()));
    found.extend(schema["const"].as_str().map(str::to_owned));
    let children = schema
        .as_object()
        .into_iter()
        .flat_map(|entries| entries.values())
        .chain(schema.as_array().into_iter().flatten());
    children.for_each(|child| words(child, found));
}

/// The whole words in a page's code spans. Those of its prose and its examples explain no key.
fn quoted_words(page: &str) -> impl Iterator<Item = &str> {
    let spans = page.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2));
    spans.flat_map(|span| span.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter)))
}

#[test]
fn only_a_whole_quoted_word_counts_as_documented() {
    let page = "The speed of `walk_speed` and `body.mass`.\n```toml\nfriction = 1\n```";
    assert!(quoted_words(page).eq(["walk_speed", "body", "mass"]));
}

#[test]
fn every_scene_key_command_and_event_is_in_the_manual() {
    let pages = std::fs::read_dir(repo("docs")).unwrap();
    let pages: Vec<_> = pages.filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok()).collect();
    let (documented, mut found) = (BTreeSet::from_iter(pages.iter().flat_map(|page| quoted_words(page))), Vec::new());
    for subject in ["scene", "command", "event"] {
        words(&Shell::new().cuework(&["schema", subject]).expect(0, &[]).stdout.parse().unwrap(), &mut found);
    }
    assert!(
        ["loop_start_time", "execute_tags", "keyframe_reached"]
            .iter()
            .all(|word| found.iter().any(|other| other == word))
    );
    found.retain(|word| !documented.contains(word.as_str()));
    assert_eq!(found, [""; 0]);
}
