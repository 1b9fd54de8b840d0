// Cuework: a deterministic simulation for games. docs/c.md is the manual.
//
// A function returns CUEWORK_OK or an error, whose text cuework_last_error gives. After an error, nothing has been
// written through its pointers. Strings are UTF-8 and end in NUL. No pointer may be null unless its comment says so.
//
// What a function lends lasts until the same function is next called on that simulation, or the simulation is stepped,
// restored, loaded, reloaded or destroyed. Any thread may make any call; calls on one simulation take turns.

#ifndef CUEWORK_H
#define CUEWORK_H

// Made by cbindgen from io/c/src. `CUEWORK_BLESS=1 cargo test header` writes it again.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// It has happened, and only a restore can take it back.
#define CUEWORK_CONFIRMED 0

// A predicting client expects it. It comes again, with the same identity, as confirmed or retracted.
#define CUEWORK_PREDICTED 1

// It was predicted, and has not happened after all.
#define CUEWORK_RETRACTED 2

// The box around what each object draws.
#define CUEWORK_OVERLAY_BOUNDS 1

// Each point, with its name.
#define CUEWORK_OVERLAY_POINTS 2

// Each interactor's cone.
#define CUEWORK_OVERLAY_VIEW_CONE 4

// From each interactor to the points in its range.
#define CUEWORK_OVERLAY_LINE_OF_SIGHT 8

// Whether each gate passes.
#define CUEWORK_OVERLAY_GATES 16

// Whether each point's addresses match.
#define CUEWORK_OVERLAY_TAGS 32

// Colliders, triggers and characters' capsules.
#define CUEWORK_OVERLAY_COLLIDERS 64

// Anchors, axes and limits.
#define CUEWORK_OVERLAY_CONSTRAINTS 128

// The navmesh.
#define CUEWORK_OVERLAY_NAVMESH 256

// The bones of models.
#define CUEWORK_OVERLAY_SKELETON 512

// Where each group takes its nodes.
#define CUEWORK_OVERLAY_PATHS 1024

// A box where each key puts its nodes.
#define CUEWORK_OVERLAY_GHOSTS 2048

// Each zone.
#define CUEWORK_OVERLAY_ZONES 4096

// What each watcher sees, and how far each listener hears.
#define CUEWORK_OVERLAY_SENSES 8192

// Each agent's way to its goal.
#define CUEWORK_OVERLAY_ROUTES 16384

// The node has not been reported before.
#define CUEWORK_POSE_ADDED 1

// The node is gone, and the pose means nothing.
#define CUEWORK_POSE_REMOVED 2

// The node should be drawn.
#define CUEWORK_POSE_VISIBLE 4

// The node jumped here, so the pose is not blended.
#define CUEWORK_POSE_SNAPPED 8

// The glyph has started its text's stage.
#define CUEWORK_GLYPH_STARTED 1

// It is a space or a line break.
#define CUEWORK_GLYPH_WHITESPACE 2

// It is punctuation.
#define CUEWORK_GLYPH_PUNCTUATION 4

// It is Chinese, Japanese or Korean.
#define CUEWORK_GLYPH_CJK 8

// It is an image.
#define CUEWORK_GLYPH_DECORATOR 16

// The outline should be thickened.
#define CUEWORK_SHAPE_EMBOLDEN 1

// The outline should lean.
#define CUEWORK_SHAPE_SLANT 2

// Shift a shape's flags right by this for the `wght` of a variable font, or 0.
#define CUEWORK_SHAPE_WEIGHT_SHIFT 16

// Frames a second of the mix, which is stereo.
#define CUEWORK_MIX_RATE 48000

// In place of an id, where there is none.
#define CUEWORK_NONE 4294967295

// How a call went. A later release may add errors.
enum CueworkStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It went well.
  CUEWORK_OK = 0,
  // A pointer is null.
  CUEWORK_NULL = 1,
  // A string is not UTF-8.
  CUEWORK_BAD_UTF8 = 2,
  // An id is of nothing that exists.
  CUEWORK_STALE_ID = 3,
  // A command is malformed, a read has no answer, or an argument makes no sense.
  CUEWORK_INVALID = 4,
  // A scene has errors.
  CUEWORK_BAD_SCENE = 5,
  // A save or log cannot be read or written.
  CUEWORK_BAD_FILE = 6,
  // Cuework has a fault. That simulation cannot step until it is restored or loaded.
  CUEWORK_FAILED = 7,
  // A server cannot be reached, or will not have this client.
  CUEWORK_NETWORK = 8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum CueworkStatus CueworkStatus;
