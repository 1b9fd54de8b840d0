"""Opens a door, rides a lift and reads the poses. Give it the level and a path for the log."""

import sys

import cuework

# Millimetres, so that every language works out the same places.
STRIDE, DOOR, LIFT = 50, 1000, 5000


def play(world: cuework.Simulation) -> str:
    hero = world.node_id("hero")
    x, y, goal, has_risen, drawn = 0, 0, DOOR, False, (0.0, 0.0, 0.0)

    while not has_risen and world.tick < 600:
        if x < goal:
            x += STRIDE
            if x == DOOR:
                world.submit({"cmd": "interact", "object": "door", "instigator": "hero"})
        world.submit({"cmd": "move_to", "object": "hero", "position": [x / 1000, y / 1000, 0]})
        world.step()

        for event in world.events():
            if event["event"] == "action_completed":
                goal, has_risen = LIFT, event["object"] == "lift"
        y += round(world.read({"cmd": "query", "object": "hero"})["ground_delta"][1] * 1000)
        drawn = next((pose.position for pose in world.poses() if pose.id == hero), drawn)

    return f"hero at {drawn[0]:.2f} {drawn[1]:.2f}, hash {world.hash():016x}"


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("give LEVEL and LOG")
    with cuework.Simulation.open(sys.argv[1], threads=0) as simulation:
        simulation.record(sys.argv[2])
        print(play(simulation))
