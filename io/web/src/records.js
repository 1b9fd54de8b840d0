// The records of a frame. Made from cuework.h by io/c/generate.py.

import { Record } from './list.js';

/** In place of an id, where there is none. */
export const NONE = 0xffff_ffff;

/** The bit of each overlay. */
export const OVERLAYS = {
  bounds: 1,
  points: 2,
  view_cone: 4,
  line_of_sight: 8,
  gates: 16,
  tags: 32,
  colliders: 64,
  constraints: 128,
  navmesh: 256,
  skeleton: 512,
  paths: 1024,
  ghosts: 2048,
  zones: 4096,
  senses: 8192,
  routes: 16384,
};

/** A place to look from. */
export class Camera extends Record {
  static WORDS = 9;
  /** Its node in the list of cameras, and else NONE. */
  get node() { return this.list.words[this.at]; }
  /** Where it is. */
  get position() { return this.list.floats.subarray(this.at + 1, this.at + 4); }
  /** A quaternion x, y, z, w. */
  get rotation() { return this.list.floats.subarray(this.at + 4, this.at + 8); }
  /** The vertical field of view, in degrees. */
  get fov() { return this.list.floats[this.at + 8]; }
}

/** What a scene says of its sky and weather. */
export class Environment extends Record {
  static WORDS = 12;
  /** Nothing falls. */
  static CLEAR = 0;
  /** It rains. */
  static RAIN = 1;
  /** It snows. */
  static SNOW = 2;
  /** What is behind everything. With an alpha of 0, a sky is. */
  get background() { return this.list.floats.subarray(this.at, this.at + 4); }
  /** Multiplies the light from the sky. */
  get ambient() { return this.list.floats[this.at + 4]; }
  /** Multiplies all light. */
  get exposure() { return this.list.floats[this.at + 5]; }
  /** The most point and spot lights that cast shadows at once. */
  get shadowedLights() { return this.list.words[this.at + 6]; }
  /** CLEAR, RAIN or SNOW. */
  get weather() { return this.list.words[this.at + 7]; }
  /** How thickly that falls. 1 is usual. */
  get weatherIntensity() { return this.list.floats[this.at + 8]; }
  /** Metres a second. */
  get wind() { return this.list.floats.subarray(this.at + 9, this.at + 12); }
}

/** What every frame gives whole. */
export class FrameInfo extends Record {
  static WORDS = 28;
  /** Drop all that earlier frames gave. It is set in the first frame, and after a change of level or a reload. */
  static RESET = 1;
  /** The camera is the eye of a player who can use things. */
  static HAS_CROSSHAIR = 2;
  /** The number of steps taken. */
  get tick() { return Number(new BigUint64Array(this.list.bytes.buffer, 4 * (this.at), 1)[0]); }
  /** The time that is shown, since tick 0. */
  get seconds() { return Number(new Float64Array(this.list.bytes.buffer, 4 * (this.at + 2), 1)[0]); }
  /** RESET and HAS_CROSSHAIR, combined. */
  get flags() { return this.list.words[this.at + 4]; }
  /** Pixels along each side of the glyph atlas. When it changes, make the texture anew. */
  get atlasSide() { return this.list.words[this.at + 5]; }
  /** The image that all particles are cut from, or NONE before the first. It is premultiplied. */
  get particleImage() { return this.list.words[this.at + 6]; }
  /** Where the frame is seen from. */
  get camera() { return new Camera(this.list, this.at + 7); }
  /** The sky and the weather. */
  get environment() { return new Environment(this.list, this.at + 16); }
}

/** Something that is no longer drawn. A later frame may give its id to another. */
export class Removal extends Record {
  static WORDS = 2;
  /** A part. */
  static PART = 0;
  /** A skin. */
  static SKIN = 1;
  /** A light. */
  static LIGHT = 2;
  /** A camera. */
  static CAMERA = 3;
  /** A sheet. */
  static SHEET = 4;
  /** PART, SKIN, LIGHT, CAMERA or SHEET. */
  get kind() { return this.list.words[this.at]; }
  /** Its id. For a light or a camera, its node's. */
  get id() { return this.list.words[this.at + 1]; }
}

/** A stretch of one of the frame's lists. */
export class Span extends Record {
  static WORDS = 2;
  /** The position of its first item. */
  get first() { return this.list.words[this.at]; }
  /** How many items it has. */
  get count() { return this.list.words[this.at + 1]; }
}

