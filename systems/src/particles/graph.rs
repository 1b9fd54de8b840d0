//! Particle systems and their value graphs.

use cuework_config::compile::Compiler;
use cuework_config::doc::At;
use cuework_config::limits::{MAX_CHAIN, MAX_CURVE_KEYS, MAX_NUMBER, MAX_PARTICLES, MAX_VALUE_NODES};
use cuework_config::model::{Table, ValueOp};
use cuework_config::{Code, Color, Name, ParticleDef, Problem, Span, Value};
use glam::Vec4;

use super::keys::{ParticleSystem, Term, ValueNode};

/// A value, and how many lanes of it mean something.
type Wide = (Value, usize);

struct Graph<'a, 'b> {
    compiler: &'a mut Compiler<'b>,
    written: &'a Table<ValueNode>,
    at: &'a At<'a>,
    /// By position in `written`. Nothing for one that was refused.
    known: rustc_hash::FxHashMap<u32, Option<Wide>>,
    /// By position in `nodes`.
    alphas: rustc_hash::FxHashMap<usize, Option<Value>>,
    open: Vec<u32>,
    nodes: Vec<(ValueOp, Vec<Value>, usize)>,
    names: Vec<Name>,
}

fn numbers(numbers: &[f64]) -> Term {
    if let [only] = numbers {
        Term::Number(*only)
    } else {
        Term::List(numbers.iter().copied().map(Term::Number).collect())
    }
}

pub(super) fn compile(compiler: &mut Compiler<'_>, spec: &ParticleSystem, at: &At<'_>) -> Option<ParticleDef> {
    compiler.require(spec.nodes.len() <= MAX_VALUE_NODES, at, "nodes", &format!("at most {MAX_VALUE_NODES} nodes"));
    let sprite = super::keys::sprite(compiler, spec, at);
    let mut graph = Graph {
        compiler,
        written: &spec.nodes,
        at,
        known: Default::default(),
        alphas: Default::default(),
        open: Vec::new(),
        nodes: Vec::new(),
        names: Vec::new(),
    };
    spec.nodes.keys().for_each(|name| drop(graph.node(name, at.span())));
    let term = |given: &Option<Term>, default: &[f64]| given.clone().unwrap_or_else(|| numbers(default));
    let [rate, burst, max, duration, spread] = [
        (&spec.rate, "rate", 10.0, MAX_NUMBER),
        (&spec.burst, "burst", 0.0, MAX_NUMBER),
        (&spec.max, "max", 100.0, MAX_PARTICLES as f64),
        (&spec.duration, "duration", 1.0, MAX_NUMBER),
        (&spec.spread, "spread", 30.0, 180.0),
    ]
    .map(|(given, key, default, most)| graph.amount(&term(given, &[default]), key, most));
    let life = match term(&spec.life, &[1.0, 2.0]) {
        Term::List(ends) if ends.len() == 2 => [&ends[0], &ends[1]].map(|end| graph.amount(end, "life", MAX_NUMBER)),
        one => [(); 2].map(|()| graph.amount(&one, "life", MAX_NUMBER)),
    };
    let [velocity, gravity] = [(&spec.velocity, "velocity", 2.0), (&spec.gravity, "gravity", -2.0)]
        .map(|(given, key, up)| graph.input(&term(given, &[0.0, up, 0.0]), key, &[3], "three numbers"));
    let [size, color, alpha] =
        [(&spec.size, "size", &[0.3, 0.0][..]), (&spec.color, "color", &[1.0]), (&spec.alpha, "alpha", &[1.0, 0.0])]
            .map(|(given, key, default)| graph.curve(&term(given, default), key));
    let [shortest, longest] = life;
    let color_alpha = color
        .clone()?
        .into_iter()
        .map(|(share, color)| (share, graph.alpha_of(&color).unwrap_or(Value::Fixed(Vec4::ONE))))
        .collect();
    Some(ParticleDef {
        rate: rate?,
        burst: burst?,
        max: max?,
        duration: duration?,
        looping: spec.looping.unwrap_or(true),
        life: [shortest?, longest?],
        velocity: velocity?,
        spread: spread?,
        gravity: gravity?,
        curves: [size?, color?, alpha?, color_alpha],
        is_additive: spec.additive,
        sprite,
        nodes: graph.nodes,
        names: graph.names,
    })
}

