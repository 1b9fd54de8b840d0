//! Clips of one rig on another, whose proportions, rest pose, axes, units, facing and names all differ.

use std::f32::consts::{PI, TAU};

use super::*;

const PARENTS: [(&str, usize); 17] = [
    ("Hips", 0),
    ("Spine", 0),
    ("Head", 1),
    ("LeftArm", 1),
    ("LeftForeArm", 3),
    ("LeftHand", 4),
    ("RightArm", 1),
    ("RightForeArm", 6),
    ("RightHand", 7),
    ("LeftUpLeg", 0),
    ("LeftLeg", 9),
    ("LeftFoot", 10),
    ("LeftToe", 11),
    ("RightUpLeg", 0),
    ("RightLeg", 13),
    ("RightFoot", 14),
    ("RightToe", 15),
];
/// The share of a lap for which a foot is flat on the ground, and then that for which it stands on its toe.
const STANCE: [f32; 2] = [0.4, 0.6];

/// A humanoid's measures, in metres and radians.
struct Body {
    thigh: f32,
    shin: f32,
    ankle: f32,
    sole: f32,
    hip: f32,
    arm: f32,
    /// How far its arms hang, and its knees and elbows are bent, at rest.
    droop: f32,
    crouch: f32,
    elbow: f32,
    /// The turn of each joint's axes, and the armature's turn and scale.
    axes: Vec<Quat>,
    armature: Transform,
    facing: Quat,
    /// Whether its feet hang under its armature, as IK controls do.
    has_loose_feet: bool,
}

impl Body {
    fn new(dice: &mut Dice, leg: f32) -> Self {
        let (thigh, has_own_axes, is_in_centimetres) = (leg * dice.between(0.42, 0.58), dice.one_in(2), dice.one_in(3));
        Self {
            thigh,
            shin: leg - thigh,
            ankle: dice.between(0.04, 0.14),
            sole: dice.between(0.08, 0.22),
            hip: dice.between(0.07, 0.16),
            arm: dice.between(0.2, 0.4),
            droop: dice.pick(&[0.0, 0.8, 1.3]),
            crouch: dice.pick(&[0.0, 0.1, 0.4]),
            elbow: dice.pick(&[0.0, 0.0, 1.4]),
            axes: PARENTS.map(|_| if has_own_axes { turn(dice.attitude()) } else { Quat::IDENTITY }).into(),
            armature: match is_in_centimetres {
                true => Transform { scale: Vec3::splat(0.01), ..at(Vec3::ZERO, Quat::from_rotation_x(PI / 2.0)) },
                false => Transform::IDENTITY,
            },
            facing: Quat::from_rotation_y(dice.pick(&[0.0, 0.0, PI])),
            has_loose_feet: false,
        }
    }

    fn leg(&self) -> f32 {
        self.thigh + self.shin
    }

    /// Each joint facing +Z, turned as it is from standing straight with its arms out. `arms` turn the two sides.
    fn place(&self, hips: Transform, feet: [Transform; 2], arms: [Quat; 2]) -> Vec<Transform> {
        let spine = hips.then(&at(Vec3::Y * 0.3, Quat::IDENTITY));
        let mut all = vec![hips, spine, spine.then(&at(Vec3::Y * 0.3, Quat::IDENTITY))];
        for (side, arm) in [1.0, -1.0].into_iter().zip(arms) {
            let (shoulder, bone) =
                (spine.then(&at(Vec3::new(0.2 * side, 0.1, 0.0), arm)), at(Vec3::X * side * self.arm, Quat::IDENTITY));
            all.extend([shoulder, shoulder.then(&bone), shoulder.then(&bone).then(&bone)]);
        }
        for (side, foot) in [1.0, -1.0].into_iter().zip(feet) {
            let hip = hips.point(Vec3::new(self.hip * side, -0.05, 0.0));
            let (way, reach) = (foot.position - hip).normalize_and_length();
            let along = (self.thigh * self.thigh - self.shin * self.shin + reach * reach) / (2.0 * reach);
            let knee = hip
                + way * along
                + Vec3::Z.reject_from(way).normalize() * (self.thigh * self.thigh - along * along).max(0.0).sqrt();
            let down = |from: Vec3, to: Vec3| at(from, Quat::from_rotation_arc(Vec3::NEG_Y, (to - from).normalize()));
            all.extend([
                down(hip, knee),
                down(knee, foot.position),
                foot,
                foot.then(&at(self.to_toe(), Quat::IDENTITY)),
            ]);
        }
        all
    }

