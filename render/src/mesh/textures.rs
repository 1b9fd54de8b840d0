//! Materials' textures on the GPU. Their factors go with each instance, so materials with no textures all draw together.

use cuework_frame::Frame;
use cuework_frame::records::{Image, Map, Material, NONE, Pixel};
use rustc_hash::FxHashMap;

use crate::Gpu;
use crate::gpu::{COLOR_MAP, SAMPLER};

const MAPS: usize = 6;
const NO_MAP: Map = Map { image: NONE, wrap: [Map::REPEAT; 2], is_pixelated: 0 };

pub(crate) struct Textures {
    pub layout: wgpu::BindGroupLayout,
    pub groups: Vec<wgpu::BindGroup>,
    known: FxHashMap<[Map; MAPS], usize>,
    /// By their ids.
    pub images: Vec<wgpu::TextureView>,
    white: wgpu::TextureView,
}

/// Uploads pixels with all their mip levels.
fn upload(gpu: &Gpu, size @ [width, height]: [u32; 2], pixels: &[Pixel], is_color: bool) -> wgpu::TextureView {
    use wgpu::{TextureFormat, TextureUsages as Usage};
    let (format, levels) = (
        if is_color { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm },
        width.max(height).ilog2() + 1,
    );
    let texture =
        gpu.texture(size, format, Usage::TEXTURE_BINDING | Usage::COPY_DST | Usage::RENDER_ATTACHMENT, [levels, 1]);
    gpu.paste(&texture, [0, 0], size, pixels);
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

pub(crate) fn sampler(gpu: &Gpu, map: Option<Map>) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = map.unwrap_or(NO_MAP).wrap.map(|wrap| match wrap {
        Map::MIRROR => wgpu::AddressMode::MirrorRepeat,
        Map::CLAMP => wgpu::AddressMode::ClampToEdge,
        _ => wgpu::AddressMode::Repeat,
    });
    let mag_filter =
        if map.is_some_and(|map| map.is_pixelated != 0) { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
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
        let white = upload(gpu, [1, 1], &[Pixel { rgba: [255; 4] }], false);
        let mut textures = Self { layout, groups: Vec::new(), known: FxHashMap::default(), images: Vec::new(), white };
        textures.find_maps(gpu, [NO_MAP; MAPS]);
        textures
    }

    pub fn add_image(&mut self, gpu: &Gpu, image: &Image, frame: &Frame) {
        self.images.push(upload(gpu, image.size, &frame.pixels[image.pixels.range()], image.is_color != 0));
    }

    /// The position in `groups` of a material's textures. It is 0 for one with none.
    pub fn find(&mut self, gpu: &Gpu, material: &Material) -> usize {
        let Material { color_map, emissive_map, finish_map, normal_map, occlusion_map, transmission_map, .. } =
            *material;
        self.find_maps(gpu, [color_map, emissive_map, finish_map, normal_map, occlusion_map, transmission_map])
    }

    fn find_maps(&mut self, gpu: &Gpu, maps: [Map; MAPS]) -> usize {
        *self.known.entry(maps).or_insert_with(|| {
            let bound =
                maps.map(|map| (self.images.get(map.image as usize).unwrap_or(&self.white), sampler(gpu, Some(map))));
            let resources = bound.iter().flat_map(|(view, sampler)| {
                [wgpu::BindingResource::TextureView(view), wgpu::BindingResource::Sampler(sampler)]
            });
            self.groups.push(gpu.bind(&self.layout, resources));
            self.groups.len() - 1
        })
    }
}
