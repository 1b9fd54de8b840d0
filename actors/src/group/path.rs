//! The pose and look of one node of one action, as a pure function of time.

use cuework_config::model::StatePhysics;
use cuework_config::{ActionDef, Dress, GroupDef, Look, Stance, Template, Time, Timing, angles_to_quat};
use glam::{Quat, Vec3};
use smallvec::SmallVec;

use crate::protocol::{Basis, Origin, Posture, Segment, Spin};

/// Degrees within which an arc counts as exactly half a turn.
const HALF_TURN_SLACK: f32 = 0.01;

pub(super) struct Path<'a> {
    template: &'a Template,
    def: &'a GroupDef,
    action: &'a ActionDef,
    times: &'a [Time],
    loop_start: Time,
    origin: &'a Origin,
}

/// A time, placed among an action's keys.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// The number of keys at or before it.
    passed: usize,
    /// Since the key before.
    pub elapsed: Time,
    /// From that key to the next, or 0 after the last.
    pub length: Time,
}

/// A segment, with the angles along it if its ends share a basis.
pub(super) struct Leg {
    pub segment: Segment,
    from: Posture,
    /// The basis, the angles at the start, and their change.
    angles: Option<(Basis, Vec3, Vec3)>,
}

impl<'a> Path<'a> {
    pub fn new(template: &'a Template, def: &'a GroupDef, timing: &'a Timing, action: u32, origin: &'a Origin) -> Self {
        let (times, action) = (&timing.times[action as usize], &def.actions[action as usize]);
        Self { template, def, action, times, loop_start: timing.lap.map_or(Time::ZERO, |lap| lap.start), origin }
    }

    /// False for a body that the run leaves to physics.
    pub fn is_posing(&self) -> bool {
        self.origin.is_posed_by(self.def)
    }

    pub fn moment(&self, time: Time) -> Moment {
        let passed = self.times.partition_point(|&key| key <= time);
        let since = passed.checked_sub(1).map_or(Time::ZERO, |key| self.times[key]);
        Moment {
            passed,
            elapsed: time - since,
            length: self.times.get(passed).map_or(Time::ZERO, |&next| next - since),
        }
    }

    fn progress(&self, moment: Moment) -> f32 {
        if moment.length == Time::ZERO { 0.0 } else { self.def.easing.apply_exactly(moment.elapsed, moment.length) }
    }

    /// What the pose is named once `passed` keys have been.
    fn stance(&self, passed: usize) -> Stance {
        passed.checked_sub(1).map_or(Stance::Start, |key| self.action.keys[key].stance)
    }

    /// The moment that `@Loop` stands for. If that lies on the way into `@Loop` itself, the node waits at the key before.
    fn loop_moment(&self) -> Moment {
        let moment = self.moment(self.loop_start);
        match self.action.loop_key() {
            Some(key) if moment.passed >= key => Moment { passed: key, elapsed: Time::ZERO, length: Time::ZERO },
            _ => moment,
        }
    }

    fn key_posture(&self, passed: usize) -> Posture {
        match self.stance(passed) {
            Stance::Start => self.origin.start,
            Stance::Zero => Posture::zero(&self.origin.zero),
            Stance::State(state) => self.origin.posture(&self.template.states[state.get()].offset, self.def),
            Stance::Loop => self.posture_in_run(self.loop_moment()),
        }
    }

    /// The way into the key at position `key`.
    pub fn leg(&self, key: usize) -> Leg {
        let (from, to) = (self.key_posture(key), self.key_posture(key + 1));
        let shared =
            self.origin.shared_angles(&from, &to, self.def).map(|(basis, start, end)| (basis, start, end - start));
        let is_into_loop = self.stance(key + 1) == Stance::Loop;
        let angles = if is_into_loop { shared.and_then(|shared| self.shorten(shared, key)) } else { shared };
        let mut spins =
            angles.map(|(basis, start, change)| euler_spins(self.origin.axes_of(basis, self.def), start, change));
        // World axes are only where they were if the parent has not turned since the angles were taken.
        if angles.is_some_and(|(basis, ..)| basis == Basis::Offset(cuework_config::model::DeltaSpace::World)) {
            let end = |spins: &SmallVec<[Spin; 3]>| {
                spins.iter().fold(from.transform.rotation, |turned, spin| spin.at(1.0) * turned)
            };
            spins = spins.filter(|spins| end(spins).dot(to.transform.rotation).abs() > 0.999_999);
        }
        let segment = Segment {
            from: from.transform,
            travel: to.transform.position - from.transform.position,
            growth: to.transform.scale - from.transform.scale,
            spins: spins
                .clone()
                .unwrap_or_else(|| self.arc(from.transform.rotation, to.transform.rotation, key, is_into_loop)),
        };
        Leg { segment, from, angles: angles.filter(|_| spins.is_some()) }
    }

    /// Makes a change of one angle the shortest that ends alike. Changes of several have no such form.
    fn shorten(&self, (basis, start, change): (Basis, Vec3, Vec3), key: usize) -> Option<(Basis, Vec3, Vec3)> {
        let mut short = change - 360.0 * (change / 360.0).round();
        let spins = euler_spins(self.origin.axes_of(basis, self.def), start, short);
        if let [spin] = spins[..]
            && self.goes_against(spin, key)
        {
            short = -short;
        }
        (spins.len() <= 1).then_some((basis, start, short))
    }

