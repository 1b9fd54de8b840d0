"""Write masonry.glb, props.glb and crate.glb beside this file. The masonry fits a grid of 4 m."""

from collections.abc import Callable
from itertools import pairwise
from math import cos, pi, sin, sqrt, tau

from lowpoly import ORIGIN, Glb, Mesh, Vec, turned

COURSE = 0.5  # the height of a row of bricks
DOOR_SPRING = 1.7  # the height at which a doorway's arch begins
VAULT_SPRING = 2.7  # the height at which the vault leaves the pillars


def courses(mesh: Mesh, rows: int, gap_at: Callable[[float], float] = lambda _: 0) -> None:
    """Lay bricks from x = -2 to 2. `gap_at` gives half the width of the opening at a height."""
    for row in range(rows):
        joints = [x + mesh.random.uniform(-0.12, 0.12) for x in ((-1, 0, 1), (-1.5, -0.5, 0.5, 1.5))[row % 2]]
        gap = gap_at(row * COURSE)
        for low, high in [(-2, -gap), (gap, 2)] if gap else [(-2, 2)]:
            for left, right in pairwise([low, *(x for x in joints if low + 0.2 < x < high - 0.2), high]):
                size = (right - left, COURSE, mesh.random.uniform(0.56, 0.62))
                mesh.brick("Stone", ((left + right) / 2, (row + 0.5) * COURSE, 0), size)


def wall(mesh: Mesh) -> None:
    courses(mesh, 10)


def doorway(mesh: Mesh) -> None:
    courses(mesh, 10, lambda y: sqrt(max(0, 1.05**2 - max(0, y - DOOR_SPRING) ** 2)))
    for side in (-1, 1):
        for row in range(3):
            width, height = (0.6, 0.45)[row % 2], DOOR_SPRING / 3
            mesh.brick("Limestone", (side * (1 + width / 2), (row + 0.5) * height, 0), (width, height, 0.72))
    for stone in range(9):
        start, end, outer = pi * stone / 9, pi * (stone + 1) / 9, 1.65 if stone == 4 else 1.5
        rings = []
        for z, inset in [(-0.36, 0.03), (-0.33, 0), (0.33, 0), (0.36, 0.03)]:
            a, b, near, far = start + inset * 0.7, end - inset * 0.7, 1 + inset, outer - inset
            rings.append([(r * cos(t), r * sin(t), z) for r, t in [(near, a), (far, a), (far, b), (near, b)]])
        mesh.loft("Limestone", rings, (0, DOOR_SPRING, 0), shades=(1, 0.4, 0.4, 1))


def floor(mesh: Mesh) -> None:
    for row in range(4):
        joints = [x + mesh.random.uniform(-0.2, 0.2) for x in ((-1, 0, 1), (-1.3, 0, 1.3))[row % 2]]
        for left, right in pairwise([-2, *joints, 2]):
            mesh.slab(
                "Paving", ((left + right) / 2, mesh.random.uniform(-0.16, -0.15), row - 1.5), (right - left, 0.3, 1)
            )


def pillar(mesh: Mesh) -> None:
    mesh.slab("Limestone", (0, 0.1, 0), (0.9, 0.24, 0.9))
    mesh.lathe("Limestone", ORIGIN, [(0.22, 0.46), (0.32, 0.46), (0.44, 0.36)])
    for low, high in pairwise([0.44, 0.9, 1.35, 1.8, 2.25]):
        mesh.lathe("Limestone", ORIGIN, [(low, 0.34), (low + 0.02, 0.36), (high - 0.02, 0.36), (high, 0.34)])
    mesh.lathe("Limestone", ORIGIN, [(2.25, 0.4), (2.31, 0.4), (2.33, 0.36), (2.56, 0.5)])
    mesh.slab("Limestone", (0, VAULT_SPRING - 0.06, 0), (0.98, 0.16, 0.98))


def vault(mesh: Mesh) -> None:
    """One bay of a pointed rib vault, under a flat roof."""
    # Points of the arch, as its distance from the middle and its height, from the spring to the crown.
    arch = [(2.2 * cos(t) - 0.2, VAULT_SPRING + 2.2 * sin(t)) for t in (i * 1.4798 / 7 for i in range(8))]
    for yaw in (0, 90, 180, 270):
        turn = (0, yaw, 0)
        for (x0, y0), (x1, y1) in pairwise(arch):
            for side in (-1, 1):
                web = [(side * x0, y0, x0), (side * x0, y0, 2), (side * x1, y1, 2), (side * x1, y1, x1)]
                mesh.sheet("Stone", [turned(point, turn) for point in web[::side]])
                ends = [(side * x, y, side * x * 0.88, y - (y - VAULT_SPRING) * 0.1) for x, y in ((x0, y0), (x1, y1))]
                rib = [[(x, y, 2), (x, y, 1.76), (u, v, 1.84), (u, v, 2)] for x, y, u, v in ends]
                mesh.loft("Limestone", rib, turn=turn)
            mesh.rod(
                "Limestone", turned((x0 * 0.95, y0, x0 * 0.95), turn), turned((x1 * 0.95, y1, x1 * 0.95), turn), 0.11
            )
    mesh.ball("Limestone", (0, 4.82, 0), 0.2)
    mesh.box("Slate", (0, 5.05, 0), (4, 0.2, 4))


