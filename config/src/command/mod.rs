//! Commands: everything that enters a simulation. One set of types serves scripts, keyframes, logs and hosts.
//!
//! Each command is a struct whose `new` takes the fields that it needs, with a method for each optional one.

#[macro_use]
mod declare;
mod decode;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::doc::{Decoder, Doc};
pub use crate::{Color, Destination, Values};
use crate::{Name, Problem, Var};
use declare::Field;

choice! {
    /// How `set_var` combines its value with the variable.
    #[non_exhaustive]
    VarOp { Set = "set", Add = "add", Append = "append" }
}

commands! {
    /// Starts a cycle or group.
    Execute = "execute" {
        /// Whose verb it is.
        object: Name,
    } optional {
        /// The verb. Default: the first that can start.
        action: Name,
        /// An address, for the actions that have no target of their own.
        target: String,
        /// The object that `#Actor` means.
        instigator: Name,
        /// Only report, by `action_simulated` or `action_rejected`, what would happen.
        simulate: bool,
    }

    /// Runs tags as if they were on the object's Root.
    ExecuteTags = "execute_tags" {
        /// Whose tags they are.
        object: Name,
        /// Run in order.
        tags: Vec<String>,
    } optional {
        /// The object that `#Actor` means.
        instigator: Name,
        /// Only report what would happen.
        simulate: bool,
    }

    /// Uses a point.
    Interact = "interact" {
        /// Whose point it is.
        object: Name,
    } optional {
        /// The point's node. Default: the first point.
        node: Name,
        /// Which of its choices, from 0. Default 0.
        choice: i64,
        /// Who uses it. One with an interactor must be in range.
        instigator: Name,
        /// Only report what would happen.
        simulate: bool,
        /// Has it fail unless the instigator has it in range and in sight, and it has no `confirm_time`.
        as_player: bool,
    }

    /// Stops runs, even those that cannot be interrupted.
    Stop = "stop" {
        /// Whose runs they are.
        object: Name,
    } optional {
        /// A group, for all its runs, or one run's key such as `Open:@Drawer1`. Default: all.
        group: Name,
        /// An address. It stops the runs that drive those nodes, whoever owns them; with `group`, only those of its runs.
        target: String,
        /// Stop at once rather than smoothly.
        immediate: bool,
    }

    /// Poses a group's nodes as of a time, reaching no key.
    Seek = "seek" {
        /// Whose group it is.
        object: Name,
        /// A group, or a run's key.
        group: Name,
        /// Seconds, clamped to the timeline.
        time: f64,
    } optional {}

    /// Ends a run as completed, in its end pose.
    Complete = "complete" {
        /// Whose run it is.
        object: Name,
        /// A group, for all its runs, or one run's key.
        group: Name,
    } optional {}

    /// Sets the step that a cycle runs next.
    SetCycle = "set_cycle" {
        /// Whose cycle it is.
        object: Name,
        /// A cycle, or a key such as `Toggle:@Drawer1`.
        cycle: Name,
        /// From 0, clamped to the steps.
        index: i64,
    } optional {}

    /// Moves a cycle to just after the first step whose nodes stand in its end state.
    DetectCycle = "detect_cycle" {
        /// Whose cycle it is.
        object: Name,
        /// A cycle, or a key such as `Toggle:@Drawer1`.
        cycle: Name,
    } optional {}

    /// Forbids a verb, or allows it again.
    Veto = "veto" {
        /// Whose verb it is.
        object: Name,
        /// A group, a cycle, or one run's key.
        group: Name,
    } optional {
        /// False lifts the veto. Default true.
        on: bool,
    }

    /// Types on a typeable object.
    TypeKey = "type_key" {
        /// The keyboard or keypad.
        object: Name,
        /// The key's label.
        key: Name,
    } optional {
        /// Who types.
        instigator: Name,
        /// Has it fail unless the instigator has it in range and in sight, and it has no `confirm_time`.
        as_player: bool,
    }

    /// Changes a variable that the object declares in `vars`.
    SetVar = "set_var" {
        /// Whose variable it is.
        object: Name,
        /// The variable.
        name: Name,
        /// Of the variable's type. Anything can be appended to text.
        value: Var,
    } optional {
        /// Default `set`.
        op: VarOp,
    }

    /// Points an interactor.
    Aim = "aim" {
        /// The object that has the interactor.
        object: Name,
        /// In world axes, of any length but 0.
        direction: [f32; 3],
    } optional {}

    /// Presses or releases an interactor's button on its focus.
    Use = "use" {
        /// The object that has the interactor.
        object: Name,
        /// False releases, which cancels a hold.
        pressed: bool,
    } optional {
        /// Which of the point's choices, from 0. Default 0.
        choice: i64,
    }

    /// Makes an object from a prefab.
    Spawn = "spawn" {
        /// A name that is not in use.
        object: Name,
        /// The prefab.
        prefab: Name,
    } optional {
        /// Metres, in the parent's space. Default: the prefab's.
        position: [f32; 3],
        /// Degrees. Default: the prefab's.
        rotation: [f32; 3],
    }

    /// Removes an object and its child objects.
    Despawn = "despawn" {
        /// The object.
        object: Name,
    } optional {}

    /// Moves an object's Root at once, and makes that place its `@Zero`.
    Teleport = "teleport" {
        /// The object.
        object: Name,
    } optional {
        /// Metres, in the parent's space. Default: where it is.
        position: [f32; 3],
        /// Degrees. Default: as it is.
        rotation: [f32; 3],
    }

    /// Sets the velocity of Root's body, or of a character, which keeps the horizontal part and jumps by an upward one.
    SetVelocity = "set_velocity" {
        /// The object.
        object: Name,
        /// Metres a second, up to 400.
        velocity: [f32; 3],
    } optional {}

    /// Gives Root's body or a character an impulse.
    ApplyImpulse = "apply_impulse" {
        /// The object.
        object: Name,
        /// Newton seconds, in world axes.
        impulse: [f32; 3],
    } optional {
        /// Where, in the world. Default: the centre of mass.
        point: [f32; 3],
    }

    /// Moves a body or character that has `owner = "host"`, over this step.
    MoveTo = "move_to" {
        /// The object.
        object: Name,
        /// Metres, in the world.
        position: [f32; 3],
    } optional {
        /// Degrees, in the world. Default: as it is.
        rotation: [f32; 3],
    }

    /// Strikes an object, pushing the body that its `hit_type` picks.
    Hit = "hit" {
        /// The object.
        object: Name,
    } optional {
        /// Where, in the world. Default: the body's centre of mass.
        position: [f32; 3],
        /// Times `strength`, the impulse. Default: none.
        direction: [f32; 3],
        /// Default 1.
        strength: f64,
    }

    /// Picks up the `#Grab` body that an interactor aims at.
    Grab = "grab" {
        /// The object that has the interactor.
        object: Name,
    } optional {}

    /// Lets go of what an interactor holds.
    Release = "release" {
        /// The object that has the interactor.
        object: Name,
    } optional {}

    /// Throws what an interactor holds along its aim.
    Throw = "throw" {
        /// The object that has the interactor.
        object: Name,
    } optional {}

    /// Sends an agent somewhere, which ends any patrol.
    GoTo = "go_to" {
        /// The agent.
        object: Name,
        /// A point, or the name of an object to follow.
        target: Destination,
    } optional {}

    /// Stops an agent, which ends any patrol.
    Halt = "halt" {
        /// The agent.
        object: Name,
    } optional {}

    /// A key of the keyboard goes down or up.
    Key = "key" {
        /// SDL's name for it.
        key: Name,
        /// False releases it.
        pressed: bool,
    } optional {
        /// From 0 to 255. Default 0.
        player: i64,
    }

    /// A button of the mouse goes down or up.
    MouseButton = "mouse_button" {
        /// `left`, `middle`, `right`, `x1` or `x2`.
        button: Name,
        /// False releases it.
        pressed: bool,
    } optional {
        /// From 0 to 255. Default 0.
        player: i64,
    }

    /// The mouse moves. Motion lasts one tick.
    MouseMove = "mouse_move" {
        /// Pixels, y down.
        delta: [f32; 2],
    } optional {
        /// Where the pointer is now.
        position: [f32; 2],
        /// From 0 to 255. Default 0.
        player: i64,
    }

    /// The mouse's wheel turns. It lasts one tick.
    Scroll = "scroll" {
        /// Notches, away from the player.
        delta: f64,
    } optional {
        /// From 0 to 255. Default 0.
        player: i64,
    }

    /// A pad is plugged in, or unplugged, which releases all of it.
    PadConnected = "pad_connected" {
        /// False unplugs it.
        connected: bool,
    } optional {
        /// From 0 to 15. Default 0.
        pad: i64,
        /// From 0 to 255. Default 0.
        player: i64,
    }

    /// A button of a pad goes down or up.
    PadButton = "pad_button" {
        /// SDL's name for it.
        button: Name,
        /// False releases it.
        pressed: bool,
    } optional {
        /// From 0 to 15. Default 0.
        pad: i64,
        /// From 0 to 255. Default 0.
        player: i64,
    }

    /// A stick or trigger of a pad moves.
    PadAxis = "pad_axis" {
        /// SDL's name for it.
        axis: Name,
        /// Clamped to ±1. A stick's Y is positive downwards.
        value: f64,
    } optional {
        /// From 0 to 15. Default 0.
        pad: i64,
        /// From 0 to 255. Default 0.
        player: i64,
    }

    /// Replaces a player's bindings, releasing what that leaves unbound.
    SetInputContext = "set_input_context" {
        /// One of `input.contexts`.
        context: Name,
    } optional {
        /// From 0 to 255. Default 0.
        player: i64,
    }

    /// Gives a player an object that has a controller.
    Join = "join" {
        /// From 0 to 255.
        player: i64,
        /// The object.
        object: Name,
    } optional {}

    /// Takes a player's object away, and releases all of the player's input.
    Leave = "leave" {
        /// From 0 to 255.
        player: i64,
    } optional {}

    /// Lets go of a player's keys, buttons and sticks, and ends its typing. It keeps its object and its input context.
    ReleaseInput = "release_input" {} optional {
        /// From 0 to 255. Default 0.
        player: i64,
    }

    /// Sets a parameter of an animator.
    SetParam = "set_param" {
        /// Whose animator it is.
        object: Name,
        /// The parameter.
        name: Name,
        /// Its value.
        value: f64,
    } optional {}

    /// Plays a clip from its start, in place of whatever the animator plays.
    PlayClip = "play_clip" {
        /// Whose mesh it is.
        object: Name,
        /// One of the mesh's clips.
        clip: Name,
    } optional {
        /// Seconds over which it takes over. Default 0.
        fade: f64,
        /// Default true.
        looping: bool,
        /// Default: the animator's.
        speed: f64,
        /// The node with the mesh. Default: the animator's.
        node: Name,
    }

    /// Plays a montage over the animator, until a section has no `next`.
    PlayMontage = "play_montage" {
        /// Whose mesh it is.
        object: Name,
        /// One of `montages`.
        montage: Name,
    } optional {
        /// Where it begins. Default: its first.
        section: Name,
        /// The node with the mesh. Default: the animator's.
        node: Name,
    }

    /// Sets how much of a layer shows.
    SetLayerWeight = "set_layer_weight" {
        /// Whose layer it is.
        object: Name,
        /// Its name.
        layer: Name,
        /// Clamped to 0 to 1.
        weight: f64,
    } optional {}

    /// Plays a layer from its start.
    PlayLayer = "play_layer" {
        /// Whose layer it is.
        object: Name,
        /// Its name.
        layer: Name,
    } optional {}

    /// Gives a look-at chain another target.
    LookAt = "look_at" {
        /// Whose chain it is.
        object: Name,
    } optional {
        /// An object or a point. Default: none, so that it looks ahead.
        target: Destination,
    }

    /// Sets off the bulges that respond to a signal.
    Signal = "signal" {
        /// Whose bulges they are.
        object: Name,
        /// The signal.
        name: Name,
    } optional {
        /// Above 0. Default 1.
        magnitude: f64,
        /// In world axes. The bulge is flattened along it, as along motion.
        direction: [f32; 3],
    }

    /// Plays a sound, ending any that has the same voice.
    PlaySound = "play_sound" {
        /// Any name, by which to stop or move it.
        voice: Name,
    } optional {
        /// A file, from the scene's folder. Default: the `audio` of the object that `voice` names, with its settings.
        sound: String,
        /// In the world. It makes the sound spatial.
        position: [f32; 3],
        /// Default 1.
        volume: f64,
        /// From 0.01 to 100. Default 1.
        pitch: f64,
        /// Default false.
        r#loop: bool,
        /// One of `buses`.
        bus: Name,
        /// Metres within which a spatial sound is at full volume. Default 1.
        inner: f64,
        /// Metres beyond which it is silent. Default 20.
        outer: f64,
    }

    /// Ends a voice, if it is playing.
    StopSound = "stop_sound" {
        /// Its name.
        voice: Name,
    } optional {}

    /// Ends every voice.
    StopAllSounds = "stop_all_sounds" {} optional {}

    /// Moves a voice, if it is playing, and makes it spatial.
    MoveSound = "move_sound" {
        /// Its name.
        voice: Name,
        /// In the world.
        position: [f32; 3],
    } optional {}

    /// Sets the volume of a bus.
    SetBusVolume = "set_bus_volume" {
        /// One of `buses`.
        bus: Name,
        /// 0 or more.
        volume: f64,
    } optional {}

    /// Replaces the colour of what an object draws. With neither `color` nor `random`, it takes the paint off.
    Paint = "paint" {
        /// The object.
        object: Name,
    } optional {
        /// One of its nodes. Default: all.
        node: Name,
        /// For every material slot.
        color: Color,
        /// Gives each slot a colour of its own. Default false.
        random: bool,
        /// Whether random colours are vivid rather than pastel. Default true.
        vivid: bool,
    }

    /// Plays a text from its beginning.
    PlayText = "play_text" {
        /// The text.
        object: Name,
    } optional {}

    /// Holds a playing text's clock.
    PauseText = "pause_text" {
        /// The text.
        object: Name,
    } optional {}

    /// Lets a paused text go on.
    ResumeText = "resume_text" {
        /// The text.
        object: Name,
    } optional {}

    /// Rewinds a text, so that no glyph has started.
    StopText = "stop_text" {
        /// The text.
        object: Name,
    } optional {}

    /// Jumps to the end of a text's intro, giving every event on the way.
    RevealText = "reveal_text" {
        /// The text.
        object: Name,
    } optional {}

    /// Sends a text to its outro, or completes it.
    FinishText = "finish_text" {
        /// The text.
        object: Name,
    } optional {}

    /// Changes what a text says, and stops it.
    SetText = "set_text" {
        /// The text.
        object: Name,
    } optional {
        /// Markup. Default: as it is. What a player wrote belongs in `values`.
        text: String,
        /// Added to its values, replacing those of the same names.
        values: Values,
    }

    /// Sets a text's pace, by one of `cps` and `duration`.
    SetTextSpeed = "set_text_speed" {
        /// The text.
        object: Name,
    } optional {
        /// Glyphs a second. Below 1 counts as 1.
        cps: f64,
        /// Seconds that the finite stages take together.
        duration: f64,
    }

    /// Reads the scene again before this step, and carries the state over by name. A bad file changes nothing.
    ReloadScene = "reload_scene" {} optional {
        /// A scene file, from the folder of the one that was first opened. Default: the one that is running.
        scene: String,
    }

    /// Finds the first collider along a ray. It changes nothing and is not logged.
    Raycast = "raycast" {
        /// In the world.
        origin: [f32; 3],
        /// Of any length but 0.
        direction: [f32; 3],
    } optional {
        /// Metres. Default: any.
        max_distance: f64,
        /// Whether triggers count. Default false.
        triggers: bool,
        /// Only colliders on this channel count.
        channel: Name,
        /// An object whose colliders do not count, such as the one that looks.
        ignore: Name,
        /// Comes back in the reply.
        id: Var,
    }

    /// Finds a way over the navmesh. It changes nothing and is not logged.
    FindPath = "find_path" {
        /// In the world.
        from: [f32; 3],
        /// In the world.
        to: [f32; 3],
    } optional {
        /// Comes back in the reply.
        id: Var,
    }

    /// Judges gates, an address and a verb for an object. It changes nothing and is not logged.
    Evaluate = "evaluate" {
        /// Whose they are.
        object: Name,
    } optional {
        /// Gates to test.
        gates: Vec<String>,
        /// An address to resolve, which is also the target of `action`.
        target: String,
        /// A cycle or group, to learn whether it would start.
        action: Name,
        /// What `#Actor` means.
        instigator: Name,
        /// Comes back in the reply.
        id: Var,
    }

    /// Reads an object, a text or a system. It changes nothing and is not logged.
    Query = "query" {} optional {
        /// The object.
        object: Name,
        /// In place of an object: `scene`, `input` or `audio`.
        system: Name,
        /// Whose input, from 0 to 255. Default 0.
        player: i64,
        /// Comes back in the reply.
        id: Var,
    }
}

