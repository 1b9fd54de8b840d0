//! The clock, the marks along a history, and where steps spent their time.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::Duration;

use cuework_actors::protocol::{Described, as_printed};
use cuework_config::{Tick, fold};
use cuework_io::lock;
use cuework_systems::protocol::{Event, EventKind};
use serde_json::{Value, json};
use tracing::Dispatch;

use super::{Filter, Search};
use crate::dashboard::Inspector;
use crate::dashboard::chronicle::{TIMED_STEPS, Timing, warning};
use crate::dashboard::tap::Breakpoint;
use crate::feed::{Probe, Span};

const MAX_BINS: usize = 2_000;
const MAX_SPANS: usize = 600;
const MAX_WARNINGS: usize = 100;
/// A chart, or a search for an event, gives what it has after this long.
const SEARCH_TIME: Duration = Duration::from_secs(1);

fn micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

fn length(span: &Span) -> f64 {
    micros(span.times[1] - span.times[0])
}

/// What a mark is coloured by, the gravest first.
fn class(event: &EventKind) -> usize {
    match event {
        _ if warning(event).is_some() => 0,
        EventKind::ActionRejected { .. } | EventKind::ActionBlocked { .. } => 1,
        EventKind::ActionStarted { .. } => 2,
        _ => 3,
    }
}

/// `shown` is the first tick that shows what came of it.
pub fn listed(shown: Tick, event: &Event) -> Value {
    let (subject, text) = (crate::subject_of(&event.kind), event.kind.words());
    let class = ["warning", "refusal", "start", "other"][class(&event.kind)];
    json!({
        "tick": event.tick, "shown": shown, "event": as_printed(event), "subject": subject, "text": text, "class": class,
    })
}

/// A step's spans, each in its thread's lane and under those that hold it.
fn waterfall(spans: &[Span]) -> Vec<Value> {
    let mut spans: Vec<_> = spans.iter().collect();
    spans.sort_by_key(|span| (span.times[0], std::cmp::Reverse(span.times[1])));
    let (began, mut lanes) = (spans.first().map(|first| first.times[0]), Vec::<(u32, Vec<std::time::Instant>)>::new());
    let row = |span: &Span| {
        let lane = lanes.iter().position(|(thread, _)| *thread == span.thread).unwrap_or(lanes.len());
        lanes.extend((lane == lanes.len()).then(|| (span.thread, Vec::new())));
        let open = &mut lanes[lane].1;
        open.retain(|&end| end > span.times[0]);
        open.push(span.times[1]);
        let start = began.map(|began| micros(span.times[0] - began));
        json!({
            "name": span.name, "number": span.number, "lane": lane, "depth": open.len() - 1, "start": start,
            "length": length(span),
        })
    };
    let mut tasks = 0;
    spans.retain(|span| span.name != "task" || (tasks += 1, tasks <= MAX_SPANS).1);
    spans.into_iter().map(row).collect()
}

impl Inspector {
    /// How the world and its history stand, for the page's header.
    pub fn status(&self) -> Value {
        let (chronicle, [first, last]) = (lock(&self.chronicle), self.history.span());
        let level = self.history.timeline().level().cloned();
        let mut status = json!({
            "kind": if self.line.is_some() { "embedded" } else { "log" },
            "scene": level.as_ref().map(|level| &level.name),
            "tick_rate": level.as_ref().map(|level| level.rate.0),
            "locales": Vec::from_iter(level.iter().flat_map(|level| level.locales.tags())),
            "history": self.name,
            "first": first,
            "last": last,
            "revision": chronicle.revision,
            "unread": chronicle.unread.iter().map(|steps| steps.end - steps.start).sum::<Tick>(),
            "step_micros": chronicle.mean_step().map(micros),
            "can_order": self.line.is_some(),
            "has_clock": false,
            "paused": true,
            "speed": 1,
        });
        if let Some(control) = self.line.as_ref().map(|line| lock(&line.control)) {
            (status["has_clock"], status["speed"]) = (control.has_clock.into(), control.speed.into());
            status["paused"] = (control.is_paused && control.has_clock).into();
            (status["break"], status["hit"]) =
                (json!(control.breakpoint), control.hit.as_ref().map(|(shown, event)| listed(*shown, event)).into());
        }
        status
    }

