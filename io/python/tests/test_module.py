"""The module, as a program uses it."""

import array
import os
import pathlib
import signal
import struct
import sys
import threading
import urllib.request

import cuework
import numpy as np
import pytest

ROOT = pathlib.Path(__file__).parents[3]
SCENE = """
texts.sign = { text = "Hi", play_on_start = true }
[objects]
arm = { mesh = "arm.gltf", animator.clip = "Bend" }
hum.audio = { sound = "tone.wav", loop = true, play_on_start = true }
[objects.cart]
states.Far.position = [6, 0, 0]
groups.Go = { easing = "linear", actions.Move.keyframes = [{ time = 1, state = "Far" }] }
"""
GO = {"cmd": "execute", "object": "cart"}


def read(path):
    return SCENE.encode() if path == "scene.toml" else (ROOT / "tests/scenarios/assets" / path).read_bytes()


@pytest.fixture
def world():
    with cuework.Simulation(cuework.Scene.read("scene.toml", read), threads=2) as world:
        yield world


def kinds(world):
    return [event["event"] for event in world.events()]


def test_poses_are_a_sequence_and_a_buffer_that_outlives_the_next_call(world):
    first = np.asarray(world.poses())
    world.submit(GO)
    poses = world.poses(world.advance(2.5 / 60))
    (pose,) = poses
    assert (world.node_name(pose.id), pose.flags, poses[-1].id) == (("cart", "Root"), cuework.Pose.VISIBLE, pose.id)
    assert pose.position == pytest.approx((0.15, 0, 0))
    records = np.asarray(poses)
    assert poses.numpy().dtype == records.dtype and (poses.numpy() == records).all()
    assert records.dtype.names == ("id", "flags", "position", "rotation", "scale") and not records.flags.writeable
    assert struct.unpack("2I10f", poses)[2] == records["position"][0, 0] == pose.position[0]
    del poses
    for _ in range(4):
        world.step()
        world.poses()
    assert records["position"][0, 0] == pose.position[0]
    assert (first["flags"] & cuework.Pose.ADDED).all() and len(first) == 3
    assert np.asarray(world.poses()).shape == (0,)
    with pytest.raises(IndexError):
        world.poses()[0]


def test_a_locale_changes_the_words():
    scene = b'locales = { en = "en.ftl", de = "de.ftl" }\ntexts.sign.message = "hi"'
    files = {"a.toml": scene, "en.ftl": b"hi = Hi", "de.ftl": b"hi = Hallo"}
    world = cuework.Simulation(cuework.Scene.read("a.toml", files.__getitem__))
    for tag, words in [("de", "Hallo"), (None, "Hi")]:
        world.set_locale(tag)
        assert world.read({"cmd": "query", "object": "sign"})["plain"] == words


def test_joints_glyphs_and_sound(world):
    world.advance(2 / 60)
    arm, sign = world.node_id("arm"), world.scene.text_id("sign")
    joints = np.asarray(world.joints(arm))
    assert joints.shape[1:] == (4, 4) and (joints[:, :, 3] == [0, 0, 0, 1]).all()
    assert np.asarray(world.vertices(arm)).shape[1] == 3 and world.morphs(world.node_id("cart")).tolist() == []
    glyphs, shapes = np.asarray(world.glyphs(sign)), np.asarray(world.glyph_shapes(sign))
    told = world.read({"cmd": "query", "object": "sign"})["glyphs"][1]
    for field in set(glyphs.dtype.names) - {"flags", "bytes", "display_color"}:
        assert glyphs[field][1] == pytest.approx(told[field]), field
    assert glyphs["bytes"].tolist() == [[0, 1], [1, 2]] and shapes["glyph"].tolist() == [0, 1]
    assert world.scene.font(shapes["font"][0])[0].startswith(b"\0\1\0\0")
    samples = array.array("f", bytes(4 * 4000))
    assert world.mix(samples) == 4 * cuework.MIX_RATE // 60 and max(samples) > 0.1
    assert world.mix(np.ones((8, 2), np.float32)) == 0 and world.voices()[0]["sound"] == "tone.wav"


