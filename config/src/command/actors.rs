//! The commands for objects, for texts and for the world as a whole.

use crate::{Name, Values, Var};

choice! {
    /// How `set_var` combines its value with the variable.
    #[non_exhaustive]
    VarOp { Set = "set", Add = "add", Append = "append" }
}

crate::protocol! {
    #[macro_export]
    pub actor_commands;

    /// What an object can be told.
    commands ObjectCommand {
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
            /// Has it fail unless this is the `verb` that the choice offers now.
            verb: Name,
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
            /// A value of the variable's type. Anything can be appended to text.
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
    }

    /// What a text can be told.
    commands TextCommand {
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
            /// In place of `text`: the id of a message in `locales`.
            message: String,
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
    }

    /// What changes which objects there are, and what they hang under.
    commands WorldCommand {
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

        /// Hangs an object on another, or on a joint of that. A body or character is held there.
        Attach = "attach" {
            /// The object.
            object: Name,
            /// The other object, or an address such as `#Actor`.
            parent: Name,
        } optional {
            /// A joint of the parent's glTF mesh, or one of its nodes. Default: its Root.
            joint: Name,
            /// Metres from there. Default [0, 0, 0].
            position: [f32; 3],
            /// Degrees from there. Default [0, 0, 0].
            rotation: [f32; 3],
            /// True leaves it where it is in the world, but for a `position` or `rotation`. Default false.
            keep_pose: bool,
        }

        /// Takes an object off its parent, and leaves it where it is. A body goes back to physics, at rest.
        Detach = "detach" {
            /// The object.
            object: Name,
        } optional {}

        /// Reads the scene again before this step, and carries the state over by name. A bad file changes nothing.
        ReloadScene = "reload_scene" {} optional {
            /// A scene file, from the folder of the one that was first opened. Default: the one that is running.
            scene: String,
        }
    }

    /// What can be asked of the actors.
    reads ActorRead {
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
            /// In place of an object: `scene`, `input`, `audio`, or a system of the host's.
            system: Name,
            /// Whose input, from 0 to 255. Default 0.
            player: i64,
            /// The language of texts, labels and hints, such as `de-AT`. Default: the first of `locales`.
            locale: String,
            /// Comes back in the reply.
            id: Var,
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