    /// The first event that shows after tick `from` and meets a breakpoint, or how far there is none.
    pub(in crate::dashboard) fn next(&self, from: Tick, breakpoint: &Breakpoint) -> Result<Value, String> {
        let (is_met, began, last) = (breakpoint.test(), std::time::Instant::now(), self.history.span()[1]);
        let (mut hit, mut searched) = (None, last);
        lock(&self.searcher).play(from..last, None, |tick, _, events| {
            let between = lock(&self.chronicle).between(tick + 1);
            hit = events.into_iter().chain(between).find(|event| is_met(&event.kind));
            if hit.is_none() && began.elapsed() < SEARCH_TIME {
                return ControlFlow::Continue(());
            }
            searched = tick + 1;
            ControlFlow::Break(())
        })?;
        Ok(json!({ "hit": hit.map(|hit| listed(searched, &hit)), "searched": searched }))
    }

    pub(in crate::dashboard) fn marks(&self, bins: usize) -> Value {
        let ([first, last], bins) = (self.history.span(), bins.clamp(1, MAX_BINS));
        let (mut marks, width) = (BTreeMap::new(), (last - first).div_ceil(bins as Tick).max(1));
        for (tick, events) in lock(&self.chronicle).events.range(first..) {
            for event in events {
                let (count, gravest) =
                    marks.entry((tick - first) / width).or_insert_with(|| (0, (*tick, event.clone())));
                *count += 1;
                if class(&event.kind) < class(&gravest.1.kind) {
                    *gravest = (*tick, event.clone());
                }
            }
        }
        let mark = |(count, (shown, event)): (usize, (Tick, Event))| json!({ "count": count, "gravest": listed(shown, &event) });
        json!({ "first": first, "last": last, "marks": marks.into_values().map(mark).collect::<Vec<_>>() })
    }

    /// The events up to `tick`, latest first.
    pub(in crate::dashboard) fn events(&self, tick: Tick, filter: &Filter) -> Value {
        let (chronicle, search) = (lock(&self.chronicle), Search::new(&filter.search));
        let words =
            |event: &Event| fold(&[event.kind.name(), crate::subject_of(&event.kind), &event.kind.words()].join(" "));
        let events = chronicle
            .events
            .range(self.history.span()[0].min(tick)..=tick)
            .rev()
            .flat_map(|(&shown, events)| events.iter().rev().map(move |event| (shown, event)));
        let found = events.filter(|(_, event)| search.finds(|| words(event)));
        found.take(filter.limit()).map(|(shown, event)| listed(shown, event)).collect()
    }

    /// Each failure once, with its count and its last case. The latest come first.
    pub(in crate::dashboard) fn warnings(&self) -> Value {
        let (chronicle, mut found) = (lock(&self.chronicle), Vec::<(&str, Tick, &Event, u64)>::new());
        let all = chronicle.events.iter().rev().flat_map(|(&shown, events)| events.iter().map(move |it| (shown, it)));
        for (name, shown, event) in all.filter_map(|(shown, event)| Some((warning(&event.kind)?, shown, event))) {
            match found.iter().position(|(_, _, last, _)| last.kind == event.kind) {
                Some(known) => found[known].3 += 1,
                None => found.extend((found.len() < MAX_WARNINGS).then_some((name, shown, event, 1))),
            }
        }
        let level = self.history.timeline().level().cloned();
        let overrun = chronicle.overruns.zip(level.as_ref()).map(|((count, tick, length), level)| {
            let text = format!(
                "a step took {:.1} ms, and a tick lasts {:.1} ms",
                micros(length) / 1e3,
                1e3 / f64::from(level.rate.0)
            );
            json!({ "name": "overrun", "count": count, "tick": tick, "text": text })
        });
        let of_event = |(name, shown, event, count): (&str, Tick, &Event, u64)| {
            let mut warning = listed(shown, event);
            (warning["name"], warning["count"]) = (name.into(), count.into());
            warning
        };
        let doubts = level.iter().flat_map(|level| &level.warnings.listed).map(|fault| {
            json!({
                "name": "doubtful_wiring", "count": 1,
                "text": format!("{}:{}: {}; {}", fault.file, fault.line, fault.message, fault.help),
            })
        });
        found.into_iter().map(of_event).chain(overrun).chain(doubts).collect()
    }

