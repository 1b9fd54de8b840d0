//! What input can be told, and what it reports.

use cuework_config::Name;

fn is_unnamed(object: &Name) -> bool {
    object.as_str().is_empty()
}

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// A button action went down.
        InputPressed = "input_pressed" { player: u8, action: Name };
        /// A button action went up.
        InputReleased = "input_released" { player: u8, action: Name };
        /// An axis action took another value.
        InputAxis = "input_axis" { player: u8, action: Name, value: f32 };
        /// `join` has given a player an object.
        PlayerJoined = "player_joined" { player: u8, object: Name } => format!("is taken by player {player}");
        /// A player has left, and `object` is the one that it had.
        PlayerLeft = "player_left" { player: u8, object: Option<Name> } => format!("player {player} leaves");
    }

    /// What input can be told.
    commands InputCommand {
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
            /// The object. Left out or empty, it is the player's own, which is spawned by the scene's `players`.
            #[serde(default, skip_serializing_if = "is_unnamed")]
            object: Name,
        } optional {}

        /// Takes a player's object away, and releases all of the player's input. One that `players` gave it is despawned.
        Leave = "leave" {
            /// From 0 to 255.
            player: i64,
        } optional {}

        /// Lets go of a player's keys, buttons and sticks, and ends its typing. It keeps its object and its input context.
        ReleaseInput = "release_input" {} optional {
            /// From 0 to 255. Default 0.
            player: i64,
        }
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
