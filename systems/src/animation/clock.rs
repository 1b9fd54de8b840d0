//! One step of a performance's time: its machine, players, montage and layers.

use cuework_config::model::{Measure, ParamTest};
use cuework_config::{Scene, TransitionDef};
use glam::{Quat, Vec3};
use smallvec::SmallVec;

use super::mixing::Score;
use super::root::{Stride, Sweep};
use super::state::{AnimatorState, Fade, Player, Travel};

/// Sections that a montage may pass through in one step.
const MOST_HOPS: usize = 64;

/// What a step did that others need to know.
#[derive(Default)]
pub(super) struct Progress {
    /// The states of the machine that it went from and to.
    pub transition: Option<[u32; 2]>,
    /// The montage that played its last section to the end.
    pub ended: Option<u32>,
    /// Root motion, in the model's space.
    pub stride: Stride,
}

/// Times that are this close to the end of a clip are at it. Key times have only a float's precision.
fn slack(length: f64) -> f64 {
    (length * f64::from(f32::EPSILON)).max(1e-6)
}

impl Player {
    /// Plays on for `seconds` through a cycle of this length, and gives the laps that it began.
    fn advance(&mut self, seconds: f64, length: f64) -> i64 {
        let speed = f64::from(self.playing.speed);
        if !self.is_moving() || length <= 0.0 {
            self.phase = if self.is_moving() && !self.playing.looping { f64::from(speed > 0.0) } else { self.phase };
            return 0;
        }
        let phase = self.phase + speed * seconds / length;
        let is_at_end = (phase - phase.round()).abs() * length < slack(length).min(speed.abs() * seconds / 2.0);
        let phase = if is_at_end { phase.round() } else { phase };
        let laps = if self.playing.looping { phase.floor() } else { 0.0 };
        self.phase = (phase - laps).clamp(0.0, 1.0);
        laps as i64
    }
}

impl Travel {
    fn measure(&self, measure: Measure) -> f32 {
        let own = Quat::from_rotation_y(-self.yaw) * self.velocity;
        match measure {
            Measure::GroundSpeed => self.velocity.with_y(0.0).length(),
            Measure::Speed => self.velocity.length(),
            Measure::ForwardSpeed => own.dot(Vec3::NEG_Z),
            Measure::SideSpeed => own.x,
            Measure::VerticalSpeed => self.velocity.y,
            Measure::TurnSpeed => self.turn.to_degrees(),
            Measure::Grounded => self.is_grounded.into(),
        }
    }
}

impl AnimatorState {
    pub(super) fn advance(&mut self, score: Score<'_>, scene: &Scene) -> Progress {
        for ((name, &measure), travel) in score.def.binds.iter().zip(self.travel.into_iter().cycle()) {
            self.set_param(name, (travel.measure(measure) + 0.0).into());
        }
        let (mut progress, seconds) = (
            Progress { transition: self.take_transition(score), ..Progress::default() },
            1.0 / f64::from(scene.rate.0),
        );
        let mut sweeps = SmallVec::<[(f64, i64); 4]>::new();
        for index in 0..self.players.len() {
            let length = score.length(&score.shares(self.players[index].0.playing.source, self));
            let (player, fade) = &mut self.players[index];
            sweeps.push((player.phase, player.advance(seconds, length)));
            fade.tick();
        }
        self.advance_montage(seconds, score, scene, &mut progress);
        // A montage that has just ended has had this step's travel, but the pose no longer shows it.
        let is_owed = score.def.root_motion.is_some() && progress.ended.is_none();
        for (index, weight) in self.weighed().filter(|_| is_owed) {
            let ((player, _), (from, laps)) = (&self.players[index], sweeps[index]);
            for (clip, share) in score.shares(player.playing.source, self) {
                let times = [from, player.phase].map(|phase| (phase * score.rig.length(clip)) as f32);
                progress.stride.add(Sweep { clip, times, laps }.stride(score), weight * share);
            }
        }
        let hidden = self.players.iter().rposition(|(_, fade)| fade.is_over()).unwrap_or(0);
        self.players.drain(..hidden);
        for index in 0..self.layers.len() {
            let length = score.length(&score.shares(self.layers[index].0.playing.source, self));
            self.layers[index].0.advance(seconds, length);
        }
        progress
    }

    fn take_transition(&mut self, score: Score<'_>) -> Option<[u32; 2]> {
        let holds = |transition: &&TransitionDef| {
            transition.from.map_or(transition.to != self.machine, |from| from == self.machine)
                && match transition.test {
                    ParamTest::Greater => self.param(&transition.param) > transition.value,
                    ParamTest::Less => self.param(&transition.param) < transition.value,
                    ParamTest::Equal => self.param(&transition.param) == transition.value,
                }
        };
        let transition = score.def.transitions.iter().filter(|_| self.players.len() == 1).find(holds)?;
        self.play(score.def.states[transition.to as usize], transition.fade);
        Some([std::mem::replace(&mut self.machine, transition.to), transition.to])
    }

    fn advance_montage(&mut self, seconds: f64, score: Score<'_>, scene: &Scene, progress: &mut Progress) {
        let Some(montage) = &mut self.montage else { return };
        let (def, length) = (&scene.montages[montage.index as usize], score.rig.length(montage.clip));
        let (mut left, mut stride) = (seconds * f64::from(montage.speed), Stride::default());
        montage.entry.tick();
        if let Some(fade) = &mut montage.exit {
            fade.tick();
        }
        for _ in 0..MOST_HOPS {
            if montage.exit.is_some() {
                break;
            }
            let end =
                def.sections.get_index(montage.section as usize + 1).map_or(length, |(_, next)| next.0.min(length));
            let (from, is_over) = (montage.time, montage.time + left >= end - slack(length));
            montage.time = if is_over { end } else { from + left };
            stride = stride
                .then(Sweep { clip: montage.clip, times: [from as f32, montage.time as f32], laps: 0 }.stride(score));
            left = (left - (montage.time - from)).max(0.0);
            match def.sections[montage.section as usize].1 {
                _ if !is_over => break,
                Some(next) => (montage.section, montage.time) = (next, def.sections[next as usize].0.min(length)),
                None => (montage.exit, progress.ended) = (Some(Fade::over(def.blends[1])), Some(montage.index)),
            }
        }
        progress.stride.add(stride, montage.entry.share());
        self.montage.take_if(|montage| montage.exit.is_some_and(Fade::is_over));
    }
}

#[test]
fn a_player_begins_one_lap_for_each_length_that_it_plays() {
    for (speed, length) in [0.5, 1.0, 3.0].into_iter().flat_map(|speed| [0.1, 0.25, 1.0].map(|length| (speed, length)))
    {
        let playing = cuework_config::Playing { source: cuework_config::PoseSource::Clip(0), looping: true, speed };
        let mut player = Player::new(playing);
        let laps: i64 = (0..120).map(|_| player.advance(1.0 / 60.0, length)).sum();
        assert_eq!((laps, player.phase), ((2.0 * f64::from(speed) / length).round() as i64, 0.0), "{speed}, {length}");
    }
}
