//! A window as a screen.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam::queue::ArrayQueue;
use cuework_actors::protocol::DrawList;
use wgpu::CurrentSurfaceTexture::{Lost, Occluded, Suboptimal, Success, Timeout};

use crate::{Gpu, RenderError, Renderer, Screen, Shot};

/// Shows frames in a window, at the pace of its display.
pub struct WindowScreen {
    /// Nothing from when it is lost until the keeper has made another.
    surface: Option<wgpu::Surface<'static>>,
    handover: Arc<Handover>,
    renderer: Renderer,
    /// What the surface is set up for, unless it has to be set up again.
    size: Option<[u32; 2]>,
}

/// Makes a [`WindowScreen`]'s surfaces. It stays on the window's thread, the only one that Windows and macOS give a handle to.
pub struct SurfaceKeeper {
    make: Box<dyn Fn() -> Result<wgpu::Surface<'static>, RenderError>>,
    handover: Arc<Handover>,
}

struct Handover {
    is_wanted: AtomicBool,
    /// Holds one.
    made: ArrayQueue<wgpu::Surface<'static>>,
}

impl SurfaceKeeper {
    /// Makes another surface if the screen has lost its own.
    pub fn tend(&self) -> Result<(), RenderError> {
        if self.handover.is_wanted.swap(false, Ordering::AcqRel) {
            self.handover.made.force_push((self.make)()?);
        }
        Ok(())
    }
}

fn unfit(why: impl std::fmt::Display) -> RenderError {
    let help = "install the GPU's driver for this display; with no GPU, install `mesa-vulkan-drivers` and `libvulkan1`";
    RenderError { cause: format!("cannot draw in a window: {why}"), help }
}

impl WindowScreen {
    /// Opens the best device that can draw in `window`.
    pub fn new(
        window: impl Into<wgpu::SurfaceTarget<'static>> + Clone + 'static,
    ) -> Result<(Self, SurfaceKeeper), RenderError> {
        let instance = Gpu::instance();
        let maker = instance.clone();
        let make = move || maker.create_surface(window.clone()).map_err(|_| unfit("there is no GPU adapter for it"));
        let surface = make()?;
        let gpu = Gpu::open(&instance, Some(&surface))?;
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        let format = formats.into_iter().find(|format| format.has_srgb_suffix());
        let renderer = Renderer::with_format(&gpu, format.ok_or_else(|| unfit("it has no sRGB format"))?);
        let handover = Arc::new(Handover { is_wanted: AtomicBool::new(false), made: ArrayQueue::new(1) });
        let keeper = SurfaceKeeper { make: Box::new(make), handover: handover.clone() };
        Ok((Self { surface: Some(surface), handover, renderer, size: None }, keeper))
    }
}

impl Screen for WindowScreen {
    fn show(&mut self, frame: &DrawList, shot: &Shot) -> Result<(), RenderError> {
        self.surface = self.surface.take().or_else(|| self.handover.made.pop());
        let Some(surface) = &self.surface else { return Ok(()) };
        let (gpu, format, [width, height]) =
            (self.renderer.builder.gpu.clone(), self.renderer.builder.format, shot.size);
        if self.size != Some(shot.size) {
            let usual = surface.get_default_config(&gpu.adapter, width, height).ok_or_else(|| unfit("it is gone"))?;
            surface.configure(
                &gpu.device,
                &wgpu::SurfaceConfiguration { format, present_mode: wgpu::PresentMode::AutoVsync, ..usual },
            );
            gpu.check()?;
            self.size = Some(shot.size);
        }
        let next = surface.get_current_texture();
        self.size.take_if(|_| matches!(next, Suboptimal(_)));
        match next {
            Success(texture) | Suboptimal(texture) => {
                let shot = Shot { size: [texture.texture.width(), texture.texture.height()], ..*shot };
                self.renderer.draw(frame, &shot, &texture.texture.create_view(&Default::default()))?;
                gpu.queue.present(texture);
            }
            Timeout | Occluded => {}
            Lost => {
                // A window can have only one, so the old surface goes before the next is asked for.
                (self.surface, self.size) = (None, None);
                self.handover.is_wanted.store(true, Ordering::Release);
            }
            _ => self.size = None,
        }
        gpu.check()
    }
}
