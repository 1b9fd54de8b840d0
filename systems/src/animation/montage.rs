//! Montages: clips with sections, each of which takes over from those before it and then gives way to the animator.

use cuework_config::limits::MAX_FADES;
use cuework_config::{MontageDef, Scene, Time};
use serde::{Deserialize, Serialize};

use super::clock::{Progress, slack};
use super::events::Listener;
use super::mixing::Score;
use super::root::{Stride, Sweep};
use super::state::{AnimatorState, Fade};

/// Sections that a montage may pass through in one step.
const MOST_HOPS: usize = 64;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Montage {
    /// Among the scene's.
    pub index: u32,
    pub clip: u32,
    pub section: u32,
    /// Seconds into the clip.
    pub time: f64,
    /// Not negative.
    pub speed: f32,
    pub entry: Fade,
    /// Present once its last section is over.
    pub exit: Option<Fade>,
}

impl Montage {
    /// How much of its share it has given back to the animator.
    fn released(&self) -> f32 {
        self.exit.map_or(0.0, Fade::share)
    }

    /// Plays on through its sections. It gives its root motion, and whether it is at the end of one with no `next`.
    fn play(&mut self, def: &MontageDef, seconds: f64, score: Score<'_>, listener: &mut Listener) -> (Stride, bool) {
        let (length, mut left, mut stride) =
            (score.rig.length(self.clip), seconds * f64::from(self.speed), Stride::default());
        for _ in 0..MOST_HOPS {
            let start =
                |section: usize| def.sections.get_index(section).map_or(length, |(_, (time, _))| time.min(length));
            let section = [0, 1].map(|step| start(self.section as usize + step));
            let (from, is_over) = (self.time, self.time + left >= section[1] - slack(length));
            self.time = if is_over { section[1] } else { from + left };
            stride =
                stride.then(Sweep { clip: self.clip, times: [from as f32, self.time as f32], laps: 0 }.stride(score));
            listener.hear_section(score.rig, self.clip, section, [from, self.time]);
            left = (left - (self.time - from)).max(0.0);
            match def.sections[self.section as usize].1 {
                _ if !is_over => break,
                Some(next) => (self.section, self.time) = (next, start(next as usize)),
                None => return (stride, true),
            }
        }
        (stride, false)
    }
}

impl AnimatorState {
    /// The montage that plays or is giving way to the animator, and that no other has replaced.
    pub(super) fn montage(&self) -> Option<&Montage> {
        self.montages.last().filter(|montage| !montage.exit.is_some_and(Fade::is_over))
    }

    /// Each montage, newest first, with its share of the pose.
    pub(super) fn weighed_montages(&self) -> impl Iterator<Item = (&Montage, f32)> {
        self.montages.iter().rev().scan(1.0, |left, montage| {
            let taken = *left * montage.entry.share();
            *left -= taken;
            Some((montage, taken * (1.0 - montage.released())))
        })
    }

    /// The share of the pose that the players have.
    pub(super) fn left_by_montages(&self) -> f32 {
        self.montages.iter().fold(1.0, |left, montage| {
            let taken = montage.entry.share();
            left * (1.0 - taken) + taken * montage.released()
        })
    }

    /// Has a montage take over from the players and from any others.
    pub(super) fn start_montage(&mut self, montage: Montage) {
        if montage.entry.length == Time::ZERO {
            self.montages.clear();
            self.flips.clear();
        } else if self.montages.len() > MAX_FADES {
            let shares = self.montages.iter().enumerate().rev().scan(1.0, |left, (index, montage)| {
                let taken = *left * montage.entry.share();
                *left -= taken;
                Some((index, taken))
            });
            let lightest = shares.min_by(|a: &(usize, f32), b| a.1.total_cmp(&b.1));
            self.montages.remove(lightest.map_or(0, |(index, _)| index));
        }
        self.montages.push(montage);
    }

    /// One that has been replaced holds its last pose, and gives no `montage_ended`.
    pub(super) fn advance_montages(&mut self, seconds: f64, score: Score<'_>, scene: &Scene, progress: &mut Progress) {
        let (mut left, Progress { listener, stride, ended, .. }) = (1.0, progress);
        for (age, montage) in self.montages.iter_mut().rev().enumerate() {
            let def = &scene.montages[montage.index as usize];
            montage.entry.tick();
            let taken = left * montage.entry.share();
            left -= taken;
            if let Some(fade) = &mut montage.exit {
                fade.tick();
            } else {
                let (travel, is_over) = montage.play(def, seconds, score, listener);
                stride.add(travel, taken);
                listener.claim(score.rig, montage.clip);
                if is_over && age == 0 {
                    (montage.exit, *ended) = (Some(Fade::over(def.blends[1])), Some(montage.index));
                }
            }
            listener.cover(taken * (1.0 - montage.released()));
        }
        let covered = self.montages.iter().rposition(|montage| montage.entry.is_over()).unwrap_or(0);
        let gone =
            self.montages[covered..].iter().take_while(|montage| montage.exit.is_some_and(Fade::is_over)).count();
        self.montages.drain(..covered + gone);
    }
}