def railing(mesh: Mesh) -> None:
    courses(mesh, 2)
    mesh.slab("Limestone", (0, 1.05, 0), (4, 0.12, 0.7))
    mesh.brick("Limestone", (2, 1.1, 0), (0.74, 2.2, 0.74))
    mesh.box("Limestone", (2, 2.4, 0), (0.86, 0.4, 0.86), taper=0.1)
    mesh.box("Iron", (0, 1.9, 0), (4, 0.05, 0.04))
    for bar in range(-4, 5):
        mesh.lathe("Iron", (bar * 0.34, 1.1, 0), [(0, 0.025), (0.95, 0.025), (1, 0.05), (1.15, 0)], 4)


def stairs(mesh: Mesh) -> None:
    """They fill a bay, and fall by 2 m towards -Z."""
    for step in range(8):
        mesh.slab("Paving", (0, -0.25 * step - 0.25, 1.75 - 0.5 * step), (4, 0.5, 0.5))


def door(mesh: Mesh) -> None:
    """Its origin is 1.3 m above the floor."""
    for left, right in pairwise(i / 3 - 1 for i in range(7)):
        a, b = left + 0.006, right - 0.006
        top = [(x, DOOR_SPRING - 1.3 + sqrt(1.1 - x * x)) for x in (b, a)]
        mesh.loft("Wood", [[(x, y, z) for x, y in [(a, -1.26), (b, -1.26), *top]] for z in (-0.04, 0.04)])
    for y in (-0.8, 0.55):
        mesh.box("Iron", (-0.1, y, 0), (1.84, 0.13, 0.11))
        for stud in range(5):
            mesh.box("Steel", (stud * 0.36 - 0.8, y, 0), (0.04, 0.04, 0.14), (0, 0, 45))
    mesh.hoop("Gold", (0.68, -0.2, 0.08), 0.12, 0.022)
    mesh.box("Iron", (0.68, -0.08, 0), (0.12, 0.12, 0.16), (0, 0, 45))


def grille(mesh: Mesh) -> None:
    for bar in range(-3, 4):
        mesh.lathe("Iron", (bar * 0.27, 0, 0), [(0, 0), (0.2, 0.04), (2.7, 0.04)], 4)
    for y in (0.45, 1, 1.55, 2.1):
        mesh.box("Iron", (0, y, 0), (2.1, 0.07, 0.08))


def key(mesh: Mesh) -> None:
    """It is held by its bow, and points up."""
    mesh.hoop("Gold", ORIGIN, 0.075, 0.022)
    mesh.rod("Gold", (0, 0.07, 0), (0, 0.42, 0), 0.022)
    for y in (0.31, 0.39):
        mesh.box("Gold", (0.05, y, 0), (0.1, 0.045, 0.03))


def torch(mesh: Mesh) -> None:
    mesh.lathe("Wood", ORIGIN, [(-0.2, 0.022), (0.36, 0.038)], 6)
    mesh.lathe("Iron", ORIGIN, [(0.3, 0.04), (0.42, 0.075)], 6)
    mesh.lathe("Ember", ORIGIN, [(0.42, 0.06), (0.48, 0.065), (0.6, 0)], 6)


def bracket(mesh: Mesh) -> None:
    """It holds a torch at its origin, 0.25 m out from a wall towards +Z."""
    mesh.brick("Iron", (0, 0, -0.24), (0.16, 0.44, 0.06), bevel=0.02)
    mesh.rod("Iron", (0, -0.15, -0.24), (0, 0.1, -0.02), 0.02)
    mesh.hoop("Iron", (0, 0.1, 0.03), 0.055, 0.016, (90, 0, 0), 6)


def lamp(mesh: Mesh) -> None:
    """An open cage, whose bars throw shadows, on 1.7 m of chain."""
    for bar in range(6):
        points = [turned(p, (0, 60 * bar, 0)) for p in [(0.03, -0.32, 0), (0.26, -0.18, 0), (0.3, 0.2, 0), (0, 0.5, 0)]]
        for start, end in pairwise(points):
            mesh.rod("Black", start, end, 0.016, sides=4)
    for y, radius in [(-0.18, 0.26), (0.2, 0.3)]:
        mesh.hoop("Black", (0, y, 0), radius, 0.016, (90, 0, 0), 6)
    for link in range(10):
        mesh.box("Iron", (0, 0.55 + 0.12 * link, 0), (0.06, 0.14, 0.018), (0, 90 * link, 0))


