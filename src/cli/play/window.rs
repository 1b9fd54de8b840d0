//! The window's events, and the loop that feeds the render actor.

use std::sync::Arc;
use std::time::Duration;

use cuework_render::{RenderHandle, Shot, SurfaceKeeper, WindowScreen};
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalPosition};
use winit::event::{DeviceEvent, DeviceId, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{CursorGrabMode, Window, WindowId};

use super::devices::Devices;
use super::orbit::Orbit;
use super::show::Show;
use super::{Arguments, guarded, no_window};
use crate::cli::frames::FrameSource;
use crate::cli::{Outcome, Stop, interrupt};

/// Between two looks at the clock and the pads.
const POLL: Duration = Duration::from_millis(2);
/// Pixels of a touchpad's scrolling that count as a notch of a wheel.
const NOTCH: f64 = 40.0;

pub struct App<'a> {
    arguments: &'a Arguments,
    /// Until the window opens.
    frames: Option<FrameSource>,
    open: Option<Open>,
    pub outcome: Outcome,
}

struct Open {
    renderer: RenderHandle,
    surfaces: SurfaceKeeper,
    window: Arc<Window>,
    show: Show,
    devices: Devices,
    orbit: Orbit,
    title: String,
    /// Whether the game has the mouse, which it takes on a click and gives back on Escape.
    has_mouse: bool,
    /// Whether the system holds the pointer still. Else it is put back after each move: X11 reports a confined one's moves twice.
    is_locked: bool,
    is_dragging: bool,
    holds_control: bool,
}

impl<'a> App<'a> {
    pub fn new(arguments: &'a Arguments, frames: FrameSource) -> Self {
        interrupt::defer();
        Self { arguments, frames: Some(frames), open: None, outcome: Ok(()) }
    }

    fn settle(&mut self, events: &ActiveEventLoop, outcome: Outcome) {
        if outcome.is_err() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl Open {
    fn new(arguments: &Arguments, frames: FrameSource, events: &ActiveEventLoop) -> Result<Self, Stop> {
        let size @ [width, height] = arguments.frames.size;
        let attributes =
            Window::default_attributes().with_title("Cuework").with_inner_size(LogicalSize::new(width, height));
        let window = Arc::new(guarded(|| events.create_window(attributes))?);
        let (screen, surfaces) = WindowScreen::new(window.clone())?;
        let renderer = RenderHandle::start(screen).map_err(no_window)?;
        let (devices, show) = (Devices::new(arguments.frames.player), Show::begin(arguments, frames)?);
        let orbit = Orbit::new(&show.latest[1], size);
        Ok(Self {
            renderer,
            surfaces,
            window,
            show,
            devices,
            orbit,
            title: String::new(),
            has_mouse: false,
            is_locked: false,
            is_dragging: false,
            holds_control: false,
        })
    }

    /// Whether the mouse is for the game rather than for the orbit.
    fn is_played(&self) -> bool {
        !self.show.is_log()
            && (self.show.latest[1].camera.is_some()
                || self.show.latest[1].scene.templates.iter().any(|template| template.is_controlled))
    }

    fn take_mouse(&mut self, take: bool) {
        self.is_locked =
            self.window.set_cursor_grab(if take { CursorGrabMode::Locked } else { CursorGrabMode::None }).is_ok();
        self.window.set_cursor_visible(!take);
        self.has_mouse = take;
    }

    fn handle(&mut self, event: WindowEvent, events: &ActiveEventLoop) {
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::ModifiersChanged(modifiers) => self.holds_control = modifiers.state().control_key(),
            WindowEvent::Focused(false) => {
                self.take_mouse(false);
                self.devices.release_all();
            }
            WindowEvent::KeyboardInput { event, .. } if !event.repeat => {
                let (PhysicalKey::Code(code), is_down) = (event.physical_key, event.state.is_pressed()) else { return };
                match code {
                    KeyCode::KeyQ if is_down && self.holds_control => return events.exit(),
                    KeyCode::Escape if is_down => self.take_mouse(false),
                    KeyCode::Space if is_down && self.show.is_log() => self.show.is_paused ^= true,
                    _ => {}
                }
                self.devices.key(code, is_down);
            }
            WindowEvent::MouseInput { state, .. } if state.is_pressed() && self.is_played() && !self.has_mouse => {
                self.take_mouse(true)
            }
            WindowEvent::MouseInput { state, button, .. } => {
                self.is_dragging = state.is_pressed();
                self.devices.button(button, state.is_pressed());
            }
            WindowEvent::MouseWheel { delta, .. } => {
                let notches = match delta {
                    MouseScrollDelta::LineDelta(_, notches) => notches.into(),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / NOTCH,
                };
                self.orbit.zoom(notches as f32);
                self.devices.scroll(notches);
            }
            _ => {}
        }
    }

    fn finish(mut self) -> Outcome {
        // A server's world goes on, and its player would walk for ever.
        self.devices.release_all();
        self.devices.take().for_each(|command| self.show.submit(command));
        self.show.finish()
    }

    fn turn(&mut self) -> Outcome {
        self.renderer.check()?;
        self.surfaces.tend()?;
        self.devices.take().for_each(|command| self.show.submit(command));
        let (has_stepped, size) = (self.show.advance()?, <[u32; 2]>::from(self.window.inner_size()));
        if (has_stepped || self.renderer.is_ready()) && !size.contains(&0) {
            let frame = self.show.frame();
            let camera = frame.camera.or(Some(self.orbit.camera));
            self.renderer.feed(frame, Shot { size, camera, density: self.window.scale_factor() as f32 });
        }
        let hint = match (self.show.is_log(), self.show.has_ended, self.show.is_paused) {
            (true, true, _) => "the log has ended",
            (true, _, true) => "paused; Space goes on",
            (true, ..) => "Space pauses",
            _ if matches!(self.show.link(), Some((_, false))) => "waiting for the server",
            _ if self.has_mouse => "Escape frees the mouse",
            _ if self.is_played() => "click to take the mouse",
            _ => "drag to look around",
        };
        // To the nearest 10 ms, so that the title keeps still.
        let ping =
            self.show.link().map(|(figures, _)| format!("; ping {} ms", (figures.ping.as_millis() + 5) / 10 * 10));
        let hint = hint.to_owned() + &ping.unwrap_or_default();
        let title = format!("{} ({hint}) - Cuework", self.show.latest[1].scene.name.replace(char::is_control, " "));
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
        Ok(())
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(frames) = self.frames.take() {
            let outcome = Open::new(self.arguments, frames, events).map(|open| self.open = Some(open));
            self.settle(events, outcome);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(open) = &mut self.open {
            open.handle(event, events);
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        let (Some(open), DeviceEvent::MouseMotion { delta: (right, down) }) = (&mut self.open, event) else { return };
        if open.has_mouse {
            open.devices.mouse_move([right as f32, down as f32]);
            if !open.is_locked {
                let size = open.window.inner_size();
                // Some platforms cannot move the pointer.
                let _ = open.window.set_cursor_position(PhysicalPosition::new(size.width / 2, size.height / 2));
            }
        } else if open.is_dragging {
            open.orbit.drag([right as f32, down as f32]);
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let Some(open) = self.open.as_mut().filter(|_| !events.exiting()) else { return };
        let outcome = open.turn();
        if open.show.is_over() || interrupt::has_come() {
            events.exit();
        }
        events.set_control_flow(ControlFlow::wait_duration(POLL));
        self.settle(events, outcome);
    }

    /// The surface must go before the display does.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.outcome = std::mem::replace(&mut self.outcome, Ok(())).and(self.open.take().map_or(Ok(()), Open::finish));
    }
}