/** A picture. */
export class Image extends Record {
  static WORDS = 6;
  /** What maps call it by. */
  get id() { return this.list.words[this.at]; }
  /** 1 if it holds sRGB colours, and 0 if plain numbers. */
  get isColor() { return this.list.words[this.at + 1]; }
  /** Width and height. */
  get size() { return this.list.words.subarray(this.at + 2, this.at + 4); }
  /** Of `pixels`, row after row from the top. */
  get pixels() { return new Span(this.list, this.at + 4); }
}

/** A material's use of an image. */
export class TextureMap extends Record {
  static WORDS = 4;
  /** Beyond its edge the image begins again. */
  static REPEAT = 0;
  /** It runs backwards. */
  static MIRROR = 1;
  /** The edge goes on. */
  static CLAMP = 2;
  /** The image, or NONE. */
  get image() { return this.list.words[this.at]; }
  /** REPEAT, MIRROR or CLAMP, across and down. */
  get wrap() { return this.list.words.subarray(this.at + 1, this.at + 3); }
  /** 1 if it is magnified without smoothing, and else 0. */
  get isPixelated() { return this.list.words[this.at + 3]; }
}

/** A metallic-roughness material, as glTF has it. Each map multiplies its factor, and colours are linear. */
export class Material extends Record {
  static WORDS = 39;
  /** The backs of its triangles are drawn too. */
  static DOUBLE_SIDED = 1;
  /** It shows its colour, whatever the light. */
  static UNLIT = 2;
  /** What parts call it by. */
  get id() { return this.list.words[this.at]; }
  /** DOUBLE_SIDED and UNLIT, combined. */
  get flags() { return this.list.words[this.at + 1]; }
  /** With alpha. A part's own colour stands in its place. */
  get color() { return this.list.floats.subarray(this.at + 2, this.at + 6); }
  /** The light that it gives. */
  get emissive() { return this.list.floats.subarray(this.at + 6, this.at + 9); }
  /** From 0 to 1. */
  get metallic() { return this.list.floats[this.at + 9]; }
  /** From 0 to 1. */
  get roughness() { return this.list.floats[this.at + 10]; }
  /** The alpha below which a part that is not blended is cut away. */
  get cutoff() { return this.list.floats[this.at + 11]; }
  /** The share of the light that passes through it, as through glass. */
  get transmission() { return this.list.floats[this.at + 12]; }
  /** How strongly the normal map tilts. */
  get normalStrength() { return this.list.floats[this.at + 13]; }
  /** How strongly the occlusion map darkens. */
  get occlusionStrength() { return this.list.floats[this.at + 14]; }
  /** Colour and alpha. */
  get colorMap() { return new TextureMap(this.list, this.at + 15); }
  /** Colour. */
  get emissiveMap() { return new TextureMap(this.list, this.at + 19); }
  /** Roughness in green and metallic in blue. */
  get finishMap() { return new TextureMap(this.list, this.at + 23); }
  /** In tangent space, with green up. */
  get normalMap() { return new TextureMap(this.list, this.at + 27); }
  /** In red. */
  get occlusionMap() { return new TextureMap(this.list, this.at + 31); }
  /** In red. */
  get transmissionMap() { return new TextureMap(this.list, this.at + 35); }
}

/** A box along the axes. */
export class Bounds extends Record {
  static WORDS = 6;
  /** The corner with the least coordinates. */
  get min() { return this.list.floats.subarray(this.at, this.at + 3); }
  /** The opposite corner. */
  get max() { return this.list.floats.subarray(this.at + 3, this.at + 6); }
}

/** Triangles, lines or points. */
export class Mesh extends Record {
  static WORDS = 21;
  /** Without this it is shaded flat, and lines and points are unlit. */
  static HAS_NORMALS = 1;
  /** Without this its vertices are all white. */
  static HAS_COLORS = 2;
  /** Its parts have skins. */
  static SKINNED = 4;
  /** What parts call it by. */
  get id() { return this.list.words[this.at]; }
  /** HAS_NORMALS, HAS_COLORS and SKINNED, combined. */
  get flags() { return this.list.words[this.at + 1]; }
  /** The indices to a shape: 3 for triangles, counter-clockwise from outside, 2 for lines, or 1 for points. */
  get corners() { return this.list.words[this.at + 2]; }
  /** The box around its vertices. */
  get bounds() { return new Bounds(this.list, this.at + 3); }
  /** Of `vertices`. */
  get vertices() { return new Span(this.list, this.at + 9); }
  /** Of `indices`, which count from its first vertex. */
  get indices() { return new Span(this.list, this.at + 11); }
  /** How many morph targets it has. */
  get morphCount() { return this.list.words[this.at + 13]; }
  /** Of `numbers`. For each target and then each vertex, 6: what a weight of 1 adds to the position and to the
   * normal. */
  get morphs() { return new Span(this.list, this.at + 14); }
  /** Of `numbers`, unless all maps take `uv`. For each vertex, 10: those of the maps after the colour map. */
  get mapUvs() { return new Span(this.list, this.at + 16); }
  /** How many bulges it has. */
  get bulgeCount() { return this.list.words[this.at + 18]; }
  /** Of `numbers`. For each bulge and then each vertex, 14: its way outward, its weight, its mask and its slope's
   * columns. */
  get bulges() { return new Span(this.list, this.at + 19); }
}

