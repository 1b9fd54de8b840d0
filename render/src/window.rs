//! A window as a screen.

use cuework_actors::protocol::Frame;
use wgpu::CurrentSurfaceTexture::{Lost, Occluded, Suboptimal, Success, Timeout};

use crate::{Gpu, RenderError, Renderer, Screen, Shot};

/// Shows frames in a window, at the pace of its display.
pub struct WindowScreen {
    surface: wgpu::Surface<'static>,
    /// Makes another, when that is lost.
    renew: Box<dyn Fn() -> Result<wgpu::Surface<'static>, RenderError> + Send>,
    renderer: Renderer,
    /// What the surface is set up for, unless it has to be set up again.
    size: Option<[u32; 2]>,
}

fn unfit(why: impl std::fmt::Display) -> RenderError {
    let help = "install the GPU's driver for this display; with no GPU, install `mesa-vulkan-drivers` and `libvulkan1`";
    RenderError { cause: format!("cannot draw in a window: {why}"), help }
}

impl WindowScreen {
    /// Opens the best device that can draw in `window`.
    pub fn new(window: impl Into<wgpu::SurfaceTarget<'static>> + Clone + Send + 'static) -> Result<Self, RenderError> {
        let instance = Gpu::instance();
        let maker = instance.clone();
        let renew = move || maker.create_surface(window.clone()).map_err(|_| unfit("there is no GPU adapter for it"));
        let surface = renew()?;
        let gpu = Gpu::open(&instance, Some(&surface))?;
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        let format = formats.into_iter().find(|format| format.has_srgb_suffix());
        Ok(Self {
            renderer: Renderer::with_format(&gpu, format.ok_or_else(|| unfit("it has no sRGB format"))?),
            surface,
            renew: Box::new(renew),
            size: None,
        })
    }
}

impl Screen for WindowScreen {
    fn show(&mut self, frame: &Frame, shot: &Shot) -> Result<(), RenderError> {
        let (gpu, format, [width, height]) =
            (self.renderer.builder.gpu.clone(), self.renderer.builder.format, shot.size);
        if self.size != Some(shot.size) {
            let usual =
                self.surface.get_default_config(&gpu.adapter, width, height).ok_or_else(|| unfit("it is gone"))?;
            self.surface.configure(
                &gpu.device,
                &wgpu::SurfaceConfiguration { format, present_mode: wgpu::PresentMode::AutoVsync, ..usual },
            );
            gpu.check()?;
            self.size = Some(shot.size);
        }
        let next = self.surface.get_current_texture();
        self.size.take_if(|_| matches!(next, Suboptimal(_)));
        match next {
            Success(texture) | Suboptimal(texture) => {
                let shot = Shot { size: [texture.texture.width(), texture.texture.height()], ..*shot };
                self.renderer.draw(frame, &shot, &texture.texture.create_view(&Default::default()))?;
                gpu.queue.present(texture);
            }
            Timeout | Occluded => {}
            Lost => (self.surface, self.size) = ((self.renew)()?, None),
            _ => self.size = None,
        }
        gpu.check()
    }
}
