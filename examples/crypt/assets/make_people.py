"""Write hero.glb, monk.glb and guard.glb beside this file. They share a skeleton and its clips, and face -Z."""

from collections.abc import Callable
from math import cos, sin, tau

from lowpoly import ORIGIN, Glb, Json, Mesh, Vec, plus, quaternion

# Each joint's rigid piece, in that joint's space.
Body = dict[str, Mesh]
# Each joint's degrees about X, Y and Z, and under SHIFT how far the hips are from rest.
Pose = dict[str, Vec]

SHIFT = "shift"
SIDES = {"L": -1, "R": 1}

# Each joint's parent, and its place in that one's space.
JOINTS: dict[str, tuple[str, Vec]] = {
    "Hips": ("", (0, 0.78, 0)),
    "Chest": ("Hips", (0, 0.1, 0)),
    "Head": ("Chest", (0, 0.46, 0)),
    "Cape": ("Chest", (0, 0.42, 0.14)),
}
for _side, _sign in SIDES.items():
    JOINTS |= {
        f"Arm{_side}": ("Chest", (_sign * 0.26, 0.37, 0)),
        f"Forearm{_side}": (f"Arm{_side}", (0, -0.25, 0)),
        f"Hand{_side}": (f"Forearm{_side}", (0, -0.26, 0)),
        f"Thigh{_side}": ("Hips", (_sign * 0.11, -0.04, 0)),
        f"Shin{_side}": (f"Thigh{_side}", (0, -0.35, 0)),
    }


def face(body: Body, hair: str) -> None:
    head = body["Head"]
    head.ball("Skin", (0, 0.17, -0.02), 0.175)
    head.box("Skin", (0, 0.14, -0.19), (0.05, 0.07, 0.05), taper=0.6)
    for sign in SIDES.values():
        head.box("Black", (sign * 0.06, 0.19, -0.175), (0.03, 0.045, 0.02))
        head.box(hair, (sign * 0.06, 0.235, -0.168), (0.07, 0.02, 0.03))


def limbs(body: Body, sleeve: str, cuff: float) -> None:
    for side in SIDES:
        body[f"Arm{side}"].lathe(sleeve, ORIGIN, [(0.07, 0.04), (0.02, 0.085), (-0.27, 0.068)], 6)
        body[f"Forearm{side}"].lathe(sleeve, ORIGIN, [(0.04, 0.06), (-0.2, cuff)], 6)
        body[f"Hand{side}"].ball("Skin", ORIGIN, 0.065)
        body[f"Thigh{side}"].lathe("Slate", ORIGIN, [(0.03, 0.1), (-0.37, 0.075)], 6)
        body[f"Shin{side}"].lathe("Leather", ORIGIN, [(0.03, 0.07), (-0.05, 0.09), (-0.33, 0.065)], 6)
        body[f"Shin{side}"].box("Leather", (0, -0.34, -0.05), (0.14, 0.1, 0.27), taper=0.8)


def hero(body: Body) -> None:
    face(body, "Leather")
    limbs(body, "Bone", 0.065)
    body["Hips"].lathe("Cloth", ORIGIN, [(-0.2, 0.26), (0.1, 0.19)], depth=0.8)
    body["Hips"].lathe("Leather", ORIGIN, [(0.04, 0.215), (0.13, 0.205)], depth=0.8)
    body["Hips"].box("Gold", (0, 0.085, -0.16), (0.09, 0.08, 0.03))
    body["Chest"].lathe("Wood", ORIGIN, [(0, 0.19), (0.3, 0.23), (0.42, 0.2)], depth=0.75)
    body["Chest"].lathe("Cloth", ORIGIN, [(0.3, 0.32), (0.44, 0.26), (0.5, 0.12)], depth=0.7)
    hood = [(0, 0.14), (0.1, 0.205), (0.25, 0.215), (0.37, 0.14), (0.46, 0)]
    body["Head"].lathe("Cloth", (0, 0.02, 0.05), hood, turn=(4, 0, 0), depth=0.95)
    hems = [(0, 0.17, 0), (-0.3, 0.25, 0.07), (-0.8, 0.3, 0.13)]
    folds = [[(-x, y, z - 0.03), (-x / 2, y, z + 0.04), (x / 2, y, z + 0.04), (x, y, z - 0.03)] for y, x, z in hems]
    body["Cape"].loft("Cloth", folds)


