//! What reads and events tell of navigation.

use cuework_config::{Destination, Name};

/// Why an agent has given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PathFailure {
    /// Nothing joins its place to the target's.
    NoRoute,
    /// It or its target is not near the navmesh.
    OffMesh,
    /// The object that it was sent to does not exist.
    TargetGone,
    /// It has made no progress for 10 s.
    Stuck,
}

impl PathFailure {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::NoRoute => "finds no route",
            Self::OffMesh => "is off the navmesh, or its target is",
            Self::TargetGone => "has lost its target",
            Self::Stuck => "is stuck",
        }
    }
}

/// What keeps an agent from walking on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Delay {
    /// It waits for a passage to open.
    Door,
    /// It steps clear of a door that swings towards it.
    SwingingDoor,
    /// It waits for its turn where two cannot pass.
    Queue,
    /// It steps aside or backs off for someone.
    GivingWay,
    /// Someone or something is in front of it.
    Blocked,
    /// It waits for its turn at a link.
    Link,
    /// It waits for a carrier.
    Carrier,
    /// It stands on something that moves.
    Riding,
    /// Its Root is disabled, or a group poses that.
    Posed,
}

cuework_actors::views! {
    /// An agent.
    pub struct AgentView {
        /// Whether it is on its way, even if it is held up.
        pub moving: bool,
        /// The corners that are still ahead of it.
        pub path: Vec<[f32; 3]>,
        /// Where it is going.
        pub goal: Option<Destination>,
        /// Whether that is a stop of its patrol.
        pub patrolling: bool,
        /// Metres a second, when nothing holds it up.
        pub speed: f32,
        /// What held it up in the last step.
        pub held_up: Option<HeldUpView>,
        /// Seconds for which neither it nor whoever it waits for has made progress.
        pub stuck: f32,
        /// The link that it is on.
        pub link: Option<Name>,
        /// Why it gave up, until it is given another goal.
        pub gave_up: Option<GaveUpView>,
    }

    /// Why an agent gave up.
    pub struct GaveUpView {
        /// As in its `path_failed`.
        pub reason: PathFailure,
        /// A passage that was closed to it, or what it was stuck behind.
        pub by: Option<Name>,
    }

    /// What holds an agent up.
    pub struct HeldUpView {
        /// In what way.
        pub reason: Delay,
        /// The door, carrier, agent or other object.
        pub by: Option<Name>,
    }

    /// A way over the navmesh.
    pub struct PathView {
        /// The path's start, its corners and its end.
        pub points: Vec<[f32; 3]>,
        /// Metres.
        pub length: f32,
    }
}

impl AgentView {
    /// What it is doing, as words that follow its name. Nothing if it is simply idle.
    pub fn doing(&self) -> Option<String> {
        let going = self.goal.as_ref().map(|goal| {
            let goal = match goal {
                Destination::Point(point) => format!("{point:?}"),
                Destination::Object(name) => name.to_string(),
                _ => "its target".to_owned(),
            };
            format!("is {} to {goal} at {} m/s", if self.patrolling { "on patrol" } else { "on its way" }, self.speed)
        });
        let held_up = self.held_up.as_ref().map(|HeldUpView { reason, by }| {
            let by = by.as_ref().map_or("something", Name::as_str);
            match reason {
                Delay::Door => format!("waits for {by} to open"),
                Delay::SwingingDoor => format!("steps clear of {by}"),
                Delay::Queue => format!("waits for {by} to get through a narrow place"),
                Delay::GivingWay => format!("gives way to {by}"),
                Delay::Blocked => format!("is blocked by {by}"),
                Delay::Link => format!("waits for its turn at a link of {by}"),
                Delay::Carrier => format!("waits for {by} to come"),
                Delay::Riding => format!("rides {by}"),
                Delay::Posed => "is disabled, or posed by a group".to_owned(),
            }
        });
        let crossing = self.link.as_ref().map(|link| format!("is on the link {link}"));
        let stuck = (self.stuck >= 1.0).then(|| format!("has got nowhere for {:.0} s", self.stuck));
        let gave_up = self.gave_up.as_ref().map(|GaveUpView { reason, by }| {
            let cause = by.as_ref().map(|by| format!(", with {by} in the way")).unwrap_or_default();
            format!("has given up, since it {}{cause}", reason.words())
        });
        [going.or(gave_up), held_up.or(crossing), stuck]
            .into_iter()
            .flatten()
            .reduce(|all, more| format!("{all}, and {more}"))
    }
}