def test_rollback_saves_and_reloads(world, tmp_path):
    world.record(tmp_path / "a.mcap")
    world.advance(0.1)
    world.events()
    before, digest, saved = world.snapshot(), world.hash(), world.save_bytes()
    world.save(tmp_path / "slot")
    world.submit({"cmd": "teleport", "object": "cart", "position": np.array([1, 2, 3], np.float32)})
    world.submit('{"cmd": "execute", "object": "cart"}')
    world.subscribe_action_ticks("cart")
    world.step()
    given = world.events()
    world.restore(before)
    world.step()
    assert [event["original"] for event in world.events()] == given and len(given) == 2
    for load in [lambda: world.load(tmp_path / "slot"), lambda: world.load_bytes(saved)]:
        world.step()
        load()
        assert (world.tick, world.hash()) == (before.tick, digest)
    world.reload_scene(cuework.Scene.from_data({"name": "bare", "objects": {"cart": {"states": {"Up": {}}}}}))
    assert kinds(world)[:2] == ["scene_reloaded", "state_dropped"]
    assert (world.scene.name, world.scene.tick_rate, len(world.scene.warnings)) == ("bare", 60, 1)
    world.stop_recording()
    assert (tmp_path / "a.mcap").read_bytes().endswith(b"MCAP0\r\n")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda world: world.submit({"cmd": "exectue"}), cuework.InvalidError, "did you mean `execute`"),
        (lambda world: world.submit({**GO, "action": {1}}), cuework.InvalidError, "a set is not data"),
        (lambda world: world.submit({"cmd": "scroll", "delta": float("nan")}), cuework.InvalidError, "float"),
        (lambda world: world.read(GO), cuework.InvalidError, "not a read"),
        (lambda world: world.advance(-1), cuework.InvalidError, "-1 seconds"),
        (lambda world: world.joints(999), cuework.InvalidError, "no node 999"),
        (lambda world: world.glyphs(9), cuework.InvalidError, "no text 9"),
        (lambda world: world.mix(b"abcd"), cuework.InvalidError, "32-bit floats"),
        (lambda world: world.load("nowhere"), cuework.FileError, "nowhere"),
        (lambda world: (world.close(), world.step()), cuework.InvalidError, "closed"),
        (lambda world: (world.close(), world.submit(GO)), cuework.InvalidError, "closed"),
        (lambda _: cuework.Scene.from_text("objcts = 1"), cuework.SceneError, "scene.toml:1"),
        (lambda _: cuework.Scene.read("a.toml", {}.__getitem__), cuework.SceneError, "KeyError"),
        (lambda world: cuework.Scene.read("a.toml", lambda _: world.step()), cuework.SceneError, "asset reader"),
    ],
)
def test_errors_say_what_is_wrong(world, call, error, words):
    with pytest.raises(error, match=words) as raised:
        call(world)
    assert isinstance(raised.value, cuework.Error)


def test_another_thread_runs_and_submits_during_a_step():
    world = cuework.Simulation(cuework.Scene.from_data({"objects": {f"b{n}": {"body": {}} for n in range(30)}}))
    may_go = threading.Event()
    other = threading.Thread(target=lambda: (may_go.wait(), world.submit({"cmd": "despawn", "object": "b0"})))
    other.start()
    # The interpreter now never takes the GIL away, so the other thread runs only if a step gives it up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        may_go.set()
        world.advance(60, max_steps=3600)
        assert not other.is_alive()
    finally:
        sys.setswitchinterval(interval)
    assert "despawned" in kinds(world)


def test_the_manuals_snippets_run():
    snippets = [block for block in (ROOT / "docs/python.md").read_text().split("```") if block.startswith("python")]
    names = {}
    for snippet in snippets:
        exec(snippet.removeprefix("python"), names)
    assert len(names["poses"]) == 1 and names["ball"].name == "ball"


def test_a_dashboard_is_one_call(world):
    url = world.dashboard()
    world.step()
    asked = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    assert b'"last":1' in asked(url + "dashboard/ask", b'{"ask": "status"}').read()
    world.close_dashboard()
    with pytest.raises(OSError):
        asked(url)
    with pytest.raises(cuework.InvalidError, match="not loopback"):
        world.dashboard("0.0.0.0:0")


def test_a_save_of_another_level_loads_only_when_that_is_allowed(world):
    other = cuework.Simulation(cuework.Scene.from_text("[objects.crab]"))
    with pytest.raises(cuework.FileError, match="another scene"):
        other.load_bytes(world.save_bytes())
    other.allow_state_loss()
    other.load_bytes(world.save_bytes())
    assert "state_dropped" in kinds(other)


def test_a_preloaded_sound_is_not_read_in_a_step():
    paths = []
    scene = cuework.Scene.read("scene.toml", lambda path: paths.append(path) or read(path))
    scene.preload_sound("tone-piped.wav")
    paths.clear()
    world = cuework.Simulation(scene)
    world.submit({"cmd": "play_sound", "voice": "v", "sound": "tone-piped.wav"})
    world.step()
    scene.unload_sound("tone-piped.wav")
    assert (paths, len(world.voices())) == ([], 2)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("inherited", ["nothing", "workers", "log", "dashboard"])
def test_a_forked_child_gets_an_error_for_what_is_its_parents(inherited, threads, tmp_path):
    keys = [{"time": 9, "state": "Up"}]
    prefab = {"states": {"Up": {"position": [0, 1, 0]}}, "groups": {"Go": {"actions": {"Rise": {"keyframes": keys}}}}}
    count = 9000 if inherited == "workers" else 1
    objects = {f"o{index}": {"prefab": "prop", "on_start": ["!Go"]} for index in range(count)}
    scene = cuework.Scene.from_data({"prefabs": {"prop": prefab}, "objects": objects})
    world, log = cuework.Simulation(scene, threads), tmp_path / "a.mcap"
    if inherited == "log":
        world.record(log)
    if inherited == "dashboard":
        world.dashboard("127.0.0.1:0")
    world.advance(0.1)
    written = log.read_bytes() if log.exists() else None
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.alarm(60)
            try:
                world.step()
                status = 10
            except cuework.InvalidError as error:
                status = 11 if "forked" in str(error) else 1
            own = cuework.Simulation(scene, threads)
            own.load_bytes(world.save_bytes())
            own.step()
            world.poses()
            del world
        except BaseException:
            os._exit(1)
        os._exit(status)
    is_refused = inherited in ("log", "dashboard") or (inherited, threads) == ("workers", 2)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == (11 if is_refused else 10)
    assert written is None or log.read_bytes() == written
    world.step()
    world.close()