def cage(mesh: Mesh) -> None:
    for bar in range(10):
        points = [turned(p, (0, 36 * bar, 0)) for p in [(0.3, 0, 0), (0.3, 0.6, 0), (0, 0.85, 0)]]
        for start, end in pairwise(points):
            mesh.rod("Iron", start, end, 0.014, sides=4)
    for y in (0.02, 0.6):
        mesh.hoop("Iron", (0, y, 0), 0.3, 0.018, (90, 0, 0), 10)
    mesh.rod("Iron", (0, 0.85, 0), (0, 3.4, 0), 0.014)


def plate(mesh: Mesh) -> None:
    mesh.lathe("Limestone", ORIGIN, [(0, 0.95), (0.03, 0.92)], 12)
    mesh.lathe("Slate", ORIGIN, [(0, 0.8), (0.04, 0.78)], 12)


def rune(mesh: Mesh) -> None:
    """It lies on a plate."""
    for radius, sides, yaw in [(0.68, 12, 15), (0.62, 4, 0), (0.42, 4, 45), (0.1, 4, 0)]:
        mesh.hoop("Ghost", (0, 0.04, 0), radius, 0.03, (90, yaw, 0), sides)


def brazier(mesh: Mesh) -> None:
    mesh.lathe("Limestone", ORIGIN, [(0, 0.5), (0.15, 0.5), (0.25, 0.26), (0.7, 0.2), (0.8, 0.3)])
    mesh.lathe("Iron", ORIGIN, [(0.8, 0.2), (0.92, 0.45), (1.1, 0.55), (1.1, 0.48), (1, 0.4)])
    for log in range(5):
        mesh.rod("Leather", turned((0.4, 1.03, 0.05), (0, 72 * log, 0)), (0, 1.25, 0), 0.06)


def altar(mesh: Mesh) -> None:
    mesh.slab("Limestone", (0, 0.08, 0), (1.9, 0.16, 1))
    mesh.brick("Limestone", (0, 0.55, 0), (1.6, 0.8, 0.75))
    mesh.slab("Limestone", (0, 1, 0), (1.9, 0.14, 1))
    mesh.box("Cloth", (0, 0.82, 0), (0.7, 0.52, 1.03))
    for x, height in [(-0.75, 0.34), (-0.58, 0.2), (0.6, 0.26), (0.76, 0.38)]:
        mesh.lathe("Bone", (x, 1.07, -0.2), [(0, 0.045), (height, 0.04)], 6)
        mesh.lathe("Ember", (x, 1.08 + height, -0.2), [(0, 0.01), (0.03, 0.025), (0.11, 0)], 4)


def tomb(mesh: Mesh) -> None:
    mesh.slab("Stone", (0, 0.1, 0), (1.2, 0.2, 2.4))
    mesh.brick("Limestone", (0, 0.6, 0), (2.1, 0.8, 0.95), (0, 90, 0), 0.06)
    mesh.box("Stone", (0, 1.1, 0), (1.2, 0.2, 2.4), taper=0.9)
    mesh.ball("Limestone", (0, 1.33, -0.72), 0.16)
    mesh.lathe("Limestone", (0, 1.26, -0.56), [(0, 0.15), (0.12, 0.32), (0.7, 0.24), (1.45, 0.17)], 6, (90, 0, 0), 0.6)
    mesh.box("Steel", (0, 1.42, 0.25), (0.07, 0.03, 1))
    mesh.box("Steel", (0, 1.44, -0.08), (0.3, 0.04, 0.05))


def grave(mesh: Mesh) -> None:
    outline = [(-0.36, -0.1), (0.36, -0.1), *((0.36 * cos(pi * i / 5), 0.8 + 0.34 * sin(pi * i / 5)) for i in range(6))]
    mesh.loft("Limestone", [[(x, y, z) for x, y in outline] for z in (-0.09, 0.09)], turn=(-4, 0, 3))
    for size in [(0.07, 0.46, 0.2), (0.3, 0.07, 0.2)]:
        mesh.box("Slate", (-0.04, 0.8 - size[1] / 4, -0.05), size, (-4, 0, 3))
    mesh.box("Leather", (0, 0.04, 0.95), (0.85, 0.14, 1.6), taper=0.75)


def tree(mesh: Mesh) -> None:
    mesh.lathe("Leather", ORIGIN, [(-0.2, 0.3), (1.8, 0.17)], 6)
    for tier in range(4):
        profile = [(0, 1.7 - 0.34 * tier), (2, 0.4 - 0.13 * tier)]
        mesh.lathe("Grass", (0, 1.8 + 1.15 * tier, 0), profile, 7, (0, 25 * tier, 0))


