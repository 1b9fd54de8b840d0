//! Which clips a source plays, and in what shares.

use cuework_config::{AnimatorDef, MixDef, PoseSource};
use glam::Vec2;
use smallvec::{SmallVec, smallvec};

use super::rig::Rig;
use super::state::{AnimatorState, Player};

/// The most samples of a blend space that are evaluated at once.
const MOST_SAMPLES: usize = 4;

/// Clips with shares above 0 that sum to 1.
pub(super) type Shares = SmallVec<[(u32, f32); MOST_SAMPLES]>;

/// One term of a blend.
#[derive(Clone, Copy)]
pub(super) struct Take {
    /// Nothing means the pose at rest.
    pub clip: Option<u32>,
    /// Seconds into it.
    pub time: f32,
    pub weight: f32,
}

/// Between the two neighbours, and clamped at the ends.
fn along_line(samples: &[(u32, Vec2)], at: f32) -> Shares {
    let next = samples.partition_point(|(_, place)| place.x <= at);
    let [(low, from), (high, to)] = [next.saturating_sub(1), next.min(samples.len() - 1)].map(|index| samples[index]);
    let share = if to.x > from.x { (at - from.x) / (to.x - from.x) } else { 0.0 };
    smallvec![(low, 1.0 - share), (high, share)]
}

/// Gradient bands: a sample counts for as little as it is behind any other, seen from the point.
fn across_plane(samples: &[(u32, Vec2)], at: Vec2) -> Shares {
    let mut shares = Shares::new();
    for &(clip, place) in samples {
        let ways = samples.iter().map(|&(_, other)| other - place).filter(|way| way.length_squared() > 0.0);
        let weight = ways.map(|way| 1.0 - (at - place).dot(way) / way.length_squared()).fold(1.0, f32::min);
        let rank = shares.partition_point(|&(_, heavier)| heavier >= weight);
        if rank < MOST_SAMPLES {
            shares.truncate(MOST_SAMPLES - 1);
            shares.insert(rank, (clip, weight.max(0.0)));
        }
    }
    let sum: f32 = shares.iter().map(|(_, weight)| weight).sum();
    // Rounding can leave nothing, very far from samples that are very close.
    if sum > 0.0 {
        shares.into_iter().map(|(clip, weight)| (clip, weight / sum)).collect()
    } else {
        smallvec![(shares[0].0, 1.0)]
    }
}

/// A model and what animates it, for reading their state.
#[derive(Clone, Copy)]
pub(super) struct Score<'a> {
    pub rig: &'a Rig,
    pub def: &'a AnimatorDef,
}

impl Score<'_> {
    pub fn shares(self, source: PoseSource, state: &AnimatorState) -> Shares {
        let MixDef { params, fixed, samples } = match source {
            PoseSource::Rest => return Shares::new(),
            PoseSource::Clip(clip) => return smallvec![(clip, 1.0)],
            PoseSource::Mix(mix) => &self.def.mixes[mix as usize],
        };
        let mut shares = match &params[..] {
            [x, y] => across_plane(samples, Vec2::new(state.param(x) as f32, state.param(y) as f32)),
            one => along_line(samples, one.first().map_or(*fixed, |name| state.param(name) as f32)),
        };
        shares.retain(|&mut (_, share)| share > 0.0);
        shares
    }

    /// The seconds of one cycle of these clips on one phase.
    pub fn length(self, shares: &Shares) -> f64 {
        shares.iter().map(|&(clip, share)| f64::from(share) * self.rig.length(clip)).sum()
    }

    /// The terms of one player, which has `weight` as a whole.
    pub fn takes_of(self, player: &Player, weight: f32, state: &AnimatorState) -> impl Iterator<Item = Take> {
        let (shares, phase) = (self.shares(player.playing.source, state), player.phase);
        let rest = shares.is_empty().then_some(Take { clip: None, time: 0.0, weight });
        let take = move |(clip, share)| Take {
            clip: Some(clip),
            time: (phase * self.rig.length(clip)) as f32,
            weight: weight * share,
        };
        shares.into_iter().map(take).chain(rest)
    }

    /// The terms of the animator's pose.
    pub fn takes(self, state: &AnimatorState) -> impl Iterator<Item = Take> {
        let montages = state.weighed_montages().map(|(montage, weight)| Take {
            clip: Some(montage.clip),
            time: montage.time as f32,
            weight,
        });
        let players =
            state.weighed().flat_map(move |(index, weight)| self.takes_of(&state.players[index].0, weight, state));
        montages.chain(players).filter(|take| take.weight > 0.0)
    }
}

impl AnimatorState {
    /// The position of each player, newest first, with what the newer ones leave to it of `whole`.
    pub(super) fn shares_of_players(&self, whole: f32) -> impl Iterator<Item = (usize, f32)> {
        self.players.iter().enumerate().rev().scan(whole, |left, (index, (_, fade))| {
            let weight = *left * if index == 0 { 1.0 } else { fade.share() };
            *left -= weight;
            Some((index, weight))
        })
    }

    /// The position of each player, newest first, with its share of the pose.
    pub(super) fn weighed(&self) -> impl Iterator<Item = (usize, f32)> {
        self.shares_of_players(self.left_by_montages())
    }
}