#else
typedef int32_t CueworkStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The events that have plain fields. Each is named as in docs/commands.md. A later release may add more.
enum CueworkEventType
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  CUEWORK_EVENT_OTHER,
  CUEWORK_EVENT_ACTION_STARTED,
  CUEWORK_EVENT_ACTION_COMPLETED,
  CUEWORK_EVENT_ACTION_STOPPED,
  CUEWORK_EVENT_ACTION_REJECTED,
  CUEWORK_EVENT_ACTION_BLOCKED,
  CUEWORK_EVENT_ACTION_UNBLOCKED,
  CUEWORK_EVENT_ACTION_TICK,
  CUEWORK_EVENT_KEYFRAME_REACHED,
  CUEWORK_EVENT_FOCUS_CHANGED,
  CUEWORK_EVENT_VAR_CHANGED,
  CUEWORK_EVENT_COLLISION_ENTER,
  CUEWORK_EVENT_COLLISION_EXIT,
  CUEWORK_EVENT_ZONE_ENTERED,
  CUEWORK_EVENT_ZONE_LEFT,
  CUEWORK_EVENT_GRABBED,
  CUEWORK_EVENT_RELEASED,
  CUEWORK_EVENT_SEEN,
  CUEWORK_EVENT_LOST_SIGHT,
  CUEWORK_EVENT_HEARD,
  CUEWORK_EVENT_CRUSHED,
  CUEWORK_EVENT_HIT,
  CUEWORK_EVENT_ARRIVED,
  CUEWORK_EVENT_CLIP_EVENT,
  CUEWORK_EVENT_TEXT_EVENT,
  CUEWORK_EVENT_TEXT_COMPLETED,
  CUEWORK_EVENT_INPUT_PRESSED,
  CUEWORK_EVENT_INPUT_RELEASED,
  CUEWORK_EVENT_INPUT_AXIS,
  CUEWORK_EVENT_PLAYER_JOINED,
  CUEWORK_EVENT_PLAYER_LEFT,
  CUEWORK_EVENT_SPAWNED,
  CUEWORK_EVENT_DESPAWNED,
  CUEWORK_EVENT_LEVEL_CHANGED,
  CUEWORK_EVENT_COMMAND_FAILED,
  CUEWORK_EVENT_SCRIPT_FAILED,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum CueworkEventType CueworkEventType;
#else
typedef uint32_t CueworkEventType;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One running world. An id of 0 is never valid.
typedef struct CueworkSimulation {
  // It is never given twice.
  uint64_t id;
} CueworkSimulation;

// Something that happened.
typedef struct CueworkEvent {
  // The step in which it happened.
  uint64_t tick;
  // Not 0 while a rollback could reach it. A "retracted" event has that of the event that it takes back.
  uint64_t identity;
  // Such as "action_started".
  const char *kind;
  // The name of its object, or "".
  const char *object;
  // All of it, as `cuework run --json` prints it.
  const char *json;
} CueworkEvent;

// An event as plain fields. Those that it does not have are "" or 0.
typedef struct CueworkTypedEvent {
  // The step in which it happened.
  uint64_t tick;
  // As in CueworkEvent.
  uint64_t identity;
  // Its "value", "index", "progress", "impulse" or "strength". True is 1.
  double value;
  // Such as "action_started".
  const char *kind;
  // The object that it is about.
  const char *object;
  // The other object: its "other", "target" or "by".
  const char *other;
  // Its "group", "name", "action", "node", "prefab", "cmd" or "level".
  const char *name;
  // Its "state", "hint", "clip" or "message", or a variable's text. For CUEWORK_EVENT_OTHER, all of it in JSON.
  const char *text;
  // Its kind, for a switch.
  CueworkEventType event_type;
  // CUEWORK_CONFIRMED, CUEWORK_PREDICTED or CUEWORK_RETRACTED.
  uint32_t certainty;
  // Its "player".
  uint32_t player;
  // 1 if either collider is a trigger.
  uint32_t is_trigger;
  // Its "point" or "position".
  float point[3];
  // Its "normal".
  float normal[3];
} CueworkTypedEvent;

// A place to look from.
typedef struct CueworkCamera {
  // Its node in the list of cameras, and else NONE.
  uint32_t node;
  // Where it is.
  float position[3];
  // A quaternion x, y, z, w.
  float rotation[4];
  // The vertical field of view, in degrees.
  float fov;
} CueworkCamera;

// Whom a frame is for, and where it is shown. Zero all but the size for the defaults.
typedef struct CueworkViewport {
  // Width and height, in pixels.
  uint32_t size[2];
  // Pixels of the viewport to one of a text on the screen, or 0 for 1.
  float density;
  // Whose controller gives the camera and the prompt. A predicting client takes its own.
  uint32_t player;
  // CUEWORK_OVERLAY_BOUNDS and the others, combined.
  uint32_t overlays;
  // The host's own camera, or with a `fov` of 0 the scene's.
  struct CueworkCamera camera;
} CueworkViewport;

// What a scene says of its sky and weather.
typedef struct CueworkEnvironment {
  // What is behind everything. With an alpha of 0, a sky is.
  float background[4];
  // Multiplies the light from the sky.
  float ambient;
  // Multiplies all light.
  float exposure;
  // The most point and spot lights that cast shadows at once.
  uint32_t shadowed_lights;
  // CLEAR, RAIN or SNOW.
  uint32_t weather;
  // How thickly that falls. 1 is usual.
  float weather_intensity;
  // Metres a second.
  float wind[3];
} CueworkEnvironment;
// Nothing falls.
#define CUEWORK_ENVIRONMENT_CLEAR 0
// It rains.
#define CUEWORK_ENVIRONMENT_RAIN 1
// It snows.
#define CUEWORK_ENVIRONMENT_SNOW 2

// What every frame gives whole.
typedef struct CueworkFrameInfo {
  // The number of steps taken.
  uint64_t tick;
  // The time that is shown, since tick 0.
  double seconds;
  // RESET and HAS_CROSSHAIR, combined.
  uint32_t flags;
  // Pixels along each side of the glyph atlas. When it changes, make the texture anew.
  uint32_t atlas_side;
  // The image that all particles are cut from, or NONE before the first. It is premultiplied.
  uint32_t particle_image;
  // Where the frame is seen from.
  struct CueworkCamera camera;
  // The sky and the weather.
  struct CueworkEnvironment environment;
} CueworkFrameInfo;
// Drop all that earlier frames gave. It is set in the first frame, and after a change of level or a reload.
#define CUEWORK_FRAME_INFO_RESET 1
// The camera is the eye of a player who can use things.
#define CUEWORK_FRAME_INFO_HAS_CROSSHAIR 2