    /// Takes again those steps of a chart that were not measured as they happened.
    fn time_steps(&self, steps: std::ops::Range<Tick>) -> Result<(), String> {
        let unknown = {
            let mut chronicle = lock(&self.chronicle);
            chronicle.replayed.retain(|tick, _| steps.contains(tick));
            let is_known = |tick: &Tick| {
                let measured =
                    chronicle.measured.get(tick).filter(|timing| *tick + 1 < steps.end || !timing.spans.is_empty());
                measured.is_some() || chronicle.replayed.contains_key(tick) || self.history.commands(*tick).is_none()
            };
            // A large world has only its last steps taken again.
            let objects = self.history.timeline().level().map_or(1, |level| level.objects.len().max(1));
            let recent: Vec<_> =
                steps.clone().rev().take((2_000_000 / objects).max(1)).filter(|tick| !is_known(tick)).collect();
            recent.last().zip(recent.first()).map(|(&from, &to)| from..to + 1)
        };
        let Some(unknown) = unknown else { return Ok(()) };
        lock(&self.viewer).play(unknown, Some(&Probe::new(false, Dispatch::none())), |tick, captured, _| {
            let length = captured.spans.last().map_or(Duration::ZERO, |step| step.times[1] - step.times[0]);
            lock(&self.chronicle).replayed.insert(tick, Timing { length, spans: captured.spans });
            ControlFlow::Continue(())
        })
    }

    /// The steps that led to `tick`, and the last of them in full.
    pub(in crate::dashboard) fn timing(&self, tick: Tick) -> Result<Value, String> {
        let steps = tick.saturating_sub(TIMED_STEPS as Tick)..tick;
        self.time_steps(steps.clone())?;
        let (chronicle, mut means, mut count) = (lock(&self.chronicle), BTreeMap::<&str, f64>::new(), 0.0);
        let timing = |tick: Tick| {
            let (measured, replayed) = (chronicle.measured.get(&tick), chronicle.replayed.get(&tick));
            let timing = measured.filter(|timing| !timing.spans.is_empty()).or(replayed).or(measured)?;
            Some((tick, timing, measured.is_some_and(|measured| std::ptr::eq(measured, timing))))
        };
        let mut chart = Vec::new();
        for (tick, Timing { length: whole, spans }, _) in steps.clone().filter_map(timing) {
            let phases = ["decide", "advance", "move", "finish"]
                .map(|phase| spans.iter().filter(|span| span.name == phase).map(length).sum::<f64>());
            chart.push(
                json!({ "tick": tick, "micros": micros(*whole), "phases": (!spans.is_empty()).then_some(phases) }),
            );
            spans.iter().for_each(|span| *means.entry(span.name).or_default() += length(span));
            count += f64::from(!spans.is_empty());
        }
        means.values_mut().for_each(|sum| *sum /= count);
        let last = steps.last().and_then(timing).map(|(tick, timing, is_measured)| {
            json!({ "tick": tick, "measured": is_measured, "spans": waterfall(&timing.spans) })
        });
        Ok(json!({ "steps": chart, "means": means, "waterfall": last }))
    }
}