/** The matrices that skinned vertices choose from, as they are added or have changed. Their number never changes. */
export class Skin extends Record {
  static WORDS = 3;
  /** Ids are kept small, so they can index an array. */
  get id() { return this.list.words[this.at]; }
  /** Of `matrices`. Each has its inverse bind matrix in it already. */
  get matrices() { return new Span(this.list, this.at + 1); }
}

/** A mesh that a node draws, as it is added or given another look. Its node, piece, mesh and skin never change. */
export class Part extends Record {
  static WORDS = 11;
  /** What is behind it shows through, by its alpha. */
  static BLENDED = 1;
  /** Its colour is not its material's. */
  static PAINTED = 2;
  /** Its skin mirrors it, so its triangles wind the other way. A mirroring placement turns them once more. */
  static INSIDE_OUT = 4;
  /** Ids are kept small, so they can index an array. */
  get id() { return this.list.words[this.at]; }
  /** The node, as in poses. */
  get node() { return this.list.words[this.at + 1]; }
  /** Its position among all that the node could draw. */
  get piece() { return this.list.words[this.at + 2]; }
  /** What it draws. */
  get mesh() { return this.list.words[this.at + 3]; }
  /** What it is made of. */
  get material() { return this.list.words[this.at + 4]; }
  /** What deforms a skinned mesh, or NONE. Several parts may share it. */
  get skin() { return this.list.words[this.at + 5]; }
  /** BLENDED, PAINTED and INSIDE_OUT, combined. */
  get flags() { return this.list.words[this.at + 6]; }
  /** The material's colour, or the paint over that. */
  get color() { return this.list.floats.subarray(this.at + 7, this.at + 11); }
}

/** An affine transform. */
export class Matrix extends Record {
  static WORDS = 12;
  /** Three rows of four, each of which ends in a part of the translation. */
  get rows() { return this.list.floats.subarray(this.at, this.at + 12); }
}

/** Where a part is, as it is added or has moved. */
export class Placement extends Record {
  static WORDS = 13;
  /** The part. */
  get part() { return this.list.words[this.at]; }
  /** From its mesh, after any skin, to the world. */
  get matrix() { return new Matrix(this.list, this.at + 1); }
}

/** The shape of a part that has a skin or morph targets, as it is added or has changed. */
export class Deformation extends Record {
  static WORDS = 11;
  /** The part. */
  get part() { return this.list.words[this.at]; }
  /** A box that holds it, before its placement. */
  get bounds() { return new Bounds(this.list, this.at + 1); }
  /** Of `numbers`: one for each morph target. */
  get morphWeights() { return new Span(this.list, this.at + 7); }
  /** Of `bulges`: one for each of the mesh's. */
  get bulges() { return new Span(this.list, this.at + 9); }
}

/** A light that shines, as it is added or has changed. */
export class Light extends Record {
  static WORDS = 16;
  /** It shines one way everywhere. */
  static DIRECTIONAL = 0;
  /** It shines every way from one place. */
  static POINT = 1;
  /** It shines in a cone. */
  static SPOT = 2;
  /** Its node, or NONE for the sun that the sky has in a scene with no directional light. */
  get node() { return this.list.words[this.at]; }
  /** DIRECTIONAL, POINT or SPOT. */
  get kind() { return this.list.words[this.at + 1]; }
  /** 1 if it casts shadows, and else 0. */
  get hasShadows() { return this.list.words[this.at + 2]; }
  /** Where it is. */
  get position() { return this.list.floats.subarray(this.at + 3, this.at + 6); }
  /** The way that it shines. */
  get direction() { return this.list.floats.subarray(this.at + 6, this.at + 9); }
  /** With its temperature in it. */
  get color() { return this.list.floats.subarray(this.at + 9, this.at + 12); }
  /** Scaled for the scene, so that pi makes a white surface white. A point or spot light gives it a metre away. */
  get intensity() { return this.list.floats[this.at + 12]; }
  /** Where it has faded out, or 0 if only distance dims it. */
  get range() { return this.list.floats[this.at + 13]; }
  /** A spot's inner and outer angle from its axis, in degrees. */
  get cone() { return this.list.floats.subarray(this.at + 14, this.at + 16); }
}