// Something that is no longer drawn. A later frame may give its id to another.
typedef struct CueworkRemoval {
  // PART, SKIN, LIGHT, CAMERA or SHEET.
  uint32_t kind;
  // Its id. For a light or a camera, its node's.
  uint32_t id;
} CueworkRemoval;
// A part.
#define CUEWORK_REMOVAL_PART 0
// A skin.
#define CUEWORK_REMOVAL_SKIN 1
// A light.
#define CUEWORK_REMOVAL_LIGHT 2
// A camera.
#define CUEWORK_REMOVAL_CAMERA 3
// A sheet.
#define CUEWORK_REMOVAL_SHEET 4

// A stretch of one of the frame's lists.
typedef struct CueworkSpan {
  // The position of its first item.
  uint32_t first;
  // How many items it has.
  uint32_t count;
} CueworkSpan;

// A picture.
typedef struct CueworkImage {
  // What maps call it by.
  uint32_t id;
  // 1 if it holds sRGB colours, and 0 if plain numbers.
  uint32_t is_color;
  // Width and height.
  uint32_t size[2];
  // Of `pixels`, row after row from the top.
  struct CueworkSpan pixels;
} CueworkImage;

// A material's use of an image.
typedef struct CueworkMap {
  // The image, or NONE.
  uint32_t image;
  // REPEAT, MIRROR or CLAMP, across and down.
  uint32_t wrap[2];
  // 1 if it is magnified without smoothing, and else 0.
  uint32_t is_pixelated;
} CueworkMap;
// Beyond its edge the image begins again.
#define CUEWORK_MAP_REPEAT 0
// It runs backwards.
#define CUEWORK_MAP_MIRROR 1
// The edge goes on.
#define CUEWORK_MAP_CLAMP 2

// A metallic-roughness material, as glTF has it. Each map multiplies its factor, and colours are linear.
typedef struct CueworkMaterial {
  // What parts call it by.
  uint32_t id;
  // DOUBLE_SIDED and UNLIT, combined.
  uint32_t flags;
  // With alpha. A part's own colour stands in its place.
  float color[4];
  // The light that it gives.
  float emissive[3];
  // From 0 to 1.
  float metallic;
  // From 0 to 1.
  float roughness;
  // The alpha below which a part that is not blended is cut away.
  float cutoff;
  // The share of the light that passes through it, as through glass.
  float transmission;
  // How strongly the normal map tilts.
  float normal_strength;
  // How strongly the occlusion map darkens.
  float occlusion_strength;
  // Colour and alpha.
  struct CueworkMap color_map;
  // Colour.
  struct CueworkMap emissive_map;
  // Roughness in green and metallic in blue.
  struct CueworkMap finish_map;
  // In tangent space, with green up.
  struct CueworkMap normal_map;
  // In red.
  struct CueworkMap occlusion_map;
  // In red.
  struct CueworkMap transmission_map;
} CueworkMaterial;
// The backs of its triangles are drawn too.
#define CUEWORK_MATERIAL_DOUBLE_SIDED 1
// It shows its colour, whatever the light.
#define CUEWORK_MATERIAL_UNLIT 2

// A box along the axes.
typedef struct CueworkBounds {
  // The corner with the least coordinates.
  float min[3];
  // The opposite corner.
  float max[3];
} CueworkBounds;

// Triangles, lines or points.
typedef struct CueworkMesh {
  // What parts call it by.
  uint32_t id;
  // HAS_NORMALS, HAS_COLORS and SKINNED, combined.
  uint32_t flags;
  // The indices to a shape: 3 for triangles, counter-clockwise from outside, 2 for lines, or 1 for points.
  uint32_t corners;
  // The box around its vertices.
  struct CueworkBounds bounds;
  // Of `vertices`.
  struct CueworkSpan vertices;
  // Of `indices`, which count from its first vertex.
  struct CueworkSpan indices;
  // How many morph targets it has.
  uint32_t morph_count;
  // Of `numbers`. For each target and then each vertex, 6: what a weight of 1 adds to the position and to the normal.
  struct CueworkSpan morphs;
  // Of `numbers`, unless all maps take `uv`. For each vertex, 10: those of the maps after the colour map.
  struct CueworkSpan map_uvs;
  // How many bulges it has.
  uint32_t bulge_count;
  // Of `numbers`. For each bulge and then each vertex, 14: its way outward, its weight, its mask and its slope's columns.
  struct CueworkSpan bulges;
} CueworkMesh;
// Without this it is shaded flat, and lines and points are unlit.
#define CUEWORK_MESH_HAS_NORMALS 1
// Without this its vertices are all white.
#define CUEWORK_MESH_HAS_COLORS 2
// Its parts have skins.
#define CUEWORK_MESH_SKINNED 4

// The matrices that skinned vertices choose from, as they are added or have changed. Their number never changes.
typedef struct CueworkSkin {
  // Ids are kept small, so they can index an array.
  uint32_t id;
  // Of `matrices`. Each has its inverse bind matrix in it already.
  struct CueworkSpan matrices;
} CueworkSkin;

