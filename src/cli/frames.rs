//! What `render` and `play` show: a scene with its script, a log, or a served world.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use cuework_actors::protocol::{DrawList, Overlay};
use cuework_actors::workers::Tuning;
use cuework_config::Transform;
use cuework_config::limits::{MAX_NUMBER, MAX_PICTURE_SIDE};
use cuework_io::{Log, Replay};
use cuework_render::RenderError;
use glam::Vec3;

use super::script::{Player, read_script};
use super::{Stop, interrupt, overwrite, remark};
use crate::{Error, Event, Simulation, Tick};

const MAX_FAILURES: usize = 10;

#[derive(clap::Args)]
pub struct Options {
    /// A TOML or JSON scene file, or a log.
    #[arg(value_name = "SCENE|LOG", required = true)]
    pub source: Option<PathBuf>,
    /// Commands for a scene in JSON Lines, each with its `tick`.
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Resume a scene from a save.
    #[arg(long, value_name = "SAVE")]
    load: Option<PathBuf>,
    /// Load that even if most of it has no place in the scene.
    #[arg(long, requires = "load")]
    allow_state_loss: bool,
    /// In pixels.
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    pub size: [u32; 2],
    /// Draw these over the scene, parted by commas.
    #[arg(long, value_name = "NAME", value_delimiter = ',', ignore_case = true, value_parser = overlays())]
    overlay: Vec<&'static [Overlay]>,
    /// Whose controller gives the camera, the prompt and the ears.
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub player: u8,
    /// The language of texts and the prompt, such as de-AT. [default: the scene's first]
    #[arg(long, value_name = "TAG", value_parser = |tag: &str| cuework_config::Locales::check(tag).map(|()| tag.to_owned()))]
    locale: Option<String>,
    /// Look from here, in place of the scene's camera.
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    eye: Option<Vec3>,
    /// What to look at from there.
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true, default_value = "0,0,0", requires = "eye")]
    look: Vec3,
    /// The vertical field of view from there, in degrees.
    #[arg(long, value_name = "DEGREES", default_value_t = 50, value_parser = clap::value_parser!(u8).range(1..180), requires = "eye")]
    fov: u8,
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=MAX_PICTURE_SIDE).contains(side));
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or_else(|| format!("give a width and a height from 1 to {MAX_PICTURE_SIDE}, such as 800x600"))
}

fn point(text: &str) -> Result<Vec3, String> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f32| f64::from(number.abs()) <= MAX_NUMBER);
    let numbers: Option<Vec<_>> = text.split(',').map(number).collect();
    numbers
        .and_then(|numbers| <[f32; 3]>::try_from(numbers).ok())
        .map(Vec3::from)
        .ok_or_else(|| "give three numbers in metres, such as 4,2,6".to_owned())
}

fn overlays() -> impl TypedValueParser<Value = &'static [Overlay]> {
    PossibleValuesParser::new(Overlay::NAMES.iter().chain(&["all"])).map(|name| {
        let position = Overlay::NAMES.iter().position(|known| known.eq_ignore_ascii_case(&name));
        position.map_or(Overlay::ALL, |position| &Overlay::ALL[position..=position])
    })
}

impl From<RenderError> for Stop {
    fn from(error: RenderError) -> Self {
        Self::BadInput(format!("error: {error}"))
    }
}

pub enum Source {
    Live(Box<Simulation>, Box<Player>),
    Log(Box<Replay>),
    #[cfg(feature = "window")]
    Served(Box<super::play::Remote>),
}

pub struct FrameSource {
    pub source: Source,
    /// The files that it reads.
    pub inputs: Vec<PathBuf>,
    /// Those since they were last taken.
    pub events: Vec<Event>,
    player: u8,
    overlays: Vec<Overlay>,
    /// In place of the scene's.
    camera: Option<(Transform, f32)>,
}

