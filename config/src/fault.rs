//! Errors and warnings about a file: the place, the cause and the remedy.

use std::fmt::{self, Write};

use rustc_hash::FxHashSet;
use unicode_width::UnicodeWidthStr;

use crate::limits::MAX_FAULTS;
use crate::source::{Sources, Span};

choice! {
    /// The kind of a fault. `docs/errors.md` explains each.
    Code {
        Syntax = "syntax",
        File = "file",
        UnknownKey = "unknown-key",
        MissingKey = "missing-key",
        BadValue = "bad-value",
        BadTag = "bad-tag",
        UnknownName = "unknown-name",
        Duplicate = "duplicate",
        Cycle = "cycle",
        Limit = "limit",
        Version = "version",
        NeverPasses = "never-passes",
        NoMatch = "no-match",
        TwoDrivers = "two-drivers",
        Unused = "unused",
        Markup = "markup",
        LeftOut = "left-out",
    }
}

/// A fault whose place is still a span.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The kind.
    pub code: Code,
    /// What to underline.
    pub span: Span,
    /// The cause.
    pub message: String,
    /// The remedy.
    pub help: String,
}

impl Problem {
    /// A problem with no remedy yet.
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { code, span, message: message.into(), help: String::new() }
    }

    /// Adds the remedy.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }
}

/// An error or a warning about a file. It prints with the line that it is about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// A stable word for the kind of fault, such as `unknown-key`.
    pub code: &'static str,
    /// Whether the file can be used all the same.
    pub is_warning: bool,
    /// The file.
    pub file: String,
    /// The line, from 1, or 0 if the fault is about the whole file.
    pub line: usize,
    /// The character in the line, from 1.
    pub column: usize,
    /// The cause.
    pub message: String,
    /// The remedy.
    pub help: String,
    /// The line before the fault, and the fault itself, and the rest.
    excerpt: [String; 3],
}

impl Fault {
    /// An error about a file as a whole.
    #[doc(hidden)]
    pub fn of_file(file: String, message: String, help: &str) -> Self {
        let (code, help) = (Code::File.word(), help.to_owned());
        Self { code, is_warning: false, file, line: 0, column: 0, message, help, excerpt: Default::default() }
    }

    fn locate(problem: Problem, is_warning: bool, sources: &Sources) -> Self {
        // A generated file may be one enormous line.
        const CONTEXT_CHARS: usize = 60;
        let source = sources.file_of(problem.span);
        let text = &source.text;
        let offset = |at: u32| text.floor_char_boundary((at - source.base) as usize);
        let start = offset(problem.span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |length| start + length);
        let end = offset(problem.span.end).clamp(start, line_end);
        let column = text[line_start..start].chars().count() + 1;
        let clip = |part: &str, skip: usize| {
            let mut shown = part.chars().skip(skip).map(|c| if c.is_control() { ' ' } else { c });
            let kept: String = shown.by_ref().take(CONTEXT_CHARS).collect();
            format!("{}{kept}{}", if skip > 0 { "…" } else { "" }, shown.next().map_or("", |_| "…"))
        };
        Self {
            code: problem.code.word(),
            is_warning,
            file: source.display.clone(),
            line: text[..line_start].bytes().filter(|&byte| byte == b'\n').count() + 1,
            column,
            message: problem.message,
            help: problem.help,
            excerpt: [
                clip(&text[line_start..start], (column - 1).saturating_sub(CONTEXT_CHARS)),
                clip(&text[start..end], 0),
                clip(&text[end..line_end], 0),
            ],
        }
    }
}

/// Users' text, with anything that a terminal would obey spelled out.
struct Plain<'a>(&'a str);

impl fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| if c.is_control() { c.escape_default().fmt(f) } else { f.write_char(c) })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_warning { "warning" } else { "error" };
        let margin = " ".repeat(self.line.to_string().len());
        write!(f, "{severity}[{}]: {}\n{margin}--> {}", self.code, Plain(&self.message), Plain(&self.file))?;
        if self.line > 0 {
            let [before, fault, after] = &self.excerpt;
            writeln!(f, ":{}:{}\n{} | {before}{fault}{after}", self.line, self.column, self.line)?;
            write!(f, "{margin} | {}{}", " ".repeat(before.width()), "^".repeat(fault.width().max(1)))?;
        }
        if self.help.is_empty() { Ok(()) } else { write!(f, "\n{margin} = help: {}", Plain(&self.help)) }
    }
}

/// All that is wrong with one input, in the order of its lines.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    /// The first of the faults.
    pub listed: Vec<Fault>,
    /// How many more there are.
    pub omitted: usize,
}

impl Faults {
    /// Finds each problem's line. What a prefab gets wrong is listed once, however many instances it has.
    pub fn locate(mut problems: Vec<Problem>, are_warnings: bool, sources: &Sources) -> Self {
        let mut seen = FxHashSet::default();
        problems.retain(|problem| seen.insert((problem.span, problem.message.clone())));
        problems.sort_by_key(|problem| problem.span.start);
        let omitted = problems.len().saturating_sub(MAX_FAULTS);
        let listed = problems.into_iter().take(MAX_FAULTS);
        Self { listed: listed.map(|problem| Fault::locate(problem, are_warnings, sources)).collect(), omitted }
    }
}

impl From<Fault> for Faults {
    fn from(fault: Fault) -> Self {
        Self { listed: vec![fault], omitted: 0 }
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, fault) in self.listed.iter().enumerate() {
            write!(f, "{}{fault}", if index > 0 { "\n\n" } else { "" })?;
        }
        if self.omitted > 0 { write!(f, "\n\n… and {} more", self.omitted) } else { Ok(()) }
    }
}

impl std::error::Error for Faults {}
