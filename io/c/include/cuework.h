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
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum CueworkStatus CueworkStatus;
#else
typedef int32_t CueworkStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One running world. An id of 0 is never valid.
typedef struct CueworkSimulation {
  // It is never given twice.
  uint64_t id;
} CueworkSimulation;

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

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The place, cause and remedy of this thread's last error, or "". It lasts until this thread's next error.
const char *cuework_last_error(void);

// The library's version, such as "0.1.0".
const char *cuework_version(void);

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
// `count` is the number before the silence.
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

// Submits "move_to", with three metres and three degrees. `rotation` may be null.
CueworkStatus cuework_move_to(struct CueworkSimulation simulation,
                              const char *object,
                              const float *position,
                              const float *rotation);

// Takes one step.
CueworkStatus cuework_step(struct CueworkSimulation simulation);

// Takes as many steps as `seconds` covers, up to `max_steps`, for which 8 suits most games. `alpha` is the share of a
// step that is left over, for cuework_poses.
CueworkStatus cuework_advance(struct CueworkSimulation simulation, double seconds, uint32_t max_steps, float *alpha);

// The number of steps taken.
CueworkStatus cuework_tick(struct CueworkSimulation simulation, uint64_t *tick);

// Whether nothing but loops would go on moving without another command.
CueworkStatus cuework_is_settled(struct CueworkSimulation simulation, bool *is_settled);

// Takes the events since the last call, and lends them. They pile up until they are taken.
CueworkStatus cuework_events(struct CueworkSimulation simulation, const struct CueworkEvent **events, size_t *count);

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
