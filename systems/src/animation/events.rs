//! Which `clip_events` a step passes.
//!
//! What plays is heard from the top down: layers, montages, and then the players. Of events of one name, only those of the
//! topmost count, and what is mostly covered is silent. So a blend of a walk and a run has one footstep for each footfall.

use cuework_config::Name;
use cuework_config::limits::MAX_CLIP_EVENTS;
use smallvec::SmallVec;

use super::clock::slack;
use super::mixing::Shares;
use super::rig::Rig;
use super::state::Player;

/// The least share of a blend, or weight of a layer, at which a clip gives events.
pub(super) const AUDIBLE: f32 = 0.25;

/// A clip's events, by their times in seconds.
pub(super) type ClipEvents = Vec<(f64, Name)>;

#[derive(Default)]
pub(super) struct Listener {
    /// Each event that was passed, as its clip and its position there.
    pub heard: Vec<(u32, usize)>,
    /// The clips whose events' names are taken.
    claims: SmallVec<[u32; 4]>,
    /// The share of the pose that belongs to what has been heard.
    covered: f32,
}

/// Where in a cycle an event counts as passed. That is just short of it, and never on an end, which rounding would blur.
fn threshold(time: f64, length: f64, is_forward: bool) -> f64 {
    if length <= 0.0 {
        return 0.5;
    }
    let margin = (slack(length) / length).min(0.5);
    (time / length + if is_forward { -margin } else { margin }).clamp(margin, 1.0 - margin)
}

impl Player {
    /// Picks the clip whose events it gives from the phase `from` on: the heaviest that has any.
    ///
    /// It changes over only where both clips have passed as many in this lap, so that none comes twice or is missed.
    fn choose_speaker(&mut self, rig: &Rig, shares: &Shares, from: f64) -> Option<u32> {
        let audible = shares.iter().rev().filter(|&&(clip, share)| share >= AUDIBLE && !rig.events(clip).is_empty());
        let heaviest = audible.max_by(|a, b| a.1.total_cmp(&b.1)).map(|&(clip, _)| clip);
        let passed = |clip: u32| {
            let events = rig.events(clip).iter();
            events.filter(|(time, _)| threshold(*time, rig.length(clip), self.playing.speed >= 0.0) <= from).count()
        };
        let is_midway =
            |old: u32, new: u32| rig.events(old).len() == rig.events(new).len() && passed(old) != passed(new);
        self.speaker = heaviest.map(|new| self.speaker.filter(|&old| is_midway(old, new)).unwrap_or(new));
        self.speaker
    }
}

impl Listener {
    /// Notes that what has just been heard has this share of the pose.
    pub fn cover(&mut self, share: f32) {
        self.covered += share;
    }

    /// Keeps what lies below from giving events with the names that this clip has.
    pub fn claim(&mut self, rig: &Rig, clip: u32) {
        if self.covered <= 0.5 && !rig.events(clip).is_empty() {
            self.claims.push(clip);
        }
    }

    /// The events of a clip that count, each with its position.
    fn open<'a>(&'a self, rig: &'a Rig, clip: u32) -> impl Iterator<Item = (usize, f64)> {
        let is_claimed =
            |name: &Name| self.claims.iter().flat_map(|&above| rig.events(above)).any(|(_, taken)| taken == name);
        let events =
            rig.events(clip).iter().enumerate().filter(move |(_, (_, name))| self.covered <= 0.5 && !is_claimed(name));
        events.map(|(index, &(time, _))| (index, time))
    }

    fn note(&mut self, clip: u32, events: impl IntoIterator<Item = usize>) {
        let room = MAX_CLIP_EVENTS - self.heard.len();
        self.heard.extend(events.into_iter().take(room).map(|index| (clip, index)));
    }

    /// Hears a montage play from one time to another, within a section.
    pub fn hear_section(&mut self, rig: &Rig, clip: u32, [start, end]: [f64; 2], [from, to]: [f64; 2]) {
        let length = rig.length(clip);
        let margin = slack(length).min((end - start) / 2.0);
        let is_passed = |&(_, time): &(usize, f64)| {
            let is_inside = time >= start - margin && (time < end - margin || end == length);
            let threshold = (time - margin).max(start + margin).min(end - margin);
            is_inside && from < threshold && threshold <= to
        };
        let passed: SmallVec<[_; 4]> = self.open(rig, clip).filter(is_passed).map(|(index, _)| index).collect();
        self.note(clip, passed);
    }

    /// Hears a player that has come from the phase `from`, and begun this many laps on the way.
    pub fn hear_player(&mut self, rig: &Rig, (player, shares): (&mut Player, &Shares), (from, laps): (f64, i64)) {
        let Some(clip) = player.choose_speaker(rig, shares, from) else { return };
        let (is_forward, mut passes) = (player.playing.speed >= 0.0, Vec::new());
        for (index, time) in self.open(rig, clip) {
            let threshold = threshold(time, rig.length(clip), is_forward);
            let [before, after] = [from, player.phase].map(|phase| (phase - threshold).floor() as i64);
            let count = after.saturating_add(laps).abs_diff(before).min(MAX_CLIP_EVENTS as u64);
            // How far it had to play to get there the first time.
            let first =
                if is_forward { (before + 1) as f64 + threshold - from } else { from - before as f64 - threshold };
            passes.extend((0..count).map(|lap| (first + lap as f64, index)));
        }
        passes.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.note(clip, passes.into_iter().map(|(_, index)| index));
        if player.is_moving() || from != player.phase {
            self.claim(rig, clip);
        }
    }
}
