//! The animations that a scene knows by name, and how one becomes an [`Animation`] for given parameters.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::animation::Single;
use super::curve::{Curve, Knot};
use super::{Animation, CHANNEL_NAMES, Classes, IDENTITY, Layer, PROPERTY_NAMES, StageDef, Tweaks, channels_of};
use crate::doc::{At, Decoder, Doc, parse_toml};
use crate::limits::{MAX_NUMBER, MAX_SECONDS};
use crate::model::{self, FullKey, Operand, Param, Table, TextAnimation, TweakOp};
use crate::{Code, Easing, Name, Problem, Rate, Seconds, Span, Time, suggest};

/// An animation as it was written, with the values that a name for it gives.
#[derive(Clone)]
pub(crate) struct Recipe {
    written: Arc<(TextAnimation, Doc)>,
    pub params: Table<Param>,
    pub hides: Option<bool>,
}

/// Every preset, animation and text tag of a scene, and its styles. The scene's own hide the presets.
pub(crate) struct Catalogue(pub Table<Recipe>, pub Table<model::TextStyle>);

static PRESETS: LazyLock<Table<Recipe>> = LazyLock::new(|| {
    let problems = &mut Vec::new();
    let doc = parse_toml(include_str!("presets.toml"), 0, problems).expect("the presets are TOML");
    let models: Table<TextAnimation> = Decoder::default().decode(&doc, "presets", problems).unwrap_or_default();
    assert!(problems.is_empty(), "the presets are well formed: {problems:?}");
    models.into_iter().zip(doc.entries()).map(|((name, model), entry)| (name, Recipe::new(model, &entry.doc))).collect()
});

impl Catalogue {
    pub fn presets() -> Self {
        Self(PRESETS.clone(), Table::default())
    }

    pub fn add(&mut self, name: &Name, model: TextAnimation, doc: &Doc) {
        self.0.insert(name.clone(), Recipe::new(model, doc));
    }

    /// Whether the scene itself declares this name.
    pub fn is_own(&self, name: &Name) -> bool {
        self.0
            .get(name)
            .is_some_and(|own| PRESETS.get(name).is_none_or(|preset| !Arc::ptr_eq(&own.written, &preset.written)))
    }

    /// The recipe with this name, or a problem at `span`.
    pub fn find(&self, name: &Name, span: Span) -> Result<&Recipe, Problem> {
        self.0.get(name).ok_or_else(|| {
            let help = suggest(name.as_str(), self.0.keys().map(Name::as_str), "declare it under `[text_animations]`");
            Problem::new(Code::UnknownName, span, format!("there is no text animation `{name}`")).help(help)
        })
    }
}

impl Recipe {
    fn new(model: TextAnimation, doc: &Doc) -> Self {
        Self { params: model.params.clone(), hides: None, written: Arc::new((model, doc.clone())) }
    }

    /// Gives a parameter another value, or a problem at `span`. No value stands for one that could not be read.
    pub fn set(&mut self, name: &Name, value: Option<Param>, span: Span) -> Result<(), Problem> {
        let Some(own) = self.params.get_mut(name) else { return Err(unknown_parameter(name, &self.params, span)) };
        let refuse = |kind| {
            Problem::new(Code::BadValue, span, format!("this is not a value for the parameter `{name}`"))
                .help(format!("write {kind}"))
        };
        *own = value.filter(|value| value.kind() == own.kind()).ok_or_else(|| refuse(own.example()))?;
        Ok(())
    }

    /// The problems' places are in the file that declares the animation, which for a preset is none of the scene's.
    pub fn resolve(&self, rate: Rate) -> Result<Animation, Vec<Problem>> {
        let (model, doc) = &*self.written;
        let (mut resolver, at) = (Resolver { params: &self.params, rate, problems: Vec::new() }, At::new(doc));
        let mut stages = [(&model.intro, "intro"), (&model.default, "default"), (&model.outro, "outro")]
            .map(|(stage, key)| stage.as_ref().map(|stage| resolver.stage(stage, &at.key(key))));
        if let Some((first, hides)) = stages.iter_mut().flatten().next().zip(self.hides) {
            first.hides = hides;
        }
        let (transition, at) = (&model.transition, at.key("transition"));
        let [second, third] =
            [(&transition.intro_to_default, "intro_to_default"), (&transition.default_to_outro, "default_to_outro")]
                .map(|(length, key)| resolver.time(length.as_ref(), &at, key).unwrap_or(rate.time(Seconds(0.1))));
        let easing = transition.easing.map_or(Easing::LINEAR, |curve| Easing { curve, parameter: 2.0 });
        let animation = Animation { stages, fades: [Time::ZERO, second, third], easing };
        if resolver.problems.is_empty() { Ok(animation) } else { Err(resolver.problems) }
    }
}

