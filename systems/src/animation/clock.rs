//! One step of an animator's time: its machine, layers, montages and players.

use cuework_config::model::{LayerMode, Measure, ParamTest};
use cuework_config::{AnimatorDef, Condition, Name, Scene, TransitionDef};
use glam::{Quat, Vec3};

use super::events::{AUDIBLE, Listener};
use super::mixing::Score;
use super::root::{Stride, Sweep};
use super::state::{AnimatorState, Player, Travel};

/// What a step did that others need to know.
#[derive(Default)]
pub(super) struct Progress {
    /// The states of the machine that it went from and to.
    pub transition: Option<[u32; 2]>,
    /// The montage that played its last section to the end.
    pub ended: Option<u32>,
    /// Root motion, in the model's space.
    pub stride: Stride,
    pub listener: Listener,
}

/// Times that are this close to the end of a clip are at it. Key times have only a float's precision.
pub(super) fn slack(length: f64) -> f64 {
    (length * f64::from(f32::EPSILON)).max(1e-6)
}

impl Player {
    /// Whether it holds its last pose, or has just finished a lap.
    pub fn is_at_end(&self) -> bool {
        self.has_lapped || (!self.playing.looping && self.playing.speed != 0.0 && !self.is_moving())
    }

    /// Plays on for `seconds` through a cycle of this length, and gives the laps that it began.
    fn advance(&mut self, seconds: f64, length: f64) -> i64 {
        let speed = f64::from(self.playing.speed);
        self.has_lapped = self.is_moving() && self.playing.looping && length <= 0.0;
        if !self.is_moving() || length <= 0.0 {
            self.phase = if self.is_moving() && !self.playing.looping { f64::from(speed > 0.0) } else { self.phase };
            return 0;
        }
        let phase = self.phase + speed * seconds / length;
        let is_at_end = (phase - phase.round()).abs() * length < slack(length).min(speed.abs() * seconds / 2.0);
        let phase = if is_at_end { phase.round() } else { phase };
        let laps = if self.playing.looping { phase.floor() } else { 0.0 };
        // Going backwards, a lap begins as the phase leaves 0, and ends as it gets there again.
        self.has_lapped =
            self.playing.looping && if speed > 0.0 { laps > 0.0 } else { phase.ceil() < self.phase.ceil() };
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
    /// `triggers` are those that have been given in this step.
    pub(super) fn advance(&mut self, score: Score<'_>, scene: &Scene, triggers: &[Name]) -> Progress {
        for ((name, &measure), travel) in score.def.binds.iter().zip(self.travel.into_iter().cycle()) {
            self.set_param(name, (travel.measure(measure) + 0.0).into());
        }
        let (mut progress, seconds) = (Progress::default(), 1.0 / f64::from(scene.rate.0));
        if let Some(transition) = self.transition(score.def, triggers) {
            self.play(score.def.states[transition.to as usize], transition.fade);
            progress.transition = Some([std::mem::replace(&mut self.machine, transition.to), transition.to]);
        }
        self.advance_layers(seconds, score, &mut progress.listener);
        if !self.montages.is_empty() {
            self.advance_montages(seconds, score, scene, &mut progress);
        }
        self.advance_players(seconds, score, &mut progress);
        progress
    }

    fn advance_layers(&mut self, seconds: f64, score: Score<'_>, listener: &mut Listener) {
        for (index, def) in score.def.layers.values().enumerate().rev() {
            let shares = score.shares(self.layers[index].0.playing.source, self);
            let (player, weight) = &mut self.layers[index];
            let sweep = (player.phase, player.advance(seconds, score.length(&shares)));
            if score.rig.has_events() && *weight >= AUDIBLE {
                listener.hear_player(score.rig, (player, &shares), sweep);
                if def.mode == LayerMode::Override {
                    listener.cover(*weight * def.mask.iter().copied().fold(1.0, f32::min));
                }
            }
        }
    }

    fn advance_players(&mut self, seconds: f64, score: Score<'_>, progress: &mut Progress) {
        // A montage that has just ended has had this step's travel, but the pose no longer shows it.
        let is_owed = score.def.root_motion.is_some() && progress.ended.is_none();
        let mut left = self.left_by_montages();
        for index in (0..self.players.len()).rev() {
            let shares = score.shares(self.players[index].0.playing.source, self);
            let (player, fade) = &mut self.players[index];
            let (from, laps) = (player.phase, player.advance(seconds, score.length(&shares)));
            fade.tick();
            let weight = left * if index == 0 { 1.0 } else { fade.share() };
            left -= weight;
            for &(clip, share) in shares.iter().filter(|_| is_owed) {
                let times = [from, player.phase].map(|phase| (phase * score.rig.length(clip)) as f32);
                progress.stride.add(Sweep { clip, times, laps }.stride(score), weight * share);
            }
            if score.rig.has_events() {
                progress.listener.hear_player(score.rig, (player, &shares), (from, laps));
                progress.listener.cover(weight);
            }
        }
        let hidden = self.players.iter().rposition(|(_, fade)| fade.is_over()).unwrap_or(0);
        self.players.drain(..hidden);
    }

    /// The transition that its machine takes now, if any.
    pub(super) fn transition<'a>(&self, def: &'a AnimatorDef, triggers: &[Name]) -> Option<&'a TransitionDef> {
        let holds = |condition: &Condition| match condition {
            Condition::Param(name, ParamTest::Greater, value) => self.param(name) > *value,
            Condition::Param(name, ParamTest::Less, value) => self.param(name) < *value,
            Condition::Param(name, ParamTest::Equal, value) => self.param(name) == *value,
            Condition::Trigger(name) => triggers.contains(name),
            Condition::AtEnd => self.lead().is_at_end(),
        };
        def.transitions.iter().find(|transition| {
            transition.from.map_or(transition.to != self.machine, |from| from == self.machine)
                && (transition.interrupts || self.players.len() == 1)
                && transition.conditions.iter().all(holds)
        })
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
