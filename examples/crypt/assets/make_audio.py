"""Write the crypt's sounds beside this file, as mono 16-bit WAVs."""

import struct
import wave
from collections.abc import Callable
from math import exp, pi, sin, tau
from pathlib import Path
from random import Random

# A sound's value at a time in seconds.
Signal = Callable[[float], float]

RATE = 11_025


def ring(t: float, *partials: tuple[float, float, float]) -> float:
    """Something struck at t = 0. Each partial has its hertz, level, and decay per second."""
    return sum(level * sin(tau * hertz * t) * exp(-decay * t) for hertz, level, decay in partials) if t > 0 else 0


def noise(smoothing: float) -> Signal:
    """Noise that is duller the nearer `smoothing` is to 1. Each call gives the next sample."""
    random, value = Random(1), 0.0

    def next_sample(_: float) -> float:
        nonlocal value
        value = smoothing * value + (1 - smoothing) * random.uniform(-1, 1)
        return value

    return next_sample


def write(name: str, seconds: float, peak: float, signal: Signal) -> None:
    times = [i / RATE for i in range(round(seconds * RATE))]
    # Short ramps keep both ends from clicking.
    samples = [signal(t) * min(1, t / 0.003, (seconds - t) / 0.03) for t in times]
    gain = 32767 * peak / max(map(abs, samples))
    with wave.open(str(Path(__file__).with_name(f"{name}.wav")), "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(RATE)
        file.writeframes(struct.pack(f"<{len(samples)}h", *(round(gain * value) for value in samples)))


def main() -> None:
    rumble, snap, breath = noise(0.9), noise(0.3), noise(0.7)
    write("clink", 0.4, 0.35, lambda t: ring(t, (1568, 1, 14)) + ring(t - 0.07, (2093, 1, 10)))
    write("clunk", 0.3, 0.6, lambda t: ring(t, (88, 1, 18), (190, 0.7, 30), (760, 0.3, 70)))
    write("bell", 1.5, 0.5, lambda t: ring(t, (262, 0.6, 2.5), (523, 1, 3), (622, 0.6, 4), (1047, 0.4, 6)))
    write("grind", 1, 0.45, lambda t: 3 * rumble(t) + ring(t % 0.125, (640, 0.5, 60), (1130, 0.3, 90)))
    write("crack", 0.4, 0.7, lambda t: snap(t) * exp(-9 * t - 40 * (t % 0.06)) + ring(t, (130, 0.5, 25)))
    write("creak", 0.8, 0.3, lambda t: ring((t + 0.5 * t * t) % 0.022, (710, 1, 220)) * sin(pi * t / 0.8))
    write("growl", 0.9, 0.6, lambda t: (ring(t % 0.016, (240, 1, 160)) + breath(t)) * sin(pi * t / 0.9))


if __name__ == "__main__":
    main()
