//! Simulations and their snapshots.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use crossbeam::queue::ArrayQueue;
use cuework::command::{Key, MouseButton, MouseMove, PadAxis, PadButton, PadConnected, Raycast, Scroll};
use cuework::{Command, Error, NodeId, Reply, TextId};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyMemoryView, PyTuple};

use crate::buffers::{Array, FLOAT, GLYPH, Poses, SHAPE, Spares};
use crate::convert::{InvalidError, raise, to_command, to_python};
use crate::events::{Event, Hit};
use crate::frame::ViewportParts;
use crate::scene::{IS_READING, Scene};

/// A simulation between two steps, in memory.
#[pyclass(frozen, module = "cuework")]
pub struct Snapshot(cuework::Snapshot);

#[pymethods]
impl Snapshot {
    /// The number of steps that had been taken.
    #[getter]
    fn tick(&self) -> u64 {
        self.0.tick()
    }
}

/// One running world.
#[pyclass(frozen, subclass, module = "cuework._native")]
pub struct Simulation {
    /// Nothing once it has been closed.
    world: Mutex<Option<cuework::Simulation>>,
    /// Apart from the world, so that submitting and mixing never wait for a step.
    handles: Mutex<Option<(cuework::Handle, cuework::MixHandle)>>,
    /// The events that entities have been told of, and the host has yet to take.
    seen: Mutex<Vec<cuework::Event>>,
    spares: Spares,
}

fn closed() -> PyErr {
    InvalidError::new_err("the simulation has been closed; make another")
}

fn living(world: &cuework::Simulation, node: u32) -> Result<NodeId, Error> {
    let stale = || Error::Invalid(format!("there is no node {node}; it is gone, or never was"));
    world.node_name(NodeId(node)).map(|_| NodeId(node)).ok_or_else(stale)
}

fn frame(world: &cuework::Simulation, text: u32) -> Result<cuework::TextFrame<'_>, Error> {
    world.text(TextId(text)).ok_or_else(|| Error::Invalid(format!("there is no text {text}; ask `Scene.text_id`")))
}

impl Simulation {
    /// The lock is only ever taken without the GIL, since whoever has it may need the GIL for the asset reader.
    fn locked<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Option<cuework::Simulation>) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        if IS_READING.get() {
            return Err(InvalidError::new_err("an asset reader cannot use a simulation; call after it has returned"));
        }
        py.detach(|| work(&mut self.world.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut cuework::Simulation) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        self.locked(py, |world| work(world.as_mut().ok_or_else(closed)?).map_err(raise))
    }

    fn handles(&self) -> PyResult<(cuework::Handle, cuework::MixHandle)> {
        self.handles.lock().unwrap_or_else(PoisonError::into_inner).clone().ok_or_else(closed)
    }

    fn queue(&self, command: impl Into<Command>) -> PyResult<()> {
        self.handles().map(|(intake, _)| intake.submit(command))
    }

    fn take_events(&self, py: Python<'_>) -> PyResult<Vec<cuework::Event>> {
        self.with(py, |world| {
            Ok(self.seen.lock().unwrap_or_else(PoisonError::into_inner).drain(..).chain(world.events()).collect())
        })
    }
}

#[pymethods]
impl Simulation {
    #[new]
    #[pyo3(signature = (scene, threads = 1))]
    fn new(py: Python<'_>, scene: &Scene, threads: usize) -> Self {
        let world = py.detach(|| cuework::Simulation::new(&scene.0, threads));
        Self {
            handles: Mutex::new(Some((world.handle(), world.mix_handle()))),
            seen: Mutex::default(),
            world: Mutex::new(Some(world)),
            spares: Arc::new(ArrayQueue::new(2)),
        }
    }

