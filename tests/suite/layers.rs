//! The imports that `docs/architecture.md` allows. Cargo keeps the crates apart, and this the folders inside them.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{contents, repo};

/// The paths in a `use` tree or an expression that `text` begins with, each as its segments.
fn paths(text: &str) -> Vec<Vec<String>> {
    let (mut found, mut path, mut branches, mut word) = (Vec::new(), Vec::new(), Vec::new(), String::new());
    for letter in text.chars() {
        if letter.is_alphanumeric() || letter == '_' {
            word.push(letter);
            continue;
        }
        if !word.is_empty() {
            path.push(std::mem::take(&mut word));
            found.extend((letter != ':').then(|| path.clone()));
        }
        match (letter, branches.last()) {
            (':', _) => {}
            ('{', _) => branches.push(path.len()),
            ('}', Some(_)) if branches.len() > 1 => drop(branches.pop()),
            (',', Some(&depth)) => path.truncate(depth),
            (' ' | '\n' | '*', Some(_)) => {}
            _ => break,
        }
    }
    found
}

/// For each folder or file at the top of a crate, the paths into the crate that it has.
fn imports(source: &str) -> BTreeMap<String, BTreeSet<Vec<String>>> {
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for (file, bytes) in contents(&repo(source)) {
        let folder = file.with_extension("").iter().next().unwrap().to_string_lossy().into_owned();
        let code: String = String::from_utf8(bytes)
            .unwrap()
            .split_inclusive('\n')
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
        for root in ["crate::".to_owned(), "super::".repeat(depth)] {
            imports.entry(folder.clone()).or_default().extend(code.split(&root).skip(1).flat_map(paths));
        }
    }
    imports
}

#[test]
fn paths_are_read_from_nested_trees() {
    assert_eq!(
        paths("{a::{b, c},\n d::e};").iter().map(|path| path.join(" ")).collect::<Vec<_>>(),
        ["a b", "a c", "d e"]
    );
    assert_eq!(paths("a::b(c)"), [["a", "b"]]);
}

#[test]
fn the_folders_of_actors_have_no_cycle() {
    let mut left = imports("actors/src");
    assert!(left["scheduler"].iter().any(|path| path[0] == "store"));
    while let Some(lowest) = left.iter().find_map(|(folder, paths)| {
        paths.iter().all(|path| path[0] == *folder || !left.contains_key(&path[0])).then(|| folder.clone())
    }) {
        left.remove(&lowest);
    }
    assert!(left.is_empty(), "these import each other: {:?}", left.keys());
}

#[test]
fn no_system_imports_the_insides_of_another() {
    let folders = std::fs::read_dir(repo("systems/src")).unwrap().map(|entry| entry.unwrap().path());
    let systems: Vec<_> =
        folders.filter(|folder| folder.join("protocol.rs").exists() && !folder.ends_with("engine")).collect();
    let systems: Vec<_> = systems.iter().map(|folder| folder.file_name().unwrap().to_str().unwrap()).collect();
    assert!(systems.contains(&"physics"));
    for (folder, paths) in imports("systems/src").iter().filter(|(folder, _)| systems.contains(&folder.as_str())) {
        for path in paths.iter().filter(|path| path[0] != *folder && systems.contains(&path[0].as_str())) {
            let is_inside = path.len() > 1 && repo(&format!("systems/src/{}/{}.rs", path[0], path[1])).exists();
            assert!(!is_inside, "`{folder}` imports `{}`", path.join("::"));
        }
    }
}

#[test]
fn sight_and_hearing_use_only_what_a_hosts_system_can() {
    let (imports, public) = (imports("systems/src"), std::fs::read_to_string(repo("tests/api/rust.txt")).unwrap());
    for folder in ["sight", "hearing"] {
        let is_public = |path: &&Vec<String>| match path[0].as_str() {
            "system" => path[1] == "testing" || public.contains(&format!("\nsystem::{}: ", path[1])),
            other => other == "protocol",
        };
        assert_eq!(imports[folder].iter().find(|path| !is_public(path)), None);
        let sources =
            contents(&repo("systems/src").join(folder)).into_values().flat_map(String::from_utf8).collect::<String>();
        for inside in [".store", ".out.", ".scheduler", ".systems.get", ".template", "cuework_actors::store"] {
            assert!(!sources.contains(inside), "{folder} has `{inside}`");
        }
    }
}
