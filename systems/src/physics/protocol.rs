//! What physics can be told and asked, and what it reports.

use cuework_config::{Name, Var};

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// Two objects began to touch. Each is told. `trigger` means that either collider is one.
        /// `impulse` is in newton seconds, `point` is in the world, and `normal` leads out of `other`.
        CollisionEnter = "collision_enter" {
            object: Name, other: Name, trigger: bool, impulse: f32, point: [f32; 3], normal: [f32; 3]
        } => format!("touches {other}");
        /// Two objects ceased to touch, or one was despawned.
        CollisionExit = "collision_exit" { object: Name, other: Name, trigger: bool } => format!("parts from {other}");
        /// A character had no room to get out of the way of `by`.
        Crushed = "crushed" { object: Name, by: Name };
        /// A `hit` landed on this node.
        Hit = "hit" { object: Name, node: Name, strength: f64 };
        /// An interactor picked `other` up.
        Grabbed = "grabbed" { object: Name, other: Name };
        /// An interactor let go of `other`, threw it, or lost it.
        Released = "released" { object: Name, other: Name };
        /// The force on a constraint passed its `break_force`.
        ConstraintBroken = "constraint_broken" { object: Name, constraint: Name } => format!("breaks {constraint}");
        /// A body or character went more than 8 km from the origin along an axis, where positions are coarse.
        OutOfBounds = "out_of_bounds" { object: Name } => "leaves the range in which the world is exact".to_owned();
    }

    /// What physics can be told.
    commands PhysicsCommand {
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

        /// Changes the motor of a hinge or slider. What is left out stays, but a `speed` by itself ends a `target`.
        SetMotor = "set_motor" {
            /// The object.
            object: Name,
            /// One of its `constraints`.
            constraint: Name,
        } optional {
            /// Degrees or metres a second. With a `target`, the top speed.
            speed: f64,
            /// Degrees or metres from the starting pose, to go to and stay at.
            target: f64,
            /// The most newton metres or newtons that it gives. 0 is off.
            force: f64,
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
    }

    /// What physics can be asked.
    reads PhysicsRead {
        /// Finds the first collider along a ray. It changes nothing and is not logged.
        Raycast = "raycast" {
            /// In the world.
            origin: [f32; 3],
            /// The ray's direction, of any length but 0.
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

        /// Finds the first collider that a shape meets as it moves in a straight line. It changes nothing and is not logged.
        ShapeCast = "shape_cast" {
            /// Where the shape's centre begins, in the world.
            origin: [f32; 3],
            /// The way that it goes, of any length but 0.
            direction: [f32; 3],
        } optional {
            /// The radius of a sphere.
            sphere: f64,
            /// The full sizes of a box.
            size: [f32; 3],
            /// The radius and height of a capsule along Y.
            capsule: [f32; 2],
            /// Of the shape, in degrees. Default: none.
            rotation: [f32; 3],
            /// Metres. Default: any.
            max_distance: f64,
            /// Whether triggers count. Default false.
            triggers: bool,
            /// Only colliders on this channel count.
            channel: Name,
            /// An object whose colliders do not count.
            ignore: Name,
            /// Comes back in the reply.
            id: Var,
        }

        /// Lists the colliders that a shape overlaps. It changes nothing and is not logged.
        Overlap = "overlap" {
            /// The shape's centre, in the world.
            position: [f32; 3],
        } optional {
            /// The radius of a sphere.
            sphere: f64,
            /// The full sizes of a box.
            size: [f32; 3],
            /// The radius and height of a capsule along Y.
            capsule: [f32; 2],
            /// Of the shape, in degrees. Default: none.
            rotation: [f32; 3],
            /// Whether triggers count. Default false.
            triggers: bool,
            /// Only colliders on this channel count.
            channel: Name,
            /// An object whose colliders do not count.
            ignore: Name,
            /// Comes back in the reply.
            id: Var,
        }
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