impl FrameSource {
    pub fn new(mut source: Source, options: &Options) -> Self {
        let tag = options.locale.as_deref();
        // The option's parser has checked the tag.
        let _ = match &mut source {
            Source::Live(simulation, _) => simulation.set_locale(tag).ok(),
            Source::Log(replay) => replay.session.engine.set_locale(tag).ok(),
            #[cfg(feature = "window")]
            Source::Served(remote) => remote.predictor.set_locale(tag).ok(),
        };
        match &mut source {
            Source::Live(simulation, _) => simulation.set_listener(Some(options.player).filter(|&player| player != 0)),
            Source::Log(replay) => {
                replay.session.engine.set_listener(Some(options.player).filter(|&player| player != 0))
            }
            #[cfg(feature = "window")]
            Source::Served(_) => {}
        }
        let overlays =
            Overlay::ALL.iter().copied().filter(|overlay| options.overlay.iter().any(|asked| asked.contains(overlay)));
        let camera = options.eye.map(|eye| (Transform::aimed(eye, options.look), options.fov.into()));
        Self {
            camera,
            source,
            inputs: Vec::new(),
            events: Vec::new(),
            player: options.player,
            overlays: overlays.collect(),
        }
    }

    /// Opens it and winds it on to tick `from`, unless it begins later.
    pub fn open(options: &Options, threads: usize, from: Tick) -> Result<Self, Stop> {
        let Options { source, script, load, player, .. } = options;
        let path = source.as_ref().expect("only --connect stands in for it");
        let mut inputs: Vec<_> = [path].into_iter().chain(script).chain(load).cloned().collect();
        if cuework_io::save::is_at(path) {
            return Err(Stop::BadInput(format!(
                "error: {} is a save\n = help: give its scene, and the save with --load",
                path.display()
            )));
        }
        let source = if !Log::is_at(path) {
            let mut simulation = Box::new(Simulation::open(path, threads)?);
            simulation.allow_state_loss(options.allow_state_loss);
            load.iter().try_for_each(|save| simulation.load(save))?;
            let script = read_script(script.as_deref())?;
            inputs.extend(overwrite::files_of(&simulation, path, &script));
            let player = Player::new(script, simulation.tick());
            Source::Live(simulation, Box::new(player))
        } else if script.is_none() && load.is_none() {
            let mut replay = Box::new(Replay::new(Log::open(path)?, Tuning::new(threads), from)?);
            // This takes no step, but does load the save that a log may begin with.
            replay.step(0, &mut Vec::new())?;
            Source::Log(replay)
        } else {
            let path = path.display();
            return Err(Stop::BadInput(format!(
                "error: {path} is a log, which has its own commands\n = help: leave out --script and --load"
            )));
        };
        let mut frames = Self { inputs, ..Self::new(source, options) };
        frames.wind(from)?;
        interrupt::check()?;
        if frames.tick() < from {
            return Err(Stop::BadInput(format!(
                "error: the log ends at tick {}\n = help: give an earlier tick",
                frames.tick()
            )));
        }
        if *player != 0 && frames.frame()?.viewer.is_none() {
            remark(format_args!("warning: player {player} controls nothing at tick {}", frames.tick()));
        }
        Ok(frames)
    }

    pub fn tick(&self) -> Tick {
        match &self.source {
            Source::Live(simulation, _) => simulation.tick(),
            Source::Log(replay) => replay.session.engine.tick(),
            #[cfg(feature = "window")]
            Source::Served(remote) => remote.predictor.simulation().tick(),
        }
    }

    /// Takes a step, unless the log has ended or a server keeps the time, and says whether it did.
    pub fn step(&mut self) -> Result<bool, Stop> {
        match &mut self.source {
            Source::Live(simulation, player) => {
                player.cue(simulation, |event| self.events.push(event));
                simulation.step()?;
                self.events.extend(simulation.events());
                Ok(true)
            }
            Source::Log(replay) => Ok(replay.step(Tick::MAX, &mut self.events)?),
            #[cfg(feature = "window")]
            Source::Served(_) => Ok(false),
        }
    }

    /// Steps as far as `tick` or the log's end. Of the events on the way, only the first failed commands are kept.
    pub fn wind(&mut self, tick: Tick) -> Result<(), Stop> {
        while self.tick() < tick && !interrupt::has_come() && self.step()? {
            self.events.retain(|event| event.kind.name() == "command_failed");
            self.events.truncate(MAX_FAILURES);
        }
        Ok(())
    }

    pub fn frame(&self) -> Result<DrawList, Error> {
        let mut frame = match &self.source {
            Source::Live(simulation, _) => simulation.engine().draw_list(self.player, &self.overlays)?,
            Source::Log(replay) => replay.session.engine.draw_list(self.player, &self.overlays)?,
            #[cfg(feature = "window")]
            Source::Served(remote) => remote.predictor.draw_list(&self.overlays)?,
        };
        if let Some(camera) = self.camera {
            frame.look_from(camera);
        }
        Ok(frame)
    }
}