def monk(body: Body) -> None:
    face(body, "Bone")
    limbs(body, "Wood", 0.11)
    body["Hips"].lathe("Wood", ORIGIN, [(-0.62, 0.36), (-0.1, 0.29), (0.12, 0.26)], depth=0.95)
    body["Hips"].hoop("Bone", (0, 0.08, 0), 0.27, 0.025, (90, 22, 0))
    body["Hips"].rod("Bone", (0.08, 0.08, -0.26), (0.1, -0.35, -0.31), 0.02)
    body["Chest"].lathe("Wood", ORIGIN, [(0, 0.26), (0.2, 0.27), (0.42, 0.2)], depth=0.9)
    body["Chest"].lathe("Leather", (0, 0, 0.03), [(0.3, 0.31), (0.45, 0.25), (0.52, 0.17)], depth=0.8)
    body["Head"].lathe("Bone", (0, 0, 0.02), [(0.17, 0.185), (0.26, 0.175)], depth=0.9)
    body["Head"].lathe("Bone", (0, 0, -0.14), [(0.11, 0.12), (0, 0.12), (-0.22, 0)], 6, (18, 0, 0), 0.6)


def guard(body: Body) -> None:
    head, chest = body["Head"], body["Chest"]
    head.ball("Bone", (0, 0.17, -0.01), 0.15)
    head.box("Bone", (0, 0.02, -0.07), (0.15, 0.08, 0.14))
    head.box("Black", (0, 0.045, -0.135), (0.12, 0.015, 0.02))
    head.lathe("Iron", ORIGIN, [(0.21, 0.18), (0.3, 0.15), (0.38, 0.04)])
    chest.rod("Bone", (0, -0.05, 0.05), (0, 0.5, 0.03), 0.035)
    for y, radius in [(0.14, 0.12), (0.22, 0.155), (0.3, 0.17), (0.38, 0.16)]:
        chest.hoop("Bone", (0, y, 0), radius, 0.024, (100, 0, 0), 6)
    chest.ball("Ghost", (0, 0.27, 0), 0.06)
    body["Hips"].lathe("Iron", ORIGIN, [(-0.2, 0.24), (0.04, 0.16)], depth=0.75)
    body["Hips"].box("Cloth", (0, -0.2, -0.17), (0.16, 0.46, 0.02), (10, 0, 0))
    body["Cape"].box("Cloth", (0, -0.45, 0.08), (0.6, 0.95, 0.03), (-8, 0, 0), 0.7)
    body["HandR"].rod("Leather", (0, 0, 0.35), (0, 0, -0.75), 0.022)
    blade = [(0, -0.5), (-0.24, -0.4), (-0.3, -0.6), (-0.24, -0.8), (0, -0.7)]
    body["HandR"].loft("Steel", [[(x, y, z) for y, z in blade] for x in (-0.012, 0.012)])
    for side, sign in SIDES.items():
        head.box("Black", (sign * 0.055, 0.16, -0.135), (0.075, 0.07, 0.03))
        head.box("Ghost", (sign * 0.055, 0.16, -0.15), (0.035, 0.03, 0.02))
        head.rod("Bone", (sign * 0.14, 0.27, 0), (sign * 0.28, 0.33, 0), 0.045, 0.8)
        head.rod("Bone", (sign * 0.27, 0.31, 0), (sign * 0.31, 0.52, 0), 0.037, 0)
        body[f"Arm{side}"].lathe("Iron", ORIGIN, [(-0.05, 0.14), (0.06, 0.11), (0.11, 0.03)], 6)
        for bone, length in [("Arm", 0.25), ("Forearm", 0.26), ("Thigh", 0.35), ("Shin", 0.35)]:
            profile = [(0, 0.05), (-0.06, 0.028), (0.06 - length, 0.028), (-length, 0.05)]
            body[f"{bone}{side}"].lathe("Bone", ORIGIN, profile, 5)
        body[f"Hand{side}"].ball("Bone", ORIGIN, 0.055)
        body[f"Shin{side}"].box("Iron", (0, -0.34, -0.05), (0.13, 0.1, 0.26), taper=0.7)


