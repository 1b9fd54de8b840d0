//! The integration tests, in one binary so that they link once.

mod authoring;
mod cli;
mod crowds;
mod determinism;
mod docs;
mod embedding;
mod faults;
mod gltf;
mod logs;
mod models;
mod public_data;
mod random;
mod saves;
mod scenarios;
mod support;
mod texts;