// A mesh that a node draws, as it is added or given another look. Its node, piece, mesh and skin never change.
typedef struct CueworkPart {
  // Ids are kept small, so they can index an array.
  uint32_t id;
  // The node, as in poses.
  uint32_t node;
  // Its position among all that the node could draw.
  uint32_t piece;
  // What it draws.
  uint32_t mesh;
  // What it is made of.
  uint32_t material;
  // What deforms a skinned mesh, or NONE. Several parts may share it.
  uint32_t skin;
  // BLENDED, PAINTED and INSIDE_OUT, combined.
  uint32_t flags;
  // The material's colour, or the paint over that.
  float color[4];
} CueworkPart;
// What is behind it shows through, by its alpha.
#define CUEWORK_PART_BLENDED 1
// Its colour is not its material's.
#define CUEWORK_PART_PAINTED 2
// Its skin mirrors it, so its triangles wind the other way. A mirroring placement turns them once more.
#define CUEWORK_PART_INSIDE_OUT 4

// An affine transform.
typedef struct CueworkMatrix {
  // Three rows of four, each of which ends in a part of the translation.
  float rows[12];
} CueworkMatrix;

// Where a part is, as it is added or has moved.
typedef struct CueworkPlacement {
  // The part.
  uint32_t part;
  // From its mesh, after any skin, to the world.
  struct CueworkMatrix matrix;
} CueworkPlacement;

// The shape of a part that has a skin or morph targets, as it is added or has changed.
typedef struct CueworkDeformation {
  // The part.
  uint32_t part;
  // A box that holds it, before its placement.
  struct CueworkBounds bounds;
  // Of `numbers`: one for each morph target.
  struct CueworkSpan morph_weights;
  // Of `bulges`: one for each of the mesh's.
  struct CueworkSpan bulges;
} CueworkDeformation;

// A light that shines, as it is added or has changed.
typedef struct CueworkLight {
  // Its node, or NONE for the sun that the sky has in a scene with no directional light.
  uint32_t node;
  // DIRECTIONAL, POINT or SPOT.
  uint32_t kind;
  // 1 if it casts shadows, and else 0.
  uint32_t has_shadows;
  // Where it is.
  float position[3];
  // The way that it shines.
  float direction[3];
  // With its temperature in it.
  float color[3];
  // Scaled for the scene, so that pi makes a white surface white. A point or spot light gives it a metre away.
  float intensity;
  // Where it has faded out, or 0 if only distance dims it.
  float range;
  // A spot's inner and outer angle from its axis, in degrees.
  float cone[2];
} CueworkLight;
// It shines one way everywhere.
#define CUEWORK_LIGHT_DIRECTIONAL 0
// It shines every way from one place.
#define CUEWORK_LIGHT_POINT 1
// It shines in a cone.
#define CUEWORK_LIGHT_SPOT 2

// New pixels for the glyph atlas, which is sRGB and not premultiplied.
typedef struct CueworkPatch {
  // Its left and top there.
  uint32_t origin[2];
  // Width and height.
  uint32_t size[2];
  // Of `pixels`, row after row from the top.
  struct CueworkSpan pixels;
} CueworkPatch;

// A plane of quads, as it is added or has changed. Those on the screen are drawn in the order of their ids.
typedef struct CueworkSheet {
  // A text's id, or LABELS or PROMPT.
  uint32_t id;
  // IN_WORLD and ONLY_MOVED, combined.
  uint32_t flags;
  // From its quads' corners to the world, or to the viewport's pixels from the top left.
  struct CueworkMatrix matrix;
  // Of `quads`, from back to front.
  struct CueworkSpan quads;
} CueworkSheet;
// It is in the world, and not on the screen.
#define CUEWORK_SHEET_IN_WORLD 1
// Its quads are as they were, and are not given again.
#define CUEWORK_SHEET_ONLY_MOVED 2
// The id of the sheet with the overlays' labels.
#define CUEWORK_SHEET_LABELS 4294967293
// The id of the sheet with the crosshair and the prompt. A host that draws its own leaves it out.
#define CUEWORK_SHEET_PROMPT 4294967294

// A rectangle that faces the camera.
typedef struct CueworkParticle {
  // Its middle.
  float position[3];
  // 1 if it adds its light to what is behind it, and 0 if it covers that.
  uint32_t is_additive;
  // With alpha, not premultiplied.
  float color[4];
  // Its left, top, right and bottom in the particles' image, from 0 to 1.
  float uvs[4];
  // Width and height.
  float size[2];
} CueworkParticle;

// A line of an overlay, which shows through everything.
typedef struct CueworkLine {
  // One end.
  float start[3];
  // The other.
  float end[3];
  // Its colour.
  float color[3];
} CueworkLine;

// What the player may do with the point in focus.
typedef struct CueworkPrompt {
  // In the world.
  float position[3];
  // The position among `choices` of the one that the button would use.
  uint32_t chosen;
  // How much of a hold has passed, from 0 to 1.
  float confirm;
} CueworkPrompt;

// One line of the prompt.
typedef struct CueworkChoice {
  // Of `text`: the verb as the scene names it.
  struct CueworkSpan verb;
  // Of `text`: what to show, in the viewer's language.
  struct CueworkSpan label;
  // Of `text`: why it cannot be used, if the player is to be told.
  struct CueworkSpan message;
  // 1 if it can be used, and else 0.
  uint32_t is_available;
} CueworkChoice;

// A node's pose in the world.
typedef struct CueworkPose {
  // The node.
  uint32_t id;
  // CUEWORK_POSE_ADDED and the others, combined.
  uint32_t flags;
  // Metres.
  float position[3];
  // A quaternion x, y, z, w, with w not negative.
  float rotation[4];
  // A factor for each axis.
  float scale[3];
} CueworkPose;

// Four bytes of a picture.
typedef struct CueworkPixel {
  // Red, green, blue and alpha.
  uint8_t rgba[4];
} CueworkPixel;