    fn to_toe(&self) -> Vec3 {
        Vec3::new(0.0, -self.ankle, self.sole)
    }

    fn rest(&self) -> Vec<Transform> {
        let hips = at(Vec3::Y * (self.ankle + self.leg() * libm::cosf(self.crouch) + 0.05), Quat::IDENTITY);
        let feet = [1.0, -1.0].map(|side| at(Vec3::new(self.hip * side, self.ankle, 0.0), Quat::IDENTITY));
        let mut all = self.place(hips, feet, [-self.droop, self.droop].map(Quat::from_rotation_z));
        for (forearm, side) in [(4, 1.0), (7, -1.0)] {
            all[forearm].rotation *= Quat::from_rotation_y(-side * self.elbow);
            all[forearm + 1] = all[forearm].then(&at(Vec3::X * side * self.arm, Quat::IDENTITY));
        }
        all
    }

    /// A walk of one second and two steps.
    fn walk(&self, time: f32) -> Vec<Transform> {
        let (stride, wave) = (0.9 * self.leg(), libm::sinf(TAU * time));
        let place = Vec3::new(0.02 * wave, self.ankle + 0.9 * self.leg() + 0.05, stride * time);
        let feet = [(1.0, 0.0), (-1.0, 0.5)].map(|(side, lead): (f32, f32)| {
            let (lap, phase) = ((time + lead).floor(), (time + lead).fract());
            let swing = ((phase - STANCE[1]) / (1.0 - STANCE[1])).max(0.0);
            let heel = Quat::from_rotation_x(
                0.5 * ((phase - STANCE[0]) / (STANCE[1] - STANCE[0])).clamp(0.0, 1.0) * (1.0 - swing),
            );
            let toe = Vec3::new(
                self.hip * side,
                0.05 * libm::sinf(PI * swing),
                stride * (lap + swing - lead + 0.28) + self.sole,
            );
            at(toe - heel * self.to_toe(), heel)
        });
        let arms = [-1.0, 1.0].map(|side| Quat::from_rotation_x(0.6 * side * wave) * Quat::from_rotation_z(1.2 * side));
        self.place(at(place, Quat::from_rotation_y(0.15 * wave)), feet, arms)
    }

    /// Nothing for the armature.
    fn parent(&self, joint: usize) -> Option<usize> {
        Some(PARENTS[joint].1).filter(|_| joint > 0 && !(self.has_loose_feet && PARENTS[joint].0.ends_with("Foot")))
    }

    /// The armature, and then each joint in its parent's space.
    fn locals(&self, pose: &[Transform]) -> Vec<Transform> {
        let unit = self.armature.scale;
        let own = |index: usize| Transform {
            scale: unit,
            ..at(self.facing * pose[index].position, self.facing * pose[index].rotation * self.axes[index])
        };
        let local = |index: usize| {
            let parent = self.parent(index).map_or(self.armature, own);
            at(parent.local_point(own(index).position), parent.rotation.conjugate() * own(index).rotation)
        };
        [self.armature].into_iter().chain((0..pose.len()).map(local)).collect()
    }

