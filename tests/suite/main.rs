//! The integration tests, in one binary so that they link once.

mod authoring;
mod cli;
mod crowds;
mod determinism;
mod docs;
mod embedding;
mod faults;
mod fixtures;
mod gltf;
mod logs;
mod models;
#[cfg(feature = "render")]
mod pictures;
#[cfg(all(feature = "window", target_os = "linux"))]
mod play;
mod public_data;
mod random;
#[cfg(feature = "render")]
mod render;
mod saves;
mod scenarios;
mod sounds;
mod support;
mod texts;
