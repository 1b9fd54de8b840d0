//! Texts of a thousand glyphs each, under two layers.

use std::hint::black_box;

use cuework::Simulation;
use serde_json::{Map, json};

use crate::bench::{Bench, frame, peer, scene};

const TEXT_GLYPHS: usize = 1_000;

fn time(bench: &mut Bench, name: &str, glyphs: usize, markup: &str, threads: usize) -> Option<f64> {
    bench.time(("glyphs", name), || {
        let words = |index: usize| format!("{index:05} {}", "quick brown fox ".repeat(70))[..TEXT_GLYPHS].to_owned();
        let text = |index| {
            let text = json!({ "text": markup.replace('*', &words(index)), "width": 800, "play_on_start": true });
            (format!("t{index}"), text)
        };
        let scene = scene(&json!({ "texts": (0..glyphs / TEXT_GLYPHS).map(text).collect::<Map<_, _>>() }));
        let mut simulation = Simulation::new(&scene, threads);
        let is_animated = markup != "*";
        move || {
            frame(&mut simulation);
            // As a renderer would, it reads every glyph that can have changed.
            for (id, _) in scene.texts().take_while(|_| is_animated) {
                black_box(simulation.glyphs(id).iter().map(|glyph| glyph.state.translation[1]).sum::<f32>());
            }
        }
    })
}

pub fn run(bench: &mut Bench) {
    let (untinted, tinted) = ("<wave><pulse lag=0.03>*</></>", "<wave><rainbow share=0.6>*</></>");
    let few = time(bench, "10,000", 10_000, untinted, 0);
    let many = time(bench, "100,000", 100_000, untinted, 0);
    let alone = time(bench, "100,000-one-thread", 100_000, untinted, 1);
    let mixed = time(bench, "100,000-tinted", 100_000, tinted, 0);
    let hand = many.and_then(|_| peer("props-hand", 100_000));
    bench.ratio("100,000 glyphs / 100,000 hand-written Bevy props", many, hand);
    bench.ratio("100,000 tinted glyphs / the same props", mixed, hand);
    bench.ratio("glyphs: 100,000 / 10,000", many, few);
    bench.ratio("100,000 glyphs: one thread / all cores", alone, many);
    let [none, resting] =
        [("none", 0), ("100,000-at-rest", 100_000)].map(|(name, glyphs)| time(bench, name, glyphs, "*", 1));
    bench.ratio("an idle step: with 100,000 glyphs at rest / with no text", resting, none);
}
