//! The integration tests, in one binary so that they link once.

mod authoring;
mod cli;
mod crowds;
#[cfg(feature = "server")]
mod dashboard;
mod determinism;
mod docs;
mod embedding;
mod explore;
mod faults;
#[cfg(feature = "script")]
mod fixtures;
mod gltf;
mod header;
mod inspect;
mod logs;
mod models;
mod newcomer;
#[cfg(feature = "render")]
mod pictures;
#[cfg(all(feature = "window", target_os = "linux"))]
mod play;
mod public_data;
mod random;
mod reloads;
#[cfg(feature = "render")]
mod render;
mod rollback;
mod saves;
mod scenarios;
#[cfg(feature = "script")]
mod scripts;
#[cfg(feature = "server")]
mod server;
mod sounds;
mod support;
mod texts;
#[cfg(unix)]
mod walkthrough;