def stride(phase: float, swing: float, elbow: float, lean: float) -> Pose:
    """`swing` is how far a thigh goes each way."""
    bob = -swing / 800 * (1 - cos(2 * tau * phase)) * 0.6
    pose: Pose = {SHIFT: (0, bob, 0), "Chest": (-lean, swing / 6 * sin(tau * phase), 0), "Head": (lean / 2, 0, 0)}
    for side, sign in SIDES.items():
        ahead, passing = sign * sin(tau * phase), max(0, sign * cos(tau * phase + 0.5))
        pose |= {
            f"Thigh{side}": (swing * ahead + lean / 2, 0, 0),
            f"Shin{side}": (-1.7 * swing * passing - lean / 2, 0, 0),
            f"Arm{side}": (-0.8 * swing * ahead, 0, sign * 9),
            f"Forearm{side}": (elbow, 0, 0),
        }
    return pose


def idle(phase: float) -> Pose:
    return stride(0, 0, 18 + 3 * sin(tau * phase), 1.5 * sin(tau * phase))


def hold(phase: float) -> Pose:
    """Both forearms level and ahead, so that what is in a hand stands upright. A mask picks the arm."""
    pose: Pose = {}
    for side, sign in SIDES.items():
        pose |= {f"Arm{side}": (30, sign * -22, sign * 12), f"Forearm{side}": (58 + 2 * sin(tau * phase), 0, 0)}
    return pose


# Each clip's seconds, and its pose at a phase.
CLIPS: dict[str, tuple[float, Callable[[float], Pose]]] = {
    "Idle": (3, idle),
    "Walk": (0.9, lambda phase: stride(phase, 26, 22, 3)),
    "Run": (0.6, lambda phase: stride(phase, 46, 70, 12)),
    "Hold": (2, hold),
}


def animation(glb: Glb, name: str, steps: int = 12) -> Json:
    seconds, pose_at = CLIPS[name]
    poses = [pose_at(i / steps) for i in range(steps + 1)]
    times = glb.bounded([(seconds * i / steps,) for i in range(steps + 1)])
    channels: list[Json] = []
    samplers: list[Json] = []
    for key in poses[0]:
        if key == SHIFT:
            target = {"node": 0, "path": "translation"}
            rows = [plus(JOINTS["Hips"][1], pose[key]) for pose in poses]
        else:
            target = {"node": list(JOINTS).index(key), "path": "rotation"}
            rows = [quaternion(pose[key]) for pose in poses]
        channels.append({"sampler": len(samplers), "target": target})
        samplers.append({"input": times, "output": glb.accessor(rows)})
    return {"name": name, "channels": channels, "samplers": samplers}


def write(dress: Callable[[Body], None]) -> None:
    # Cloth is the first slot, so that a scene can dye it by naming one material.
    glb, body = Glb("Cloth"), {joint: Mesh(mottle=0.1) for joint in JOINTS}
    dress(body)
    for joint, (parent, place) in JOINTS.items():
        glb.node(joint, body[joint], place, parent=list(JOINTS).index(parent) if parent else None)
    for clip in CLIPS:
        glb.append("animations", animation(glb, clip))
    glb.write(f"{dress.__name__}.glb")


if __name__ == "__main__":
    for person in (hero, monk, guard):
        write(person)
