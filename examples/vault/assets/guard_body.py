"""The guard's skeleton and skinned mesh, in metres. He faces -Z, so his right is +X. make_guard.py writes him out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import copysign, cos, exp, hypot, pi, radians, sin, tau

Vec = tuple[float, ...]
Weights = dict[str, float]
Skin = Callable[[Vec], Weights]
Ring = tuple[float, float, float, float]  # y, half width, half depth, z of its middle

SIDES = {"L": -1, "R": 1}
ARM_X, LEG_X, HIP_Y, KNEE_Y, ANKLE_Y = 0.265, 0.1, 0.86, 0.48, 0.1

# Each joint's parent and place. None is turned at rest, so a pose is plain angles about the world's axes.
JOINTS: dict[str, tuple[str, Vec]] = {
    "Hips": ("", (0, 0.9, 0)),
    "Spine": ("Hips", (0, 1.02, 0)),
    "Chest": ("Spine", (0, 1.2, 0)),
    "Neck": ("Chest", (0, 1.43, 0)),
    "Head": ("Neck", (0, 1.51, 0)),
}
for _side, _sign in SIDES.items():
    JOINTS |= {
        f"UpperArm{_side}": ("Chest", (_sign * ARM_X, 1.365, 0)),
        # Never animated: a bulge's mask is skin weight, so this joint marks out the muscle.
        f"Biceps{_side}": (f"UpperArm{_side}", (_sign * ARM_X, 1.1, 0)),
        f"Forearm{_side}": (f"UpperArm{_side}", (_sign * ARM_X, 1.055, 0)),
        f"Hand{_side}": (f"Forearm{_side}", (_sign * ARM_X, 0.82, 0)),
        f"Thigh{_side}": ("Hips", (_sign * LEG_X, HIP_Y, 0)),
        f"Shin{_side}": (f"Thigh{_side}", (_sign * LEG_X, KNEE_Y, 0)),
        f"Foot{_side}": (f"Shin{_side}", (_sign * LEG_X, ANKLE_Y, 0)),
    }

# Colour in sRGB, and roughness. Their order is that of a scene's material slots.
MATERIALS = {
    "Shirt": ("35518f", 0.85),
    "Navy": ("222f57", 0.85),
    "Skin": ("e0a078", 0.65),
    "Leather": ("1c1b21", 0.35),
    "Brass": ("f2bd42", 0.35),
    "Hair": ("4b2e1e", 0.9),
    "White": ("f7f4ec", 0.3),
}


def ease(t: float) -> float:
    t = min(1, max(0, t))
    return t * t * (3 - 2 * t)


def minus(a: Vec, b: Vec) -> Vec:
    return tuple(p - q for p, q in zip(a, b, strict=True))


def chain(top: str, *bends: tuple[float, float, str]) -> Skin:
    """Skin that passes smoothly to each lower joint, within a reach of some height."""

    def skin(point: Vec) -> Weights:
        weights = {top: 1.0}
        for y, reach, joint in bends:
            share = ease((y + reach - point[1]) / (2 * reach))
            weights = {name: weight * (1 - share) for name, weight in weights.items()} | {joint: share}
        return weights

    return skin


@dataclass
class Surface:
    """All that has one material."""

    points: list[Vec] = field(default_factory=list)
    weights: list[Weights] = field(default_factory=list)
    triangles: list[tuple[int, int, int]] = field(default_factory=list)

    def loft(
        self, skin: Skin, rings: Sequence[Ring], x: float = 0, sides: int = 12, boxy: float = 1, turn: Vec = (0, 0, 0)
    ) -> None:
        """Join rings, from the bottom up. A repeated ring makes a crease, and one with no width closes an end."""
        middle = (x, (rings[0][0] + rings[-1][0]) / 2, (rings[0][3] + rings[-1][3]) / 2)
        rows = []
        for y, width, depth, z in rings:
            first, count = len(self.points), sides if width else 1
            for i in range(count):
                u, v = (copysign(abs(round(f(tau * i / sides), 9)) ** boxy, f(tau * i / sides)) for f in (sin, cos))
                point = turned((x + width * u, y, z + depth * v), middle, turn)
                self.points.append(point)
                self.weights.append(skin(point))
            rows.append([first + i % count for i in range(sides + 1)])
        for (low, high), (below, above) in zip(pairwise(rows), pairwise(rings), strict=True):
            for i in range(sides if below != above else 0):
                pair = (low[i], low[i + 1], high[i + 1]), (low[i], high[i + 1], high[i])
                self.triangles += [corners for corners in pair if len(set(corners)) == 3]

    def blob(self, skin: Skin, at: Vec, size: Vec, boxy: float = 1, turn: Vec = (0, 0, 0), rows: int = 4) -> None:
        """An ellipsoid, which becomes a rounded box as `boxy` falls towards 0."""
        rings: list[Ring] = []
        for i in range(rows + 1):
            up, out = round(-cos(pi * i / rows), 9), round(sin(pi * i / rows), 9) ** boxy
            rings.append((at[1] + size[1] * copysign(abs(up) ** boxy, up), size[0] * out, size[2] * out, at[2]))
        self.loft(skin, rings, at[0], 2 * rows, boxy, turn)

    def normals(self) -> list[Vec]:
        sums = [[0.0] * 3 for _ in self.points]
        for corners in self.triangles:
            u, v = (minus(self.points[i], self.points[corners[0]]) for i in corners[1:])
            for i in corners:
                for axis in range(3):
                    sums[i][axis] += u[axis - 2] * v[axis - 1] - u[axis - 1] * v[axis - 2]
        return [tuple(part / hypot(*total) for part in total) for total in sums]


def turned(point: Vec, middle: Vec, degrees: Vec) -> Vec:
    p = list(minus(point, middle))
    for axis, angle in enumerate(map(radians, degrees)):
        a, b = p[axis - 2], p[axis - 1]
        p[axis - 2], p[axis - 1] = a * cos(angle) - b * sin(angle), a * sin(angle) + b * cos(angle)
    return tuple(a + b for a, b in zip(p, middle, strict=True))


def torso(parts: dict[str, Surface]) -> None:
    shirt, navy, _, leather, brass, _, _ = parts.values()
    skin, hips = chain("Chest", (1.19, 0.1, "Spine"), (1.03, 0.06, "Hips")), chain("Hips")
    belly = [(0.96, 0.165, 0.118, 0), (1.02, 0.18, 0.135, -0.006), (1.1, 0.19, 0.143, -0.01)]
    chest = [(1.19, 0.208, 0.148, -0.008), (1.28, 0.23, 0.152, -0.006), (1.36, 0.255, 0.135, 0)]
    yoke = [(1.415, 0.262, 0.105, 0.004), (1.452, 0.165, 0.085, 0.008), (1.47, 0.07, 0.06, 0.008)]
    shirt.loft(skin, belly + chest + yoke, sides=16, boxy=0.8)
    seat = [(0.76, 0, 0, 0), (0.78, 0.08, 0.06, 0), (0.86, 0.155, 0.1, 0), (0.94, 0.17, 0.122, 0)]
    navy.loft(hips, seat, sides=16, boxy=0.8)
    belt = [(0.925, 0.17, 0.12, 0), (0.93, 0.186, 0.135, 0), (0.98, 0.184, 0.135, 0), (0.985, 0.16, 0.11, 0)]
    leather.loft(hips, belt, sides=16, boxy=0.8)
    brass.blob(hips, (0, 0.955, -0.135), (0.04, 0.031, 0.01), 0.3)
    leather.blob(hips, (0.135, 0.945, -0.112), (0.032, 0.046, 0.022), 0.4, (0, -35, 0))  # pouch
    tie = [(1.07, 0, 0, -0.154), (1.11, 0.034, 0.007, -0.156), (1.28, 0.026, 0.007, -0.161)]
    navy.loft(skin, [*tie, (1.36, 0.018, 0.007, -0.139), (1.415, 0.011, 0.007, -0.106)], sides=4)
    navy.blob(skin, (0, 1.425, -0.1), (0.022, 0.024, 0.016), 0.7)
    brass.blob(skin, (0, 1.22, -0.165), (0.03, 0.005, 0.005), 0.3)
    shirt.loft(skin, [(1.44, 0.1, 0.096, 0.004), (1.485, 0.086, 0.08, 0.008), (1.48, 0.06, 0.06, 0.008)])
    for sign in SIDES.values():
        shirt.blob(skin, (sign * 0.052, 1.437, -0.088), (0.042, 0.022, 0.009), 0.5, (35, sign * -22, sign * 35))
        navy.blob(skin, (sign * 0.115, 1.255, -0.146), (0.052, 0.019, 0.009), 0.3, (0, sign * -14, 0))  # pocket
        navy.blob(skin, (sign * 0.185, 1.443, 0.005), (0.066, 0.008, 0.03), 0.3, (0, 0, sign * -18))  # epaulette
    shield = [(1.285, 0, 0, -0.152), (1.31, 0.028, 0.01, -0.146), (1.345, 0.031, 0.01, -0.135), (1.358, 0, 0, -0.131)]
    brass.loft(skin, shield, -0.115, 4, turn=(0, 14, 0))


def head(parts: dict[str, Surface]) -> None:
    _, navy, flesh, leather, brass, hair, white = parts.values()
    skin = chain("Head")
    neck = [(y, 0.068, 0.066, 0.008) for y in (1.44, 1.48, 1.51, 1.55)]
    flesh.loft(chain("Head", (1.51, 0.03, "Neck"), (1.46, 0.03, "Chest")), neck, sides=10)
    jaw = [(1.468, 0, 0, -0.05), (1.475, 0.06, 0.055, -0.055), (1.505, 0.1, 0.095, -0.025), (1.55, 0.112, 0.11, -0.01)]
    flesh.loft(skin, [*jaw, (1.62, 0.108, 0.11, -0.004), (1.71, 0.102, 0.105, 0)], sides=16, boxy=0.8)
    hair.loft(skin, [(1.56, 0.06, 0.05, 0.05), (1.6, 0.104, 0.08, 0.038), (1.7, 0.114, 0.095, 0.022)], boxy=0.7)
    flesh.blob(skin, (0, 1.588, -0.124), (0.025, 0.026, 0.026), rows=5)
    hair.blob(skin, (0, 1.523, -0.118), (0.024, 0.004, 0.005))  # mouth
    for sign in SIDES.values():
        flesh.blob(skin, (sign * 0.114, 1.605, -0.004), (0.013, 0.03, 0.021), turn=(0, sign * 25, 0))
        white.blob(skin, (sign * 0.045, 1.627, -0.103), (0.026, 0.024, 0.016), turn=(0, sign * -12, 0), rows=6)
        leather.blob(skin, (sign * 0.043, 1.626, -0.116), (0.012, 0.014, 0.006), rows=5)
        hair.blob(skin, (sign * 0.048, 1.659, -0.109), (0.034, 0.009, 0.011), 0.6, (0, sign * -14, sign * 7))
        hair.blob(skin, (sign * 0.034, 1.553, -0.121), (0.043, 0.017, 0.017), 0.9, (0, sign * -12, sign * -16))
    leather.loft(skin, [(1.68, 0.1, 0.1, 0), (1.682, 0.118, 0.121, 0), (1.72, 0.118, 0.121, 0)], sides=16, boxy=0.9)
    rim = (1.757, 0.152, 0.158, -0.008)
    crown = [(1.7, 0.108, 0.11, 0), (1.725, 0.122, 0.126, 0), rim, rim, (1.773, 0.14, 0.146, -0.008), (1.795, 0, 0, 0)]
    navy.loft(skin, crown, sides=16, turn=(9, 0, 0))
    leather.blob(skin, (0, 1.699, -0.102), (0.112, 0.009, 0.092), turn=(-17, 0, 0), rows=6)  # peak
    brass.blob(skin, (0, 1.748, -0.138), (0.021, 0.025, 0.009), turn=(-28, 0, 0))


def limbs(parts: dict[str, Surface], side: str) -> None:
    shirt, navy, flesh, leather, _, _, _ = parts.values()
    sign, upper, hand = SIDES[side], f"UpperArm{side}", f"Hand{side}"
    bends = chain(upper, (1.055, 0.05, f"Forearm{side}"), (0.82, 0.025, hand))

    def arm(point: Vec) -> Weights:
        # Most of the muscle is in front, which the flex turns upwards.
        weights = bends(point)
        share = exp(-(((point[1] - 1.195) / 0.07) ** 4)) * (0.2 + 0.8 * ease((0.02 - point[2]) / 0.085))
        return weights | {upper: weights[upper] * (1 - share), f"Biceps{side}": weights[upper] * share}

    x = sign * ARM_X
    # The sleeve is a dome about the joint, so the shoulder keeps its volume however far it turns.
    hem = (1.285, 0.082, 0.085, 0)
    dome = [(1.35, 0.083, 0.09, 0), (1.39, 0.07, 0.08, 0), (1.416, 0.044, 0.052, 0), (1.428, 0, 0, 0)]
    shirt.loft(chain(upper), [(1.29, 0.05, 0.05, 0), hem, hem, *dome], x)
    forearm = [(0.8, 0.036), (0.84, 0.038), (0.9, 0.048), (0.97, 0.06), (1.02, 0.057), (1.055, 0.052), (1.09, 0.053)]
    muscle = [(1.115 + 0.02 * i, 0.056 + 0.013 * sin(pi * i / 10)) for i in range(10)]
    flesh.loft(arm, [(y, radius, radius * 1.04, 0) for y, radius in forearm + muscle], x)
    flesh.blob(chain(hand), (x, 0.765, 0), (0.044, 0.06, 0.055), 0.7, rows=6)
    flesh.blob(chain(hand), (x - sign * 0.022, 0.768, -0.047), (0.02, 0.036, 0.02), turn=(12, 0, 0))

    x = sign * LEG_X
    leg = chain("Hips", (0.86, 0.08, f"Thigh{side}"), (KNEE_Y, 0.07, f"Shin{side}"), (0.13, 0.04, f"Foot{side}"))
    calf = [(0.22, 0.05), (0.245, 0.071), (0.35, 0.074), (0.43, 0.072), (0.48, 0.075), (0.53, 0.079)]
    thigh = [(0.65, 0.089), (0.78, 0.099), (0.86, 0.101), (0.945, 0.098)]
    first = len(navy.points)
    navy.loft(leg, [(y, radius, radius * 1.12, 0) for y, radius in calf + thigh], x)
    # The legs lean together at the top, to pass under the belt as one pair of trousers.
    navy.points[first:] = [(u - sign * 0.04 * ease((y - 0.72) / 0.3), y, z) for u, y, z in navy.points[first:]]
    sole = (0, 0.066, 0.14, -0.05)
    boot = [(0, 0, 0, -0.05), sole, sole, (0.03, 0.068, 0.142, -0.05), (0.07, 0.062, 0.132, -0.046)]
    shaft = [(0.1, 0.056, 0.098, -0.02), (0.135, 0.053, 0.066, 0.002), (0.18, 0.056, 0.062, 0), (0.24, 0.06, 0.066, 0)]
    leather.loft(leg, boot + shaft, x, boxy=0.75)


def body() -> dict[str, Surface]:
    parts = {name: Surface() for name in MATERIALS}
    torso(parts)
    head(parts)
    for side in SIDES:
        limbs(parts, side)
    return parts
