"""Python objects on a world's objects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._native import Hit
    from .simulation import Simulation


class Entity:
    """The behaviour of one object. Override the `on_` methods, and give it to `Simulation.attach`.

    It changes the world only by commands, so a log of the run replays without it.
    """

    world: Simulation
    name: str

    def on_start(self) -> None:
        """Before the first step in which its object exists."""

    def on_tick(self, dt: float) -> None:
        """Before every step. `dt` is the step's length in seconds."""

    def on_input(self, action: str, value: float) -> None:
        """After a step in which an action of the player who controls its object has changed."""

    def on_collision_enter(self, other: str) -> None:
        """After a step in which its object has begun to touch another, solid or trigger."""

    def on_collision_exit(self, other: str) -> None:
        """After a step in which it has ceased to."""

    def on_keyframe(self, event: dict[str, Any]) -> None:
        """For each `keyframe_reached` of its object."""

    def on_event(self, event: dict[str, Any]) -> None:
        """For every event of its object, after any method above."""

    def on_destroy(self) -> None:
        """After its object is despawned, left in a level or taken away by a load. It is detached by then."""

    def submit(self, cmd: str, **fields: Any) -> None:
        """Queues a command for its object."""
        self.world.submit({"cmd": cmd, "object": self.name, **fields})

    def execute(self, action: str) -> None:
        """Runs one of its object's groups or cycles."""
        self.submit("execute", action=action)

    def set_var(self, name: str, value: bool | float | str) -> None:
        """Sets a variable, which is saved and rolled back with the world as its own attributes are not."""
        self.submit("set_var", name=name, value=value)

    def set_velocity(self, velocity: Sequence[float]) -> None:
        """Metres a second, for its body or character."""
        self.submit("set_velocity", velocity=velocity)

    def play_sound(self, sound: str) -> None:
        """Plays a file from where its object is."""
        self.submit("play_sound", sound=sound)

    def raycast(
        self, origin: Sequence[float], direction: Sequence[float], max_distance: float | None = None
    ) -> Hit | None:
        """The first collider that a ray meets, other than its own."""
        return self.world.raycast(origin, direction, max_distance, ignore=self.name)

    def query(self) -> dict[str, Any]:
        """All that a `query` says of its object."""
        view: dict[str, Any] = self.world.read({"cmd": "query", "object": self.name})
        return view

    @property
    def position(self) -> tuple[float, float, float]:
        """Of its Root, in the world."""
        x, y, z = self.query()["nodes"]["Root"]["world_position"]
        return x, y, z

    @property
    def is_grounded(self) -> bool:
        """Whether it is a character that stands on something."""
        return bool(self.query().get("character", {}).get("grounded"))
