//! How a node looks, and how keyframes change that.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::MaterialId;

/// The part of a light that states can change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Glow {
    /// 0 is off.
    pub intensity: f32,
    /// Linear.
    pub color: Vec3,
    /// Kelvin.
    pub temperature: f32,
}

impl Glow {
    /// The way from this to `other`, at a share from 0 to 1.
    #[must_use]
    pub fn blend(self, other: Self, share: f32) -> Self {
        Self {
            intensity: self.intensity + (other.intensity - self.intensity) * share,
            color: self.color + (other.color - self.color) * share,
            temperature: self.temperature + (other.temperature - self.temperature) * share,
        }
    }
}

/// Everything about a node that states change besides its pose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// Whether the node itself is drawn.
    pub visible: bool,
    /// Whether the node and those under it take part in the world.
    pub enabled: bool,
    /// By slot.
    pub materials: SmallVec<[MaterialId; 4]>,
    /// Present if the node has a light.
    pub glow: Option<Glow>,
}

/// What one state, or all the keys up to one, do to a look. Summing keys at load makes a look a function of time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dress {
    /// Whether it builds on the declared look, rather than the one that the run began with.
    pub from_declared: bool,
    /// A named state's `visible` and `enabled`. Either is as declared if the state leaves it out.
    pub switches: Option<[Option<bool>; 2]>,
    /// The first slots.
    pub materials: SmallVec<[MaterialId; 4]>,
    /// The light's.
    pub intensity: Option<f32>,
    /// The light's.
    pub color: Option<Vec3>,
    /// The light's.
    pub temperature: Option<f32>,
}

fn overlay(slots: &[MaterialId], first: &[MaterialId]) -> SmallVec<[MaterialId; 4]> {
    let kept =
        |(slot, &new): (usize, &MaterialId)| slots.get(slot).copied().filter(|_| new == MaterialId::OWN).unwrap_or(new);
    first.iter().enumerate().map(kept).chain(slots.iter().skip(first.len()).copied()).collect()
}

impl Dress {
    /// This, and then a named state's dress.
    pub(crate) fn then(&self, next: &Self) -> Self {
        Self {
            from_declared: self.from_declared,
            switches: next.switches,
            materials: overlay(&self.materials, &next.materials),
            intensity: next.intensity.or(self.intensity),
            color: next.color.or(self.color),
            temperature: next.temperature.or(self.temperature),
        }
    }

    /// Whether it leaves a node that looks as declared alone.
    pub(crate) fn is_plain(&self) -> bool {
        self.switches.is_none_or(|switches| switches == [None; 2])
            && self.materials.is_empty()
            && (self.intensity, self.color, self.temperature) == (None, None, None)
    }

    /// The look of a node that began its run as `start`.
    pub fn apply(&self, start: &Look, declared: &Look) -> Look {
        let base = if self.from_declared { declared } else { start };
        let (visible, enabled) = self.switches.map_or((base.visible, base.enabled), |[visible, enabled]| {
            (visible.unwrap_or(declared.visible), enabled.unwrap_or(declared.enabled))
        });
        let glow = base.glow.map(|glow| Glow {
            intensity: self.intensity.unwrap_or(glow.intensity),
            color: self.color.unwrap_or(glow.color),
            temperature: self.temperature.unwrap_or(glow.temperature),
        });
        Look { visible, enabled, materials: overlay(&base.materials, &self.materials), glow }
    }
}
