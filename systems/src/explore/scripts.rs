//! What a Lua script might do, going by the words in its text. Each answer errs towards yes.

use cuework_config::{Name, ScriptDef};

/// The words of a script, with its comments left out.
fn code(script: &ScriptDef) -> impl Iterator<Item = &str> {
    script.text.lines().filter(|line| !line.trim_start().starts_with("--"))
}

/// Whether it has any of some words, in code or in a string.
pub(super) fn names_any(script: &ScriptDef, words: &[&str]) -> bool {
    first_of(script, words).is_some()
}

/// The first of some words that it has.
pub(super) fn first_of<'a>(script: &ScriptDef, words: &[&'a str]) -> Option<&'a str> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut own = code(script).flat_map(|line| line.split(move |letter| !is_letter(letter)));
    own.find_map(|word| words.iter().copied().find(|wanted| wanted.eq_ignore_ascii_case(word)))
}

pub(super) fn reads_others(script: &ScriptDef) -> bool {
    names_any(script, &["read"])
}

/// Whether it can change an object other than its own, whose names `is_own` passes.
pub(super) fn changes_others(script: &ScriptDef, is_own: impl Fn(&str) -> bool) -> bool {
    const REACHING: [&str; 13] = [
        "spawn",
        "attach",
        "target",
        "tags",
        "noise",
        "change_level",
        "checkpoint",
        "restore_checkpoint",
        "set_input_context",
        "join",
        "leave",
        "setVelocity",
        "trigger",
    ];
    let is_foreign = |rest: &str| {
        let Some(value) = rest.trim_start().strip_prefix('=').map(str::trim_start) else { return true };
        let quoted = value.strip_prefix(['"', '\'']).and_then(|inner| inner.split_once(['"', '\'']));
        let is_plain = |after: &str| after.trim_start().starts_with([',', '}']) || after.trim().is_empty();
        !(value.strip_prefix("self.name").or(value.strip_prefix("self")).is_some_and(is_plain)
            || quoted.is_some_and(|(name, after)| is_own(name) && is_plain(after)))
    };
    let mut mentions =
        code(script).flat_map(|line| line.match_indices("object").map(move |(at, word)| &line[at + word.len()..]));
    (names_any(script, &["command"]) && mentions.any(is_foreign)) || names_any(script, &REACHING)
}

/// Whether it can move or remove colliders.
pub(super) fn reshapes(script: &ScriptDef) -> bool {
    names_any(script, &["teleport", "despawn", "attach", "detach", "target", "tags"])
}

/// Whether it can spawn a prefab.
pub(super) fn may_spawn(script: &ScriptDef, prefab: &Name) -> bool {
    names_any(script, &["spawn"]) && (script.text.contains("..") || names_any(script, &[prefab.as_str()]))
}

/// Fractions that stand for all that `math.random()` can give: even steps, and one between each two that the script writes.
pub(super) fn fractions(script: &ScriptDef) -> Vec<f64> {
    const STEPS: u32 = 24;
    let words = code(script).flat_map(|line| line.split(|letter: char| !letter.is_ascii_digit() && letter != '.'));
    let written = words.filter_map(|word| word.parse::<f64>().ok()).filter(|&number| number > 0.0);
    // A percentage or a count of sides is compared with a multiple of the draw.
    let written = written.flat_map(|number| [number, number / 100.0, 1.0 / number, 1.0 - 1.0 / number]);
    let even = (0..=STEPS).map(|step| f64::from(step) / f64::from(STEPS));
    let mut cuts: Vec<_> = written.filter(|cut| (0.0..1.0).contains(cut)).chain(even).collect();
    cuts.sort_unstable_by(f64::total_cmp);
    cuts.dedup();
    cuts.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect()
}