    fn file(&self, name: impl Fn(&str) -> String, clips: &[Clip<'_>]) -> Vec<u8> {
        let others = PARENTS
            .iter()
            .enumerate()
            .map(|(index, (own, _))| (name(own), Some(self.parent(index).map_or(0, |parent| parent + 1))));
        let joints = [("Armature".to_owned(), None)].into_iter().chain(others).zip(self.locals(&self.rest()));
        rig(&Vec::from_iter(joints.map(|((name, parent), rest)| (name, parent, rest))), clips)
    }
}

#[test]
fn a_retargeted_walk_keeps_its_bones_its_planted_feet_and_its_arms() {
    sweep(60, |dice| {
        let leg = dice.between(0.6, 1.0);
        let (source, longer) = (Body::new(dice, leg), dice.between(0.6, 1.8));
        let (target, prefix) = (
            Body { has_loose_feet: dice.one_in(4), ..Body::new(dice, leg * longer) },
            dice.pick(&["", "mixamorig:", "mixamorig1:"]),
        );
        let clips = source
            .file(|name| format!("{prefix}{name}"), &[("Walk", 1.0, 40, &|time| source.locals(&source.walk(time)))]);
        let hand = dice.pick(&["Hand", "Mitt"]);
        let mesh = target.file(|name| name.replace("Hips", "Pelvis").replace("Hand", hand), &[]);
        let map = json!({ format!("{prefix}Hips"): "Pelvis" });
        let animator = json!({ "clips": ["walk.glb"], "joint_map": map, "clip": "Walk", "looping": false });
        let scene = json!({ "objects": { "o": { "mesh": "mesh.glb", "animator": animator } } });
        let mut trial = start(&scene, &[("walk.glb", clips), ("mesh.glb", mesh)]);
        let (rest, mut planted, mut hips) = (target.rest(), [None; 4], Vec::new());
        for time in (0..=60u8).map(|tick| f32::from(tick) / 60.0) {
            let now: Vec<_> =
                joints(&mut trial, "o")[1..].iter().map(|joint| target.facing.conjugate() * origin(joint)).collect();
            for (joint, &(name, parent)) in PARENTS.iter().enumerate().skip(1) {
                let (found, own) =
                    (now[joint].distance(now[parent]), rest[joint].position.distance(rest[parent].position));
                require!((found - own).abs() < 1e-3, "at {time} s {name} is {found} long, and not {own}");
            }
            // Each ankle while its foot is flat, and each toe until it leaves the ground.
            let contacts = [(11, 0.0, STANCE[0]), (12, 0.0, STANCE[1]), (15, 0.5, STANCE[0]), (16, 0.5, STANCE[1])];
            for ((joint, lead, until), first) in contacts.into_iter().zip(&mut planted) {
                *first = ((time + lead).fract() <= until && time < 1.0).then(|| first.unwrap_or(now[joint]));
                let (slide, lift) = first.map_or((0.0, 0.0), |first: Vec3| {
                    (first.distance(now[joint]), now[joint].y - rest[joint].position.y)
                });
                require!(
                    slide < 0.005 && lift.abs() < 0.005,
                    "at {time} s {} has slid {slide}, and is {lift} up",
                    PARENTS[joint].0
                );
            }
            let theirs = source.walk(time);
            for [from, to] in [[3, 4], [4, 5], [6, 7], [7, 8], [1, 2]] {
                let [own, theirs] =
                    [now[to] - now[from], theirs[to].position - theirs[from].position].map(Vec3::normalize);
                require!(own.distance(theirs) < 0.02, "at {time} s {} points {own}, and not {theirs}", PARENTS[from].0);
            }
            for [hip, knee, foot] in [[9, 10, 11], [13, 14, 15]] {
                require!(
                    (now[knee] - now[hip]).reject_from(now[foot] - now[hip]).z > -1e-3,
                    "at {time} s a knee bends back"
                );
            }
            hips.push(now[0]);
            trial.step(1);
        }
        let (found, stride) = (hips[60] - hips[0], 0.9 * target.leg());
        require!(found.distance(Vec3::Z * stride) < 0.01, "it travels {found}, and not {stride}");
        Ok(())
    });
}

#[test]
fn clips_of_the_same_skeleton_play_as_they_are_however_their_file_rests() {
    sweep(20, |dice| {
        let body = Body::new(dice, 0.9);
        let walk = |time| body.locals(&body.walk(time));
        let own = body.file(str::to_owned, &[("Walk", 1.0, 7, &walk)]);
        // Animations that are exported by themselves often rest in their first frame.
        let names = ["Armature"].into_iter().chain(PARENTS.map(|(name, _)| name));
        let parents = [None]
            .into_iter()
            .chain(PARENTS.iter().enumerate().map(|(index, (_, parent))| Some(parent + index.min(1))));
        let rest = if dice.one_in(2) { walk(0.3) } else { body.locals(&body.rest()) };
        let posed: Vec<_> =
            names.zip(parents).zip(rest).map(|((name, parent), rest)| (name.to_owned(), parent, rest)).collect();
        let objects = json!({
            "a": { "mesh": "own.glb", "animator": { "clip": "Walk" } },
            "b": { "mesh": "own.glb", "animator": { "clips": ["more.glb"], "clip": "more.glb#Walk" } },
        });
        let mut trial = start(
            &json!({ "objects": objects }),
            &[("own.glb", own), ("more.glb", rig(&posed, &[("Walk", 1.0, 7, &walk)]))],
        );
        trial.step(dice.below(100) as u32);
        require!(joints(&mut trial, "a") == joints(&mut trial, "b"), "they differ");
        Ok(())
    });
}

fn slide(name: &str, way: Vec3) -> Vec<u8> {
    rig(&chain(1, Vec3::ZERO), &[(name, 1.0, 1, &|time| vec![at(way * time, Quat::IDENTITY)])])
}

#[test]
fn clips_of_one_name_are_told_apart_by_their_files() {
    let files = [
        ("m.glb", rig(&chain(1, Vec3::ZERO), &[])),
        ("a/walk.glb", slide("mixamo.com", Vec3::X)),
        ("a/run.glb", slide("mixamo.com", Vec3::Y)),
        ("b/run.glb", slide("mixamo.com", Vec3::Z)),
        ("more.glb", slide("Rig|Fall", Vec3::NEG_Y)),
    ];
    let clips = Vec::from_iter(files[1..].iter().map(|(name, _)| name));
    let scene =
        |clip: &str| json!({ "objects": { "o": { "mesh": "m.glb", "animator": { "clips": clips, "clip": clip } } } });
    for (clip, way) in [
        ("walk", Vec3::X),
        ("walk.glb#mixamo.com", Vec3::X),
        ("a/run.glb#mixamo.com", Vec3::Y),
        ("b/run.glb#mixamo.com", Vec3::Z),
        ("Fall", Vec3::NEG_Y),
        ("Rig|Fall", Vec3::NEG_Y),
    ] {
        let mut trial = start(&scene(clip), &files);
        trial.step(30);
        assert!(origin(&joints(&mut trial, "o")[0]).distance(way / 2.0) < 1e-5, "{clip}");
    }
    let error = compile(&scene("mixamo.com"), &files).err().unwrap().to_string();
    assert!(error.contains("write `walk` or `a/run.glb#mixamo.com` or `b/run.glb#mixamo.com`"), "{error}");
}

#[test]
fn a_file_that_moves_no_joint_is_refused_with_both_lists() {
    let refusal = |animator: Value| {
        let scene = json!({ "objects": { "o": { "mesh": "arm.gltf", "animator": animator } } });
        compile(&scene, &[("a.glb", slide("Go", Vec3::X)), ("b.glb", rig(&chain(1, Vec3::ZERO), &[]))])
            .err()
            .unwrap()
            .to_string()
    };
    for (animator, words) in [
        (json!({ "clips": ["a.glb"], "clip": "Go" }), "it moves `J0`, and the mesh has `Shoulder`, `Elbow`"),
        (json!({ "clips": ["b.glb"] }), "`b.glb` has no clips"),
        (json!({ "clips": ["a.glb"], "joint_map": { "Shoulder": "J0" } }), "put the file's name first"),
        (json!({ "clips": ["a.glb"], "joint_map": { "J0": "Sholder" } }), "did you mean `Shoulder`"),
        (json!({ "joint_map": { "J0": "Shoulder" } }), "does nothing without `clips`"),
        (json!({ "clips": ["a.glb"], "joint_map": { "hand": { "l": "Hand" } } }), "put the whole name in quotes"),
        (
            json!({ "clips": ["a.glb", "biped.gltf"], "joint_map": { "J0": "Hand", "Hips": "Hand", "Head": "Hand" } }),
            "already follows `Hips`",
        ),
        (json!({ "clips": ["gone.glb"], "clip": "Go" }), "gone.glb"),
    ] {
        let error = refusal(animator);
        assert!(error.contains(words) && !error.contains("has no clip `Go`"), "{error}");
    }
}
