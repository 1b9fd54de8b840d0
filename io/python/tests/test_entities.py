"""Python objects on a world's objects."""

import os
import pathlib
import subprocess

import cuework
import pytest

SCENE = """
prefabs.coin = {}
[objects]
floor.collider.box = [9, 0.2, 9]
ball = { position = [0, 1, 0], collider.sphere = 0.2, body = {}, vars.bounces = 0 }
hero = { position = [3, 0.1, 0], character = {}, controller = {} }
[objects.door]
states.Up.position = [0, 2, 0]
groups.Open.actions.a.keyframes = [{ time = 0.1, state = "Up" }]
groups.Sink.actions.a.keyframes = [{ time = 0.1, state = "Down" }]
states.Down.position = [0, -2, 0]
"""


class Diary(cuework.Entity):
    def __init__(self):
        self.calls = []

    def note(self, *call):
        self.calls.append((self.world.tick, *call))

    def on_start(self):
        self.note("start")

    def on_input(self, action, value):
        self.note("input", action, value)

    def on_keyframe(self, event):
        self.note("keyframe", event["state"])

    def on_destroy(self):
        self.note("destroy")


class Ball(Diary):
    bounces = 0

    def on_tick(self, dt):
        assert dt == 1 / 60
        self.height = self.raycast(self.position, (0, -1, 0)).distance

    def on_collision_enter(self, other):
        self.note("enter", other)
        self.bounces += 1
        self.set_var("bounces", self.bounces)
        self.set_velocity((0, 3, 0))

    def on_collision_exit(self, other):
        self.note("exit", other)


@pytest.fixture
def world():
    with cuework.Simulation(cuework.Scene.from_text(SCENE)) as world:
        yield world


def test_a_log_of_entities_replays_without_python(world, tmp_path):
    world.record(tmp_path / "run.mcap")
    ball = world.attach("ball", Ball())
    for _ in range(50):
        world.advance(0.05)
    world.stop_recording()
    assert [call[1:] for call in ball.calls[:4]] == [
        ("start",),
        ("enter", "floor"),
        ("exit", "floor"),
        ("enter", "floor"),
    ]
    assert ball.query()["vars"]["bounces"] == ball.bounces >= 3
    assert 0.15 < ball.height < 0.9
    assert (
        sum(event.kind == "collision_enter" and event.object == "ball" for event in world.typed_events())
        == ball.bounces
    )
    program = pathlib.Path(os.environ["PYTHONPATH"]).parent / "cuework"
    said = subprocess.run([program, "replay", tmp_path / "run.mcap"], capture_output=True, text=True, check=True)
    assert f"{world.hash():016x}" in said.stdout + said.stderr


def test_each_entity_hears_only_of_its_own_object(world):
    world.submit({"cmd": "execute", "object": "door", "action": "Sink"})
    world.advance(0.13)
    hero, door, coin = (world.attach(name, Diary()) for name in ("Hero", "DOOR", "coin"))
    world.key("Space", True)
    world.key("Space", True, player=1)
    world.submit({"cmd": "spawn", "prefab": "coin", "object": "coin"})
    world.step()
    world.submit({"cmd": "despawn", "object": "coin"})
    world.key("Space", False)
    world.step()
    assert hero.calls == [(7, "start"), (8, "input", "Jump", 1), (9, "input", "Jump", 0)]
    assert door.calls == [(7, "start")]
    assert coin.calls == [(8, "start"), (9, "destroy")]
    assert world.detach("coin") is None
    door.execute("Open")
    world.advance(0.13)
    assert door.calls[1][1:] == ("keyframe", "Up")


def test_an_exception_reaches_the_host_and_loses_no_call(world):
    class Faulty(Diary):
        def on_keyframe(self, event):
            self.world.step()

        def on_event(self, event):
            self.note(event["event"])

    door = world.attach("door", Faulty())
    door.execute("Open")
    with pytest.raises(cuework.InvalidError, match="cannot step"):
        world.advance(0.13)
    world.step()
    assert [call[1] for call in door.calls] == ["start", "action_started", "action_completed"]
    with pytest.raises(cuework.InvalidError, match="already"):
        world.attach("ball", door)
    with pytest.raises(cuework.InvalidError, match="not an entity"):
        world.attach("ball", Faulty)


def test_only_the_entities_of_travellers_go_along_to_another_level():
    files = {
        "hall.toml": b"levels.crypt = 'crypt.toml'\nobjects = { hero.persist = true, urn = {} }",
        "crypt.toml": b"objects = { urn = {}, bat = {} }",
    }
    with cuework.Simulation(cuework.Scene.read("hall.toml", files.__getitem__)) as world:
        before = world.snapshot()
        hero, urn, bat = (world.attach(name, Diary()) for name in ("hero", "urn", "bat"))
        world.submit({"cmd": "change_level", "level": "crypt"})
        world.step()
        world.step()
        world.restore(before)
        world.step()
        assert hero.calls == [(0, "start")]
        assert urn.calls == [(0, "start"), (1, "destroy")]
        assert bat.calls == [(1, "start"), (0, "destroy")]
