//! Stands in for Fluent in a build without the feature `texts`.

use super::Messages;
use crate::source::Source;
use crate::{Code, Name, Problem, Span, Var};

pub(crate) enum Resource {}

pub(crate) struct Formatter;

pub(super) fn is_tag(tag: &str) -> bool {
    !tag.is_empty()
}

pub(super) fn negotiate(_: &str, _: &[&str]) -> Vec<u32> {
    Vec::new()
}

pub(crate) fn parse(source: &Source, _: &mut Messages, problems: &mut Vec<Problem>) -> Option<Resource> {
    let problem =
        Problem::new(Code::File, Span::within(source.base, 0..0), "this build of Cuework reads no Fluent files");
    problems.push(problem.help("build it with the Cargo feature `texts`"));
    None
}

impl Formatter {
    pub fn new<'a>(_: &str, _: impl Iterator<Item = &'a Resource>) -> Self {
        Self
    }

    pub fn has(&self, _: &str) -> bool {
        false
    }

    pub fn format(&self, _: &str, _: &mut dyn Iterator<Item = (&Name, Var)>) -> Option<String> {
        None
    }
}
