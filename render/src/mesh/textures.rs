//! Surfaces' textures on the GPU. Their factors go with each instance, so surfaces with no textures all draw together.

use cuework_config::asset::{Image, Surface, Texture, Wrap};
use image::RgbaImage;
use rustc_hash::FxHashMap;

use crate::Gpu;
use crate::gpu::{COLOR_MAP, SAMPLER};

const MAPS: usize = 6;

/// The address of its image, its wrapping, and whether it is pixelated.
type MapKey = (usize, [Wrap; 2], bool);

pub(crate) struct Textures {
    pub layout: wgpu::BindGroupLayout,
    pub groups: Vec<wgpu::BindGroup>,
    known: FxHashMap<[Option<MapKey>; MAPS], usize>,
    /// By the address of the file, and whether it holds colours rather than numbers.
    images: FxHashMap<(Option<usize>, bool), wgpu::TextureView>,
}

/// The pixels of an image, shrunk if need be to `side` each way.
pub(crate) fn decode(image: &Image, side: u32) -> Option<RgbaImage> {
    let image = image::load_from_memory(&image.0).ok()?;
    Some(if image.width().max(image.height()) > side { image.thumbnail(side, side) } else { image }.into_rgba8())
}

/// Uploads pixels with all their mip levels. None give white.
pub(crate) fn upload(gpu: &Gpu, pixels: Option<RgbaImage>, is_color: bool) -> wgpu::TextureView {
    use wgpu::{TextureFormat, TextureUsages as Usage};
    let pixels = pixels.unwrap_or_else(|| RgbaImage::from_pixel(1, 1, image::Rgba([255; 4])));
    let (format, levels) = (
        if is_color { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm },
        pixels.width().max(pixels.height()).ilog2() + 1,
    );
    let texture = gpu.texture(
        pixels.dimensions().into(),
        format,
        Usage::TEXTURE_BINDING | Usage::COPY_DST | Usage::RENDER_ATTACHMENT,
        [levels, 1],
    );
    gpu.paste(&texture, [0, 0], &pixels);
    if levels > 1 {
        let blitter =
            wgpu::util::TextureBlitterBuilder::new(&gpu.device, format).sample_type(wgpu::FilterMode::Linear).build();
        let level = |base_mip_level| {
            texture.create_view(&wgpu::TextureViewDescriptor {
                base_mip_level,
                mip_level_count: Some(1),
                ..Default::default()
            })
        };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        (1..levels).for_each(|smaller| blitter.copy(&gpu.device, &mut encoder, &level(smaller - 1), &level(smaller)));
        gpu.queue.submit([encoder.finish()]);
    }
    texture.create_view(&Default::default())
}

pub(crate) fn sampler(gpu: &Gpu, map: Option<&Texture>) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = map.map_or([Wrap::Repeat; 2], |map| map.wrap).map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    let mag_filter =
        if map.is_some_and(|map| map.is_pixelated) { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    })
}

impl Textures {
    pub fn new(gpu: &Gpu) -> Self {
        let layout = gpu.layout(wgpu::ShaderStages::FRAGMENT, [[COLOR_MAP, SAMPLER]; MAPS].as_flattened());
        Self { layout, groups: Vec::new(), known: FxHashMap::default(), images: FxHashMap::default() }
    }

    /// The position in `groups` of a surface's textures. It is 0 for a surface with none.
    pub fn find(&mut self, gpu: &Gpu, surface: &Surface) -> usize {
        let Surface { color_map, emissive_map, finish_map, normal_map, occlusion_map, transmission_map, .. } = surface;
        let [normal_map, occlusion_map] = [normal_map, occlusion_map].map(|map| map.as_ref().map(|(map, _)| map));
        if self.groups.is_empty() {
            self.find_maps(gpu, [None; MAPS]);
        }
        let [color_map, emissive_map, finish_map] = [color_map, emissive_map, finish_map].map(Option::as_ref);
        self.find_maps(gpu, [color_map, emissive_map, finish_map, normal_map, occlusion_map, transmission_map.as_ref()])
    }

    fn find_maps(&mut self, gpu: &Gpu, maps: [Option<&Texture>; MAPS]) -> usize {
        let address = |map: &Texture| map.image.0.as_ptr().addr();
        *self.known.entry(maps.map(|map| map.map(|map| (address(map), map.wrap, map.is_pixelated)))).or_insert_with(
            || {
                let side = gpu.device.limits().max_texture_dimension_2d;
                let bound: [_; MAPS] = std::array::from_fn(|slot| {
                    let (map, is_color) = (maps[slot], slot < 2);
                    let view = self
                        .images
                        .entry((map.map(address), is_color))
                        .or_insert_with(|| upload(gpu, map.and_then(|map| decode(&map.image, side)), is_color));
                    (view.clone(), sampler(gpu, map))
                });
                let resources = bound.iter().flat_map(|(view, sampler)| {
                    [wgpu::BindingResource::TextureView(view), wgpu::BindingResource::Sampler(sampler)]
                });
                self.groups.push(gpu.bind(&self.layout, resources));
                self.groups.len() - 1
            },
        )
    }
}
