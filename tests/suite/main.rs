//! The integration tests, in one binary so that they link once.

#[cfg(feature = "script")]
mod architectures;
mod authoring;
mod characters;
mod cli;
#[cfg(all(feature = "cluster", unix))]
mod cluster;
mod compressed;
mod crowds;
#[cfg(feature = "server")]
mod dashboard;
mod determinism;
mod docs;
#[cfg(all(feature = "server", feature = "script"))]
mod editor;
mod embedding;
mod explore;
mod faults;
#[cfg(feature = "script")]
mod fixtures;
mod flow;
mod frames;
#[cfg(all(feature = "script", feature = "server"))]
mod fuzz;
mod gltf;
mod growth;
mod header;
mod inspect;
#[cfg(target_os = "linux")]
mod layers;
mod levels;
mod limits;
mod logs;
mod models;
mod navigation;
mod newcomer;
#[cfg(unix)]
mod outputs;
mod physics;
#[cfg(feature = "render")]
mod pictures;
#[cfg(all(feature = "window", target_os = "linux"))]
mod play;
mod public_data;
mod random;
mod reloads;
#[cfg(feature = "render")]
mod render;
mod respawns;
mod rollback;
mod saves;
mod scenarios;
#[cfg(feature = "script")]
mod scripts;
#[cfg(all(feature = "script", feature = "server"))]
mod seeded;
#[cfg(feature = "server")]
mod server;
mod sounds;
mod streaks;
mod support;
mod texts;
mod trials;
mod typesetting;
#[cfg(feature = "script")]
mod variants;
#[cfg(unix)]
mod walkthrough;
