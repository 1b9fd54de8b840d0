"""The native simulation, with frames and entities."""

import unicodedata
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


def _key(name: str) -> str:
    """Names ignore letter case and Unicode normal form."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())


class Simulation(_native.Simulation):
    """One running world."""

    def __init__(self, scene: Scene, threads: int = 1) -> None:
        # By the keys of their names.
        self._entities: dict[str, Entity] = {}
        # The keys of the entities that have yet to start.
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
        names = [overlays] if isinstance(overlays, str) else list(overlays)
        return Frame(dict(self._frame(alpha, (size, density, player, camera, names))))

    def attach(self, name: str, entity: _Own) -> _Own:
        """Puts an entity on an object, in place of any that it has. It starts once the object exists."""
        if not isinstance(entity, Entity):
            raise InvalidError(f"{entity!r} is not an entity; give an instance of a subclass of `cuework.Entity`")
        if hasattr(entity, "world") and entity.world._entities.get(_key(entity.name)) is entity:
            raise InvalidError(f"this entity is on `{entity.name}` already; make one for each object")
        if not self._entities:
            self._see_events()
        entity.world, entity.name = self, name
        self._entities[_key(name)] = entity
        self._waiting.add(_key(name))
        return entity

    def detach(self, name: str) -> Entity | None:
        """Takes an object's entity off, and gives it."""
        self._waiting.discard(_key(name))
        return self._entities.pop(_key(name), None)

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

    def _destroy(self, key: str, entity: Entity) -> None:
        if self._entities.get(key) is entity:
            self.detach(key)
            entity.on_destroy()

    def _tick(self, key: str, entity: Entity, dt: float) -> None:
        if self._entities.get(key) is not entity:
            return
        if self.node_id(key) is None:
            # A load or a restore takes objects away with no event.
            return None if key in self._waiting else self._destroy(key, entity)
        if key in self._waiting:
            self._waiting.remove(key)
            entity.on_start()
        entity.on_tick(dt)

    def _tell(self, event: dict[str, Any]) -> None:
        kind, name = event["event"], event.get("object")
        if kind in ("input_pressed", "input_released", "input_axis"):
            name = self._object_of(event["player"])
        elif kind == "level_changed" and _key(event["level"]) != _key(event["from"]):
            started = (item for item in reversed(self._entities.items()) if item[0] not in self._waiting)
            self._calls.extendleft(partial(self._destroy, *item) for item in started if not self._persists(item[0]))
        key = _key(name or "")
        entity = self._entities.get(key)
        if entity is None or key in self._waiting:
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
        if kind == "despawned":
            self._destroy(key, entity)
