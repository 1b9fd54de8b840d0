"""Write chapel.glb and catacombs.glb beside this file, as a level artist would export them.

Each has the few meshes that are its own. Its other nodes are markers, whose extras name a prefab of art.toml.
"""

from collections import Counter
from itertools import pairwise, product
from math import cos, sin, tau
from random import Random

from lowpoly import Glb, Mesh, Vec

# The middle of a square of 4 m, as x and z.
Bay = tuple[int, int]

STOREY = 5


class Level(Glb):
    def __init__(self) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()

    def place(self, prefab: str, at: Vec, yaw: float = 0) -> None:
        self.counts[prefab] += 1
        self.node(f"{prefab}{self.counts[prefab]}", None, at, (0, yaw, 0), prefab=prefab)

    def enclose(self, prefab: str, bays: list[Bay], y: float = 0, leave: tuple[Bay, ...] = ()) -> None:
        """Put a piece on each outer edge of some bays, but for the edges whose middles are in `leave`."""
        for (x, z), (dx, dz, yaw) in product(bays, [(0, -2, 0), (-2, 0, 90), (0, 2, 180), (2, 0, 270)]):
            if (x + 2 * dx, z + 2 * dz) not in bays and (x + dx, z + dz) not in leave:
                self.place(prefab, (x + dx, y, z + dz), yaw)

    def roof(self, bays: list[Bay]) -> None:
        for x, z in bays:
            self.place("vault", (x, 0, z))
        for x, z in sorted({(x + dx, z + dz) for x, z in bays for dx, dz in product((-2, 2), repeat=2)}):
            self.place("pillar", (x, 0, z))

    def pave(self, bays: list[Bay], y: float = 0) -> None:
        for x, z in bays:
            self.place("floor", (x, y, z), 90 * ((x + z) // 4 % 4))

    def plant(self, middle: Vec, count: int) -> None:
        """An arc of trees on the far side of `middle` from the building, and round to its flanks."""
        random = Random(count)
        for tree in range(count):
            angle, reach = tau * (tree + 0.5) / count, random.uniform(12, 17)
            if abs(sin(angle)) > 0.6 or cos(angle) * middle[2] > 0:
                self.place("tree", (reach * sin(angle), middle[1], middle[2] + reach * cos(angle)), 40 * tree)


def turf(y: float, xs: range, zs: range, holes: list[Bay]) -> Mesh:
    """Grass on each bay but the `holes`."""
    mesh = Mesh(mottle=0.22)
    for x, z in product(xs, zs):
        if (x, z) not in holes:
            middle = (x + mesh.random.uniform(-1, 1), y, z + mesh.random.uniform(-1, 1))
            corners = [(x - 2, y, z - 2), (x - 2, y, z + 2), (x + 2, y, z + 2), (x + 2, y, z - 2)]
            for a, b in pairwise([*corners, corners[0]]):
                mesh.sheet("Grass", [a, b, middle])
    return mesh


def path(mesh: Mesh, y: float, start: float, rows: int) -> None:
    for row, x in product(range(rows), (-0.5, 0.5)):
        at = (x + mesh.random.uniform(-0.1, 0.1), y - 0.03, start + 0.85 * row)
        mesh.slab("Paving", at, (0.88, 0.12, 0.72), mesh.random.uniform(-7, 7))


def gable() -> Mesh:
    """The chapel's front above its walls, with a rose window, and the roof behind that."""
    mesh = Mesh()
    for row in range(8):
        reach, count = 6.2 - 0.75 * row, 12 - round(1.45 * row)
        for left, right in pairwise(reach * (2 * i / count - 1) for i in range(count + 1)):
            mesh.brick("Stone", ((left + right) / 2, STOREY + 0.25 + 0.5 * row, 0), (right - left, 0.5, 0.6))
    for side in (-1, 1):
        mesh.box("Slate", (side * 3.4, 7.2, -9.8), (8.3, 0.45, 21), (0, 0, side * -33.7))
    mesh.lathe("Ember", (0, 6.3, 0.3), [(0, 0.95), (0.03, 0.95)], 12, (90, 0, 0))
    mesh.hoop("Limestone", (0, 6.3, 0.33), 1.05, 0.17, sides=12)
    for petal in range(6):
        at = (0.6 * cos(tau * petal / 6), 6.3 + 0.6 * sin(tau * petal / 6), 0.35)
        mesh.hoop("Iron", at, 0.31, 0.045, sides=6)
    return mesh


def chapel() -> None:
    level = Level()
    yard, nave = list(product((-4, 0, 4), (2, 6, 10))), list(product((-4, 0, 4), (-2, -6, -10, -14)))
    apse, stairwell = [(-4, -18), (0, -18)], (4, -18)
    ground = turf(0, range(-20, 21, 4), range(-18, 27, 4), [*nave, *apse, stairwell])
    path(ground, 0, 0.8, 13)
    level.node("Ground", ground)
    level.node("Yard", at=(0, -0.5, 6), collider={"box": [12, 1, 12]})
    level.node("Gable", gable())
    level.enclose("railing", yard, leave=((-4, 0), (0, 0), (4, 0)))
    level.plant((0, 0, 6), 18)

    doorways = ((0, 0), (-4, -16), (0, -16), (4, -16))
    level.enclose("wall", nave, leave=doorways)
    level.enclose("wall", apse, leave=doorways)
    level.enclose("wall", [stairwell], leave=(*doorways, (2, -18), (4, -20)))
    level.enclose("wall", [stairwell], -STOREY, leave=((4, -20),))
    level.place("doorway", (4, -2, -20))
    level.place("wall", (4, 3, -20))
    dark = Mesh()
    dark.box("Black", (0, 0, 0), (2.4, 3.4, 0.4))
    level.node("Dark", dark, (4, -0.7, -20), solid=True)
    for x, z in doorways:
        level.place("doorway", (x, 0, z))
    level.pave([*nave, *apse])
    level.roof([*nave, *apse, stairwell])
    level.place("stairs", (4, 0, -18))
    level.place("grille", (-4, 0, -16))
    level.place("altar", (0, 0, -19.1))
    level.place("plate", (4, 0, -10))
    level.place("plate", (-3.6, 0, -18))
    level.place("sconce", (-5.45, 2.1, -18), 90)
    for side in (-1, 1):
        level.place("sconce", (side * 2.9, 2.1, 0.55))
        level.place("sconce", (side * 5.45, 2.1, -10), side * -90)
        level.place("banner", (side * 5.66, 3.7, -6), side * -90)
    level.place("banner", (0, 4, -19.66))
    level.place("tomb", (-4.7, 0, -6))
    level.write("chapel.glb")


def catacombs() -> None:
    level = Level()
    landing, hall = list(product((-4, 0, 4), (2, 6))), list(product((-4, 0, 4), (-2, -6, -10, -14)))
    cell, shaft, pits = list(product((-4, 0, 4), (-18,))), (0, -22), [(-4, -2), (4, -2)]
    doorways = ((0, 8), (0, 0), (0, -16), (0, -20))
    level.enclose("wall", landing + hall + cell, leave=doorways)
    for x, z in product((-4, 4), (0, -16)):
        level.place("wall", (x, 0, z))
    for x, z in doorways:
        level.place("doorway", (x, 0, z))
    level.pave([bay for bay in landing + hall + cell if bay not in pits])
    level.roof(landing + hall + cell)

    # The way that the heroes came by is barred behind them.
    level.place("grille", (0, 0, 8))
    level.place("stairs", (0, 2, 10))
    level.enclose("wall", [(0, 10)], leave=doorways)
    level.place("vault", (0, 0, 10))

    level.pave(pits, -2)
    level.enclose("wall", pits, -STOREY - 0.02)
    for x, z in pits:
        level.place("spikes", (x, -2, z))
    for side in (-1, 1):
        level.place("tomb", (side * 4.7, 0, 4.5))
        level.place("tomb", (side * 4.9, 0, -10))
        level.place("banner", (side * 4, 3.8, -15.66))
        level.place("ghostlight", (side * 5.45, 2.1, -6), side * -90)
        level.place("ghostlight", (side * 5.45, 2.1, -14), side * -90)
        level.place("skulls", (side * 3.2, 0, 0.5))
        level.place("skulls", (side * 5.4, 0, -7.4), side * -90)
    level.place("altar", (-5.1, 0, -18), 90)
    level.place("sconce", (3.6, 2.1, -19.45))
    level.place("tomb", (4.3, 0, -18.9), 90)

    garden = list(product((-4, 0, 4), (-26, -30)))
    level.enclose("wall", [shaft], -0.02, leave=doorways)
    level.enclose("wall", [shaft], -STOREY - 0.02, leave=doorways)
    level.pave([shaft], -0.25)
    sill = Mesh()
    sill.slab("Limestone", (0, 0, 0), (2, 0.3, 0.32))
    level.node("Sill", sill, (0, -0.15, -20.16), solid=True)
    ground = turf(STOREY, range(-20, 21, 4), range(-46, -9, 4), [shaft, *hall, *cell])
    path(ground, STOREY, -31.2, 9)
    level.node("Ground", ground)
    level.node("Garden", at=(0, STOREY - 0.25, -28), collider={"box": [12, 0.5, 8]})
    level.enclose("railing", [shaft, *garden], STOREY)
    level.plant((0, STOREY, -27), 17)
    level.write("catacombs.glb")


if __name__ == "__main__":
    chapel()
    catacombs()
