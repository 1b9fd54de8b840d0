"""Frames, and the calls that take no JSON."""

import cuework
import numpy as np
import pytest
from cuework.records import NONE, FrameInfo, Sheet

SCENE = """
texts.sign = { text = "Hi", play_on_start = true }
objects.hero = { position = [0, 0, 1.5], interactor.eye = [0, 0, 0], camera = {} }
[objects.cart]
shape.box = [1, 1, 1]
collider.box = [1, 1, 1]
tags = ["!Go"]
states.Far.position = [6, 0, 0]
groups.Go = { label = "Los geht’s", easing = "linear", actions.Move.keyframes = [{ time = 1, state = "Far" }] }
"""


@pytest.fixture
def world():
    with cuework.Simulation(cuework.Scene.from_text(SCENE)) as world:
        world.step()
        yield world


def test_a_frame_has_records_that_numpy_takes(world):
    first = world.frame(overlays=["colliders"])
    assert (first.info.flags, first.info.tick, len(first.lines), first.parts[0].skin) == (FrameInfo.RESET, 1, 12, NONE)
    assert np.abs(np.asarray(first.vertices)["position"]).tolist() == [[0.5] * 3] * 24
    assert [sheet.id for sheet in first.sheets] == [0, Sheet.PROMPT]
    assert first.words(first.choices[first.prompts[0].chosen].label) == "Los geht’s"
    world.submit({"cmd": "execute", "object": "cart"})
    world.advance(0.1)
    second = world.frame(0.5, camera=((0, 9, 0), (0, 0, 0, 2), 40))
    assert (len(second.meshes), list(second.info.camera.rotation)) == (0, [0, 0, 0, 1])
    assert second.placements[0].matrix.rows[3] == pytest.approx(0.55)
    assert len(first.meshes) == 1
    with pytest.raises(cuework.InvalidError, match="bounds"):
        world.frame(overlays=["bonds"])


def test_rays_input_and_events_are_typed(world):
    hit = world.raycast((0, 0, 3), (0, 0, -1))
    assert (hit.object, hit.node, hit.point, hit.normal, hit.distance) == ("cart", "Root", (0, 0, 0.5), (0, 0, 1), 2.5)
    assert world.raycast((0, 0, 3), (0, 0, -1), 2) is None
    world.events()
    world.key("Spice", True)
    world.mouse_button("left", True)
    world.mouse_move(1, 2)
    world.scroll(1)
    world.pad_connected(True)
    world.pad_button("a", True)
    world.pad_axis("leftx", 1)
    world.step()
    (failure,) = (event for event in world.typed_events() if event.kind == "command_failed")
    assert (failure.name, "Spice" in failure.text) == ("key", True)
    assert world.read({"cmd": "query", "system": "input"})["pad_axes"]["leftx"] == 1
