//! `cuework play`.

#![allow(clippy::disallowed_types, reason = "the clock only decides when a step is taken")]

mod devices;
mod orbit;
mod remote;
mod show;
mod window;

use std::path::PathBuf;

use crate::Tick;
use winit::event_loop::EventLoop;

pub use remote::Remote;

use super::frames::{self, FrameSource, Source};
use super::{Outcome, Stop, output};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    frames: frames::Options,
    /// Join a world of `cuework serve`, in place of a scene. A token is taken from CUEWORK_TOKEN.
    #[arg(long, value_name = "HOST:PORT/WORLD", conflicts_with_all = ["source", "script", "load", "from"])]
    connect: Option<String>,
    /// Start at this tick.
    #[arg(long, value_name = "TICK", default_value_t = 0)]
    from: Tick,
    /// Close after this many steps, or at the end of a log. [default: stay open]
    #[arg(long, value_name = "N")]
    ticks: Option<Tick>,
    /// Write a log for `cuework replay`.
    #[arg(long, value_name = "LOG")]
    record: Option<PathBuf>,
    /// Leave the sound device alone.
    #[arg(long)]
    mute: bool,
    #[command(flatten)]
    output: output::Options,
}

fn no_window(why: impl std::fmt::Display) -> Stop {
    // winit begins its messages with a place in its own source.
    let why = why.to_string();
    let why = why.split_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*why, |(_, why)| why);
    Stop::BadInput(format!(
        "error: cannot open a window: {why}\n = help: run it on a desktop, where X11 needs `libxkbcommon-x11-0`, `libxcursor1` \
         and `libxi6`, or install `xvfb` and use `xvfb-run`; `cuework render` needs no display"
    ))
}

/// Calls winit, which panics where a library that it loads is missing.
fn guarded<T, E: std::fmt::Display>(open: impl FnOnce() -> Result<T, E>) -> Result<T, Stop> {
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let opened = std::panic::catch_unwind(std::panic::AssertUnwindSafe(open));
    std::panic::set_hook(hook);
    opened.map_err(|_| no_window("a library is missing"))?.map_err(no_window)
}

pub fn main(arguments: &Arguments) -> Outcome {
    let threads = arguments.output.threads.count();
    let frames = match &arguments.connect {
        Some(address) => FrameSource::new(
            Source::Served(Box::new(Remote::connect(address, arguments.frames.player, threads)?)),
            &arguments.frames,
        ),
        None => FrameSource::open(&arguments.frames, threads, arguments.from)?,
    };
    let events = guarded(EventLoop::new)?;
    let mut app = window::App::new(arguments, frames);
    let ended = events.run_app(&mut app).map_err(no_window);
    app.outcome.and(ended)
}
