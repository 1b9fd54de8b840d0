"""Flat-shaded meshes, and the GLB files that hold them. Lengths are in metres, and angles in degrees."""

import json
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import atan2, cos, degrees, dist, hypot, radians, sin, tau
from pathlib import Path
from random import Random
from typing import Any

Vec = tuple[float, ...]
Json = dict[str, Any]

ORIGIN: Vec = (0, 0, 0)

# Colour in sRGB, roughness, and how brightly it glows.
MATERIALS: dict[str, tuple[str, float, float]] = {
    "Cloth": ("b5372c", 0.9, 0),
    "Stone": ("99968f", 0.9, 0),
    "Limestone": ("c4b9a2", 0.85, 0),
    "Paving": ("7f8187", 0.6, 0),
    "Slate": ("424a5c", 0.6, 0),
    "Grass": ("4a6b3c", 1, 0),
    "Wood": ("9a6a3c", 0.8, 0),
    "Leather": ("54392a", 0.7, 0),
    "Iron": ("4b4d55", 0.45, 0),
    "Steel": ("aeb4bf", 0.35, 0),
    "Gold": ("ffc83c", 0.3, 0.25),
    "Bone": ("e6dcc2", 0.7, 0),
    "Skin": ("e8b08a", 0.7, 0),
    "Black": ("0c0b0d", 1, 0),
    "Ember": ("ff9a38", 1, 3),
    "Ghost": ("50ffc0", 1, 3),
}


def plus(a: Vec, b: Vec) -> Vec:
    return tuple(p + q for p, q in zip(a, b, strict=True))


def minus(a: Vec, b: Vec) -> Vec:
    return tuple(p - q for p, q in zip(a, b, strict=True))


def turned(point: Vec, turn: Vec) -> Vec:
    """Turn about Z, then X, then Y, as a scene's `rotation` does."""
    p = list(point)
    for axis in (2, 0, 1):
        a, b, angle = p[axis - 2], p[axis - 1], radians(turn[axis])
        p[axis - 2], p[axis - 1] = a * cos(angle) - b * sin(angle), a * sin(angle) + b * cos(angle)
    return tuple(p)


def quaternion(turn: Vec) -> Vec:
    (sx, sy, sz), (cx, cy, cz) = ([f(radians(angle) / 2) for angle in turn] for f in (sin, cos))
    x, y = cy * sx * cz + sy * cx * sz, sy * cx * cz - cy * sx * sz
    z, w = cy * cx * sz - sy * sx * cz, cy * cx * cz + sy * sx * sz
    return tuple(round(part, 6) for part in (x, y, z, w))


def volume(a: Vec, b: Vec, c: Vec) -> float:
    return sum(a[axis] * (b[axis - 2] * c[axis - 1] - b[axis - 1] * c[axis - 2]) for axis in range(3))


@dataclass
class Surface:
    """All of a mesh that has one material. A vertex's shade multiplies that material's colour."""

    points: list[Vec] = field(default_factory=list)
    shades: list[float] = field(default_factory=list)
    corners: list[int] = field(default_factory=list)


