//! Reads and formats Fluent files, and keeps from the library what it would panic on.

use std::sync::Arc;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};
use fluent_langneg::{NegotiationStrategy, negotiate_languages};
use fluent_syntax::ast::{CallArguments, Entry, Expression, InlineExpression, Pattern, PatternElement, VariantKey};
use unic_langid::LanguageIdentifier;

use super::{Message, Messages};
use crate::limits::MAX_MESSAGE_BRACKETS;
use crate::source::Source;
use crate::{Code, Name, Problem, Span, Var};

/// Plural rules count the digits of a number in 64 bits.
const MAX_DIGITS: usize = 15;

/// One parsed file.
pub(crate) type Resource = Arc<FluentResource>;

/// Formats the messages of one language.
pub(crate) struct Formatter(FluentBundle<Resource>);

fn identifier(tag: &str) -> Option<LanguageIdentifier> {
    tag.parse().ok().filter(|id: &LanguageIdentifier| id.language.as_str().len() <= 3 && !tag.is_empty())
}

pub(super) fn is_tag(tag: &str) -> bool {
    identifier(tag).is_some()
}

pub(super) fn negotiate(tag: &str, known: &[&str]) -> Vec<u32> {
    let known: Vec<_> = known.iter().map(|tag| identifier(tag).unwrap_or_default()).collect();
    let found = negotiate_languages(identifier(tag).as_slice(), &known, None, NegotiationStrategy::Filtering);
    found.into_iter().filter_map(|id| known.iter().position(|other| other == id)).map(|index| index as u32).collect()
}

/// The offset of the first line on which a message has too many brackets. The parser recurses on each.
fn too_nested(text: &str) -> Option<usize> {
    let is_id = |word: &str| {
        word.trim_start_matches('-').starts_with(|letter: char| letter.is_ascii_alphabetic())
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    let mut count = 0;
    let line = text.lines().filter(|line| !line.starts_with('#')).find(|line| {
        if line.split_once('=').is_some_and(|(word, _)| is_id(word.trim_end_matches(' '))) {
            count = 0;
        }
        count += line.matches(['{', '(']).count();
        count > MAX_MESSAGE_BRACKETS
    });
    line.map(|line| line.as_ptr().addr() - text.as_ptr().addr())
}

/// Gathers what one message refers to, and refuses what cannot be formatted.
struct Survey<'a> {
    message: Message,
    /// The parsed text, which the tree's strings are parts of, and where its spans begin.
    file: (&'a str, u32),
    problems: &'a mut Vec<Problem>,
}

impl Survey<'_> {
    fn span(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.file.0.as_ptr().addr();
        Span::within(self.file.1, start..start + part.len())
    }

    fn refuse(&mut self, code: Code, part: &str, message: String, help: &str) {
        self.problems.push(Problem::new(code, self.span(part), message).help(help));
    }

    fn pattern(&mut self, pattern: &Pattern<&str>) {
        for element in &pattern.elements {
            if let PatternElement::Placeable { expression } = element {
                self.expression(expression);
            }
        }
    }

    fn expression(&mut self, expression: &Expression<&str>) {
        match expression {
            Expression::Inline(inline) => self.inline(inline),
            Expression::Select { selector, variants } => {
                self.inline(selector);
                for variant in variants {
                    if let VariantKey::NumberLiteral { value } = variant.key {
                        self.number(value);
                    }
                    self.pattern(&variant.value);
                }
            }
        }
    }

    fn number(&mut self, written: &str) {
        if written.len() > MAX_DIGITS {
            self.refuse(Code::Limit, written, format!("this number has over {MAX_DIGITS} digits"), "write it as text");
        }
    }

    fn inline(&mut self, inline: &InlineExpression<&str>) {
        match inline {
            InlineExpression::StringLiteral { .. } => {}
            InlineExpression::NumberLiteral { value } => self.number(value),
            InlineExpression::VariableReference { id } => self.message.variables.push(id.name.to_owned()),
            InlineExpression::MessageReference { id, .. } => self.message.references.push(id.name.to_owned()),
            InlineExpression::Placeable { expression } => self.expression(expression),
            InlineExpression::TermReference { id, arguments, .. } => {
                self.message.references.push(format!("-{}", id.name));
                if let Some(arguments) = arguments {
                    self.arguments(arguments);
                }
            }
            InlineExpression::FunctionReference { id, arguments } => {
                if id.name != "NUMBER" {
                    self.refuse(
                        Code::UnknownName,
                        id.name,
                        format!("there is no function `{}`", id.name),
                        "use `NUMBER`",
                    );
                }
                self.arguments(arguments);
            }
        }
    }

    fn arguments(&mut self, arguments: &CallArguments<&str>) {
        for argument in &arguments.positional {
            self.inline(argument);
        }
        for argument in &arguments.named {
            self.inline(&argument.value);
            let is_few = matches!(argument.value, InlineExpression::NumberLiteral { value }
                if value.parse().is_ok_and(|digits: usize| digits <= MAX_DIGITS));
            if argument.name.name.ends_with("Digits") && !is_few {
                let name = argument.name.name;
                self.refuse(Code::BadValue, name, format!("`{name}` is out of range"), "write a number from 0 to 15");
            }
        }
    }
}

