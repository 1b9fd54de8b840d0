//! The `tracing` layer that turns a step's spans and messages into data.

#![allow(clippy::disallowed_types, reason = "the clock only measures")]

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use cuework_actors::protocol::MAIL;
use cuework_config::Tick;
use serde::Serialize;
use serde_json::Value;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Dispatch, Subscriber};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

/// A command, message or event of a step. What does not apply is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Record {
    /// The step.
    pub tick: Tick,
    /// The record's place in its step.
    pub index: usize,
    /// An event, and a message of a later phase than Decide, has that of its cause.
    pub id: String,
    /// The id of what set it off.
    pub cause: Option<String>,
    /// `command`, `mail`, `event`, `turn`, `sense`, `gate` or `hold`.
    pub kind: String,
    /// Which of that kind.
    pub name: String,
    /// The object or text that it is for or about.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub object: String,
    /// The object's group or cycle.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub part: String,
    /// The system that handles it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub system: String,
    /// The node that it changes.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub node: String,
    /// The variable that it sets.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub var: String,
    /// In words.
    pub text: String,
    /// The command, the event, or what gates saw.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
    /// Until the next thing happened.
    #[serde(skip)]
    pub micros: f32,
}

/// A stretch of a thread's work.
#[derive(Clone, Debug)]
pub struct Span {
    pub name: &'static str,
    /// A step's tick, or a task's index.
    pub number: Option<u64>,
    pub thread: u32,
    pub times: [Instant; 2],
}

/// Where a [`Feed`] sends what it sees.
pub trait Sink: Send + Sync + 'static {
    fn span(&self, span: Span);
    fn record(&self, record: Record);
    /// Anything else that is logged, such as what a script prints.
    fn other(&self, _: &tracing::Event<'_>) {}
}

/// A layer that sees Cuework's spans, and its messages if they are enabled.
pub struct Feed<S>(pub S);

/// What a span is known by while it is open.
#[derive(Clone, Copy)]
struct Opened {
    name: &'static str,
    number: Option<u64>,
    began: Instant,
}

impl Visit for Opened {
    fn record_u64(&mut self, _: &Field, number: u64) {
        self.number = Some(number);
    }

    /// The turn of a host's system goes by that system's name, as those of the built-in ones do.
    fn record_str(&mut self, _: &Field, text: &str) {
        if self.name == "system" {
            self.name = cuework_systems::system::registered_name(text).unwrap_or(self.name);
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}

impl Visit for Record {
    fn record_str(&mut self, field: &Field, text: &str) {
        let place = match field.name() {
            "kind" => &mut self.kind,
            "mail" => &mut self.name,
            "object" => &mut self.object,
            "part" => &mut self.part,
            "system" => &mut self.system,
            "node" => &mut self.node,
            "var" => &mut self.var,
            _ => &mut self.text,
        };
        text.clone_into(place);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn std::fmt::Debug) {
        let text = format!("{value:?}");
        match field.name() {
            "id" => self.id = text,
            "cause" => self.cause = Some(text).filter(|cause| tick_of(cause).is_some()),
            _ => self.data = text.parse().unwrap_or_default(),
        }
    }
}

/// The step of a message's id. The id of a load has none.
pub(super) fn tick_of(id: &str) -> Option<Tick> {
    id.split_once('.')?.0.parse().ok()
}

/// A small number for this thread.
pub(super) fn thread() -> u32 {
    static COUNT: AtomicU32 = AtomicU32::new(1);
    thread_local!(static OWN: Cell<u32> = Cell::new(COUNT.fetch_add(1, Ordering::Relaxed)));
    OWN.get()
}

/// What a [`Feed`] is to be shown.
pub(super) fn targets(with_mail: bool) -> Targets {
    let mail = if with_mail { LevelFilter::TRACE } else { LevelFilter::OFF };
    Targets::new().with_target("cuework", LevelFilter::TRACE).with_target(MAIL, mail)
}

impl<S: Sink, R: Subscriber + for<'a> LookupSpan<'a>> Layer<R> for Feed<S> {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, R>) {
        let mut opened = Opened { name: attributes.metadata().name(), number: None, began: Instant::now() };
        attributes.record(&mut opened);
        if let Some(span) = context.span(id) {
            span.extensions_mut().replace(opened);
        }
    }

    fn on_exit(&self, id: &Id, context: Context<'_, R>) {
        if let Some(span) = context.span(id)
            && let Some(&Opened { name, number, began }) = span.extensions().get()
        {
            self.0.span(Span { name, number, thread: thread(), times: [began, Instant::now()] });
        }
    }

    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, R>) {
        if event.metadata().target() != MAIL {
            return self.0.other(event);
        }
        let mut record = Record::default();
        event.record(&mut record);
        self.0.record(record);
    }
}

/// What was seen of one step.
#[derive(Default)]
pub(crate) struct Captured {
    pub records: Vec<Record>,
    /// In the order in which they ended.
    pub spans: Vec<Span>,
    /// When the last record came, until something else happens.
    since: Option<Instant>,
}

#[derive(Clone)]
struct Collector {
    captured: Arc<Mutex<Captured>>,
    /// The subscriber that this one stands in front of.
    outer: Dispatch,
}

impl Collector {
    fn captured(&self) -> MutexGuard<'_, Captured> {
        let mut captured = self.captured.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((since, last)) = captured.since.take().zip(captured.records.last_mut()) {
            last.micros = since.elapsed().as_secs_f32() * 1e6;
        }
        captured
    }
}

impl Sink for Collector {
    fn span(&self, span: Span) {
        self.captured().spans.push(span);
    }

    fn record(&self, record: Record) {
        let mut captured = self.captured();
        captured.records.push(record);
        captured.since = Some(Instant::now());
    }

    fn other(&self, event: &tracing::Event<'_>) {
        if self.outer.enabled(event.metadata()) {
            self.outer.event(event);
        }
    }
}

/// A subscriber for single steps. It is never the global one.
pub(crate) struct Probe {
    collector: Collector,
    dispatch: Dispatch,
}

impl Probe {
    /// One that passes what is logged on to `outer`.
    pub fn new(with_mail: bool, outer: Dispatch) -> Self {
        // While tracing knows of one subscriber, it asks only the present thread's whether a call site is wanted.
        static SECOND: LazyLock<Dispatch> =
            LazyLock::new(|| tracing_subscriber::registry().with(LevelFilter::OFF).into());
        LazyLock::force(&SECOND);
        let collector = Collector { captured: Arc::default(), outer };
        Self {
            dispatch: tracing_subscriber::registry().with(targets(with_mail)).with(Feed(collector.clone())).into(),
            collector,
        }
    }

    pub fn watch<T>(&self, tick: Tick, step: impl FnOnce() -> T) -> (T, Captured) {
        let outcome = tracing::dispatcher::with_default(&self.dispatch, step);
        let mut captured = std::mem::take(&mut *self.collector.captured());
        captured.records.iter_mut().enumerate().for_each(|(index, record)| (record.tick, record.index) = (tick, index));
        (outcome, captured)
    }
}

impl Drop for Probe {
    /// Until tracing is told, every simulation would go on asking about each of its messages.
    fn drop(&mut self) {
        self.dispatch = Dispatch::none();
        tracing::callsite::rebuild_interest_cache();
    }
}
