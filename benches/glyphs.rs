//! Texts of a thousand glyphs each, under two layers.

use std::hint::black_box;

use cuework::Simulation;
use serde_json::{Map, json};

use crate::bench::{Bench, frame, godot, peer, scene, stepper};

const TEXT_GLYPHS: usize = 1_000;

/// A simulation of so many glyphs, and what a renderer reads of it in each frame. That checks that each text has changed.
fn texts(glyphs: usize, markup: &str, threads: usize) -> (Simulation, impl FnMut(&mut Simulation) + use<>) {
    let words = |index: usize| format!("{index:05} {}", "quick brown fox ".repeat(70))[..TEXT_GLYPHS].to_owned();
    let text = |index| {
        let text = json!({ "text": markup.replace('*', &words(index)), "width": 800, "play_on_start": true });
        (format!("t{index}"), text)
    };
    let scene = scene(&json!({ "texts": (0..glyphs / TEXT_GLYPHS).map(text).collect::<Map<_, _>>() }));
    let mut heights: Vec<_> = scene.texts().filter(|_| markup != "*").map(|(id, _)| (id, f32::NAN)).collect();
    let read = move |simulation: &mut Simulation| {
        for (id, last) in &mut heights {
            let glyphs = simulation.glyphs(*id);
            black_box(glyphs.iter().map(|glyph| glyph.state.translation[1]).sum::<f32>());
            assert_ne!(std::mem::replace(last, glyphs[0].state.translation[1]), *last);
        }
    };
    (Simulation::new(&scene, threads), read)
}

fn frames(glyphs: usize, markup: &str, threads: usize) -> impl FnMut() + use<> {
    let (mut simulation, mut read) = texts(glyphs, markup, threads);
    move || {
        frame(&mut simulation);
        read(&mut simulation);
    }
}

fn time(bench: &mut Bench, name: &str, glyphs: usize, markup: &str, threads: usize) -> Option<f64> {
    bench.time(("glyphs", name), || frames(glyphs, markup, threads))
}

pub fn run(bench: &mut Bench) {
    let (untinted, tinted) = ("<wave><pulse lag=0.03>*</></>", "<wave><rainbow share=0.6>*</></>");
    let few = time(bench, "10,000", 10_000, untinted, 0);
    let many = time(bench, "100,000", 100_000, untinted, 0);

    let mixed = time(bench, "100,000-tinted", 100_000, tinted, 0);
    let hand = many.and_then(|_| peer("props-hand", 100_000));
    bench.ratio("100,000 glyphs / 100,000 hand-written Bevy props", many, hand);
    bench.ratio("100,000 tinted glyphs / the same props", mixed, hand);
    bench.ratio("100,000 glyphs: Godot / Cuework", many.and_then(|_| godot("glyphs", 100_000)), many);
    bench.ratio("100,000 tinted glyphs: Godot / Cuework", mixed.and_then(|_| godot("tinted", 100_000)), mixed);
    // The second never gives one tint twice, so it has no use for the mixes that are remembered.
    for (name, markup) in [
        ("tints", tinted),
        ("tints that never recur", "<wave><rainbow share=0.6 lag=0.01234567 speed=0.0123457>*</></>"),
    ] {
        bench.compare(("glyphs", name), &format!("100,000 glyphs: with {name} / with none"), || {
            (frames(100_000, markup, 0), frames(100_000, untinted, 0))
        });
    }
    bench.ratio("glyphs: 100,000 / 10,000", many, few);
    bench.threads("glyphs", "100,000 glyphs", |threads| {
        let (simulation, read) = texts(100_000, untinted, threads);
        stepper(simulation, read)
    });
    let [none, resting] =
        [("none", 0), ("100,000-at-rest", 100_000)].map(|(name, glyphs)| time(bench, name, glyphs, "*", 1));
    bench.ratio("an idle step: with 100,000 glyphs at rest / with no text", resting, none);
}
