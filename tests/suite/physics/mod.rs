//! Seeded sweeps of physics, each against geometry or a textbook's formula.

mod characters;
mod constraints;
mod exactness;
mod floors;
mod reads;
mod tunnelling;

use cuework::{Reply, Scene, Simulation};
use glam::{Quat, Vec3};
use serde_json::{Value, json};

use crate::random::Dice;
use crate::trials::*;
