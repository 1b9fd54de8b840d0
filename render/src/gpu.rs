//! The device, and the few things that every pass asks of it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

/// Why nothing can be drawn.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}\n = help: {help}")]
pub struct RenderError {
    pub(crate) cause: String,
    pub(crate) help: &'static str,
}

const INSTALL: &str = "install your GPU's Vulkan, Metal or DirectX 12 driver; to draw without a GPU on Debian or Ubuntu, \
                       install `mesa-vulkan-drivers` and `libvulkan1`";

/// A graphics device. Clones share it.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) adapter: wgpu::Adapter,
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    /// The first thing that the device refused. wgpu would otherwise panic.
    refusal: Arc<OnceLock<RenderError>>,
}

impl Gpu {
    /// The best device, for drawing with no window.
    pub fn new() -> Result<Self, RenderError> {
        Self::open(&Self::instance(), None)
    }

    pub(crate) fn instance() -> wgpu::Instance {
        let flags = wgpu::InstanceFlags::empty().with_env();
        wgpu::Instance::new(wgpu::InstanceDescriptor {
            flags,
            ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
        })
    }

    pub(crate) fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface<'_>>) -> Result<Self, RenderError> {
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options =
            wgpu::RequestAdapterOptions { power_preference, compatible_surface: surface, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .map_err(|_| RenderError { cause: "there is no GPU adapter to draw with".to_owned(), help: INSTALL })?;
        let wanted = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted))
            .map_err(|error| RenderError { cause: format!("cannot open the GPU: {error}"), help: INSTALL })?;
        let refusal = Arc::new(OnceLock::new());
        let (noted, lost) = (refusal.clone(), refusal.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| drop(noted.set(refused(error)))));
        // The handler of uncaptured errors is not told of a lost device.
        device.set_device_lost_callback(move |_, why| drop(lost.set(device_lost(&why))));
        Ok(Self { adapter, device, queue, refusal })
    }

    pub(crate) fn check(&self) -> Result<(), RenderError> {
        self.refusal.get().map_or(Ok(()), |refusal| Err(refusal.clone()))
    }

    pub(crate) fn buffer(&self, contents: &[u8], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        // Making it full would panic if it is too large or there is no room, where this is only refused.
        let buffer = self.blank_buffer(contents.len(), usage | wgpu::BufferUsages::COPY_DST);
        self.queue.write_buffer(&buffer, 0, contents);
        buffer
    }

    pub(crate) fn blank_buffer(&self, size: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size as u64,
            usage,
            mapped_at_creation: false,
        })
    }

    /// A texture with `levels` mip levels and `samples` samples to a pixel.
    pub(crate) fn texture(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
        [levels, samples]: [u32; 2],
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: levels,
            sample_count: samples,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    /// Writes RGBA pixels with their top left at `[x, y]`.
    pub(crate) fn paste(
        &self,
        texture: &wgpu::Texture,
        [x, y]: [u32; 2],
        [width, height]: [u32; 2],
        pixels: &[cuework_frame::records::Pixel],
    ) {
        self.queue.write_texture(
            wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z: 0 }, ..texture.as_image_copy() },
            bytemuck::cast_slice(pixels),
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * width), rows_per_image: None },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }

    /// A layout with these bindings, numbered from 0.
    pub(crate) fn layout(&self, visibility: wgpu::ShaderStages, kinds: &[wgpu::BindingType]) -> wgpu::BindGroupLayout {
        let entries: Vec<_> = (0..)
            .zip(kinds)
            .map(|(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
            .collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
    }

    pub(crate) fn bind<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    /// Submits `encoder` with a copy of `size` bytes that `copy` adds, and waits for them.
    pub(crate) fn read_back(
        &self,
        mut encoder: wgpu::CommandEncoder,
        size: usize,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Vec<u8>, RenderError> {
        let buffer = self.blank_buffer(size, wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
        copy(&mut encoder, &buffer);
        self.queue.submit([encoder.finish()]);
        self.check()?;
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        // It panics if the device is lost meanwhile.
        let polled = catch_unwind(AssertUnwindSafe(|| self.device.poll(wgpu::PollType::wait_indefinitely())));
        self.check()?;
        polled.map_err(|_| device_lost(""))?.map_err(refused)?;
        Ok(buffer.get_mapped_range(..).map_err(refused)?.to_vec())
    }
}

fn device_lost(why: &str) -> RenderError {
    let cause = format!("the GPU was lost{}{why}", if why.is_empty() { "" } else { ": " });
    RenderError { cause, help: "its driver was reset or it was unplugged, so start again" }
}

pub(crate) fn refused(why: impl std::fmt::Display) -> RenderError {
    RenderError {
        cause: format!("the GPU cannot draw this: {why}"),
        help: "try a smaller picture, or smaller meshes and textures",
    }
}

pub(crate) const fn storage(read_only: bool) -> wgpu::BindingType {
    wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Storage { read_only },
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

const fn texture(sample_type: wgpu::TextureSampleType) -> wgpu::BindingType {
    wgpu::BindingType::Texture { sample_type, view_dimension: wgpu::TextureViewDimension::D2, multisampled: false }
}

pub(crate) const COLOR_MAP: wgpu::BindingType = texture(wgpu::TextureSampleType::Float { filterable: true });
pub(crate) const DEPTH_MAP: wgpu::BindingType = texture(wgpu::TextureSampleType::Depth);
pub(crate) const DEPTH_MAPS: wgpu::BindingType = wgpu::BindingType::Texture {
    sample_type: wgpu::TextureSampleType::Depth,
    view_dimension: wgpu::TextureViewDimension::D2Array,
    multisampled: false,
};
pub(crate) const SAMPLER: wgpu::BindingType = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_lost_device_and_an_oversized_buffer_are_errors() {
    let read = |gpu: &Gpu| gpu.read_back(gpu.device.create_command_encoder(&Default::default()), 4, |_, _| {});
    let gpu = Gpu::new().unwrap();
    assert_eq!(read(&gpu).unwrap(), [0; 4]);
    gpu.device.destroy();
    assert!(read(&gpu).unwrap_err().cause.starts_with("the GPU was lost"));

    let gpu = Gpu::new().unwrap();
    let huge = gpu.blank_buffer(1 << 60, wgpu::BufferUsages::COPY_DST);
    gpu.queue.write_buffer(&huge, 0, &[0; 4]);
    assert!(read(&gpu).unwrap_err().cause.starts_with("the GPU cannot draw this"));
}
