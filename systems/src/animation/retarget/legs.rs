//! Keeps the feet of a retargeted clip where the clip plants them, whatever the proportions of the legs.

use cuework_config::Transform;
use glam::{Quat, Vec3};

use super::super::limbs::Limbs;
use super::super::pose::Pose;
use super::Skeleton;
use super::names::plain;

/// The words that make a joint a foot, unless its name also has one of the second list.
const WORDS: [&[&str]; 2] = [&["foot", "ankle", "paw"], &["ik", "control", "ctrl", "roll", "target", "pole"]];

/// The legs that two rigs share. Joints are the target's, and each pair of values is the source's and then the target's.
pub(super) struct Legs {
    /// Hip, knee and foot.
    pub all: Vec<[u32; 3]>,
    /// The lowest joint that they all hang under.
    pub pelvis: u32,
    /// The target's legs as a multiple of the source's.
    pub ratio: f32,
    /// From the first hip to the second, level and of unit length.
    pub across: [Vec3; 2],
}

impl Legs {
    /// Nothing unless there are two or more. `parents` gives each matched joint's nearest matched ancestor.
    pub fn find(
        rigs: &[Skeleton; 2],
        parents: &[Option<u32>],
        names: impl Fn(u32) -> Option<[String; 2]>,
    ) -> Option<Self> {
        let lineage = |joint: u32| std::iter::successors(Some(joint), |&joint| parents[joint as usize]);
        let is_foot = |&joint: &u32| {
            let has = |name: &str, words: &[&str]| words.iter().any(|word| name.contains(word));
            names(joint)
                .into_iter()
                .flatten()
                .map(|name| plain(&name))
                .any(|name| has(&name, WORDS[0]) && !has(&name, WORDS[1]))
        };
        let feet = (0..parents.len() as u32)
            .filter(|joint| is_foot(joint) && !lineage(*joint).skip(1).any(|above| is_foot(&above)));
        let feet: Vec<u32> = feet.filter(|&foot| lineage(foot).count() > 3).collect();
        let pelvis = lineage(*feet.first()?)
            .find(|&above| feet.iter().all(|&foot| lineage(foot).any(|joint| joint == above)))?;
        let place = |joint: u32| rigs[1].rest[joint as usize].position;
        let leg = |&foot: &u32| {
            let mut chain: Vec<u32> = lineage(foot).take_while(|&joint| joint != pelvis).collect();
            // A collar bone, a hip bone or a spine comes before the thigh, and does not go down far.
            let drop = place(*chain.last()?).y - place(foot).y;
            while chain.len() > 3 && place(chain[chain.len() - 1]).y - place(chain[chain.len() - 2]).y < 0.15 * drop {
                chain.pop();
            }
            let (hip, between) = chain[1..].split_last()?;
            let lopsided =
                |&&knee: &&u32| (place(knee).distance(place(*hip)) - place(knee).distance(place(foot))).abs();
            let knee = between.iter().min_by(|a, b| lopsided(a).total_cmp(&lopsided(b)))?;
            (drop > 0.0).then_some([*hip, *knee, foot])
        };
        let all: Vec<_> = feet.iter().filter_map(leg).collect();
        let (first, others) = all.split_first()?;
        let nearest = |a: &&[u32; 3], b: &&[u32; 3]| {
            place(a[0]).distance(place(first[0])).total_cmp(&place(b[0]).distance(place(first[0])))
        };
        let second = others.iter().min_by(nearest)?;
        let across =
            rigs.each_ref().map(|rig| (rig.place(second[0]) - rig.place(first[0])).with_y(0.0).try_normalize());
        let [short, long] = rigs.each_ref().map(|rig| all.iter().map(|&leg| rig.length(leg)).sum::<f32>());
        let across = [across[0]?, across[1]?];
        Some(Self { all, pelvis, ratio: long / short, across }).filter(|legs| legs.ratio.is_normal())
    }

    /// The turn about the vertical that has the source face as the target does. It is a whole number of quarter turns.
    pub fn facing(&self) -> Quat {
        let [from, to] = self.across;
        let quarters = (libm::atan2f(from.cross(to).y, from.dot(to)) / std::f32::consts::FRAC_PI_2).round();
        Quat::from_rotation_y(quarters * std::f32::consts::FRAC_PI_2)
    }