// A corner of a mesh.
typedef struct CueworkVertex {
  // Metres.
  float position[3];
  // Zero unless the mesh has normals.
  float normal[3];
  // From the top left.
  float uv[2];
  // Linear. It multiplies the part's.
  float color[4];
  // Four of its skin's matrices.
  uint16_t joints[4];
  // Their shares, which sum to 1 in a skinned mesh.
  float weights[4];
} CueworkVertex;

// How far a bulge has swollen.
typedef struct CueworkBulge {
  // The direction of the motion, or zero.
  float axis[3];
  // Metres at a weight of 1.
  float amount;
  // The share of the part along the axis that is taken out of each vertex's way outward.
  float bias;
  // 1 if it takes the place of the bulges before it, by each vertex's mask, and 0 if it adds to them.
  float reskins;
  // The most metres that all bulges move a vertex.
  float cap;
} CueworkBulge;

// A piece of the atlas, drawn from both sides.
typedef struct CueworkQuad {
  // The x and y of four corners, in order around it, with y down.
  float corners[8];
  // The same in the atlas, from 0 to 1.
  float uvs[8];
  // Linear, with alpha. It multiplies the atlas.
  float color[4];
} CueworkQuad;

// What a host must change to show the present, since the last frame. Apply its lists in the order of these fields.
typedef struct CueworkFrame {
  // The time, the camera and the sky, and whether to begin again.
  struct CueworkFrameInfo info;
  // What is no longer drawn.
  const struct CueworkRemoval *removals;
  size_t removals_count;
  // New images.
  const struct CueworkImage *images;
  size_t images_count;
  // New materials.
  const struct CueworkMaterial *materials;
  size_t materials_count;
  // New meshes.
  const struct CueworkMesh *meshes;
  size_t meshes_count;
  // New and changed skins.
  const struct CueworkSkin *skins;
  size_t skins_count;
  // New parts, and those with another material or paint.
  const struct CueworkPart *parts;
  size_t parts_count;
  // For new parts, and those that have moved.
  const struct CueworkPlacement *placements;
  size_t placements_count;
  // For new parts that can change their shape, and those that have.
  const struct CueworkDeformation *deformations;
  size_t deformations_count;
  // New and changed lights.
  const struct CueworkLight *lights;
  size_t lights_count;
  // New and changed camera nodes.
  const struct CueworkCamera *cameras;
  size_t cameras_count;
  // New pixels for the glyph atlas.
  const struct CueworkPatch *patches;
  size_t patches_count;
  // New and changed texts.
  const struct CueworkSheet *sheets;
  size_t sheets_count;
  // All particles, from back to front.
  const struct CueworkParticle *particles;
  size_t particles_count;
  // All of the overlays' lines.
  const struct CueworkLine *lines;
  size_t lines_count;
  // One whenever the player can use something.
  const struct CueworkPrompt *prompts;
  size_t prompts_count;
  // All lines of the prompt.
  const struct CueworkChoice *choices;
  size_t choices_count;
  // The nodes that have changed, drawn or not, as from cuework_poses.
  const struct CueworkPose *poses;
  size_t poses_count;
  // For images and patches.
  const struct CueworkPixel *pixels;
  size_t pixels_count;
  // For meshes.
  const struct CueworkVertex *vertices;
  size_t vertices_count;
  // For meshes.
  const uint32_t *indices;
  size_t indices_count;
  // For meshes and deformations.
  const float *numbers;
  size_t numbers_count;
  // For skins.
  const struct CueworkMatrix *matrices;
  size_t matrices_count;
  // For deformations.
  const struct CueworkBulge *bulges;
  size_t bulges_count;
  // For sheets.
  const struct CueworkQuad *quads;
  size_t quads_count;
  // For choices: UTF-8, with no NUL.
  const uint8_t *text;
  size_t text_count;
} CueworkFrame;

// A simulation between two steps, in memory. An id of 0 is never valid.
typedef struct CueworkSnapshot {
  // It is never given twice.
  uint64_t id;
} CueworkSnapshot;

// A compiled scene, which any number of simulations can share. An id of 0 is never valid.
typedef struct CueworkScene {
  // It is never given twice.
  uint64_t id;
} CueworkScene;

// How far a replay has got.
typedef struct CueworkPlayback {
  // The steps of its log that it has yet to take.
  uint64_t steps_left;
  // Whether they are checked against the log's hashes, which those of another simulation version cannot be.
  bool is_checked;
} CueworkPlayback;

// How to connect. Zero it for the defaults.
typedef struct CueworkConnectOptions {
  // The token, or NULL for a server that asks for none.
  const char *token;
  // Certificates in PEM to trust besides the system's, or NULL.
  const char *trust;
  // The folder in which the world's files are cached, or NULL for the user's own.
  const char *cache;
  // Whom to play as, from 0 to 255, unless the token is a player's.
  uint32_t player;
  // As for cuework_create.
  uint32_t threads;
} CueworkConnectOptions;

// How a predicting client is doing. Counts are since it connected.
typedef struct CueworkConnection {
  // Seconds to the server and back.
  double ping;
  // The steps that it has taken beyond the last that it has heard of.
  uint64_t lead;
  // How often it has gone back.
  uint64_t rollbacks;
  // The rollbacks that have moved or turned the player's own object.
  uint64_t corrections;
  // The inputs that reached the server after their steps.
  uint64_t late_inputs;
  // The server's steps whose hash it did not have.
  uint64_t mismatches;
  // The player that it plays as, or -1.
  int32_t player;
  // Whether it has a connection and the server's state.
  bool is_synced;
  // Whether the world is paused.
  bool is_paused;
} CueworkConnection;