fn unknown_parameter(name: &Name, params: &Table<Param>, span: Span) -> Problem {
    let help = suggest(name.as_str(), params.keys().map(Name::as_str), "declare it in the animation's `params`");
    Problem::new(Code::UnknownName, span, format!("the animation has no parameter `{name}`")).help(help)
}

/// Each method gives nothing for a value that is left out, or that it has reported.
struct Resolver<'a> {
    params: &'a Table<Param>,
    rate: Rate,
    problems: Vec<Problem>,
}

impl Resolver<'_> {
    fn refuse<T>(&mut self, span: Span, message: String, help: impl Into<String>) -> Option<T> {
        self.problems.push(Problem::new(Code::BadValue, span, message).help(help));
        None
    }

    fn value(&mut self, operand: &Operand, at: &At<'_>, key: &str) -> Option<Param> {
        match operand {
            Operand::Value(value) => Some(*value),
            Operand::Named(name) => self.params.get(name).copied().or_else(|| self.component(name, at.key(key).span())),
            Operand::List(parts) => {
                let numbers = parts.iter().map(|part| self.number(Some(part), at, key, ("numbers", |_| true)));
                Param::of_numbers(&numbers.collect::<Option<Vec<f64>>>()?)
            }
        }
    }

    /// One number of a parameter, such as `tint.r`.
    fn component(&mut self, written: &Name, span: Span) -> Option<Param> {
        let (name, part) = written.as_str().rsplit_once('.').unwrap_or((written.as_str(), ""));
        let Some(whole) = self.params.get(&Name::new(name)) else {
            self.problems.push(unknown_parameter(&name.into(), self.params, span));
            return None;
        };
        let letters = [["x", "r"], ["y", "g"], ["z", "b"], ["w", "a"]];
        let position = letters.iter().position(|letters| letters.contains(&part.to_ascii_lowercase().as_str()));
        let number = match (whole, position) {
            (Param::Triple(_), Some(3)) => Some(1.0),
            (Param::Number(_), _) | (_, None) => None,
            (_, Some(position)) => whole.numbers().get(position).copied(),
        };
        number.map(Param::Number).or_else(|| {
            let help = "a vector has `x`, `y` and `z`, and a colour `r`, `g`, `b` and `a`";
            self.refuse(span, format!("`{name}` is {}, and has no `{part}`", whole.kind()), help)
        })
    }

    fn number(
        &mut self,
        operand: Option<&Operand>,
        at: &At<'_>,
        key: &str,
        (what, fits): (&str, fn(f64) -> bool),
    ) -> Option<f64> {
        let found = match self.value(operand?, at, key)? {
            Param::Number(number) if fits(number) => return Some(number),
            Param::Number(number) => number.to_string(),
            other => other.kind().to_owned(),
        };
        self.refuse(at.key(key).span(), format!("`{key}` cannot be {found}"), format!("write {what}"))
    }

    fn time(&mut self, operand: Option<&Operand>, at: &At<'_>, key: &str) -> Option<Time> {
        let range =
            ("a time from 0 to 1000000 seconds", (|seconds| (0.0..=MAX_SECONDS).contains(&seconds)) as fn(f64) -> bool);
        self.number(operand, at, key, range).map(|seconds| self.rate.time(Seconds(seconds)))
    }

    fn flag(&mut self, operand: Option<&Operand>, at: &At<'_>, key: &str) -> Option<bool> {
        match self.value(operand?, at, key)? {
            Param::Bool(flag) => Some(flag),
            other => {
                self.refuse(at.key(key).span(), format!("`{key}` cannot be {}", other.kind()), "write true or false")
            }
        }
    }

    /// The position of a table's key among `known`.
    fn position(&mut self, name: &Name, known: &[&str], at: &At<'_>) -> Option<usize> {
        let found = known.iter().position(|known| *name == *known);
        if found.is_none() {
            let help = suggest(name.as_str(), known.iter().copied(), "`cuework schema` lists the keys");
            self.problems
                .push(Problem::new(Code::UnknownKey, at.key_span(), format!("unknown key `{name}`")).help(help));
        }
        found
    }

    fn stage(&mut self, stage: &model::TextStage, at: &At<'_>) -> StageDef {
        let mut singles = BTreeMap::new();
        for (index, glyph) in stage.glyphs.iter().enumerate() {
            let at = at.key("glyphs").item(index);
            let single = Single {
                start: self.time(glyph.start_delay.as_ref(), &at, "start_delay"),
                skip: self.flag(glyph.skip.as_ref(), &at, "skip"),
                tweaks: self.tweaks(&glyph.tweaks, &at.key("tweaks")),
            };
            if singles.insert(glyph.index, single).is_some() {
                self.refuse::<()>(
                    at.key("index").span(),
                    format!("glyph {} is listed twice", glyph.index),
                    "merge the two",
                );
            }
        }
        let pauses = stage.pause_after.iter().filter_map(|(&class, pause)| {
            Some((class.into(), self.time(Some(pause), &at.key("pause_after"), class.word())?))
        });
        let def = StageDef {
            direction: stage.direction,
            pauses: pauses.collect(),
            layers: stage
                .layers
                .iter()
                .zip(0..)
                .map(|(layer, index)| self.layer(layer, &at.key("layers").item(index)))
                .collect(),
            hides: self.flag(stage.hide_first_frame.as_ref(), at, "hide_first_frame").unwrap_or(false),
            tweaks: self.tweaks(&stage.tweaks, &at.key("tweaks")),
            start_delay: self.time(stage.start_delay.as_ref(), at, "start_delay").unwrap_or_default(),
            glyph_delay: self.time(stage.glyph_delay.as_ref(), at, "glyph_delay").unwrap_or_default(),
            skip: stage.skip.iter().fold(Classes::default(), |all, &class| all.with(class, true)),
            singles,
        };
        if def.direction == model::Direction::PingPong && def.is_endless() {
            let cause = "an endless stage never gets to turn back".to_owned();
            self.refuse::<()>(at.key("direction").span(), cause, "give this `direction` to its layers instead");
        }
        def
    }

    fn tweaks(&mut self, tweaks: &Table<Vec<model::Tweak>>, at: &At<'_>) -> Tweaks {
        let mut folded = Vec::new();
        for (name, steps) in tweaks.iter().filter(|(_, steps)| !steps.is_empty()) {
            let at = at.key(name.as_str());
            let Some(property) = self.position(name, &PROPERTY_NAMES, &at) else { continue };
            let mut lines: Vec<_> = channels_of(property).map(|channel| (channel, [1.0, 0.0])).collect();
            for (index, step) in steps.iter().enumerate() {
                self.tweak(step, &mut lines, &at.item(index));
            }
            folded.extend(lines);
        }
        Tweaks(folded)
    }

    /// Folds one more step into each of a property's channels.
    fn tweak(&mut self, step: &model::Tweak, lines: &mut [(usize, [f64; 2])], at: &At<'_>) -> Option<()> {
        let (value, span) = (self.value(&step.value, at, "value")?, at.key("value").span());
        // Three numbers leave a colour's alpha alone.
        let numbers = match (value.numbers(), lines.len()) {
            (&[number], width) => vec![number; width],
            (numbers @ [_, _], 2) | (numbers @ [_, _, _, ..], 4) => numbers.to_vec(),
            (_, width) => {
                let help =
                    if width == 1 { "write a number".to_owned() } else { format!("write one number, or {width}") };
                return self.refuse(span, format!("this tweak's `value` cannot be {}", value.kind()), help);
            }
        };
        if step.op == TweakOp::Divide && numbers.contains(&0.0) {
            return self.refuse(span, "this tweak divides by 0".to_owned(), "give it another `value`");
        }
        for ((_, line), number) in lines.iter_mut().zip(numbers) {
            match step.op {
                TweakOp::Multiply => *line = line.map(|part| part * number),
                TweakOp::Divide => *line = line.map(|part| part / number),
                TweakOp::Add => line[1] += number,
                TweakOp::Subtract => line[1] -= number,
            }
            if !line.iter().all(|part| part.abs() <= MAX_NUMBER) {
                *line = [1.0, 0.0];
                return self.refuse(span, "these tweaks make a number beyond 1e9".to_owned(), "use smaller steps");
            }
        }
        Some(())
    }

    fn knot(&mut self, key: &FullKey, at: &At<'_>) -> Option<Knot> {
        let mut any = |operand, name| self.number(operand, at, name, ("a number", |_| true));
        let (value, slopes) =
            (any(Some(&key.value), "value"), [any(key.arrive.as_ref(), "arrive"), any(key.leave.as_ref(), "leave")]);
        let weights =
            [(&key.arrive_weight, "arrive_weight"), (&key.leave_weight, "leave_weight")].map(|(weight, name)| {
                self.number(weight.as_ref(), at, name, ("a share from 0 to 1", |share| (0.0..=1.0).contains(&share)))
            });
        Some(Knot { time: self.time(Some(&key.time), at, "time")?, value: value?, interp: key.interp, slopes, weights })
    }

    fn layer(&mut self, layer: &model::TextLayer, at: &At<'_>) -> Layer {
        let (reported, mut channels) = (self.problems.len(), BTreeMap::new());
        for (name, keys) in &layer.curves {
            let at = at.key("curves").key(name.as_str());
            let mut knots: Vec<Knot> =
                keys.iter().zip(0..).filter_map(|(key, index)| self.knot(&key.0, &at.item(index))).collect();
            knots.sort_by_key(|knot| knot.time);
            channels.extend(self.position(name, &CHANNEL_NAMES, &at).zip((!knots.is_empty()).then_some(knots)));
        }
        let times = || channels.values().flatten().map(|knot| knot.time);
        let origin = times().min().unwrap_or_default();
        let span = times().max().unwrap_or_default() - origin;
        for (channel, [factor, term]) in self.tweaks(&layer.tweaks, &at.key("tweaks")).0 {
            let (value, interp) = (IDENTITY[channel].into(), model::Interp::Constant);
            let identity = Knot { time: origin, value, interp, slopes: [None; 2], weights: [None; 2] };
            for knot in channels.entry(channel).or_insert_with(|| vec![identity]) {
                knot.value = knot.value * factor + term;
                knot.slopes = knot.slopes.map(|slope| slope.map(|slope| slope * factor));
            }
        }
        let whole = (
            "a whole number, or 0 for endless",
            (|loops: f64| loops >= 0.0 && loops.fract() == 0.0) as fn(f64) -> bool,
        );
        let loops = self.number(layer.loops.as_ref(), at, "loops", whole).unwrap_or(1.0);
        let speed =
            self.number(layer.speed.as_ref(), at, "speed", ("a number above 0", |speed| speed > 0.0)).unwrap_or(1.0);
        let lag = self.time(layer.glyph_lag.as_ref(), at, "glyph_lag");
        if loops == 0.0 && span == Time::ZERO && self.problems.len() == reported {
            self.refuse::<()>(
                at.key("loops").span(),
                "this loop has no length".to_owned(),
                "give the layer keys at two times",
            );
        } else if loops != 0.0 && lag.is_some() {
            let help = "add `loops = 0`, or use the stage's `glyph_delay`";
            self.refuse::<()>(
                at.key("glyph_lag").key_span(),
                "only an endless layer takes `glyph_lag`".to_owned(),
                help,
            );
        }
        Layer {
            blend: layer.blend,
            direction: layer.direction,
            speed,
            loops: loops as i64,
            span,
            length: (loops > 0.0).then(|| Time::capped((span.0 as f64 * loops / speed).round() as i128)),
            lag: lag.unwrap_or_default(),
            curves: channels.iter().map(|(&channel, knots)| (channel, Curve::new(knots, origin, self.rate))).collect(),
        }
    }
}