/// Parses a file, and adds its messages to those of its language.
pub(crate) fn parse(source: &Source, messages: &mut Messages, problems: &mut Vec<Problem>) -> Option<Resource> {
    if let Some(offset) = too_nested(&source.text) {
        let message = format!("this message has over {MAX_MESSAGE_BRACKETS} opening brackets");
        problems.push(Problem::new(Code::Limit, Span::within(source.base, offset..offset), message).help("split it"));
        return None;
    }
    let known_problems = problems.len();
    let (resource, errors) =
        FluentResource::try_new(source.text.clone()).map_or_else(|both| both, |own| (own, Vec::new()));
    for error in errors {
        let at = error.pos.start.min(source.text.len());
        let problem =
            Problem::new(Code::Syntax, Span::within(source.base, at..at), format!("this is not Fluent: {error}"));
        problems.push(problem.help("write `id = text`, and indent further lines with spaces"));
    }
    for entry in resource.entries() {
        let (sign, id, value, attributes) = match entry {
            Entry::Message(message) => ("", message.id.name, message.value.as_ref(), &message.attributes),
            Entry::Term(term) => ("-", term.id.name, Some(&term.value), &term.attributes),
            _ => continue,
        };
        let mut survey = Survey { message: Message::default(), file: (resource.source(), source.base), problems };
        survey.message.span = survey.span(id);
        for pattern in value.into_iter().chain(attributes.iter().map(|attribute| &attribute.value)) {
            survey.pattern(pattern);
        }
        if messages.insert(format!("{sign}{id}"), std::mem::take(&mut survey.message)).is_some() {
            survey.refuse(Code::Duplicate, id, format!("this language has `{sign}{id}` already"), "remove one");
        }
    }
    // Texts are still compiled after a fault, and must not format what has been refused.
    (problems.len() == known_problems).then(|| Arc::new(resource))
}

impl Formatter {
    /// Of two files that have a message, the later counts.
    pub fn new<'a>(tag: &str, resources: impl Iterator<Item = &'a Resource>) -> Self {
        let mut bundle = FluentBundle::new_concurrent(vec![identifier(tag).unwrap_or_default()]);
        // The marks around each value would count as glyphs, and reach hosts' own labels.
        bundle.set_use_isolating(false);
        bundle.add_builtins().expect("a new bundle has no functions");
        for resource in resources {
            bundle.add_resource_overriding(resource.clone());
        }
        Self(bundle)
    }

    fn pattern(&self, id: &str) -> Option<&Pattern<&str>> {
        match id.split_once('.') {
            Some((id, attribute)) => Some(self.0.get_message(id)?.get_attribute(attribute)?.value()),
            None => self.0.get_message(id)?.value(),
        }
    }

    pub fn has(&self, id: &str) -> bool {
        self.pattern(id).is_some()
    }

    /// A value that is missing shows as `{$name}`.
    pub fn format(&self, id: &str, values: &mut dyn Iterator<Item = (&Name, Var)>) -> Option<String> {
        let (pattern, mut arguments) = (self.pattern(id)?, FluentArgs::new());
        for (name, value) in values {
            let value: FluentValue<'_> = match value {
                Var::Number(number) if number.abs() < 1e15 => (number + 0.0).into(),
                other => other.to_string().into(),
            };
            arguments.set(name.as_str(), value);
        }
        Some(self.0.format_pattern(pattern, Some(&arguments), &mut Vec::new()).into_owned())
    }
}
