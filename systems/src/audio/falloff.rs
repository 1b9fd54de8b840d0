//! How a spatial voice fades with distance.

use cuework_config::compile::Compiler;
use cuework_config::doc::At;
use cuework_config::limits::MAX_CURVE_KEYS;
use cuework_config::model::Table;
use cuework_config::{Code, Name, Problem, SystemKeys, suggest};

/// Metres from which `inverse` falls, if `inner` is less.
const NEAREST: f32 = 0.1;

/// Keys in order, each a share of the way from `inner` to `outer` and a gain.
pub(super) type Curve = Vec<[f32; 2]>;

/// The scene's own curves.
struct Falloffs(Table<Curve>);

pub(super) fn compile(compiler: &mut Compiler<'_>, curves: Table<Curve>, at: &At<'_>) {
    for (name, keys) in &curves {
        let is_valid = (1..=MAX_CURVE_KEYS).contains(&keys.len())
            && keys.iter().all(|&[share, gain]| (0.0..=1.0).contains(&share) && gain >= 0.0)
            && keys.is_sorted_by(|a, b| a[0] < b[0]);
        let form = format!(
            "1 to {MAX_CURVE_KEYS} keys [share, gain], with shares that rise from 0 to 1 and gains of 0 or more"
        );
        compiler.require(is_valid, at, name.as_str(), &form);
    }
    if !curves.is_empty() {
        compiler.settings.insert(Falloffs(curves));
    }
}

/// Fails with the cause and the remedy if there is no falloff of this name.
pub(super) fn check(name: &Name, settings: &SystemKeys) -> Result<(), [String; 2]> {
    let own = settings.get::<Falloffs>().into_iter().flat_map(|own| own.0.keys().map(Name::as_str));
    let known = ["linear", "inverse"].into_iter().chain(own);
    match known.clone().any(|known| *name == known) {
        true => Ok(()),
        false => Err([
            format!("there is no falloff `{name}`"),
            suggest(name.as_str(), known, "write `linear` or `inverse`, or declare it under `[falloffs]`"),
        ]),
    }
}

/// The `falloff` of the table at `at`.
pub(super) fn named(compiler: &mut Compiler<'_>, name: Option<&Name>, at: &At<'_>) -> Option<Name> {
    if let Err([cause, help]) = check(name?, &compiler.settings) {
        compiler.problems.push(Problem::new(Code::UnknownName, at.key("falloff").span(), cause).help(help));
    }
    name.cloned()
}

/// The gain at a distance. A curve that a patch has taken away is a straight line.
pub(super) fn gain(name: Option<&Name>, settings: &SystemKeys, distance: f32, [inner, outer]: [f32; 2]) -> f32 {
    let nearness = if distance <= inner { 1.0 } else { ((outer - distance) / (outer - inner)).max(0.0) };
    let Some(name) = name else { return nearness };
    match settings.get::<Falloffs>().and_then(|own| own.0.get(name)) {
        Some(keys) => keys.windows(2).fold(keys[0][1], |gain, pair| {
            gain + (pair[1][1] - gain) * ((1.0 - nearness - pair[0][0]) / (pair[1][0] - pair[0][0])).clamp(0.0, 1.0)
        }),
        // That is 1 / distance, shifted and scaled to go from 1 at `inner` to 0 at `outer`.
        None if *name == "inverse" => nearness * (inner.max(NEAREST) / distance).min(1.0),
        None => nearness,
    }
}
