"""The records of a frame. Made from cuework.h by io/c/generate.py."""

import ctypes
from collections.abc import Sequence

NONE = 0xFFFF_FFFF


class Camera(ctypes.Structure):
    """A place to look from."""

    node: int
    position: Sequence[float]
    rotation: Sequence[float]
    fov: float
    _fields_ = (
        ("node", ctypes.c_uint32),
        ("position", ctypes.c_float * 3),
        ("rotation", ctypes.c_float * 4),
        ("fov", ctypes.c_float),
    )


class Environment(ctypes.Structure):
    """What a scene says of its sky and weather."""

    CLEAR = 0
    RAIN = 1
    SNOW = 2
    background: Sequence[float]
    ambient: float
    exposure: float
    shadowed_lights: int
    weather: int
    weather_intensity: float
    wind: Sequence[float]
    _fields_ = (
        ("background", ctypes.c_float * 4),
        ("ambient", ctypes.c_float),
        ("exposure", ctypes.c_float),
        ("shadowed_lights", ctypes.c_uint32),
        ("weather", ctypes.c_uint32),
        ("weather_intensity", ctypes.c_float),
        ("wind", ctypes.c_float * 3),
    )


class FrameInfo(ctypes.Structure):
    """What every frame gives whole."""

    RESET = 1
    HAS_CROSSHAIR = 2
    tick: int
    seconds: float
    flags: int
    atlas_side: int
    particle_image: int
    camera: Camera
    environment: Environment
    _fields_ = (
        ("tick", ctypes.c_uint64),
        ("seconds", ctypes.c_double),
        ("flags", ctypes.c_uint32),
        ("atlas_side", ctypes.c_uint32),
        ("particle_image", ctypes.c_uint32),
        ("camera", Camera),
        ("environment", Environment),
    )


class Removal(ctypes.Structure):
    """Something that is no longer drawn. A later frame may give its id to another."""

    PART = 0
    SKIN = 1
    LIGHT = 2
    CAMERA = 3
    SHEET = 4
    kind: int
    id: int
    _fields_ = (
        ("kind", ctypes.c_uint32),
        ("id", ctypes.c_uint32),
    )


class Span(ctypes.Structure):
    """A stretch of one of the frame's lists."""

    first: int
    count: int
    _fields_ = (
        ("first", ctypes.c_uint32),
        ("count", ctypes.c_uint32),
    )


class Image(ctypes.Structure):
    """A picture."""

    id: int
    is_color: int
    size: Sequence[int]
    pixels: Span
    _fields_ = (
        ("id", ctypes.c_uint32),
        ("is_color", ctypes.c_uint32),
        ("size", ctypes.c_uint32 * 2),
        ("pixels", Span),
    )


class Map(ctypes.Structure):
    """A material's use of an image."""

    REPEAT = 0
    MIRROR = 1
    CLAMP = 2
    image: int
    wrap: Sequence[int]
    is_pixelated: int
    _fields_ = (
        ("image", ctypes.c_uint32),
        ("wrap", ctypes.c_uint32 * 2),
        ("is_pixelated", ctypes.c_uint32),
    )


