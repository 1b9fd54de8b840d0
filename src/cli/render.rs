//! `cuework render`.

use std::path::PathBuf;

use crate::Tick;
use cuework_actors::protocol::DrawList;
use cuework_config::Bounds;
use cuework_io::Film;
use cuework_io::output::Kind;
use cuework_render::{Gpu, Renderer, Shot, extent_of, framing};
use indicatif::ProgressBar;

use super::frames::{self, FrameSource};
use super::output::Threads;
use super::{Outcome, Stop, account, counted, interrupt, overwrite, remark};

/// Pictures a second of an animation, unless `--every` is given.
const USUAL_RATE: u32 = 30;
const MAX_PICTURES: Tick = 100_000;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    frames: frames::Options,
    /// Draw the world after this many steps. [default: 0, or where the save or log begins]
    #[arg(long, value_name = "TICK")]
    tick: Option<Tick>,
    /// Go on to this tick, and write an animated PNG.
    #[arg(long, value_name = "TICK")]
    to: Option<Tick>,
    /// Steps from one picture of that to the next. [default: for about 30 pictures a second]
    #[arg(long, value_name = "N", requires = "to", value_parser = clap::value_parser!(u16).range(1..))]
    every: Option<u16>,
    /// The file to write.
    #[arg(long, value_name = "PNG")]
    out: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

fn refusal(cause: String, help: &str) -> Stop {
    Stop::BadInput(format!("error: {cause}\n = help: {help}"))
}

impl Arguments {
    /// The frame source at its first picture.
    fn open(&self) -> Result<FrameSource, Stop> {
        let frames = FrameSource::open(&self.frames, self.threads.count(), self.tick.unwrap_or(0))?;
        match (self.tick.unwrap_or(frames.tick()), frames.tick()) {
            (asked, first) if first > asked => {
                Err(refusal(format!("the run begins at tick {first}"), "give a later --tick"))
            }
            (first, _) if self.to.is_some_and(|to| to < first) => {
                Err(refusal(format!("--to is before the first tick, {first}"), "give a later one"))
            }
            _ => Ok(frames),
        }
    }

    /// Visits the frame of each picture.
    fn walk(&self, frames: &mut FrameSource, every: u16, mut visit: impl FnMut(DrawList) -> Outcome) -> Outcome {
        for tick in (frames.tick()..=self.to.unwrap_or(frames.tick())).step_by(every.into()) {
            frames.wind(tick)?;
            if frames.tick() < tick || interrupt::has_come() {
                break;
            }
            visit(frames.frame()?)?;
        }
        Ok(())
    }
}

pub fn main(arguments: &Arguments) -> Outcome {
    let (Arguments { out, to, .. }, size) = (arguments, arguments.frames.size);
    let mut frames = arguments.open()?;
    overwrite::refuse(Some(out), &frames.inputs)?;
    if out.extension().is_some_and(|ending| !ending.eq_ignore_ascii_case("png") && !ending.eq_ignore_ascii_case("apng"))
    {
        return Err(refusal(format!("{}: only PNG is written", out.display()), "end the name in `.png`"));
    }
    Kind::Picture.check(out)?;
    let (first, rate) = (frames.tick(), frames.frame()?.scene.rate.0);
    let every = arguments.every.unwrap_or((rate / USUAL_RATE).max(1) as u16);
    if to.is_some_and(|to| (to - first) / Tick::from(every) >= MAX_PICTURES) {
        return Err(refusal(format!("that is over {MAX_PICTURES} pictures"), "lower --to, or raise --every"));
    }
    let mut renderer = Renderer::new(&Gpu::new()?);

    // A first pass counts the pictures, and finds one framing that holds them all.
    let (mut count, mut extent) = (0, None);
    arguments.walk(&mut frames, every, |frame| {
        (count, extent) = (count + 1, extent.into_iter().chain(extent_of(&frame)).reduce(Bounds::union));
        Ok(())
    })?;
    interrupt::check()?;
    frames
        .events
        .iter()
        .for_each(|failure| remark(format_args!("warning: at tick {}", account::describe(failure).trim_start())));
    if to.is_some_and(|to| frames.tick() + Tick::from(every) <= to) {
        remark(format_args!("note: the log ends at tick {}", frames.tick()));
    }
    if frames.tick() != first {
        frames = arguments.open()?;
    }

    interrupt::defer();
    let (mut film, bar) = (None, if count > 1 { ProgressBar::new(count.into()) } else { ProgressBar::hidden() });
    arguments.walk(&mut frames, every, |frame| {
        let camera = frame.camera.or(Some(framing(extent, size)));
        let picture = renderer.picture(&frame, &Shot { size, camera, density: 1.0 })?;
        // Not before there is something to put in it, so that a failure leaves an older picture alone.
        let film = match &mut film {
            Some(film) => film,
            None => film.insert(Film::create(out, size, count, [every, rate as u16])?),
        };
        bar.inc(1);
        Ok(film.add(&picture.pixels)?)
    })?;
    bar.finish_and_clear();
    let count = film.map_or(Ok(0), Film::finish)?;
    remark(format_args!("wrote {} to {}", counted(count as usize, "picture"), out.display()));
    interrupt::check()
}
