"""Write guard.glb beside this file: the body from guard_body.py, with the clips Idle, Walk and Flex."""

import json
import struct
from collections.abc import Callable, Sequence
from math import acos, atan2, cos, degrees, hypot, pi, radians, sin, tau
from pathlib import Path
from typing import Any

from guard_body import ANKLE_Y, HIP_Y, JOINTS, KNEE_Y, MATERIALS, SIDES, Surface, Vec, Weights, body, ease, minus

# Each joint's degrees about X, Y and Z, and under SHIFT how far the hips are from rest.
Pose = dict[str, Vec]
Json = dict[str, Any]

SHIFT = "shift"
STRIDE = 1.2  # metres in the walk's one second
STANCE = 0.58  # the share of that for which a foot is down
HEEL, TOE = 0.08, -0.17  # the ends of a sole, along Z from the ankle


def leg(side: str, shift: Vec, y: float = ANKLE_Y, z: float = 0, pitch: float = 0, spread: float = 0) -> Pose:
    """Solve a leg for its ankle, so that a planted foot stays put whatever the hips do."""
    across, down, ahead = SIDES[side] * spread - shift[0], HIP_Y + shift[1] - y, shift[2] - z
    bend = degrees(acos(min(1, hypot(across, down, ahead) / (2 * (HIP_Y - KNEE_Y)))))  # the two bones are equal
    swing, lean = degrees(atan2(ahead, hypot(across, down))), degrees(atan2(across, down))
    return {
        f"Thigh{side}": (swing + bend, 0, lean),
        f"Shin{side}": (-2 * bend, 0, 0),
        f"Foot{side}": (pitch - swing + bend, SIDES[side] * -6, -lean),
    }


def arm(side: str, swing: float, out: float, elbow: float, twist: float = 10, wrist: Vec = (5, 0, 0)) -> Pose:
    sign = SIDES[side]
    return {
        f"UpperArm{side}": (swing, sign * twist, sign * out),
        f"Forearm{side}": (elbow, 0, 0),
        f"Hand{side}": (wrist[0], sign * wrist[1], sign * wrist[2]),
    }


def idle(phase: float) -> Pose:
    breath, shift = (1 - cos(tau * phase)) / 2, (0.012 * sin(tau * phase), -0.004, 0)
    pose: Pose = {SHIFT: shift, "Spine": (0, 0, 80 * shift[0]), "Chest": (2 * breath, 0, 0)}
    pose["Head"] = (-1.5 * breath, 0, -60 * shift[0])
    for side in SIDES:
        pose |= leg(side, shift, spread=0.03) | arm(side, -4 - 2 * breath, 8 + 1.5 * breath, 16 + 3 * breath)
    return pose


def footfall(phase: float) -> tuple[float, float, float]:
    """An ankle's y, z and pitch. The foot lands on its heel at phase 0, and rolls off its toe."""
    if phase <= STANCE:
        pitch = 18 * (1 - ease(phase / 0.12)) - 38 * max(0, (phase - 0.33) / (STANCE - 0.33)) ** 2
        pivot, angle = HEEL if pitch > 0 else TOE, radians(pitch)
        z = STRIDE * phase - 0.27 + pivot * (1 - cos(angle)) + ANKLE_Y * sin(angle)
        return ANKLE_Y * cos(angle) + pivot * sin(angle), z, pitch
    t = (phase - STANCE) / (1 - STANCE)
    y, z, pitch = (a + (b - a) * ease(t) for a, b in zip(footfall(STANCE), footfall(0), strict=True))
    # The cubic term has it leave and land at the ground's speed.
    z += 0.8 * STRIDE * (1 - STANCE) * t * (1 - t) * (1 - 2 * t)
    return y + 0.03 * sin(pi * t), z, pitch - 50 * t * (1 - t) ** 2


def walk(phase: float) -> Pose:
    stride, sway = cos(tau * phase), sin(tau * phase)
    shift = (-0.016 * sway, -0.018 - 0.017 * cos(2 * tau * (phase - 0.02)), 0)
    pose: Pose = {SHIFT: shift, "Spine": (-3, 3 * stride, -1.5 * sway), "Chest": (0, 4 * stride, 0)}
    pose["Head"] = (3, -6 * stride, 1.5 * sway)
    for side, sign in SIDES.items():
        pose |= leg(side, shift, *footfall((phase + (sign + 1) / 4) % 1))
        pose |= arm(side, 22 * sign * stride - 4, 9, 26 + 13 * sign * cos(tau * (phase - 0.06)))
    return pose


def flex(phase: float) -> Pose:
    """Begins and ends as Idle begins. The elbows trail the shoulders, and then squeeze."""
    up = ease(phase / 0.24) - ease((phase - 0.76) / 0.24)
    curl = ease((phase - 0.06) / 0.26) - ease((phase - 0.72) / 0.26)
    squeeze = sin(pi * ease((phase - 0.25) / 0.55))
    shift = (0, -0.004 - 0.025 * up, 0)
    pose: Pose = {SHIFT: shift, "Spine": (-2 * up, 0, 0), "Chest": (7 * up, 0, 0), "Head": (-2 * up, 0, 0)}
    for side in SIDES:
        wrist = (5 + 25 * curl, -60 * curl, 0)
        pose |= leg(side, shift, spread=0.03)
        pose |= arm(side, 4 * up - 4, 8 + 84 * up + 5 * squeeze, 16 + 72 * curl + 10 * squeeze, 10 - 92 * up, wrist)
    return pose