class Material(ctypes.Structure):
    """A metallic-roughness material, as glTF has it. Each map multiplies its factor, and colours are linear."""

    DOUBLE_SIDED = 1
    UNLIT = 2
    id: int
    flags: int
    color: Sequence[float]
    emissive: Sequence[float]
    metallic: float
    roughness: float
    cutoff: float
    transmission: float
    normal_strength: float
    occlusion_strength: float
    color_map: Map
    emissive_map: Map
    finish_map: Map
    normal_map: Map
    occlusion_map: Map
    transmission_map: Map
    _fields_ = (
        ("id", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("color", ctypes.c_float * 4),
        ("emissive", ctypes.c_float * 3),
        ("metallic", ctypes.c_float),
        ("roughness", ctypes.c_float),
        ("cutoff", ctypes.c_float),
        ("transmission", ctypes.c_float),
        ("normal_strength", ctypes.c_float),
        ("occlusion_strength", ctypes.c_float),
        ("color_map", Map),
        ("emissive_map", Map),
        ("finish_map", Map),
        ("normal_map", Map),
        ("occlusion_map", Map),
        ("transmission_map", Map),
    )


class Bounds(ctypes.Structure):
    """A box along the axes."""

    min: Sequence[float]
    max: Sequence[float]
    _fields_ = (
        ("min", ctypes.c_float * 3),
        ("max", ctypes.c_float * 3),
    )


class Mesh(ctypes.Structure):
    """Triangles, lines or points."""

    HAS_NORMALS = 1
    HAS_COLORS = 2
    SKINNED = 4
    id: int
    flags: int
    corners: int
    bounds: Bounds
    vertices: Span
    indices: Span
    morph_count: int
    morphs: Span
    map_uvs: Span
    bulge_count: int
    bulges: Span
    _fields_ = (
        ("id", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("corners", ctypes.c_uint32),
        ("bounds", Bounds),
        ("vertices", Span),
        ("indices", Span),
        ("morph_count", ctypes.c_uint32),
        ("morphs", Span),
        ("map_uvs", Span),
        ("bulge_count", ctypes.c_uint32),
        ("bulges", Span),
    )


class Skin(ctypes.Structure):
    """The matrices that skinned vertices choose from, as they are added or have changed. Their number never changes."""

    id: int
    matrices: Span
    _fields_ = (
        ("id", ctypes.c_uint32),
        ("matrices", Span),
    )


class Part(ctypes.Structure):
    """A mesh that a node draws, as it is added or given another look. Its node, piece, mesh and skin never change."""

    BLENDED = 1
    PAINTED = 2
    INSIDE_OUT = 4
    id: int
    node: int
    piece: int
    mesh: int
    material: int
    skin: int
    flags: int
    color: Sequence[float]
    _fields_ = (
        ("id", ctypes.c_uint32),
        ("node", ctypes.c_uint32),
        ("piece", ctypes.c_uint32),
        ("mesh", ctypes.c_uint32),
        ("material", ctypes.c_uint32),
        ("skin", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("color", ctypes.c_float * 4),
    )


class Matrix(ctypes.Structure):
    """An affine transform."""

    rows: Sequence[float]
    _fields_ = (
        ("rows", ctypes.c_float * 12),
    )


class Placement(ctypes.Structure):
    """Where a part is, as it is added or has moved."""

    part: int
    matrix: Matrix
    _fields_ = (
        ("part", ctypes.c_uint32),
        ("matrix", Matrix),
    )


class Deformation(ctypes.Structure):
    """The shape of a part that has a skin or morph targets, as it is added or has changed."""

    part: int
    bounds: Bounds
    morph_weights: Span
    bulges: Span
    _fields_ = (
        ("part", ctypes.c_uint32),
        ("bounds", Bounds),
        ("morph_weights", Span),
        ("bulges", Span),
    )


class Light(ctypes.Structure):
    """A light that shines, as it is added or has changed."""

    DIRECTIONAL = 0
    POINT = 1
    SPOT = 2
    node: int
    kind: int
    has_shadows: int
    position: Sequence[float]
    direction: Sequence[float]
    color: Sequence[float]
    intensity: float
    range: float
    cone: Sequence[float]
    _fields_ = (
        ("node", ctypes.c_uint32),
        ("kind", ctypes.c_uint32),
        ("has_shadows", ctypes.c_uint32),
        ("position", ctypes.c_float * 3),
        ("direction", ctypes.c_float * 3),
        ("color", ctypes.c_float * 3),
        ("intensity", ctypes.c_float),
        ("range", ctypes.c_float),
        ("cone", ctypes.c_float * 2),
    )


class Patch(ctypes.Structure):
    """New pixels for the glyph atlas, which is sRGB and not premultiplied."""

    origin: Sequence[int]
    size: Sequence[int]
    pixels: Span
    _fields_ = (
        ("origin", ctypes.c_uint32 * 2),
        ("size", ctypes.c_uint32 * 2),
        ("pixels", Span),
    )


class Sheet(ctypes.Structure):
    """A plane of quads, as it is added or has changed. Those on the screen are drawn in the order of their ids."""

    IN_WORLD = 1
    ONLY_MOVED = 2
    LABELS = 4294967293
    PROMPT = 4294967294
    id: int
    flags: int
    matrix: Matrix
    quads: Span
    _fields_ = (
        ("id", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("matrix", Matrix),
        ("quads", Span),
    )


class Particle(ctypes.Structure):
    """A rectangle that faces the camera."""

    position: Sequence[float]
    is_additive: int
    color: Sequence[float]
    uvs: Sequence[float]
    size: Sequence[float]
    _fields_ = (
        ("position", ctypes.c_float * 3),
        ("is_additive", ctypes.c_uint32),
        ("color", ctypes.c_float * 4),
        ("uvs", ctypes.c_float * 4),
        ("size", ctypes.c_float * 2),
    )


class Line(ctypes.Structure):
    """A line of an overlay, which shows through everything."""

    start: Sequence[float]
    end: Sequence[float]
    color: Sequence[float]
    _fields_ = (
        ("start", ctypes.c_float * 3),
        ("end", ctypes.c_float * 3),
        ("color", ctypes.c_float * 3),
    )


class Prompt(ctypes.Structure):
    """What the player may do with the point in focus."""

    position: Sequence[float]
    chosen: int
    confirm: float
    _fields_ = (
        ("position", ctypes.c_float * 3),
        ("chosen", ctypes.c_uint32),
        ("confirm", ctypes.c_float),
    )


class Choice(ctypes.Structure):
    """One line of the prompt."""

    verb: Span
    label: Span
    message: Span
    is_available: int
    _fields_ = (
        ("verb", Span),
        ("label", Span),
        ("message", Span),
        ("is_available", ctypes.c_uint32),
    )


class Pose(ctypes.Structure):
    """A node's pose in the world."""

    ADDED = 1
    REMOVED = 2
    VISIBLE = 4
    SNAPPED = 8
    id: int
    flags: int
    position: Sequence[float]
    rotation: Sequence[float]
    scale: Sequence[float]
    _fields_ = (
        ("id", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("position", ctypes.c_float * 3),
        ("rotation", ctypes.c_float * 4),
        ("scale", ctypes.c_float * 3),
    )


class Pixel(ctypes.Structure):
    """Four bytes of a picture."""

    rgba: Sequence[int]
    _fields_ = (
        ("rgba", ctypes.c_uint8 * 4),
    )


class Vertex(ctypes.Structure):
    """A corner of a mesh."""

    position: Sequence[float]
    normal: Sequence[float]
    uv: Sequence[float]
    color: Sequence[float]
    joints: Sequence[int]
    weights: Sequence[float]
    _fields_ = (
        ("position", ctypes.c_float * 3),
        ("normal", ctypes.c_float * 3),
        ("uv", ctypes.c_float * 2),
        ("color", ctypes.c_float * 4),
        ("joints", ctypes.c_uint16 * 4),
        ("weights", ctypes.c_float * 4),
    )


class Bulge(ctypes.Structure):
    """How far a bulge has swollen."""

    axis: Sequence[float]
    amount: float
    bias: float
    reskins: float
    cap: float
    _fields_ = (
        ("axis", ctypes.c_float * 3),
        ("amount", ctypes.c_float),
        ("bias", ctypes.c_float),
        ("reskins", ctypes.c_float),
        ("cap", ctypes.c_float),
    )


class Quad(ctypes.Structure):
    """A piece of the atlas, drawn from both sides."""

    corners: Sequence[float]
    uvs: Sequence[float]
    color: Sequence[float]
    _fields_ = (
        ("corners", ctypes.c_float * 8),
        ("uvs", ctypes.c_float * 8),
        ("color", ctypes.c_float * 4),
    )


class Lists:
    """The lists of a frame."""

    removals: Sequence[Removal]
    images: Sequence[Image]
    materials: Sequence[Material]
    meshes: Sequence[Mesh]
    skins: Sequence[Skin]
    parts: Sequence[Part]
    placements: Sequence[Placement]
    deformations: Sequence[Deformation]
    lights: Sequence[Light]
    cameras: Sequence[Camera]
    patches: Sequence[Patch]
    sheets: Sequence[Sheet]
    particles: Sequence[Particle]
    lines: Sequence[Line]
    prompts: Sequence[Prompt]
    choices: Sequence[Choice]
    poses: Sequence[Pose]
    pixels: Sequence[Pixel]
    vertices: Sequence[Vertex]
    indices: Sequence[int]
    numbers: Sequence[float]
    matrices: Sequence[Matrix]
    bulges: Sequence[Bulge]
    quads: Sequence[Quad]


ITEMS: dict[str, type] = {
    "removals": Removal,
    "images": Image,
    "materials": Material,
    "meshes": Mesh,
    "skins": Skin,
    "parts": Part,
    "placements": Placement,
    "deformations": Deformation,
    "lights": Light,
    "cameras": Camera,
    "patches": Patch,
    "sheets": Sheet,
    "particles": Particle,
    "lines": Line,
    "prompts": Prompt,
    "choices": Choice,
    "poses": Pose,
    "pixels": Pixel,
    "vertices": Vertex,
    "indices": ctypes.c_uint32,
    "numbers": ctypes.c_float,
    "matrices": Matrix,
    "bulges": Bulge,
    "quads": Quad,
}