/** New pixels for the glyph atlas, which is sRGB and not premultiplied. */
export class Patch extends Record {
  static WORDS = 6;
  /** Its left and top there. */
  get origin() { return this.list.words.subarray(this.at, this.at + 2); }
  /** Width and height. */
  get size() { return this.list.words.subarray(this.at + 2, this.at + 4); }
  /** Of `pixels`, row after row from the top. */
  get pixels() { return new Span(this.list, this.at + 4); }
}

/** A plane of quads, as it is added or has changed. Those on the screen are drawn in the order of their ids. */
export class Sheet extends Record {
  static WORDS = 16;
  /** It is in the world, and not on the screen. */
  static IN_WORLD = 1;
  /** Its quads are as they were, and are not given again. */
  static ONLY_MOVED = 2;
  /** The id of the sheet with the overlays' labels. */
  static LABELS = 4294967293;
  /** The id of the sheet with the crosshair and the prompt. A host that draws its own leaves it out. */
  static PROMPT = 4294967294;
  /** A text's id, or LABELS or PROMPT. */
  get id() { return this.list.words[this.at]; }
  /** IN_WORLD and ONLY_MOVED, combined. */
  get flags() { return this.list.words[this.at + 1]; }
  /** From its quads' corners to the world, or to the viewport's pixels from the top left. */
  get matrix() { return new Matrix(this.list, this.at + 2); }
  /** Of `quads`, from back to front. */
  get quads() { return new Span(this.list, this.at + 14); }
}

/** A rectangle that faces the camera. */
export class Particle extends Record {
  static WORDS = 14;
  /** Its middle. */
  get position() { return this.list.floats.subarray(this.at, this.at + 3); }
  /** 1 if it adds its light to what is behind it, and 0 if it covers that. */
  get isAdditive() { return this.list.words[this.at + 3]; }
  /** With alpha, not premultiplied. */
  get color() { return this.list.floats.subarray(this.at + 4, this.at + 8); }
  /** Its left, top, right and bottom in the particles' image, from 0 to 1. */
  get uvs() { return this.list.floats.subarray(this.at + 8, this.at + 12); }
  /** Width and height. */
  get size() { return this.list.floats.subarray(this.at + 12, this.at + 14); }
}

/** A line of an overlay, which shows through everything. */
export class Line extends Record {
  static WORDS = 9;
  /** One end. */
  get start() { return this.list.floats.subarray(this.at, this.at + 3); }
  /** The other. */
  get end() { return this.list.floats.subarray(this.at + 3, this.at + 6); }
  /** Its colour. */
  get color() { return this.list.floats.subarray(this.at + 6, this.at + 9); }
}

/** What the player may do with the point in focus. */
export class Prompt extends Record {
  static WORDS = 5;
  /** In the world. */
  get position() { return this.list.floats.subarray(this.at, this.at + 3); }
  /** The position among `choices` of the one that the button would use. */
  get chosen() { return this.list.words[this.at + 3]; }
  /** How much of a hold has passed, from 0 to 1. */
  get confirm() { return this.list.floats[this.at + 4]; }
}

/** One line of the prompt. */
export class Choice extends Record {
  static WORDS = 7;
  /** Of `text`: the verb as the scene names it. */
  get verb() { return new Span(this.list, this.at); }
  /** Of `text`: what to show, in the viewer's language. */
  get label() { return new Span(this.list, this.at + 2); }
  /** Of `text`: why it cannot be used, if the player is to be told. */
  get message() { return new Span(this.list, this.at + 4); }
  /** 1 if it can be used, and else 0. */
  get isAvailable() { return this.list.words[this.at + 6]; }
}