# Each clip's poses, seconds, and steps between keys.
CLIPS: dict[str, tuple[Callable[[float], Pose], float, int]] = {
    "Idle": (idle, 3, 12),
    "Walk": (walk, 1, 30),
    "Flex": (flex, 2, 30),
}


def quaternion(angles: Vec) -> Vec:
    """Twist about Y, then swing about X, then lift about Z: the order in which a limb is easiest to pose."""
    (sx, cx), (sy, cy), (sz, cz) = ((sin(radians(a) / 2), cos(radians(a) / 2)) for a in angles)
    x, y, z, w = sx * cy, cx * sy, sx * sy, cx * cy
    return cz * x - sz * y, cz * y + sz * x, cz * z + sz * w, cz * w - sz * z


def influences(weights: Weights) -> tuple[list[int], list[int]]:
    """Four joints, and their weights as bytes, which glTF wants to sum to exactly 255."""
    used = sorted(((round(255 * w), list(JOINTS).index(name)) for name, w in weights.items() if w > 0.01), reverse=True)
    shares, joints = zip(*(used + [(0, 0)] * 3)[:4], strict=True)
    return list(joints), [255 - sum(shares[1:]), *shares[1:]]


class Glb:
    def __init__(self) -> None:
        self.data = bytearray()
        self.views: list[Json] = []
        self.accessors: list[Json] = []

    def add(self, rows: Sequence[Sequence[float]], code: str = "f", bounds: bool = False, **more: bool) -> int:
        # Rounding hides the last bits of sin and cos, which differ between platforms. Adding 0 turns -0.0 into 0.0.
        rows = [[round(value, 5) + 0 for value in row] for row in rows]
        packed = b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in rows)
        accessor: Json = {"bufferView": len(self.views), "count": len(rows), **more}
        accessor["componentType"] = {"B": 5121, "H": 5123, "f": 5126}[code]
        accessor["type"] = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[len(rows[0])]
        if bounds:
            columns = list(zip(*rows, strict=True))
            accessor |= {"min": list(map(min, columns)), "max": list(map(max, columns))}
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(packed)})
        self.accessors.append(accessor)
        self.data += packed + bytes(-len(packed) % 4)
        return len(self.accessors) - 1

    def primitive(self, material: int, surface: Surface) -> Json:
        joints, weights = zip(*map(influences, surface.weights), strict=True)
        attributes = {
            "POSITION": self.add(surface.points, bounds=True),
            "NORMAL": self.add(surface.normals()),
            "JOINTS_0": self.add(joints, "B"),
            "WEIGHTS_0": self.add(weights, "B", normalized=True),
        }
        indices = self.add([[i] for corners in surface.triangles for i in corners], "H")
        return {"attributes": attributes, "indices": indices, "material": material}

    def animation(self, name: str) -> Json:
        pose_at, seconds, steps = CLIPS[name]
        poses = [pose_at(i / steps) for i in range(steps + 1)]
        times = self.add([[seconds * i / steps] for i in range(steps + 1)], bounds=True)
        samplers: list[Json] = []
        channels = []
        for key in poses[0]:
            if key == SHIFT:
                target = {"node": 0, "path": "translation"}
                rows = [tuple(a + b for a, b in zip(JOINTS["Hips"][1], pose[key], strict=True)) for pose in poses]
            else:
                target = {"node": list(JOINTS).index(key), "path": "rotation"}
                rows = [quaternion(pose[key]) for pose in poses]
            channels.append({"sampler": len(samplers), "target": target})
            samplers.append({"input": times, "output": self.add(rows)})
        return {"name": name, "channels": channels, "samplers": samplers}

    def finish(self, document: Json) -> bytes:
        storage = {"accessors": self.accessors, "bufferViews": self.views, "buffers": [{"byteLength": len(self.data)}]}
        text = json.dumps(document | storage, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.data)) + chunks + self.data


def material(name: str) -> Json:
    colour, roughness = MATERIALS[name]
    linear = [round((byte / 255) ** 2.2, 4) for byte in bytes.fromhex(colour)]
    surface = {"baseColorFactor": [*linear, 1], "metallicFactor": 0, "roughnessFactor": roughness}
    return {"name": name, "pbrMetallicRoughness": surface}


def node(name: str) -> Json:
    parent, place = JOINTS[name]
    offset = [round(value, 5) for value in (minus(place, JOINTS[parent][1]) if parent else place)]
    children = [i for i, (above, _) in enumerate(JOINTS.values()) if above == name]
    return {"name": name, "translation": offset} | ({"children": children} if children else {})


def main() -> None:
    glb = Glb()
    unbind = [(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, -y, -z, 1) for _, (x, y, z) in JOINTS.values()]
    document = {
        "asset": {"version": "2.0", "generator": "make_guard.py"},
        "scene": 0,
        "scenes": [{"nodes": [0, len(JOINTS)]}],
        "nodes": [*map(node, JOINTS), {"name": "Guard", "mesh": 0, "skin": 0}],
        "skins": [{"joints": list(range(len(JOINTS))), "inverseBindMatrices": glb.add(unbind)}],
        "materials": list(map(material, MATERIALS)),
        "meshes": [{"primitives": [glb.primitive(i, surface) for i, surface in enumerate(body().values())]}],
        "animations": list(map(glb.animation, CLIPS)),
    }
    Path(__file__).with_name("guard.glb").write_bytes(glb.finish(document))


if __name__ == "__main__":
    main()