class Mesh:
    """Each piece gets a shade of its own, which is what makes a wall read as masonry without a texture."""

    def __init__(self, mottle: float = 0.3) -> None:
        self.surfaces: dict[str, Surface] = {}
        self.mottle = mottle
        self.random = Random(1)

    def loft(
        self,
        material: str,
        rings: Sequence[Sequence[Vec]],
        at: Vec = ORIGIN,
        turn: Vec = ORIGIN,
        shades: Sequence[float] = (),
    ) -> None:
        """A closed solid through convex rings of as many points each."""
        surface, sides = self.surfaces.setdefault(material, Surface()), len(rings[0])
        points = [plus(at, turned(point, turn)) for ring in rings for point in ring]
        last = len(points) - sides
        faces = [(0, i + 1, i) for i in range(1, sides - 1)]
        faces += [(last, last + i, last + i + 1) for i in range(1, sides - 1)]
        for low in range(0, last, sides):
            for i, j in pairwise([*range(low, low + sides), low]):
                faces += [(i, j, j + sides), (i, j + sides, i + sides)]
        faces = [face for face in faces if len({points[i] for i in face}) == 3]
        # The rings may run either way round, and a negative volume tells that the faces point inwards.
        order = 1 if sum(volume(*(points[i] for i in face)) for face in faces) > 0 else -1
        surface.corners += [len(surface.points) + i for face in faces for i in face[::order]]
        surface.points += points
        shade = 1 - self.mottle * self.random.random()
        surface.shades += [shade * share for share in shades or [1] * len(rings) for _ in range(sides)]

    def box(self, material: str, at: Vec, size: Vec, turn: Vec = ORIGIN, taper: float = 1) -> None:
        """`taper` scales its top."""
        x, y, z = (side / 2 for side in size)
        ends = [(-y, 1), (y, taper)]
        self.loft(material, [[(u * k, h, v * k) for u, v in rectangle(x, z)] for h, k in ends], at, turn)

    def brick(self, material: str, at: Vec, size: Vec, turn: Vec = ORIGIN, bevel: float = 0.03) -> None:
        """A box whose two faces along Z are bevelled. The bevels darken inwards, so neighbours show a joint."""
        x, y, z = (side / 2 for side in size)
        layers = [(-z, bevel), (bevel - z, 0), (z - bevel, 0), (z, bevel)]
        rings = [[(u, v, depth) for u, v in rectangle(x - inset, y - inset)] for depth, inset in layers]
        self.loft(material, rings, at, turn, (1, 0.4, 0.4, 1))

    def slab(self, material: str, at: Vec, size: Vec, yaw: float = 0) -> None:
        """A brick that lies flat."""
        self.brick(material, at, (size[0], size[2], size[1]), (90, yaw, 0), 0.025)

    def lathe(
        self, material: str, at: Vec, profile: Iterable[Vec], sides: int = 8, turn: Vec = ORIGIN, depth: float = 1
    ) -> None:
        """A solid about Y, from pairs of height and radius. `depth` scales it along Z."""
        angles = [tau * (i + 0.5) / sides for i in range(sides)]
        rings = [[(r * sin(angle), y, depth * r * cos(angle)) for angle in angles] for y, r in profile]
        self.loft(material, rings, at, turn)

    def ball(self, material: str, at: Vec, radius: float, depth: float = 1) -> None:
        profile = [(-1, 0.35), (-0.55, 0.85), (0, 1), (0.55, 0.85), (1, 0.35)]
        self.lathe(material, at, [(y * radius, r * radius) for y, r in profile], depth=depth)

    def rod(self, material: str, start: Vec, end: Vec, radius: float, taper: float = 1, sides: int = 5) -> None:
        x, y, z = minus(end, start)
        turn = (degrees(atan2(hypot(x, z), y)), degrees(atan2(x, z)), 0)
        self.lathe(material, start, [(0, radius), (dist(start, end), radius * taper)], sides, turn)

    def hoop(self, material: str, at: Vec, radius: float, thickness: float, turn: Vec = ORIGIN, sides: int = 8) -> None:
        """A ring in the XY plane."""
        rim = [(radius * cos(tau * i / sides), radius * sin(tau * i / sides), 0) for i in range(sides + 1)]
        for start, end in pairwise(plus(at, turned(point, turn)) for point in rim):
            self.rod(material, start, end, thickness, sides=4)

    def sheet(self, material: str, outline: Sequence[Vec]) -> None:
        """A face that is seen from where its outline runs anticlockwise."""
        surface = self.surfaces.setdefault(material, Surface())
        first = len(surface.points)
        surface.corners += [first + k for i in range(1, len(outline) - 1) for k in (0, i, i + 1)]
        surface.points += outline
        surface.shades += [1 - self.mottle * self.random.random()] * len(outline)


