//! What reads tell of input.

use cuework_actors::protocol::Named;
use cuework_config::{Name, Var};

cuework_actors::views! {
    /// A controller.
    pub struct ControllerView {
        /// The player who has it.
        pub player: Option<u8>,
        /// In the world.
        pub camera_position: [f32; 3],
        /// A quaternion that looks along its −Z.
        pub camera_rotation: [f32; 4],
        /// How much the view is magnified: 1, unless the player has zoomed in on the focus.
        pub zoom: f32,
        /// The choice that `use` would take.
        pub choice: u32,
        /// The typeable object that has the player's keys.
        pub typing: Option<Name>,
    }

    /// One player's input.
    pub struct InputView {
        /// True or false for a button, and a number for an axis.
        pub actions: Named<Var>,
        /// The context in force.
        pub context: Name,
        /// The player's object.
        pub object: Option<Name>,
        /// The keys that are down.
        pub keys: Vec<&'static str>,
        /// The mouse buttons that are down.
        pub mouse_buttons: Vec<&'static str>,
        /// Pixels.
        pub mouse_position: [f32; 2],
        /// Pixels, in the last step.
        pub mouse_delta: [f32; 2],
        /// Notches, in the last step.
        pub scroll: f32,
        /// Whether any pad is connected.
        pub pad_connected: bool,
        /// The buttons that are down on any pad.
        pub pad_buttons: Vec<&'static str>,
        /// After the dead zone, from the pad that is pushed farthest.
        pub pad_axes: Named<f32>,
    }
}
