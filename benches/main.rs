//! Every benchmark. Criterion times each workload, and a table of the ratios that matter ends the run.
//!
//! `docs/performance.md` has the method and the figures.

#![allow(clippy::disallowed_types, reason = "benchmarks read the clock")]

mod agents;
mod bench;
mod bindings;
mod bodies;
mod busy;
#[cfg(feature = "server")]
mod dashboard;
mod editor;
mod flow;
#[path = "../tests/suite/gltf.rs"]
mod gltf;
mod glyphs;
mod growth;
mod idle;
mod navmesh;
mod props;
mod recording;
mod rollback;
#[cfg(feature = "script")]
mod scale;
#[cfg(feature = "script")]
mod scripts;
#[cfg(feature = "server")]
mod served;
mod skeletons;
mod voices;
mod wiring;

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn main() {
    let mut bench = bench::Bench::new();
    props::run(&mut bench);
    busy::run(&mut bench);
    recording::run(&mut bench);
    wiring::run(&mut bench);
    bodies::run(&mut bench);
    agents::run(&mut bench);
    navmesh::run(&mut bench);
    glyphs::run(&mut bench);
    skeletons::run(&mut bench);
    voices::run(&mut bench);
    flow::run(&mut bench);
    rollback::run(&mut bench);
    #[cfg(feature = "script")]
    scale::run(&mut bench);
    #[cfg(feature = "script")]
    scripts::run(&mut bench);
    growth::run(&mut bench);
    idle::run(&mut bench);
    #[cfg(feature = "server")]
    served::run(&mut bench);
    bindings::run(&mut bench);
    #[cfg(feature = "server")]
    dashboard::run(&mut bench);
    editor::run(&mut bench);
    bench.report();
}
