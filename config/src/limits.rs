//! Every bound on size, nesting and rate. `docs/limits.md` lists them for users.

/// A bound on what a file may expand to.
#[derive(Clone, Copy)]
pub struct Expansion {
    free: usize,
    per_byte: usize,
}

impl Expansion {
    /// The bound for so many bytes.
    pub fn of(self, bytes: usize) -> usize {
        self.free.saturating_add(bytes.saturating_mul(self.per_byte))
    }
}

/// The newest scene format that this build reads.
pub const SCENE_VERSION: u32 = 1;
/// Steps a second.
pub const MAX_TICK_RATE: u32 = 1_000;
/// Any authored time. It keeps exact time arithmetic inside 64 bits.
pub const MAX_SECONDS: f64 = 1e6;
/// The magnitude of any other number.
pub const MAX_NUMBER: f64 = 1e9;
/// A scene's text files together, or one script or asset.
pub const MAX_SOURCE_BYTES: usize = 1 << 30;
/// Nodes that exist at once, joints' handles among them.
pub const MAX_NODES: usize = 1 << 23;
/// Values that a scene's objects and prefabs may come to once they are merged: these many, and so many for each byte of its files.
pub const MAX_MERGED_VALUES: Expansion = Expansion { free: 1 << 21, per_byte: 16 };
/// Samples that a FLAC, Ogg or MP3 file may hold.
pub const MAX_UNPACKED_SAMPLES: Expansion = Expansion { free: 1 << 22, per_byte: 1_024 };
/// Numbers that a glTF file's accessors may give.
pub const MAX_UNPACKED_NUMBERS: Expansion = Expansion { free: 1 << 22, per_byte: 64 };
/// Bytes that a glTF file's Draco and meshopt data may decompress to, up to [`MAX_SOURCE_BYTES`].
pub const MAX_DECOMPRESSED_BYTES: Expansion = Expansion { free: 1 << 25, per_byte: 1_024 };
/// Keys that a loop passes in one step.
pub const MAX_LAP_KEYS: i64 = 100_000;
/// Dynamic bodies that a scene puts in the very same place. Each would touch every other.
pub const MAX_COINCIDENT_BODIES: usize = 256;
/// Threads of one simulation. More only get in each other's way.
pub const MAX_THREADS: usize = 256;
/// Steps of a scenario's case, whose events are all kept.
pub const MAX_CASE_TICKS: u64 = 10_000_000;
/// Tables and arrays inside each other.
pub const MAX_NESTING: usize = 64;
/// Includes of includes, and prefabs of prefabs.
pub const MAX_CHAIN: usize = 64;
/// Levels of one game.
pub const MAX_LEVELS: usize = 256;
/// Checkpoints of different names, each of which holds a whole world.
pub const MAX_CHECKPOINTS: usize = 64;
/// Languages of one game.
pub const MAX_LOCALES: usize = 256;
/// A language tag.
pub const MAX_LOCALE_BYTES: usize = 64;
/// Opening braces and parentheses in one Fluent message, which bound how deeply it nests.
pub const MAX_MESSAGE_BRACKETS: usize = 200;
/// Faults reported for one input.
pub const MAX_FAULTS: usize = 100;
/// One tag, gate or address.
pub const MAX_TAG_BYTES: usize = 4_096;
/// A text variable.
pub const MAX_VAR_BYTES: usize = 65_536;
/// Tags that run tags.
pub const MAX_TAG_DEPTH: u8 = 16;
/// Messages that one object may hold over in one step.
pub const MAX_HELD_PER_OBJECT: usize = 10_000;
/// Verbs that one step's held-over messages may call, and as many again for its commands.
pub const MAX_CALLS: usize = 250_000;
/// What each object adds to [`MAX_CALLS`], so that a large level can address all of itself.
pub const MAX_CALLS_PER_OBJECT: usize = 16;
/// Verbs that are tried to learn whether one choice is available.
pub const MAX_PREVIEW_CALLS: usize = 10_000;
/// Metres a second, for a body, a character or an agent.
pub const MAX_SPEED: f32 = 400.0;
/// Pads for each player.
pub const MAX_PADS: i64 = 16;
/// The sizes of agent, each of which has a navmesh.
pub const MAX_AGENT_SIZES: usize = 16;
/// An agent's radius, in the navmesh's cells.
pub const MAX_AGENT_CELLS: f32 = 127.0;
/// The stops of one carrier.
pub const MAX_STOPS: usize = 64;
/// A text's markup, and its plain text once values are inserted.
pub const MAX_TEXT_BYTES: usize = 1 << 20;
/// Tags inside tags in a text.
pub const MAX_MARKUP_DEPTH: usize = 32;
/// A text's glyphs, each counted once for every animation that covers it.
pub const MAX_SPAN_GLYPHS: usize = 4_000_000;
/// Images and stretches of bold, italic or another size in one paragraph.
pub const MAX_STYLE_CHANGES: usize = 2_000;
/// The em, in pixels.
pub const MAX_FONT_SIZE: f32 = 10_000.0;
/// An anchor's snippet.
pub const MAX_SNIPPET_BYTES: usize = 256;
/// In a longer text, anchors look only for exact matches.
pub const MAX_INEXACT_GLYPHS: usize = 10_000;
/// Vertices that one model draws, and numbers in one of its accessors.
pub const MAX_MODEL_NUMBERS: usize = 1 << 26;
/// Corners of one face of an OBJ file.
pub const MAX_FACE_CORNERS: usize = 10_000;
/// Metres from a collider's node to its far side. Physics fails on much more.
pub const MAX_COLLIDER_REACH: f32 = 1e6;
/// Metres from the origin, along each axis, within which a position is exact to half a millimetre.
pub const EXACT_RANGE: f32 = 8_000.0;
/// Pixels along either side of an image.
pub const MAX_IMAGE_SIDE: u32 = 16_384;
/// Bytes of its pixels.
pub const MAX_IMAGE_BYTES: u64 = 512 << 20;
/// Parameters of one animator.
pub const MAX_PARAMS: usize = 256;
/// Clips or states that are fading out at once, and likewise montages. One more drops the one with the least weight.
pub const MAX_FADES: usize = 32;
/// `clip_event`s that one animator gives in one step. The later ones are left out.
pub const MAX_CLIP_EVENTS: usize = 256;
/// Keys that a retargeted clip has for each joint. A longer one has them farther apart than 1/60 s.
pub const MAX_RETARGETED_KEYS: usize = 18_000;
/// Glyphs beyond ASCII in one word of a text, after which its line is broken.
pub const MAX_WORD_GLYPHS: usize = 500;
/// The slowest that a sound plays.
pub const MIN_PITCH: f64 = 0.01;
/// The fastest.
pub const MAX_PITCH: f64 = 100.0;
/// Voices that play at once.
pub const MAX_VOICES: usize = 1_024;
/// Samples of one decoded sound.
pub const MAX_SOUND_SAMPLES: usize = 1 << 28;
/// Sounds that commands have named and that are kept decoded, besides those that are playing or preloaded.
pub const MAX_CACHED_SOUNDS: usize = 256;
/// Bytes of the decoded sounds that are kept in the sound cache.
pub const MAX_CACHED_SOUND_BYTES: usize = 64 << 20;
/// Living particles of one emitter.
pub const MAX_PARTICLES: usize = 100_000;
/// Living particles of all emitters.
pub const MAX_ALL_PARTICLES: usize = 2_000_000;
/// Value nodes of one particle system.
pub const MAX_VALUE_NODES: usize = 256;
/// Emitters that states have started and that have not ended.
pub const MAX_EFFECTS: usize = 4_096;
/// Keys of a curve over a particle's life, or of a sound's falloff.
pub const MAX_CURVE_KEYS: usize = 16;
/// Lights in one picture. Those that matter least to the eye are left out.
pub const MAX_LIGHTS: usize = 64;
/// Point and spot lights that cast shadows in one picture.
pub const MAX_SHADOWED_LIGHTS: u32 = 40;
/// Cells along either side of a particle's flipbook.
pub const MAX_FLIPBOOK_SIDE: u32 = 64;
/// Pixels along either side of a picture.
pub const MAX_PICTURE_SIDE: u32 = 8_192;
/// Lua instructions in one callback. A library call counts as many as its work is worth.
pub const MAX_SCRIPT_INSTRUCTIONS: u64 = 2_000_000;
/// Bytes that one callback may allocate.
pub const MAX_SCRIPT_BYTES: usize = 64 << 20;
/// Bytes of a script's `self.state` or of one command, counting 16 for each key and value besides their text.
pub const MAX_SCRIPT_STATE_BYTES: usize = 1 << 20;
/// Tables inside each other there.
pub const MAX_SCRIPT_NESTING: usize = 32;
/// How far back a restore may go and still be a rollback, after which events are not given again.
pub const MAX_ROLLBACK_TICKS: u64 = 600;
/// Worlds of one server.
pub const MAX_WORLDS: usize = 4_096;
/// Bytes of a world's name. Escaped, it must fit the name of a folder.
pub const MAX_WORLD_NAME_BYTES: usize = 80;
/// Open connections to one server, streams among them.
pub const MAX_CONNECTIONS: usize = 4_096;
/// Bytes of a request's line and headers.
pub const MAX_HEADER_BYTES: usize = 32 << 10;
/// Bytes of a request's body, or of a message to a stream.
pub const MAX_BODY_BYTES: usize = 1 << 20;
/// A save that an admin sends to a server.
pub const MAX_UPLOADED_SAVE_BYTES: usize = 64 << 20;
/// How long a request's headers may take to come, and then its body.
pub const MAX_REQUEST_SECONDS: u64 = 10;
/// How long a connection is kept between two requests. Proxies commonly reuse one for 60 to 90 seconds.
pub const MAX_IDLE_SECONDS: u64 = 120;
/// How long a client may take none of an answer.
pub const MAX_STALL_SECONDS: u64 = 30;
/// Commands in one request.
pub const MAX_REQUEST_COMMANDS: usize = 1_000;
/// Reads among those. A world answers them between two steps.
pub const MAX_REQUEST_READS: usize = 32;
/// Commands that a served world takes for one step. Half of them are kept for admins.
pub const MAX_STEP_COMMANDS: usize = 10_000;
/// Bytes of the requests that hold one step's commands.
pub const MAX_STEP_COMMAND_BYTES: usize = 4 << 20;
/// Bytes that may wait for a stream's reader before it is dropped.
pub const MAX_OUTBOX_BYTES: usize = 4 << 20;
/// Events, or objects, that a subscription lists.
pub const MAX_SUBSCRIBED_NAMES: usize = 64;
/// Logs and saves that are being downloaded from one server.
pub const MAX_DOWNLOADS: usize = 8;
/// Saves that a world keeps from before it dropped state.
pub const MAX_KEPT_SAVES: usize = 64;
/// How long a world remembers a request's key, at least.
pub const MAX_KEY_SECONDS: u64 = 60;
/// Keys that a world remembers.
pub const MAX_KEYS: usize = 65_536;
/// How far ahead of a world its input may be meant, in simulated time.
pub const MAX_INPUT_LEAD_SECONDS: u64 = 2;
/// Inputs of one stream that may wait for their ticks.
pub const MAX_WAITING_INPUTS: usize = 1_024;
/// How far a client predicts beyond the last step that it has heard of, in simulated time.
pub const MAX_PREDICTED_SECONDS: u64 = 1;
/// What a client's binary message may expand to. A larger one goes as text.
pub const MAX_BINARY_REQUEST_BYTES: usize = 64 << 10;
/// The files that clients keep in their cache folder.
pub const MAX_FILE_CACHE_BYTES: u64 = 2 << 30;
/// How long a gateway holds a request for a world that is moving, unless three leases are longer.
pub const MAX_MOVE_SECONDS: u64 = 20;
/// Messages of one stream that a gateway holds until they are answered. Together they may have [`MAX_OUTBOX_BYTES`].
pub const MAX_UNANSWERED: usize = 1_024;
/// Segments that are kept of a world in a cluster.
pub const MAX_KEPT_SEGMENTS: usize = 256;
/// Steps that one request to a world's clock asks for.
pub const MAX_CLOCK_STEPS: u64 = 1_000_000;
/// The slowest that a served world runs, in simulated seconds for a real one.
pub const MIN_CLOCK_SPEED: f64 = 0.01;
/// The fastest.
pub const MAX_CLOCK_SPEED: f64 = 100.0;
/// How much of a stall is made up for, in a server or a window. After a longer one the world has run slow.
pub const MAX_CATCH_UP_SECONDS: f64 = 0.25;
/// Bytes of checkpoints and commands that a dashboard keeps of a live world.
pub const MAX_HISTORY_BYTES: usize = 256 << 20;
/// The pages that may have one server's dashboard open.
pub const MAX_DASHBOARD_PAGES: usize = 64;
/// Events that a dashboard keeps for its marks.
pub const MAX_MARKED_EVENTS: usize = 200_000;
/// Events of one step that a dashboard keeps for its marks, and as many warnings again.
pub const MAX_MARKED_EVENTS_PER_STEP: usize = 32;
/// The resting runs, and the cycles' positions, that an object keeps for other targets than those that it could need.
pub const MAX_SPARE_KEYS: usize = 256;