impl Graph<'_, '_> {
    fn refuse<T>(&mut self, code: Code, span: Span, message: String, help: &str) -> Option<T> {
        self.compiler.problems.push(Problem::new(code, span, message).help(help));
        None
    }

    /// The fourth part of a colour, if any that goes into it is written with one. Sums and products multiply theirs.
    fn alpha_of(&mut self, color: &Value) -> Option<Value> {
        let &Value::Node(index) = color else {
            return if let Value::Lanes(lanes) = color { lanes.get(3).cloned() } else { None };
        };
        if let Some(known) = self.alphas.get(&index) {
            return known.clone();
        }
        let (op, mut inputs, _) = self.nodes[index].clone();
        let alphas: Vec<_> = inputs.iter().take(2).map(|input| self.alpha_of(input)).collect();
        let alpha = match &alphas[..] {
            [only] => only.clone(),
            [None, None] => None,
            _ => {
                inputs.splice(..2, alphas.into_iter().map(|alpha| alpha.unwrap_or(Value::Fixed(Vec4::ONE))));
                self.nodes.push((if op == ValueOp::Add { ValueOp::Multiply } else { op }, inputs, 1));
                self.names.push(format!("{} alpha", self.names[index]).into());
                Some(Value::Node(self.nodes.len() - 1))
            }
        };
        self.alphas.insert(index, alpha.clone());
        alpha
    }

    fn value(&mut self, term: &Term, span: Span) -> Option<Wide> {
        match term {
            Term::Number(number) if number.abs() <= MAX_NUMBER => Some((Value::Fixed(Vec4::splat(*number as f32)), 1)),
            Term::Word(word) => match Color::from_hex(word.as_str()) {
                Some(color) => Some((Value::Lanes(color.0.map(|part| Value::Fixed(Vec4::splat(part))).into()), 3)),
                None if self.written.is_empty() => self.refuse(
                    Code::UnknownName,
                    span,
                    format!("this particle system has no node `{word}`"),
                    "declare it in `nodes`, or for a colour write \"#rrggbb\"",
                ),
                None => self.node(word, span),
            },
            Term::List(items) if (2..=4).contains(&items.len()) => {
                match items.iter().map(|item| self.value(item, span)).collect::<Option<Vec<_>>>()? {
                    lanes if lanes.iter().all(|&(_, width)| width == 1) => {
                        Some((Value::Lanes(lanes.into_iter().map(|(lane, _)| lane).collect()), items.len().min(3)))
                    }
                    _ => self.refuse(
                        Code::BadValue,
                        span,
                        "a part of this vector is not one number".to_owned(),
                        "write numbers, or nodes that give one",
                    ),
                }
            }
            _ => self.refuse(
                Code::BadValue,
                span,
                "this is not a value".to_owned(),
                "write a number between -1e9 and 1e9, or 2 to 4 of them",
            ),
        }
    }

