"""The native simulation, with frames and entities."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from os import PathLike
from typing import Any, Self, TypeVar

from . import _native
from ._native import InvalidError, Scene
from .entity import Entity
from .frame import Frame

_Own = TypeVar("_Own", bound=Entity)


class Simulation(_native.Simulation):
    """One running world."""

    def __init__(self, scene: Scene, threads: int = 1) -> None:
        self._entities: dict[str, Entity] = {}
        # The names of the entities that have yet to start.
        self._waiting: set[str] = set()
        # What entities have yet to be told. An exception leaves the rest here for the next step.
        self._calls: deque[Callable[[], None]] = deque()
        self._is_calling = False

    @classmethod
    def open(cls, path: str | PathLike[str], threads: int = 1) -> Self:
        """A simulation of a scene file."""
        return cls(Scene.open(path), threads)

    def frame(
        self,
        alpha: float = 1.0,
        size: tuple[int, int] = (1280, 720),
        *,
        density: float = 1.0,
        player: int = 0,
        camera: tuple[Sequence[float], Sequence[float], float] | None = None,
        overlays: Iterable[str] = (),
    ) -> Frame:
        """What has changed of all that is drawn. `camera` is a position, a quaternion and degrees."""
        return Frame(dict(self._frame(alpha, (size, density, player, camera, list(overlays)))))

    def attach(self, name: str, entity: _Own) -> _Own:
        """Puts an entity on an object, in place of any that it has. It starts once the object exists."""
        if not isinstance(entity, Entity):
            raise InvalidError(f"{entity!r} is not an entity; give an instance of a subclass of `cuework.Entity`")
        if hasattr(entity, "world") and entity.world._entities.get(entity.name) is entity:
            raise InvalidError(f"this entity is on `{entity.name}` already; make one for each object")
        if not self._entities:
            self._see_events()
        entity.world, entity.name = self, name
        self._entities[name] = entity
        self._waiting.add(name)
        return entity

    def detach(self, name: str) -> Entity | None:
        """Takes an object's entity off, and gives it."""
        self._waiting.discard(name)
        return self._entities.pop(name, None)

    def step(self) -> None:
        """Takes one step, with its entities' methods around it."""
        if self._is_calling:
            raise InvalidError("an entity cannot step its world; submit commands, and return")
        if not self._entities and not self._calls:
            return super().step()
        self._call()
        dt = 1 / self.scene.tick_rate
        for name, entity in self._entities.items():
            self._calls.append(partial(self._tick, name, entity, dt))
        self._call()
        super().step()
        self._calls.extend(partial(self._tell, event) for event in self._see_events())
        self._call()

    def advance(self, dt: float, max_steps: int = 8) -> float:
        """Takes as many steps as `dt` seconds cover, and gives the share of a step that is left over."""
        if not self._entities and not self._is_calling:
            return super().advance(dt, max_steps)
        alpha = self._pass_time(dt, max_steps)
        while self._is_step_due():
            self.step()
        return alpha

    def _call(self) -> None:
        self._is_calling = True
        try:
            while self._calls:
                self._calls.popleft()()
        finally:
            self._is_calling = False

    def _tick(self, name: str, entity: Entity, dt: float) -> None:
        # A load, a restore or a change of level takes objects away with no event.
        if self._entities.get(name) is not entity or self.node_id(name) is None:
            return
        if name in self._waiting:
            self._waiting.remove(name)
            entity.on_start()
        entity.on_tick(dt)

    def _tell(self, event: dict[str, Any]) -> None:
        kind, name = event["event"], event.get("object")
        if kind in ("input_pressed", "input_released", "input_axis"):
            name = self._object_of(event["player"])
        entity = self._entities.get(name or "")
        if entity is None or entity.name in self._waiting:
            return
        if kind == "collision_enter":
            entity.on_collision_enter(event["other"])
        elif kind == "collision_exit":
            entity.on_collision_exit(event["other"])
        elif kind == "keyframe_reached":
            entity.on_keyframe(event)
        elif "object" not in event:
            return entity.on_input(event["action"], event.get("value", float(kind == "input_pressed")))
        entity.on_event(event)
        if kind == "despawned" and self._entities.get(entity.name) is entity:
            self.detach(entity.name)
            entity.on_destroy()