    /// The mean of some places of the legs.
    fn mean(&self, place: impl Fn([u32; 3]) -> Vec3) -> Vec3 {
        self.all.iter().map(|&leg| place(leg)).sum::<Vec3>() / self.all.len() as f32
    }

    /// Whether a joint lies between the legs, as the spine and the head do.
    pub fn is_central(&self, target: &Skeleton, joint: u32) -> bool {
        let aside =
            |joint: u32| (target.place(joint) - self.mean(|[hip, ..]| target.place(hip))).dot(self.across[1]).abs();
        aside(joint) < 0.1 * aside(self.all[0][0])
    }

    /// Puts the pelvis and the feet where the source has them, to the scale of the legs. `now` is the source's pose.
    ///
    /// `toe` gives the joint that a foot rolls over.
    pub fn plant(
        &self,
        rigs: &[Skeleton; 2],
        now: &[Transform],
        limbs: &mut Limbs<'_>,
        rest: &Pose,
        toe: impl Fn(u32) -> Option<u32>,
    ) {
        // Under the hips, at the height of the ankles of a rig that stands.
        let bases = rigs.each_ref().map(|rig| self.mean(|[hip, _, foot]| rig.place(hip).with_y(rig.place(foot).y)));
        let scaled = |joint: u32| bases[1] + (now[joint as usize].position - bases[0]) * self.ratio;
        let turn = |joint: u32| now[joint as usize].rotation * rigs[0].rest[joint as usize].rotation.conjugate();
        let goal = |&[hip, _, foot]: &[u32; 3]| {
            // The difference in the hips' width goes with the foot, so that it stays put while that does.
            let level = |vector: Vec3| {
                let (across, was) = ((turn(foot) * self.across[1]).with_y(0.0), self.across[1]);
                across * vector.dot(was) + Vec3::Y * vector.y + across.cross(Vec3::Y) * vector.dot(was.cross(Vec3::Y))
            };
            let width = (rigs[1].place(hip) - bases[1] - (rigs[0].place(hip) - bases[0]) * self.ratio).with_y(0.0);
            // With its heel up, a foot stands on its toe, and so must one of another length.
            let roll = toe(foot).map_or(Vec3::ZERO, |toe| {
                let [sole, own] = rigs.each_ref().map(|rig| rig.place(toe) - rig.place(foot));
                let (spare, is_upright) =
                    (sole * self.ratio - own, (2.0 * (turn(foot) * Vec3::Y).y + 1.0).clamp(0.0, 1.0));
                let heel = ((sole.y - (turn(foot) * sole).y) / (0.05 * sole.length()).max(1e-6)).clamp(0.0, 1.0);
                (turn(foot) * spare - level(spare)) * heel * is_upright
            });
            scaled(foot) + level(width) + roll
        };
        let goals: Vec<Vec3> = self.all.iter().map(goal).collect();
        let shift = self.mean(|[hip, ..]| scaled(hip) - limbs.global(hip).position);
        // A leg that stands and cannot reach draws the pelvis down.
        let sink = |(&leg, goal): (&[u32; 3], &Vec3)| {
            let (way, length) = (*goal - limbs.global(leg[0]).position - shift, rigs[1].length(leg));
            let reach = (length * length - way.with_y(0.0).length_squared()).max(0.0).sqrt();
            (-way.y - reach).clamp(0.0, 0.15 * length) * (-2.0 * way.normalize_or_zero().y - 0.6).clamp(0.0, 1.0)
        };
        let sink = self.all.iter().zip(&goals).map(sink).fold(0.0, f32::max);
        limbs.shift(self.pelvis, shift - Vec3::Y * sink);
        for (&leg @ [hip, knee, foot], goal) in self.all.iter().zip(goals) {
            // A straight leg bends as it does at rest, or else towards its toe.
            let (thigh, line) = (rigs[0].place(knee) - rigs[0].place(hip), rigs[0].place(foot) - rigs[0].place(hip));
            let bend = Some(thigh.reject_from(line)).filter(|bend| bend.length() > 0.02 * thigh.length());
            let ahead = bend.or_else(|| Some((rigs[0].place(toe(foot)?) - rigs[0].place(foot)).with_y(0.0)));
            let nudge = turn(hip) * ahead.unwrap_or(Vec3::Z).normalize_or_zero() * (0.01 * rigs[1].length(leg));
            limbs.reach(leg, [goal, nudge], rest);
        }
    }
}