/** A node's pose in the world. */
export class Pose extends Record {
  static WORDS = 12;
  /** The node has not been reported before. */
  static ADDED = 1;
  /** The node is gone, and the pose means nothing. */
  static REMOVED = 2;
  /** The node should be drawn. */
  static VISIBLE = 4;
  /** The node jumped here, so the pose is not blended. */
  static SNAPPED = 8;
  /** The node. */
  get id() { return this.list.words[this.at]; }
  /** CUEWORK_POSE_ADDED and the others, combined. */
  get flags() { return this.list.words[this.at + 1]; }
  /** Metres. */
  get position() { return this.list.floats.subarray(this.at + 2, this.at + 5); }
  /** A quaternion x, y, z, w, with w not negative. */
  get rotation() { return this.list.floats.subarray(this.at + 5, this.at + 9); }
  /** A factor for each axis. */
  get scale() { return this.list.floats.subarray(this.at + 9, this.at + 12); }
}

/** Four bytes of a picture. */
export class Pixel extends Record {
  static WORDS = 1;
  /** Red, green, blue and alpha. */
  get rgba() { return new Uint8Array(this.list.bytes.buffer, 4 * (this.at), 4); }
}

/** A corner of a mesh. */
export class Vertex extends Record {
  static WORDS = 18;
  /** Metres. */
  get position() { return this.list.floats.subarray(this.at, this.at + 3); }
  /** Zero unless the mesh has normals. */
  get normal() { return this.list.floats.subarray(this.at + 3, this.at + 6); }
  /** From the top left. */
  get uv() { return this.list.floats.subarray(this.at + 6, this.at + 8); }
  /** Linear. It multiplies the part's. */
  get color() { return this.list.floats.subarray(this.at + 8, this.at + 12); }
  /** Four of its skin's matrices. */
  get joints() { return new Uint16Array(this.list.bytes.buffer, 4 * (this.at + 12), 4); }
  /** Their shares, which sum to 1 in a skinned mesh. */
  get weights() { return this.list.floats.subarray(this.at + 14, this.at + 18); }
}

/** How far a bulge has swollen. */
export class Bulge extends Record {
  static WORDS = 7;
  /** The direction of the motion, or zero. */
  get axis() { return this.list.floats.subarray(this.at, this.at + 3); }
  /** Metres at a weight of 1. */
  get amount() { return this.list.floats[this.at + 3]; }
  /** The share of the part along the axis that is taken out of each vertex's way outward. */
  get bias() { return this.list.floats[this.at + 4]; }
  /** 1 if it takes the place of the bulges before it, by each vertex's mask, and 0 if it adds to them. */
  get reskins() { return this.list.floats[this.at + 5]; }
  /** The most metres that all bulges move a vertex. */
  get cap() { return this.list.floats[this.at + 6]; }
}

/** A piece of the atlas, drawn from both sides. */
export class Quad extends Record {
  static WORDS = 20;
  /** The x and y of four corners, in order around it, with y down. */
  get corners() { return this.list.floats.subarray(this.at, this.at + 8); }
  /** The same in the atlas, from 0 to 1. */
  get uvs() { return this.list.floats.subarray(this.at + 8, this.at + 16); }
  /** Linear, with alpha. It multiplies the atlas. */
  get color() { return this.list.floats.subarray(this.at + 16, this.at + 20); }
}

/** A glyph's animated channels. Lengths are in pixels, y down, and colours are linear. */
export class GlyphState extends Record {
  static WORDS = 21;
  /** 1 is opaque. */
  get opacity() { return this.list.floats[this.at]; }
  /** Extra room after it, which moves the rest of its line along. */
  get letterSpacing() { return this.list.floats[this.at + 1]; }
  /** Degrees clockwise about the pivot. */
  get rotation() { return this.list.floats[this.at + 2]; }
  /** From its position. */
  get translation() { return this.list.floats.subarray(this.at + 3, this.at + 5); }
  /** About the pivot. */
  get scale() { return this.list.floats.subarray(this.at + 5, this.at + 7); }
  /** What x gains for each unit of y, and y for each of x. */
  get shear() { return this.list.floats.subarray(this.at + 7, this.at + 9); }
  /** A point of its cell, from (0, 0) at the top left to (1, 1). */
  get pivot() { return this.list.floats.subarray(this.at + 9, this.at + 11); }
  /** From the glyph to its shadow. */
  get shadowOffset() { return this.list.floats.subarray(this.at + 11, this.at + 13); }
  /** The tint, and last its share in the mix. */
  get color() { return this.list.floats.subarray(this.at + 13, this.at + 17); }
  /** With alpha. 0 casts none. */
  get shadowColor() { return this.list.floats.subarray(this.at + 17, this.at + 21); }
}