// A ray to cast.
typedef struct CueworkRay {
  // In the world.
  float origin[3];
  // Of any length but 0.
  float direction[3];
  // Metres, or 0 for any.
  float max_distance;
  // Whether triggers count.
  bool triggers;
  // Only colliders on this channel count. It may be null.
  const char *channel;
  // An object whose colliders do not count. It may be null.
  const char *ignore;
} CueworkRay;

// Where a ray first meets a collider.
typedef struct CueworkHit {
  // The collider's object, or NULL if the ray meets nothing.
  const char *object;
  // The collider's node, or NULL.
  const char *node;
  // In the world.
  float point[3];
  // That of the surface. It is zero if the ray began inside.
  float normal[3];
  // Metres from the origin.
  float distance;
} CueworkHit;

// The host's own store of files. Its calls take turns, but may come from any thread that calls Cuework.
typedef struct CueworkReader {
  // Handed to the two functions. It may be null.
  void *user;
  // Points `data` at the bytes of a file and returns true, or returns false if there is none. They are copied before
  // its next call. `path` is relative to the scene's folder and parted by "/". It must not call Cuework.
  bool (*read)(void *user, const char *path, const uint8_t **data, size_t *size);
  // Called once, when nothing will be read any more, whether or not the scene compiled. It may be null.
  void (*release)(void *user);
} CueworkReader;

// A glyph's animated channels. Lengths are in pixels, y down, and colours are linear.
typedef struct CueworkGlyphState {
  // 1 is opaque.
  float opacity;
  // Extra room after it, which moves the rest of its line along.
  float letter_spacing;
  // Degrees clockwise about the pivot.
  float rotation;
  // From its position.
  float translation[2];
  // About the pivot.
  float scale[2];
  // What x gains for each unit of y, and y for each of x.
  float shear[2];
  // A point of its cell, from (0, 0) at the top left to (1, 1).
  float pivot[2];
  // From the glyph to its shadow.
  float shadow_offset[2];
  // The tint, and last its share in the mix.
  float color[4];
  // With alpha. 0 casts none.
  float shadow_color[4];
} CueworkGlyphState;

// A grapheme cluster as it stands in this tick.
typedef struct CueworkGlyph {
  // What its animations make of it.
  struct CueworkGlyphState state;
  // The text's colour mixed with the tint, in sRGB, and the text's own alpha.
  uint8_t display_color[4];
  // CUEWORK_GLYPH_STARTED and the others, combined.
  uint32_t flags;
  // Pixels from the box's top left to its left edge, on the baseline, before any animation.
  float position[2];
  // Its width in pixels.
  float advance;
  // The em in pixels.
  float size;
  // From 0.
  uint32_t line;
  // Where it begins and ends in the plain text.
  uint32_t bytes[2];
} CueworkGlyph;

// An outline to draw for a glyph.
typedef struct CueworkGlyphShape {
  // The glyph's position in its text.
  uint32_t glyph;
  // For cuework_scene_font.
  uint32_t font;
  // The outline's index in that font.
  uint32_t index;
  // CUEWORK_SHAPE_EMBOLDEN and CUEWORK_SHAPE_SLANT, combined, and a weight above those.
  uint32_t flags;
  // Pixels from the glyph's position.
  float offset[2];
} CueworkGlyphShape;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The place, cause and remedy of this thread's last error, or "". It lasts until this thread's next error.
const char *cuework_last_error(void);

// The library's version, such as "0.1.0".
const char *cuework_version(void);

// Takes the events since the last call, and lends them. They pile up until they are taken. A predicting client gives
// only those that are confirmed.
CueworkStatus cuework_events(struct CueworkSimulation simulation, const struct CueworkEvent **events, size_t *count);

// Takes the same events as plain fields, and those that are predicted or retracted too.
CueworkStatus cuework_typed_events(struct CueworkSimulation simulation,
                                   const struct CueworkTypedEvent **events,
                                   size_t *count);

// Lends what has changed of all that is drawn since the last frame: at first, everything. It takes the poses too, and
// `alpha` is as for those.
CueworkStatus cuework_frame(struct CueworkSimulation simulation,
                            float alpha,
                            struct CueworkViewport viewport,
                            struct CueworkFrame *frame);

// A hash of all state that can affect a later step.
CueworkStatus cuework_hash(struct CueworkSimulation simulation, uint64_t *hash);

// Copies the state, without the commands that are queued.
CueworkStatus cuework_snapshot(struct CueworkSimulation simulation, struct CueworkSnapshot *snapshot);

// Lets go of a snapshot.
CueworkStatus cuework_snapshot_destroy(struct CueworkSnapshot snapshot);

// Goes back, or on, to a snapshot of the same scene. Steps that are taken again give only new and "retracted" events.
CueworkStatus cuework_restore(struct CueworkSimulation simulation, struct CueworkSnapshot snapshot);

// Makes a restore a retry rather than a rollback: the steps to come give all their events and sound, and retract none.
CueworkStatus cuework_forget_future(struct CueworkSimulation simulation);

// Writes a save to the file `slot`. It replaces only an older save, and leaves that whole if it fails.
CueworkStatus cuework_save(struct CueworkSimulation simulation, const char *slot);

// Resumes from the save in the file `slot`, also in a scene that has changed since. One that is refused changes nothing.
CueworkStatus cuework_load(struct CueworkSimulation simulation,
                           const char *slot);

// Lends what cuework_save would write.
CueworkStatus cuework_save_bytes(struct CueworkSimulation simulation, const uint8_t **bytes, size_t *count);