def rectangle(x: float, y: float) -> list[Vec]:
    return [(-x, -y), (x, -y), (x, y), (-x, y)]


def material(name: str) -> Json:
    colour, roughness, glow = MATERIALS[name]
    linear = [round((byte / 255) ** 2.2, 4) for byte in bytes.fromhex(colour)]
    surface = {"baseColorFactor": [*linear, 1], "metallicFactor": 0, "roughnessFactor": roughness}
    emission = {"emissiveFactor": linear, "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": glow}}}
    return {"name": name, "pbrMetallicRoughness": surface} | (emission if glow else {})


class Glb:
    """A file that is being put together. It has no normals, so a reader shades each face flat."""

    def __init__(self, *first_materials: str) -> None:
        self.data = bytearray()
        self.materials = list(first_materials)
        self.roots: list[int] = []
        self.lists: dict[str, list[Json]] = {
            key: [] for key in ("nodes", "meshes", "animations", "accessors", "bufferViews")
        }

    def append(self, key: str, item: Json) -> int:
        self.lists[key].append(item)
        return len(self.lists[key]) - 1

    def accessor(self, rows: Sequence[Sequence[float]], code: str = "f", **more: Any) -> int:
        """`code` is the type of a component, as `struct` writes it."""
        # Rounding keeps the bytes the same whichever maths library ran.
        values = [round(value, 4) + 0 for row in rows for value in row]
        data = struct.pack(f"<{len(values)}{code}", *values)
        view = self.append("bufferViews", {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)})
        self.data += data + bytes(-len(data) % 4)
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[len(rows[0])]
        component = {"f": 5126, "H": 5123, "B": 5121}[code]
        accessor = {"bufferView": view, "componentType": component, "count": len(rows), "type": kind}
        return self.append("accessors", accessor | more)

    def bounded(self, rows: Sequence[Vec]) -> int:
        low, high = ([round(pick(column), 4) for column in zip(*rows, strict=True)] for pick in (min, max))
        return self.accessor(rows, min=low, max=high)

    def primitive(self, name: str, surface: Surface) -> Json:
        if name not in self.materials:
            self.materials.append(name)
        colours = [[round(255 * shade)] * 3 + [255] for shade in surface.shades]
        attributes = {"POSITION": self.bounded(surface.points), "COLOR_0": self.accessor(colours, "B", normalized=True)}
        indices = self.accessor([[corner] for corner in surface.corners], "H")
        return {"attributes": attributes, "indices": indices, "material": self.materials.index(name)}

    def node(
        self,
        name: str,
        mesh: Mesh | None = None,
        at: Vec = ORIGIN,
        turn: Vec = ORIGIN,
        parent: int | None = None,
        **keys: Any,
    ) -> int:
        """`keys` are scene keys, and go into the node's `cuework` extra."""
        node: Json = {"name": name}
        if mesh and mesh.surfaces:
            primitives = [self.primitive(*entry) for entry in mesh.surfaces.items()]
            node["mesh"] = self.append("meshes", {"primitives": primitives})
        if any(at):
            node["translation"] = [round(part, 4) for part in at]
        if any(turn):
            node["rotation"] = quaternion(turn)
        if keys:
            node["extras"] = {"cuework": keys}
        index = self.append("nodes", node)
        (self.roots if parent is None else self.lists["nodes"][parent].setdefault("children", [])).append(index)
        return index

    def write(self, name: str) -> None:
        """Write it beside this file."""
        document: Json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": self.roots}]}
        document |= {key: items for key, items in self.lists.items() if items}
        document |= {"materials": list(map(material, self.materials)), "buffers": [{"byteLength": len(self.data)}]}
        if any(MATERIALS[used][2] for used in self.materials):
            document["extensionsUsed"] = ["KHR_materials_emissive_strength"]
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN")
        header = struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.data))
        Path(__file__).with_name(name).write_bytes(header + chunks + self.data)