impl Command {
    /// Whether it only asks. A read is answered by a `reply` and is not logged.
    pub fn is_read(&self) -> bool {
        matches!(self, Self::Query(_) | Self::Raycast(_) | Self::FindPath(_) | Self::Evaluate(_))
    }

    /// The `id` that a read's reply carries.
    #[doc(hidden)]
    pub fn read_id(&self) -> Option<Var> {
        match self {
            Self::Query(read) => read.id.clone(),
            Self::Raycast(read) => read.id.clone(),
            Self::FindPath(read) => read.id.clone(),
            Self::Evaluate(read) => read.id.clone(),
            _ => None,
        }
    }
}

impl SetVar {
    /// What a variable that holds `old` becomes, or why the types do not fit.
    #[doc(hidden)]
    pub fn applied_to(&self, old: &Var) -> Result<Var, String> {
        match (self.op.unwrap_or_default(), old, &self.value) {
            (VarOp::Set, old, new) if old.kind() == new.kind() => Ok(new.clone()),
            (VarOp::Add, Var::Number(old), Var::Number(more)) => Ok(Var::Number(old + more)),
            (VarOp::Append, Var::Text(old), more) => Ok(Var::Text(format!("{old}{more}"))),
            (op, old, new) => Err(format!(
                "`{}` holds {}, so it cannot take `{}` with {}",
                self.name,
                old.kind(),
                op.word(),
                new.kind()
            )),
        }
    }
}
