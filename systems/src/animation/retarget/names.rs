//! Which joint of a clip's file stands for each joint of a model.

use cuework_config::asset::Model;
use cuework_config::fold;
use rustc_hash::{FxHashMap, FxHashSet};

/// What exporters put before a joint's name, besides a namespace. Digits may follow.
const PREFIXES: [&str; 8] = ["mixamorig", "armature_", "bip", "cc_base_", "j_bip_", "def-", "def_", "org-"];

/// A name without its namespace, prefix, letter case and separators: `mixamorig:Left_Foot` is `leftfoot`.
pub(super) fn plain(name: &str) -> String {
    let name = fold(name.rsplit([':', '|']).next().unwrap_or(name));
    let stripped = PREFIXES.iter().find_map(|prefix| {
        let rest = name.strip_prefix(prefix)?;
        // `bip` begins words too, so it counts only before its number.
        Some(rest.trim_start_matches(|letter: char| letter.is_ascii_digit()))
            .filter(|own| *prefix != "bip" || own.len() < rest.len())
    });
    let stripped = stripped.filter(|rest| !rest.is_empty()).unwrap_or(&name);
    stripped.chars().filter(|letter| !['_', '.', '-', ' '].contains(letter)).collect()
}

/// For each joint of `target`, the one of `source` that it follows. `given` are such pairs, with the source's first.
///
/// Equal names come before those that are equal once [`plain`]. No joint is matched twice by name.
pub(crate) fn match_joints(source: &Model, target: &Model, given: &[[u32; 2]]) -> Vec<Option<u32>> {
    let mut sources = vec![None; target.nodes.len()];
    let mut taken: FxHashSet<u32> = given.iter().map(|&[from, _]| from).collect();
    for &[from, to] in given {
        sources[to as usize] = Some(from);
    }
    for (own, name) in sources.iter_mut().zip(target.nodes.keys()).filter(|(own, _)| own.is_none()) {
        *own = source.nodes.get_index_of(name).map(|joint| joint as u32).filter(|&joint| taken.insert(joint));
    }
    let left = (0..source.nodes.len() as u32).rev().filter(|joint| !taken.contains(joint));
    let mut left: FxHashMap<String, u32> = left.map(|joint| (plain(source.name(joint).as_str()), joint)).collect();
    for (own, name) in sources.iter_mut().zip(target.nodes.keys()).filter(|(own, _)| own.is_none()) {
        *own = left.remove(&plain(name.as_str()));
    }
    sources
}

#[test]
fn the_prefixes_of_common_exporters_are_ignored() {
    for name in
        ["mixamorig:L_Foot", "mixamorig9:LFoot", "mixamorigLFoot", "Armature|l.foot", "Bip001 L Foot", "DEF-L_foot"]
    {
        assert_eq!(plain(name), "lfoot", "{name}");
    }
    assert_eq!([plain("Biped"), plain("Bip01")], ["biped", "bip01"]);
}