    fn node(&mut self, name: &Name, span: Span) -> Option<Wide> {
        let index = self.compiler.find(self.written, name, span, "this particle system has no node")?;
        if self.open.contains(&index) || self.open.len() > MAX_CHAIN {
            let message = format!("the node `{name}` feeds itself, or lies over {MAX_CHAIN} nodes deep");
            return self.refuse(Code::Cycle, span, message, "give one of them a number instead");
        }
        if let Some(known) = self.known.get(&index) {
            return known.clone();
        }
        let (name, spec) = self.written.get_index(index as usize)?;
        let at = self.at.key("nodes").key(name.as_str());
        let wanted: &[&str] = match spec.op {
            ValueOp::Const => &["value"],
            ValueOp::RandomRange => &["min", "max"],
            ValueOp::Add | ValueOp::Multiply => &["a", "b"],
            ValueOp::Lerp => &["a", "b", "t"],
        };
        self.open.push(index);
        let (mut inputs, help) = (Vec::new(), format!("`{}` takes `{}`", spec.op.word(), wanted.join("`, `")));
        for (key, given) in [
            ("value", &spec.value),
            ("min", &spec.min),
            ("max", &spec.max),
            ("a", &spec.a),
            ("b", &spec.b),
            ("t", &spec.t),
        ] {
            inputs.push(match (given, wanted.contains(&key)) {
                (Some(term), true) => self.value(term, at.key(key).span()),
                (Some(_), false) => {
                    self.refuse(Code::UnknownKey, at.key(key).key_span(), format!("this node takes no `{key}`"), &help)
                }
                (None, true) => {
                    self.refuse(Code::MissingKey, at.key_span(), format!("the node `{name}` has no `{key}`"), &help)
                }
                (None, false) => continue,
            });
        }
        self.open.pop();
        let compiled = inputs.into_iter().collect::<Option<Vec<_>>>().map(|inputs| {
            let lanes = inputs.iter().map(|&(_, lanes)| lanes).max().unwrap_or(1);
            self.nodes.push((spec.op, inputs.into_iter().map(|(value, _)| value).collect(), lanes));
            self.names.push(name.clone());
            (Value::Node(self.nodes.len() - 1), lanes)
        });
        self.known.entry(index).or_insert(compiled).clone()
    }

    /// One of the system's own inputs, which must have one of `widths` lanes.
    fn input(&mut self, term: &Term, key: &str, widths: &[usize], what: &str) -> Option<Value> {
        let (value, width) = self.value(term, self.at.key(key).span())?;
        if !widths.contains(&width) {
            return self.refuse(
                Code::BadValue,
                self.at.key(key).span(),
                format!("`{key}` takes {what}"),
                "write that, or name a node that gives it",
            );
        }
        Some(value)
    }

    fn amount(&mut self, term: &Term, key: &str, most: f64) -> Option<Value> {
        let fits = !matches!(term, Term::Number(number) if !(0.0..=most).contains(number));
        self.compiler.require(fits, self.at, key, &format!("a number from 0 to {most}"));
        self.input(term, key, &[1], "one number")
    }

    /// One value, a start and an end, or keys.
    fn curve(&mut self, term: &Term, key: &str) -> Option<Vec<(f32, Value)>> {
        fn as_key(item: &Term) -> Option<(f32, &Term)> {
            if let Term::List(pair) = item
                && let [Term::Number(share), value] = &pair[..]
            {
                Some((*share as f32, value))
            } else {
                None
            }
        }
        let keys = match term {
            Term::List(items) if items.first().and_then(as_key).is_some() => {
                items.iter().map(as_key).collect::<Option<_>>().unwrap_or_default()
            }
            Term::List(ends) if ends.len() == 2 => vec![(0.0, &ends[0]), (1.0, &ends[1])],
            one => vec![(0.0, one)],
        };
        let are_sound = (1..=MAX_CURVE_KEYS).contains(&keys.len())
            && keys.is_sorted_by_key(|key| key.0)
            && keys.iter().all(|key| (0.0..=1.0).contains(&key.0));
        self.compiler.require(
            are_sound,
            self.at,
            key,
            &format!("up to {MAX_CURVE_KEYS} keys [share of life, value], in order from 0 to 1"),
        );
        let most = if key == "alpha" { 1.0 } else { MAX_NUMBER };
        let fit = keys.iter().all(|(_, term)| !matches!(term, Term::Number(number) if !(0.0..=most).contains(number)));
        self.compiler.require(fit, self.at, key, &format!("numbers from 0 to {most}"));
        let (widths, what): (&[_], _) = if key == "color" { (&[1, 3], "colours") } else { (&[1], "single numbers") };
        keys.into_iter().map(|(share, term)| Some((share, self.input(term, key, widths, what)?))).collect()
    }
}
