//! The node that runs a scene and shows it.

use cuework::command::ReleaseInput;
use cuework::frame::{FrameInfo, Overlay, Viewport};
use cuework::net::{Certainty, Options, Predictor};
use cuework::{Error, EventKind, Simulation};
use godot::classes::node::InternalMode;
use godot::classes::notify::Node3DNotification;
use godot::classes::{Engine, INode3D, InputEvent};
use godot::global::Error as Code;
use godot::prelude::*;

use crate::canvas::Canvas;
use crate::convert::from_json;
use crate::placements::Placements;
use crate::runner::Runner;
use crate::sound::Sound;
use crate::stand_ins::{Scenes, StandIns};
use crate::{files, input, signals};

/// The most steps in one frame. Time beyond those is dropped.
const MAX_STEPS: u32 = 8;

/// Runs a Cuework scene, or predicts a served one, and shows it.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct CueworkWorld {
    /// The scene file, which is opened when the node is ready.
    #[export(file = "*.toml,*.json")]
    #[var(set)]
    cuework_scene: GString,
    /// Your own scenes, by the names of the objects or prefabs that they stand for. Set it before the world is opened.
    #[export]
    stand_ins: Scenes,
    /// Whose input, camera, prompt and ears these are.
    #[export]
    player: u8,
    /// Whether it steps by the clock. If not, call step().
    #[export]
    #[init(val = true)]
    running: bool,
    /// Whether the keys, mouse and pads that nothing else has handled are passed on.
    #[export]
    #[init(val = true)]
    passes_input: bool,
    /// Whether it draws the crosshair and the prompt.
    #[export]
    #[init(val = true)]
    shows_prompt: bool,
    /// Where its sound goes.
    #[export]
    #[init(val = "Master".into())]
    audio_bus: StringName,
    /// Threads to step on, from the next open(). 0 is one for each core.
    #[export]
    #[init(val = 1)]
    threads: u8,
    /// What to draw debug lines for.
    #[export(flags = (
        Bounds, Points, ViewCone, LineOfSight, Gates, Tags, Colliders, Constraints, Navmesh, Skeleton, Paths, Ghosts,
        Zones, Senses, Routes
    ))]
    overlays: u32,
    pub(crate) runner: Option<Runner>,
    pub(crate) last_error: String,
    pub(crate) instances: StandIns,
    /// They are there from when the node is ready.
    pub(crate) outputs: Option<(Canvas, Sound)>,
    /// What the scene's files, and the nodes that are placed here, have wrong with them.
    warnings: [Vec<String>; 2],
    /// Counts the worlds that it has run, so that one which a handler has ended gives no more signals.
    generation: u64,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for CueworkWorld {
    fn ready(&mut self) {
        if self.outputs.is_none() {
            let (canvas, sound) = (Canvas::new(), Sound::new());
            self.base_mut().add_child_ex(&canvas.root).internal(InternalMode::BACK).done();
            self.base_mut().add_child_ex(&sound.player).internal(InternalMode::BACK).done();
            self.outputs = Some((canvas, sound));
        }
        if self.runner.is_none() {
            self.reopen();
        }
        self.make_stand_ins();
    }

    fn exit_tree(&mut self) {
        if let Some((canvas, sound)) = &mut self.outputs {
            sound.player.stop();
            canvas.withdraw();
        }
    }

    fn process(&mut self, seconds: f64) {
        let outcome = self.advance(seconds).and_then(|alpha| self.show(alpha));
        if outcome.is_err() {
            // It would fail again in every frame.
            self.running = false;
            self.runner.take_if(|runner| matches!(runner, Runner::Served(_)));
            self.report(outcome);
            let message = self.last_error.to_variant();
            self.base_mut().emit_signal("failed", &[message]);
        }
    }

    fn unhandled_input(&mut self, event: Gd<InputEvent>) {
        let player = self.own_player();
        let runner = self.runner.as_mut().filter(|_| self.passes_input && !is_editor());
        if let Some((runner, command)) = runner.zip(input::command(event, player)) {
            runner.submit(command);
        }
    }

    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            // Its files may have been edited meanwhile.
            Node3DNotification::APPLICATION_FOCUS_IN if is_editor() => self.reopen(),
            // The releases will not be heard of.
            Node3DNotification::APPLICATION_FOCUS_OUT | Node3DNotification::PAUSED
                if self.passes_input && !is_editor() =>
            {
                let release = ReleaseInput::new().player(self.own_player());
                if let Some(runner) = &mut self.runner {
                    runner.submit(release.into());
                }
            }
            // By then a new scene has its path.
            Node3DNotification::EDITOR_POST_SAVE => _ = self.base_mut().call_deferred("write_placements", &[]),
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

fn is_editor() -> bool {
    Engine::singleton().is_editor_hint()
}

#[godot_api]
impl CueworkWorld {
    /// Every event, as the dictionary that its JSON gives. On a server it has a "certainty" too.
    #[signal]
    fn event(event: VarDictionary);
    /// A step is about to be taken, so commands go into it.
    #[signal]
    fn stepping();
    /// A step has been taken, and its events have been given.
    #[signal]
    fn stepped();
    /// A welcome, a refusal, an answer or news of a player, from the server.
    #[signal]
    fn server_message(message: VarDictionary);
    /// A step has failed, or the server is gone for good. The world has stopped running.
    #[signal]
    fn failed(message: GString);
    #[signal]
    fn action_started(object: GString, group: GString);
    #[signal]
    fn action_completed(object: GString, group: GString);
    #[signal]
    fn action_stopped(object: GString, group: GString);
    #[signal]
    fn action_rejected(object: GString, group: GString, hint: GString);
    #[signal]
    fn keyframe_reached(object: GString, group: GString, state: GString);
    #[signal]
    fn collision_enter(object: GString, other: GString);
    #[signal]
    fn collision_exit(object: GString, other: GString);
    #[signal]
    fn zone_entered(object: GString, other: GString);
    #[signal]
    fn zone_left(object: GString, other: GString);
    #[signal]
    fn focus_changed(object: GString, target: GString);
    #[signal]
    fn var_changed(object: GString, name: GString, value: Variant);
    #[signal]
    fn text_event(object: GString, name: GString);
    #[signal]
    fn clip_event(object: GString, name: GString);
    #[signal]
    fn spawned(object: GString, prefab: GString);
    #[signal]
    fn despawned(object: GString);
    #[signal]
    fn level_changed(level: GString);
    #[signal]
    fn command_failed(cmd: GString, message: GString);

    /// Not for games to call. By way of this, Godot keeps the instance's script from freeing this node meanwhile.
    #[func(gd_self)]
    fn _tell(_this: Gd<Self>, mut instance: Gd<Node3D>, event: Variant) {
        instance.call("_cuework_event", &[event]);
    }

    #[func]
    fn set_cuework_scene(&mut self, path: GString) {
        self.cuework_scene = path;
        if self.outputs.is_some() {
            self.reopen();
        }
    }

    /// Runs a scene file from tick 0. If it has errors, what was running goes on.
    #[func]
    fn open(&mut self, path: GString) -> Code {
        let opened = self.start(&path);
        if opened.is_ok() {
            self.cuework_scene = path;
        }
        self.report(opened)
    }

    /// Joins a served world at "HOST:PORT/WORLD" as `player`, and predicts it. It waits for up to ten seconds.
    #[func]
    fn connect_to_server(&mut self, address: GString, #[opt(default = "")] token: GString) -> Code {
        let options = (!token.is_empty())
            .then(|| token.to_string())
            .iter()
            .fold(Options::new(), |options, token| options.token(token));
        let served = Predictor::connect(&address.to_string(), &options, self.player, self.threads.into());
        let served = served.map(|served| self.replace(Some(Runner::Served(Box::new(served)))));
        self.report(served)
    }

    /// Ends the world, with its log, and takes away all that it shows.
    #[func]
    fn close(&mut self) {
        self.replace(None);
    }

    /// Takes one step, whether or not it is running.
    #[func]
    fn step(&mut self) -> Code {
        let stepped = self.take_step();
        self.report(stepped)
    }

    /// What is wrong with the scene's files and with the nodes that are placed here. The editor shows the same on the node.
    #[func]
    fn get_warnings(&self) -> PackedStringArray {
        self.warnings.iter().flatten().map(GString::from).collect()
    }

    /// Writes the CueworkPrefabs and StaticBody3Ds under it beside the scene file. The editor calls it on saving.
    #[func]
    fn write_placements(&mut self) {
        let (path, node) = (files::resolve(&self.cuework_scene), self.base().clone());
        if path.is_empty() {
            return;
        }
        let placements = Placements::under(&node, path.get_file().get_basename().to_string());
        let source = node.get_owner().unwrap_or(node.upcast()).get_scene_file_path().to_string();
        let problems = match placements.problems.is_empty() {
            true => Vec::from_iter(placements.write(files::native(&path.get_base_dir()).as_ref(), &source).err()),
            false => placements.problems.clone(),
        };
        self.warnings[1] = problems;
        self.reopen();
        let scene = self.runner.as_ref().map(|runner| runner.shown().scene());
        let file = placements.file();
        if !placements.is_empty() && scene.is_some_and(|scene| scene.files().all(|known| known != file)) {
            self.warnings[1].push(format!("{path} leaves out what is placed here; add \"{file}\" to its `include`"));
        }
        self.base_mut().update_configuration_warnings();
    }
}

impl CueworkWorld {
    fn own_player(&self) -> u8 {
        match &self.runner {
            Some(Runner::Served(served)) => served.player().unwrap_or(self.player),
            _ => self.player,
        }
    }

    pub(crate) fn runner(&mut self) -> Result<&mut Runner, Error> {
        self.runner
            .as_mut()
            .ok_or_else(|| Error::Invalid("no world is open; set `cuework_scene`, or call open()".to_owned()))
    }

    /// Gives the code of an outcome, and tells of an error as Godot does.
    pub(crate) fn report(&mut self, outcome: Result<(), Error>) -> Code {
        let Err(error) = outcome else { return Code::OK };
        self.last_error = error.to_string();
        godot_error!("{error}");
        match error {
            Error::Scene { .. } => Code::ERR_PARSE_ERROR,
            Error::File(_) => Code::ERR_FILE_CANT_OPEN,
            Error::Invalid(_) => Code::ERR_INVALID_PARAMETER,
            Error::Network(_) => Code::ERR_CANT_CONNECT,
            _ => Code::FAILED,
        }
    }

    fn replace(&mut self, runner: Option<Runner>) {
        self.generation += 1;
        if let Some(mut old) = std::mem::replace(&mut self.runner, runner) {
            self.report(old.confirmed().stop_recording());
        }
        self.instances.clear();
        if let Some((canvas, _)) = &mut self.outputs {
            canvas.clear();
        }
    }

    fn start(&mut self, path: &GString) -> Result<(), Error> {
        let scene = files::open(path);
        self.warnings[0] = match &scene {
            Ok(scene) => scene.warnings().iter().map(ToString::to_string).collect(),
            Err(Error::Scene { faults, .. }) => faults.iter().map(ToString::to_string).collect(),
            Err(error) => vec![error.to_string()],
        };
        self.base_mut().update_configuration_warnings();
        self.replace(Some(Runner::Own(Box::new(Simulation::new(&scene?, self.threads.into())))));
        Ok(())
    }

    fn reopen(&mut self) {
        if self.cuework_scene.is_empty() {
            return;
        }
        let opened = self.start(&self.cuework_scene.clone());
        // In the editor the node shows the errors.
        if !is_editor() {
            self.report(opened);
        } else if opened.is_err() {
            self.replace(None);
        }
    }

    /// A handler may do anything to the world, so it is looked up again after each signal.
    fn take_step(&mut self) -> Result<(), Error> {
        self.runner()?.own()?;
        self.base_mut().emit_signal("stepping", &[]);
        let listener = Some(self.player).filter(|&player| player != 0);
        let Some(Runner::Own(own)) = &mut self.runner else { return Ok(()) };
        own.set_listener(listener);
        let stepped = own.step();
        self.emit_events();
        self.base_mut().emit_signal("stepped", &[]);
        stepped
    }

    /// Takes the steps that are due, and gives the share of a step that is left over.
    fn advance(&mut self, seconds: f64) -> Result<f32, Error> {
        match &mut self.runner {
            Some(Runner::Own(own)) if self.running && !is_editor() => {
                let alpha = own.pass_time(seconds, MAX_STEPS)?;
                while self.running && matches!(&self.runner, Some(Runner::Own(own)) if own.is_step_due()) {
                    self.take_step()?;
                }
                Ok(alpha)
            }
            Some(Runner::Served(served)) => {
                let alpha = served.update()?;
                for message in Vec::from_iter(served.messages()) {
                    self.base_mut().emit_signal("server_message", &[from_json(&serde_json::json!(message))]);
                }
                self.emit_events();
                Ok(alpha)
            }
            _ => Ok(1.0),
        }
    }

    /// Brings them up to date before the next frame, so that handlers find them.
    fn make_stand_ins(&mut self) {
        if !self.stand_ins.is_empty() {
            let shown = self.show(1.0);
            self.report(shown);
        }
    }

    fn emit_events(&mut self) {
        let events = self.runner.as_mut().map(Runner::events).unwrap_or_default();
        let is_heard = !events.is_empty() && self.base().has_connections("event");
        let changes_objects = |kind: &EventKind| {
            matches!(kind, EventKind::Spawned { .. } | EventKind::Despawned { .. } | EventKind::LevelChanged { .. })
        };
        if events.iter().any(|(_, event)| changes_objects(&event.kind)) {
            self.make_stand_ins();
        }
        let generation = self.generation;
        // A large world gives hundreds of events in a step, mostly of kinds that nothing is connected to.
        let mut unheard = Vec::new();
        for (certainty, event) in events {
            if self.generation != generation {
                break;
            }
            let is_news = certainty.is_none_or(|certainty| certainty == Certainty::Predicted);
            let kind = event.kind.name();
            if is_news && !unheard.contains(&kind) {
                match signals::arguments(&event.kind).filter(|_| self.base().has_connections(kind)) {
                    Some(arguments) => {
                        self.base_mut().emit_signal(kind, &arguments);
                        // Its handler may have connected to others, as by `await`.
                        unheard.clear();
                    }
                    None => unheard.push(kind),
                }
            }
            let instance = self.instances.hearer(&event.kind);
            if let Some(instance) = instance.filter(|instance| instance.has_method("_cuework_event")) {
                self.base_mut().call("_tell", &[instance.to_variant(), signals::dictionary(certainty, &event)]);
                unheard.clear();
            }
            if is_heard {
                self.base_mut().emit_signal("event", &[signals::dictionary(certainty, &event)]);
                unheard.clear();
            }
        }
    }

    fn show(&mut self, alpha: f32) -> Result<(), Error> {
        if !self.base().is_inside_tree() {
            return Ok(());
        }
        let origin = self.base().get_global_transform();
        let (Some(runner), Some((canvas, sound))) = (&mut self.runner, &mut self.outputs) else { return Ok(()) };
        let Some(mut viewport): Option<Viewport> = canvas.viewport(is_editor()) else { return Ok(()) };
        viewport.player = self.player;
        viewport
            .overlays
            .extend((0..).zip(Overlay::ALL).filter(|(bit, _)| self.overlays >> bit & 1 == 1).map(|(_, own)| own));
        let frame = runner.frame(alpha, &viewport)?;
        canvas.apply(frame, self.shows_prompt);
        let is_reset = frame.info.flags & FrameInfo::RESET != 0;
        let poses = if self.stand_ins.is_empty() { Vec::new() } else { frame.poses.clone() };
        sound.play(runner.shown(), &self.audio_bus);
        let arrivals = self.instances.follow((&poses, is_reset), (runner.shown(), &self.stand_ins), origin);
        canvas.cover(&poses, &arrivals.covered);
        for instance in arrivals.instances {
            // By way of `call`, Godot keeps the instance's script from freeing this node meanwhile.
            self.base_mut().call("add_child", &[instance.to_variant()]);
        }
        Ok(())
    }
}
