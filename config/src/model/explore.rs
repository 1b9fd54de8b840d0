//! The keys that `cuework explore` reads.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Name, Seconds};

/// What `cuework explore` checks. It has no effect on a run.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Explore {
    /// Gates, each beginning with `%` or `#Actor`. A state in which they all hold must stay reachable.
    pub goal: Vec<String>,
    /// Sets of such gates that must not hold together.
    pub never: Vec<Vec<String>>,
    /// The one object that makes the moves. Default: each with a controller, else the first with an interactor.
    pub player: Option<Name>,
    /// How long a level that never comes to rest is watched for something new. Default 30.
    pub patience: Option<Seconds>,
}
