"""Python's side of the benchmark in mod.rs."""

import sys
import time

import cuework


def frame(world: cuework.Simulation) -> str:
    world.step()
    world.events()
    began = time.perf_counter()
    poses = world.poses().numpy()
    total = poses["position"][:, 1].sum()
    return f"{time.perf_counter() - began:.9f} {len(poses)} {total}"


with cuework.Simulation.open(sys.argv[1]) as simulation:
    for _ in sys.stdin:
        print(frame(simulation), flush=True)