def banner(mesh: Mesh) -> None:
    outline = [(-0.5, 0), (-0.5, -1.7), (0, -2.1), (0.5, -1.7), (0.5, 0)]
    mesh.loft("Cloth", [[(x, y, z) for x, y in outline] for z in (0, 0.02)])
    mesh.rod("Iron", (-0.65, 0, 0.02), (0.65, 0, 0.02), 0.03)
    mesh.hoop("Gold", (0, -0.6, 0.02), 0.17, 0.03)
    mesh.box("Gold", (0, -1.12, 0.02), (0.06, 0.72, 0.02))
    mesh.box("Gold", (0.1, -1.36, 0.02), (0.2, 0.14, 0.02))


def coin(mesh: Mesh) -> None:
    profile = [(-0.015, 0.11), (-0.03, 0.13), (-0.03, 0.17), (0.03, 0.17), (0.03, 0.13), (0.015, 0.11)]
    mesh.lathe("Gold", ORIGIN, profile, 10, (90, 0, 0))


def spikes(mesh: Mesh) -> None:
    """They fill a bay."""
    for spike in range(49):
        x, z = (0.5 * cell - 1.5 + mesh.random.uniform(-0.12, 0.12) for cell in divmod(spike, 7))
        mesh.lathe("Steel", (x, 0, z), [(0, 0.07), (mesh.random.uniform(1.3, 1.75), 0)], 4)


def deck(mesh: Mesh) -> None:
    for board in range(8):
        mesh.slab("Wood", (0.41 * board - 1.435, -0.1, 0), (0.41, 0.2, 3.3))
    for side in (-1.55, 1.55):
        mesh.box("Iron", (side, 1, 0), (0.06, 0.06, 3))
        for end in (-1.5, 1.5):
            mesh.box("Wood", (side, 1.4, end), (0.14, 2.8, 0.14))
        mesh.box("Wood", (side, 2.8, 0), (0.16, 0.16, 3.3))
    mesh.box("Wood", (0, 2.95, 0), (3.4, 0.18, 0.2))


def bell(mesh: Mesh) -> None:
    """It hangs from its origin."""
    mesh.lathe(
        "Gold", ORIGIN, [(0, 0.03), (-0.1, 0.04), (-0.14, 0.13), (-0.36, 0.18), (-0.48, 0.27), (-0.42, 0.15)], 10
    )
    mesh.ball("Iron", (0, -0.5, 0), 0.05)


def skulls(mesh: Mesh) -> None:
    for i, (x, y) in enumerate([(-0.26, 0.12), (0, 0.12), (0.27, 0.12), (-0.13, 0.33), (0.14, 0.33)]):
        mesh.ball("Bone", (x, y, 0), 0.13)
        for side in (-0.05, 0.05):
            mesh.box("Black", (x + side, y, 0.11), (0.055, 0.055, 0.03))
        mesh.rod("Bone", (x, 0.03, 0.25), (x + 0.4 * cos(tau * i / 3.7), 0.03, 0.45 + 0.1 * i), 0.025)


def write(name: str, *makers: Callable[[Mesh], None]) -> None:
    glb = Glb()
    for make in makers:
        mesh = Mesh()
        make(mesh)
        glb.node(make.__name__.title(), mesh)
    glb.write(name)


def write_crate() -> None:
    """The whole crate, with markers that place its loose planks and its coin."""
    glb, whole = Glb(), Mesh()
    sides: list[Vec] = [(0, 0, 0), (0, 90, 0), (0, 180, 0), (0, 270, 0), (90, 0, 0), (270, 0, 0)]
    for number, turn in enumerate(sides):
        for y in (-0.22, 0, 0.22):
            whole.brick("Wood", turned((0, y, 0.31), turn), (0.66, 0.22, 0.04), turn, 0.012)
        for x in (-0.3, 0.3):
            whole.box("Leather", turned((x, 0, 0.33), turn), (0.1, 0.7, 0.04), turn)
        whole.box("Leather", turned((0, 0, 0.33), turn), (0.08, 0.8, 0.03), (turn[0], turn[1], 42))
        glb.node(f"Plank{number}", None, turned((0, 0, 0.31), turn), turn, prefab="plank")
    glb.node("Whole", whole)
    glb.node("Loot", prefab="loot")
    glb.write("crate.glb")


if __name__ == "__main__":
    write("masonry.glb", wall, doorway, floor, pillar, vault, railing, stairs, altar, tomb, grave)
    ironwork = door, grille, key, torch, bracket, lamp, cage, brazier, spikes, bell, coin
    write("props.glb", *ironwork, plate, rune, tree, banner, deck, skulls)
    write_crate()