// The same as cuework_load, from memory.
CueworkStatus cuework_load_bytes(struct CueworkSimulation simulation, const uint8_t *bytes, size_t count);

// Lets loads drop most of a save, as that of another level. By default they refuse to.
CueworkStatus cuework_allow_state_loss(struct CueworkSimulation simulation, bool on);

// Swaps in an edited scene, and carries the state over by name. Node ids and text ids may change.
CueworkStatus cuework_reload_scene(struct CueworkSimulation simulation, struct CueworkScene scene);

// Logs everything from now on to `path`, for `cuework replay`. It ends any earlier recording.
CueworkStatus cuework_record(struct CueworkSimulation simulation, const char *path);

// Finishes the log and waits for the disk.
CueworkStatus cuework_stop_recording(struct CueworkSimulation simulation);

// The same as cuework_record, for a host that keeps its files itself.
CueworkStatus cuework_record_in_memory(struct CueworkSimulation simulation);

// Takes what a log in memory has grown by since the last call, and lends it. Joined, the pieces replay at any time.
CueworkStatus cuework_take_log(struct CueworkSimulation simulation, const uint8_t **bytes, size_t *count);

// Makes a simulation that plays a log, and takes no commands. A step that differs from the log's is CUEWORK_BAD_FILE.
CueworkStatus cuework_replay(const uint8_t *bytes, size_t count, struct CueworkSimulation *simulation);

// How far a replay has got.
CueworkStatus cuework_playback(struct CueworkSimulation simulation, struct CueworkPlayback *playback);

// Submits "key", with SDL's name for it, such as "W" or "Space".
CueworkStatus cuework_key(struct CueworkSimulation simulation, uint32_t player, const char *key, bool pressed);

// Submits "mouse_button": "left", "middle", "right", "x1" or "x2".
CueworkStatus cuework_mouse_button(struct CueworkSimulation simulation,
                                   uint32_t player,
                                   const char *button,
                                   bool pressed);

// Submits "mouse_move", in pixels with y down.
CueworkStatus cuework_mouse_move(struct CueworkSimulation simulation, uint32_t player, float x, float y);

// Submits "scroll", in notches away from the player.
CueworkStatus cuework_scroll(struct CueworkSimulation simulation, uint32_t player, float notches);

// Submits "pad_connected".
CueworkStatus cuework_pad_connected(struct CueworkSimulation simulation, uint32_t player, uint32_t pad, bool connected);

// Submits "pad_button", with SDL's name for it, such as "a".
CueworkStatus cuework_pad_button(struct CueworkSimulation simulation,
                                 uint32_t player,
                                 uint32_t pad,
                                 const char *button,
                                 bool pressed);

// Submits "pad_axis", with SDL's name for it, such as "leftx".
CueworkStatus cuework_pad_axis(struct CueworkSimulation simulation,
                               uint32_t player,
                               uint32_t pad,
                               const char *axis,
                               float value);

// Submits "execute". `action` and `instigator` may be null.
CueworkStatus cuework_execute(struct CueworkSimulation simulation,
                              const char *object,
                              const char *action,
                              const char *instigator);

// Submits "interact". `instigator` may be null.
CueworkStatus cuework_interact(struct CueworkSimulation simulation, const char *object, const char *instigator);

// Submits "move_to", with three metres and three degrees. `rotation` may be null.
CueworkStatus cuework_move_to(struct CueworkSimulation simulation,
                              const char *object,
                              const float *position,
                              const float *rotation);

// Joins a served world at "HOST:PORT/WORLD" or its URL, and predicts it. It waits for the world, and fails with
// CUEWORK_NETWORK if there is none within ten seconds. Call cuework_advance in each frame.
CueworkStatus cuework_connect(const char *address,
                              struct CueworkConnectOptions options,
                              struct CueworkSimulation *simulation);

// The figures of a predicting client.
CueworkStatus cuework_connection(struct CueworkSimulation simulation, struct CueworkConnection *connection);

// Takes a predicting client's welcomes, refusals, answers, lost connections and news of players, and lends them as a
// JSON array. They pile up until they are taken.
CueworkStatus cuework_messages(struct CueworkSimulation simulation, const char **json);

// Goes on with another token for the same rights, before the old one expires. `number` is that of its answer in
// cuework_messages.
CueworkStatus cuework_renew_token(struct CueworkSimulation simulation, const char *token, uint64_t *number);

// Casts a ray at once, and lends the names of what it meets.
CueworkStatus cuework_raycast(struct CueworkSimulation simulation, struct CueworkRay ray, struct CueworkHit *hit);

// Reads a TOML or JSON scene file, and the files that it names.
CueworkStatus cuework_scene_open(const char *path, struct CueworkScene *scene);

// Compiles TOML or JSON text that names no other file.
CueworkStatus cuework_scene_from_text(const char *source, struct CueworkScene *scene);

// Reads the scene file `entry`, and the files that it names, through `reader`. That is kept for sounds and reloads.
CueworkStatus cuework_scene_read(const char *entry, struct CueworkReader reader, struct CueworkScene *scene);

// Lets go of a scene. Simulations of it go on.
CueworkStatus cuework_scene_destroy(struct CueworkScene scene);

// Reads and decodes a sound that "play_sound" will name, so that no step has to. It is kept until it is unloaded.
CueworkStatus cuework_scene_preload_sound(struct CueworkScene scene, const char *path);

// Lets go of a preloaded sound. A voice that plays it goes on.
CueworkStatus cuework_scene_unload_sound(struct CueworkScene scene, const char *path);