    /// Finishes its log and ends its threads. Closing it again does nothing.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.locked(py, |world| {
            self.handles.lock().unwrap_or_else(PoisonError::into_inner).take();
            world.take().map_or(Ok(()), |mut world| world.stop_recording().map_err(raise))
        })
    }

    fn __enter__(own: Py<Self>) -> Py<Self> {
        own
    }

    #[pyo3(signature = (*args))]
    fn __exit__(&self, args: &Bound<'_, PyTuple>) -> PyResult<()> {
        self.close(args.py())
    }

    /// The scene that it runs now.
    #[getter]
    fn scene(&self, py: Python<'_>) -> PyResult<Scene> {
        self.with(py, |world| Ok(Scene(world.scene())))
    }

    /// The number of steps taken.
    #[getter]
    fn tick(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |world| Ok(world.tick()))
    }

    /// Queues a command for the next step, from any thread and without waiting.
    fn submit(&self, command: &Bound<'_, PyAny>) -> PyResult<()> {
        self.queue(to_command(command)?)
    }

    /// Submits `key`, with SDL's name for it.
    #[pyo3(signature = (key, pressed, player = 0))]
    fn key(&self, key: &str, pressed: bool, player: i64) -> PyResult<()> {
        self.queue(Key::new(key, pressed).player(player))
    }

    /// Submits `mouse_button`.
    #[pyo3(signature = (button, pressed, player = 0))]
    fn mouse_button(&self, button: &str, pressed: bool, player: i64) -> PyResult<()> {
        self.queue(MouseButton::new(button, pressed).player(player))
    }

    /// Submits `mouse_move`, in pixels with y down.
    #[pyo3(signature = (x, y, player = 0))]
    fn mouse_move(&self, x: f32, y: f32, player: i64) -> PyResult<()> {
        self.queue(MouseMove::new([x, y]).player(player))
    }

    /// Submits `scroll`.
    #[pyo3(signature = (notches, player = 0))]
    fn scroll(&self, notches: f64, player: i64) -> PyResult<()> {
        self.queue(Scroll::new(notches).player(player))
    }

    /// Submits `pad_connected`.
    #[pyo3(signature = (connected, pad = 0, player = 0))]
    fn pad_connected(&self, connected: bool, pad: i64, player: i64) -> PyResult<()> {
        self.queue(PadConnected::new(connected).pad(pad).player(player))
    }

    /// Submits `pad_button`, with SDL's name for it.
    #[pyo3(signature = (button, pressed, pad = 0, player = 0))]
    fn pad_button(&self, button: &str, pressed: bool, pad: i64, player: i64) -> PyResult<()> {
        self.queue(PadButton::new(button, pressed).pad(pad).player(player))
    }

    /// Submits `pad_axis`, with SDL's name for it.
    #[pyo3(signature = (axis, value, pad = 0, player = 0))]
    fn pad_axis(&self, axis: &str, value: f64, pad: i64, player: i64) -> PyResult<()> {
        self.queue(PadAxis::new(axis, value).pad(pad).player(player))
    }

    /// The first collider that a ray meets, if any.
    #[pyo3(signature = (origin, direction, max_distance = None, *, triggers = false, channel = None, ignore = None))]
    #[allow(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn raycast(
        &self,
        py: Python<'_>,
        origin: [f32; 3],
        direction: [f32; 3],
        max_distance: Option<f64>,
        triggers: bool,
        channel: Option<&str>,
        ignore: Option<&str>,
    ) -> PyResult<Option<Hit>> {
        let mut ray = Raycast::new(origin, direction).triggers(triggers);
        (ray.max_distance, ray.channel, ray.ignore) = (max_distance, channel.map(Into::into), ignore.map(Into::into));
        self.with(py, |world| Ok(if let Reply::Ray(met) = world.read(ray)? { Some(met.into()) } else { None }))
    }

    /// Takes one step.
    fn step(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, cuework::Simulation::step)
    }

    /// Takes as many steps as `dt` seconds cover, and gives the share of a step that is left over, for `poses`.
    #[pyo3(signature = (dt, max_steps = 8))]
    fn advance(&self, py: Python<'_>, dt: f64, max_steps: u32) -> PyResult<f32> {
        self.with(py, |world| world.advance(dt, max_steps))
    }

    /// Whether nothing but loops would go on moving without another command.
    fn is_settled(&self, py: Python<'_>) -> PyResult<bool> {
        self.with(py, |world| Ok(world.is_settled()))
    }

    /// Takes the events since the last call.
    fn events<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.take_events(py)?)
    }

    /// Takes the same events as plain fields.
    fn typed_events(&self, py: Python<'_>) -> PyResult<Vec<Event>> {
        Ok(self.take_events(py)?.into_iter().map(Event::from).collect())
    }

    /// The events since this was last called, which stay for the host to take.
    fn _see_events<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let events = self.with(py, |world| {
            let events: Vec<_> = world.events().collect();
            self.seen.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(&events);
            Ok(events)
        })?;
        to_python(py, &events)
    }

    fn _object_of(&self, py: Python<'_>, player: u8) -> PyResult<Option<String>> {
        self.with(py, |world| Ok(world.object_of(player).map(ToString::to_string)))
    }

    fn _persists(&self, py: Python<'_>, object: &str) -> PyResult<bool> {
        self.with(py, |world| Ok(world.persists(object)))
    }

    fn _pass_time(&self, py: Python<'_>, dt: f64, max_steps: u32) -> PyResult<f32> {
        self.with(py, |world| world.pass_time(dt, max_steps))
    }

    fn _is_step_due(&self, py: Python<'_>) -> PyResult<bool> {
        self.with(py, |world| Ok(world.is_step_due()))
    }

    fn _frame(&self, py: Python<'_>, alpha: f32, viewport: ViewportParts) -> PyResult<Vec<(&'static str, Vec<u8>)>> {
        self.with(py, |world| Ok(crate::frame::lists(world.frame(alpha, &crate::frame::viewport(viewport)?)?)))
    }

    /// Turns `action_tick` events on or off for the objects whose names fit `objects`.
    #[pyo3(signature = (objects, on = true))]
    fn subscribe_action_ticks(&self, py: Python<'_>, objects: &str, on: bool) -> PyResult<()> {
        self.with(py, |world| {
            world.subscribe_action_ticks(objects, on);
            Ok(())
        })
    }

    /// Has texts, labels and hints given in the language nearest to a tag such as `de-AT`, or with `None` in the default.
    fn set_locale(&self, py: Python<'_>, tag: Option<&str>) -> PyResult<()> {
        self.with(py, |world| world.set_locale(tag))
    }

    /// Answers a `query`, `evaluate`, `raycast`, `shape_cast`, `overlap` or `find_path` at once.
    fn read<'py>(&self, py: Python<'py>, query: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let query = to_command(query)?;
        to_python(py, &self.with(py, |world| world.read(query))?)
    }

    /// The world poses of the nodes that changed since the last call, blended from the tick before (0) to this one (1).
    #[pyo3(signature = (alpha = 1.0))]
    fn poses(&self, py: Python<'_>, alpha: f32) -> PyResult<Poses> {
        let mut poses = self.spares.pop().unwrap_or_default();
        self.with(py, |world| {
            world.poses_into(alpha, &mut poses);
            Ok(Poses::new(poses, self.spares.clone()))
        })
    }

    /// The id that an object's node has in poses.
    #[pyo3(signature = (object, node = "Root"))]
    fn node_id(&self, py: Python<'_>, object: &str, node: &str) -> PyResult<Option<u32>> {
        self.with(py, |world| Ok(world.node_id(object, node).map(|id| id.0)))
    }

    /// The names of a node's object and of the node, while it exists.
    fn node_name(&self, py: Python<'_>, id: u32) -> PyResult<Option<(String, String)>> {
        self.with(py, |world| {
            Ok(world.node_name(NodeId(id)).map(|(object, node)| (object.to_string(), node.to_string())))
        })
    }

    /// A matrix for each joint of a node's glTF mesh, indexed by joint, column and row.
    #[pyo3(signature = (id, alpha = 1.0))]
    fn joints<'py>(&self, py: Python<'py>, id: u32, alpha: f32) -> PyResult<Bound<'py, PyMemoryView>> {
        self.with(py, |world| Ok(Array::new(world.joints(living(world, id)?, alpha), FLOAT, &[4, 4])))?.view(py)
    }

    /// That mesh's morph weights.
    fn morphs<'py>(&self, py: Python<'py>, id: u32) -> PyResult<Bound<'py, PyMemoryView>> {
        self.with(py, |world| Ok(Array::new(world.morphs(living(world, id)?), FLOAT, &[])))?.view(py)
    }

    /// That mesh's vertices in the node's space: morphed, skinned and bulged.
    fn vertices<'py>(&self, py: Python<'py>, id: u32) -> PyResult<Bound<'py, PyMemoryView>> {
        self.with(py, |world| Ok(Array::new(&world.vertices(living(world, id)?), FLOAT, &[3])))?.view(py)
    }

    /// A text's glyphs as they stand in this tick, as records.
    fn glyphs<'py>(&self, py: Python<'py>, id: u32) -> PyResult<Bound<'py, PyMemoryView>> {
        self.with(py, |world| Ok(Array::new(frame(world, id)?.glyphs, GLYPH, &[])))?.view(py)
    }

    /// The outlines that draw them, as records.
    fn glyph_shapes<'py>(&self, py: Python<'py>, id: u32) -> PyResult<Bound<'py, PyMemoryView>> {
        self.with(py, |world| Ok(Array::new(frame(world, id)?.shapes, SHAPE, &[])))?.view(py)
    }

    /// The voices that are playing.
    fn voices<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.with(py, |world| Ok(world.voices()))?)
    }

    /// Fills a buffer of 32-bit floats with the sound of the steps since the last call, and gives the number of samples.
    fn mix(&self, py: Python<'_>, buffer: &Bound<'_, PyAny>) -> PyResult<usize> {
        let buffer = PyBuffer::<f32>::get(buffer).ok().filter(|buffer| !buffer.readonly());
        let buffer = buffer.ok_or_else(|| {
            InvalidError::new_err("`mix` fills a writable buffer of 32-bit floats, such as `array('f')`")
        })?;
        let mut samples = vec![0.0; buffer.item_count()];
        let (_, mixer) = self.handles()?;
        let count = py.detach(|| mixer.mix(&mut samples));
        buffer.copy_from_slice(py, &samples).map(|()| count)
    }

    /// A hash of all state that can affect a later step.
    fn hash(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |world| Ok(world.hash()))
    }

    /// Copies the state, without the commands that are queued.
    fn snapshot(&self, py: Python<'_>) -> PyResult<Snapshot> {
        self.with(py, |world| world.snapshot().map(Snapshot))
    }

    /// Goes back, or on, to a snapshot. Steps that are taken again give only new and `retracted` events.
    fn restore(&self, py: Python<'_>, snapshot: &Snapshot) -> PyResult<()> {
        self.with(py, |world| world.restore(&snapshot.0))
    }

    /// Makes a restore a retry: the steps to come give all their events and sound, and retract none.
    fn forget_future(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |world| {
            world.forget_future();
            Ok(())
        })
    }

    /// Writes a save to the file `slot`.
    fn save(&self, py: Python<'_>, slot: PathBuf) -> PyResult<()> {
        self.with(py, |world| world.save(slot))
    }

    /// Resumes from the save in the file `slot`, also in a scene that has changed since.
    fn load(&self, py: Python<'_>, slot: PathBuf) -> PyResult<()> {
        self.with(py, |world| world.load(slot))
    }

    /// What `save` would write.
    fn save_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.with(py, |world| world.save_bytes())
    }

    /// The same as `load`, from memory.
    fn load_bytes(&self, py: Python<'_>, save: PyBackedBytes) -> PyResult<()> {
        self.with(py, |world| world.load_bytes(&save))
    }

    /// Lets loads drop most of a save, as that of another level. By default they refuse to.
    #[pyo3(signature = (on = true))]
    fn allow_state_loss(&self, py: Python<'_>, on: bool) -> PyResult<()> {
        self.with(py, |world| {
            world.allow_state_loss(on);
            Ok(())
        })
    }

    /// Swaps in an edited scene, and carries the state over by name.
    fn reload_scene(&self, py: Python<'_>, scene: &Scene) -> PyResult<()> {
        self.with(py, |world| world.reload_scene(&scene.0))
    }

    /// Logs everything from now on to `path`, for `cuework replay`.
    fn record(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.with(py, |world| world.record(path))
    }

    /// Serves the tracing dashboard at a loopback address, and gives its URL.
    #[pyo3(signature = (address = "127.0.0.1:0"))]
    fn dashboard(&self, py: Python<'_>, address: &str) -> PyResult<String> {
        self.with(py, |world| world.dashboard(address))
    }

    /// Ends the dashboard, with its threads and its history.
    fn close_dashboard(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |world| {
            world.close_dashboard();
            Ok(())
        })
    }

    /// Finishes the log and waits for the disk.
    fn stop_recording(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, cuework::Simulation::stop_recording)
    }
}