    /// Whether `spin` is half a turn, against the way that the node was turning before `key`.
    fn goes_against(&self, spin: Spin, key: usize) -> bool {
        (spin.degrees.abs() - 180.0).abs() < HALF_TURN_SLACK && {
            let mut earlier = (0..key)
                .rev()
                .filter(|&key| self.stance(key + 1) != Stance::Loop)
                .map(|key| self.leg(key).segment.spins);
            let turning = earlier.find(|spins| !spins.is_empty()).unwrap_or_default();
            turning.iter().map(|earlier| earlier.axis * earlier.degrees).sum::<Vec3>().dot(spin.axis * spin.degrees)
                < 0.0
        }
    }

    fn arc(&self, from: Quat, to: Quat, key: usize, is_into_loop: bool) -> SmallVec<[Spin; 3]> {
        let turn = to * from.conjugate();
        let half_sine = turn.xyz() * 1.0f32.copysign(turn.w);
        let Some(axis) = half_sine.try_normalize().filter(|_| from != to) else { return SmallVec::new() };
        let spin = Spin { axis, degrees: (2.0 * libm::atan2f(half_sine.length(), turn.w.abs())).to_degrees() };
        let degrees = if is_into_loop && self.goes_against(spin, key) { spin.degrees - 360.0 } else { spin.degrees };
        SmallVec::from_slice(&[Spin { axis, degrees }])
    }

    /// The segment that `moment` lies in, unless it is past the last key.
    pub fn segment(&self, moment: Moment) -> Option<Segment> {
        (moment.length > Time::ZERO).then(|| self.leg(moment.passed).segment)
    }

    fn posture_in_run(&self, moment: Moment) -> Posture {
        let progress = self.progress(moment);
        if progress == 0.0 {
            return self.key_posture(moment.passed);
        }
        let Leg { segment, from, angles } = self.leg(moment.passed);
        let transform = segment.at(progress);
        match angles {
            _ if segment.spins.is_empty() => Posture { transform, ..from },
            Some((basis, start, change)) => Posture { transform, basis, angles: start + change * progress },
            None => Posture::unknown(transform),
        }
    }

    /// The pose, as the node should remember it.
    pub fn posture(&self, moment: Moment) -> Posture {
        match self.posture_in_run(moment) {
            Posture { transform, basis: Basis::Run, .. }
                if transform.rotation == self.origin.start.transform.rotation =>
            {
                Posture { transform, ..self.origin.start }
            }
            Posture { transform, basis: Basis::Run, .. } => Posture::unknown(transform),
            posture => posture,
        }
    }

    fn key_look(&self, passed: usize) -> Look {
        let (start, declared) = (&self.origin.start_look, &self.origin.declared_look);
        match passed.checked_sub(1).map(|key| &self.action.keys[key]) {
            Some(key) if key.stance == Stance::Loop => self.blended_look(self.loop_moment()).0,
            Some(key) => key.dress.apply(start, declared),
            None => Dress::default().apply(start, declared),
        }
    }

    fn blended_look(&self, moment: Moment) -> (Look, bool) {
        let mut look = self.key_look(moment.passed);
        let next = look.glow.filter(|_| moment.length > Time::ZERO).and_then(|_| self.key_look(moment.passed + 1).glow);
        let ends = look.glow.zip(next).filter(|(from, to)| from != to);
        look.glow = ends.map(|(from, to)| from.blend(to, self.progress(moment))).or(look.glow);
        (look, ends.is_some())
    }

    /// The look, and whether it is blending. Nothing if this action leaves the look alone.
    pub fn look(&self, moment: Moment) -> Option<(Look, bool)> {
        (self.action.has_visuals || self.origin.start_look != self.origin.declared_look)
            .then(|| self.blended_look(moment))
    }

    /// The continuous effects that are on.
    pub fn sustained(&self, moment: Moment) -> Option<&'a StatePhysics> {
        let state = self.action.keys[moment.passed.checked_sub(1)?].sustained?;
        Some(&self.template.states[state.get()].physics)
    }

    /// What vibration adds to the position at `seconds` of group time, while there is any.
    pub fn vibration(&self, moment: Moment, seconds: f64) -> Option<Vec3> {
        let physics = self.sustained(moment)?;
        let wave = |hertz: f32| libm::sin(std::f64::consts::TAU * (f64::from(hertz) * seconds).fract()) as f32;
        (physics.vibration_amplitude != [0.0; 3])
            .then(|| Vec3::from(physics.vibration_amplitude) * Vec3::from(physics.vibration_frequency.map(wave)))
    }
}

/// The spins that change Euler angles from `start` by `change`, in `axes`: about Z, X and Y as those lie at the start.
fn euler_spins(axes: Quat, start: Vec3, change: Vec3) -> SmallVec<[Spin; 3]> {
    let turned = |by: Vec3| if by == Vec3::ZERO { axes } else { axes * angles_to_quat(by) };
    let each = [
        (change.z, Vec3::Z, start.with_z(0.0)),
        (change.x, Vec3::X, Vec3::Y * start.y),
        (change.y, Vec3::Y, Vec3::ZERO),
    ];
    each.into_iter()
        .filter(|(degrees, ..)| *degrees != 0.0)
        .map(|(degrees, axis, by)| Spin { axis: turned(by) * axis, degrees })
        .collect()
}
