//! An object's Lua file.

use std::sync::Arc;

use cuework_config::compile::{Builder, KeyPlace};
use cuework_config::doc::{At, pasted};
use cuework_config::{Code, KeyHooks, Problem, ScriptDef, Span};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::system::{KeyCompiler, KeySet, decode_keys};

/// What scripts add to an object.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ObjectKeys {
    /// A Lua file.
    script: Option<String>,
}

/// A script's globals that look meant as callbacks and are none, each with the remedy.
///
/// The error is the line of the first syntax error and what that is; or, with no line, why scripts cannot run.
pub(super) type ScriptCheck = Result<Vec<(String, String)>, (Option<usize>, String)>;

/// Compiles the keys above.
pub(super) struct ScriptKeys;

impl KeyCompiler for ScriptKeys {
    fn declared(&self) -> Vec<KeySet> {
        vec![KeySet::of::<ObjectKeys>(KeyPlace::Object)]
    }
}

impl KeyHooks for ScriptKeys {
    fn object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        if let ObjectKeys { script: Some(path) } = decode_keys(builder.compiler, at) {
            script(builder, &path, &at.key("script"));
        }
    }
}

fn script(builder: &mut Builder<'_, '_>, written: &str, at: &At<'_>) {
    let compiler = &mut *builder.compiler;
    let Some((path, bytes)) = compiler.files.read_named(written, at.span(), &mut compiler.problems) else { return };
    if let Some(index) = compiler.scripts.iter().position(|script| script.path == path) {
        return builder.template.script = Some(index as u32);
    }
    let assets = compiler.files.assets;
    let source = match compiler.files.sources.add(&path, assets.display(&path), &bytes) {
        Ok(source) => source,
        Err(problem) => return compiler.problems.push(problem),
    };
    // However it was saved, it is the same script.
    let text: Arc<str> = source.text.replace("\r\n", "\n").trim_end().into();
    let reads_keys = ["keyDown", "\"input\"", "'input'"].iter().any(|word| text.contains(word));
    let script = ScriptDef { hash: xxhash_rust::xxh3::xxh3_64(text.as_bytes()), path, text, reads_keys };
    let line_span = |line| span_of(line, &source.text, source.base);
    match super::check_script(&script) {
        Ok(strays) => builder.mentions.warnings.extend(strays.into_iter().map(|(global, help)| {
            let line = source.text.lines().position(|line| line.contains(&global)).unwrap_or(0) + 1;
            Problem::new(Code::Unused, line_span(line), format!("`{global}` is not a callback")).help(help)
        })),
        Err((Some(line), message)) => {
            let pasted = pasted::problem(&source.text, (line_span(line).end - source.base) as usize, source.base);
            let usual = || Problem::new(Code::Syntax, line_span(line), message).help("write it in Lua 5.4");
            compiler.problems.push(pasted.unwrap_or_else(usual));
        }
        Err((None, message)) => compiler
            .problems
            .push(Problem::new(Code::File, at.span(), message).help("build Cuework with its `script` feature")),
    }
    builder.template.script = Some(compiler.scripts.len() as u32);
    compiler.scripts.push(script);
}

/// What is written on a line, from 1, of a text that begins at `base`.
fn span_of(line: usize, text: &str, base: u32) -> Span {
    let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let written = text[start..].lines().next().unwrap_or_default().trim_end();
    Span::within(base, start + written.len() - written.trim_start().len()..start + written.len())
}