/** A grapheme cluster as it stands in this tick. */
export class Glyph extends Record {
  static WORDS = 30;
  /** The glyph has started its text's stage. */
  static STARTED = 1;
  /** It is a space or a line break. */
  static WHITESPACE = 2;
  /** It is punctuation. */
  static PUNCTUATION = 4;
  /** It is Chinese, Japanese or Korean. */
  static CJK = 8;
  /** It is an image. */
  static DECORATOR = 16;
  /** What its animations make of it. */
  get state() { return new GlyphState(this.list, this.at); }
  /** The text's colour mixed with the tint, in sRGB, and the text's own alpha. */
  get displayColor() { return new Uint8Array(this.list.bytes.buffer, 4 * (this.at + 21), 4); }
  /** CUEWORK_GLYPH_STARTED and the others, combined. */
  get flags() { return this.list.words[this.at + 22]; }
  /** Pixels from the box's top left to its left edge, on the baseline, before any animation. */
  get position() { return this.list.floats.subarray(this.at + 23, this.at + 25); }
  /** Its width in pixels. */
  get advance() { return this.list.floats[this.at + 25]; }
  /** The em in pixels. */
  get size() { return this.list.floats[this.at + 26]; }
  /** From 0. */
  get line() { return this.list.words[this.at + 27]; }
  /** Where it begins and ends in the plain text. */
  get bytes() { return this.list.words.subarray(this.at + 28, this.at + 30); }
}

/** An outline to draw for a glyph. */
export class GlyphShape extends Record {
  static WORDS = 6;
  /** The glyph's position in its text. */
  get glyph() { return this.list.words[this.at]; }
  /** For cuework_scene_font. */
  get font() { return this.list.words[this.at + 1]; }
  /** The outline's index in that font. */
  get index() { return this.list.words[this.at + 2]; }
  /** CUEWORK_SHAPE_EMBOLDEN and CUEWORK_SHAPE_SLANT, combined, and a weight above those. */
  get flags() { return this.list.words[this.at + 3]; }
  /** Pixels from the glyph's position. */
  get offset() { return this.list.floats.subarray(this.at + 4, this.at + 6); }
}

/** What a host must change to show the present, since the last frame. Apply its lists in the order of these
 * fields. */
export class Frame {
  /**
   * @param {FrameInfo} info
   * @param {<T>(Kind: { WORDS: number, new (list: any, at: number): T }) => import('./list.js').List<T>} list
   * @param {(bytesEach: number) => ArrayBuffer} plain Like `list`, it gives the next of the frame's lists.
   */
  constructor(info, list, plain) {
    this.info = info;
    /** What is no longer drawn. */
    this.removals = list(Removal);
    /** New images. */
    this.images = list(Image);
    /** New materials. */
    this.materials = list(Material);
    /** New meshes. */
    this.meshes = list(Mesh);
    /** New and changed skins. */
    this.skins = list(Skin);
    /** New parts, and those with another material or paint. */
    this.parts = list(Part);
    /** For new parts, and those that have moved. */
    this.placements = list(Placement);
    /** For new parts that can change their shape, and those that have. */
    this.deformations = list(Deformation);
    /** New and changed lights. */
    this.lights = list(Light);
    /** New and changed camera nodes. */
    this.cameras = list(Camera);
    /** New pixels for the glyph atlas. */
    this.patches = list(Patch);
    /** New and changed texts. */
    this.sheets = list(Sheet);
    /** All particles, from back to front. */
    this.particles = list(Particle);
    /** All of the overlays' lines. */
    this.lines = list(Line);
    /** One whenever the player can use something. */
    this.prompts = list(Prompt);
    /** All lines of the prompt. */
    this.choices = list(Choice);
    /** The nodes that have changed, drawn or not, as from cuework_poses. */
    this.poses = list(Pose);
    /** For images and patches. */
    this.pixels = list(Pixel);
    /** For meshes. */
    this.vertices = list(Vertex);
    /** For meshes. */
    this.indices = new Uint32Array(plain(4));
    /** For meshes and deformations. */
    this.numbers = new Float32Array(plain(4));
    /** For skins. */
    this.matrices = list(Matrix);
    /** For deformations. */
    this.bulges = list(Bulge);
    /** For sheets. */
    this.quads = list(Quad);
    /** For choices: UTF-8, with no NUL. */
    this.text = new Uint8Array(plain(1));
  }

  /** The text of a choice's span. @param {Span} span */
  words({ first, count }) {
    return new TextDecoder().decode(this.text.subarray(first, first + count));
  }
}
