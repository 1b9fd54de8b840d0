//! The commands and events of levels and checkpoints.

use cuework_config::Name;

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// The world has gone from one level to another, by `change_level` or by a checkpoint, or to an entry of the same.
        LevelChanged = "level_changed" { level: Name, from: Name, entry: Option<Name> }
            => format!("the level changes from {from} to {level}");
        /// The world is kept under this name, as it is at the end of this step.
        CheckpointTaken = "checkpoint_taken" { name: Name } => format!("the checkpoint {name} is taken");
        /// The world has gone back to a checkpoint.
        CheckpointRestored = "checkpoint_restored" { name: Name } => format!("the checkpoint {name} is restored");
    }

    /// What takes the world elsewhere.
    commands FlowCommand {
        /// Goes to another level, with the objects that persist. A level that was left is found as it was.
        ChangeLevel = "change_level" {
            /// A key of `levels`, or the `name` of the first.
            level: Name,
        } optional {
            /// The object there at which they arrive. Default: each keeps its place in the world.
            entry: Name,
        }

        /// Keeps the whole world, with all its levels, as it is at the end of this step.
        Checkpoint = "checkpoint" {
            /// It replaces an earlier one of this name.
            name: Name,
        } optional {}

        /// Takes the whole world back to a checkpoint. The tick goes on, and players stay joined.
        RestoreCheckpoint = "restore_checkpoint" {
            /// The name that it was taken under.
            name: Name,
        } optional {}
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