// What `cuework check` would warn of, or "". It lasts as long as `scene`.
CueworkStatus cuework_scene_warnings(struct CueworkScene scene, const char **warnings);

// The font file that a CueworkGlyphShape names, and the index of its face in that file. It lasts as long as `scene`.
CueworkStatus cuework_scene_font(struct CueworkScene scene,
                                 uint32_t font,
                                 const uint8_t **bytes,
                                 size_t *count,
                                 uint32_t *face);

// Lends the world poses of the nodes that changed since the last call: at first, of all. `alpha` blends from the tick
// before (0) to the present one (1).
CueworkStatus cuework_poses(struct CueworkSimulation simulation,
                            float alpha,
                            const struct CueworkPose **poses,
                            size_t *count);

// The id that an object's node has in poses.
CueworkStatus cuework_node_id(struct CueworkSimulation simulation, const char *object, const char *node, uint32_t *id);

// Lends the names of a node and of its object.
CueworkStatus cuework_node_name(struct CueworkSimulation simulation,
                                uint32_t id,
                                const char **object,
                                const char **node);

// Lends `count` column-major matrices of 16 floats: one for each joint of a node's glTF mesh, from its space to the node's.
CueworkStatus cuework_joints(struct CueworkSimulation simulation,
                             uint32_t node,
                             float alpha,
                             const float **matrices,
                             size_t *count);

// Lends that mesh's morph weights.
CueworkStatus cuework_morphs(struct CueworkSimulation simulation, uint32_t node, const float **weights, size_t *count);

// Lends `count` vertices of 3 floats: that mesh in the node's space, morphed, skinned and bulged.
CueworkStatus cuework_vertices(struct CueworkSimulation simulation,
                               uint32_t node,
                               const float **vertices,
                               size_t *count);

// The id of a text.
CueworkStatus cuework_text_id(struct CueworkSimulation simulation, const char *name, uint32_t *id);

// Lends a text's glyphs as they stand in this tick.
CueworkStatus cuework_glyphs(struct CueworkSimulation simulation,
                             uint32_t text,
                             const struct CueworkGlyph **glyphs,
                             size_t *count);

// Lends the outlines that draw them. They change only with the wording.
CueworkStatus cuework_glyph_shapes(struct CueworkSimulation simulation,
                                   uint32_t text,
                                   const struct CueworkGlyphShape **shapes,
                                   size_t *count);

// Lends the voices that are playing, as a JSON array.
CueworkStatus cuework_voices(struct CueworkSimulation simulation, const char **json);

// Fills `capacity` samples, left then right, with the sound of the steps taken since the last call, and then silence.
// `count` is the number before the silence. It never waits for another call, so an audio thread may make it.
CueworkStatus cuework_mix(struct CueworkSimulation simulation, float *samples, size_t capacity, size_t *count);

// Makes a simulation of `scene` at tick 0. `threads` counts the caller, so 1 starts no thread; 0 is one for each core.
CueworkStatus cuework_create(struct CueworkScene scene, uint32_t threads, struct CueworkSimulation *simulation);

// The same from a scene file.
CueworkStatus cuework_open(const char *path, uint32_t threads, struct CueworkSimulation *simulation);

// Ends a simulation, its threads and its log. If the log cannot be finished, it says so and has ended all the same.
CueworkStatus cuework_destroy(struct CueworkSimulation simulation);

// The scene that it runs now, under a new id, which must be destroyed too.
CueworkStatus cuework_scene(struct CueworkSimulation simulation, struct CueworkScene *scene);

// Queues one command for the next step, without waiting. One that cannot be carried out gives "command_failed".
CueworkStatus cuework_submit(struct CueworkSimulation simulation, const char *json);

// Takes one step.
CueworkStatus cuework_step(struct CueworkSimulation simulation);

// Takes as many steps as `seconds` covers, up to `max_steps`, for which 8 suits most games. `alpha` is the share of a
// step that is left over, for cuework_frame. A predicting client keeps to its server's clock instead.
CueworkStatus cuework_advance(struct CueworkSimulation simulation, double seconds, uint32_t max_steps, float *alpha);

// The number of steps taken.
CueworkStatus cuework_tick(struct CueworkSimulation simulation, uint64_t *tick);

// Whether nothing but loops would go on moving without another command.
CueworkStatus cuework_is_settled(struct CueworkSimulation simulation, bool *is_settled);

// Turns "action_tick" events on or off for the objects whose names fit `objects`, which may hold "*" and "?".
CueworkStatus cuework_subscribe_action_ticks(struct CueworkSimulation simulation, const char *objects, bool on);

// Has texts, labels and hints given in the language nearest to a tag such as "de-AT", or with NULL in the default.
CueworkStatus cuework_set_locale(struct CueworkSimulation simulation, const char *tag);

// Answers a read, such as a "query" or a "raycast", at once, and lends the answer in JSON: "null" for nothing.
CueworkStatus cuework_read(struct CueworkSimulation simulation, const char *json, const char **reply);

// Serves the tracing dashboard at a loopback address such as "127.0.0.1:0", and lends its URL as `cuework_read` does.
CueworkStatus cuework_dashboard(struct CueworkSimulation simulation, const char *address, const char **url);

// Ends the dashboard, with its threads and its history.
CueworkStatus cuework_close_dashboard(struct CueworkSimulation simulation);

// Writes the three metres by which the ground moved, in the last step, under an object that the host owns.
CueworkStatus cuework_ground_delta(struct CueworkSimulation simulation, const char *object, float *delta);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CUEWORK_H */
