"""Write the vault's sounds beside this file, as mono 16-bit WAVs."""

import struct
import wave
from collections.abc import Callable
from math import cos, exp, pi, sin, tau
from pathlib import Path
from random import Random

Samples = list[float]

RATE = 22_050


def sample(seconds: float, wave_at: Callable[[float], float]) -> Samples:
    return [wave_at(i / RATE) for i in range(round(seconds * RATE))]


def ramp(t: float) -> float:
    """From 0 to 1 with no corner, since a corner is heard as a click."""
    return (1 - cos(pi * min(1, max(0, t)))) / 2


def fade(samples: Samples, rise: float, fall: float) -> Samples:
    last = len(samples) - 1
    return [value * ramp(i / RATE / rise) * ramp((last - i) / RATE / fall) for i, value in enumerate(samples)]


def tone(t: float, hertz: float, *harmonics: float) -> float:
    return sum(level * sin(tau * hertz * n * t) for n, level in enumerate(harmonics, 1))


def strike(t: float, *partials: tuple[float, float, float]) -> float:
    """Something hit at t = 0. Each partial has its hertz, level, and decay per second."""
    if t < 0:
        return 0
    return ramp(t / 0.002) * sum(level * sin(tau * hertz * t) * exp(-decay * t) for hertz, level, decay in partials)


def noise(seconds: float, hertz: float, width: float, seed: int) -> Samples:
    """A band of noise that peaks at 1. The filter runs round twice, so the end leads into the start."""
    random = Random(seed)
    white = sample(seconds, lambda _: 2 * random.random() - 1)
    step, low, band, out = 2 * sin(pi * hertz / RATE), 0.0, 0.0, []
    for value in white * 2:
        low += step * band
        band += step * (value - low - width * band)
        out.append(band)
    # Averaging neighbours takes the edge off the highest frequencies.
    return level([out[i] + out[i - 1] for i in range(len(white), len(out))], 1)


def level(samples: Samples, peak: float) -> Samples:
    gain = peak / max(map(abs, samples))
    return [value * gain for value in samples]


def mix(*tracks: Samples) -> Samples:
    return [sum(values) for values in zip(*tracks, strict=True)]


def shaped(samples: Samples, gain_at: Callable[[float], float]) -> Samples:
    return [value * gain_at(i / RATE) for i, value in enumerate(samples)]


def beep() -> Samples:
    return fade(sample(0.11, lambda t: tone(t, 1047, 1, 0.12, 0.06)), 0.005, 0.05)


def blip() -> Samples:
    # Short enough to play for each letter, with a rising pitch like a syllable's.
    return fade(sample(0.055, lambda t: tone(t + 1.5 * t * t, 494, 1, 0.35, 0.2)), 0.005, 0.035)


def buzz() -> Samples:
    def note(seconds: float, hertz: float) -> Samples:
        return fade(sample(seconds, lambda t: tone(t, hertz, 1, 0.4, 0.6, 0.2, 0.3, 0.1, 0.12)), 0.008, 0.04)

    return note(0.15, 165) + [0.0] * (RATE // 40) + note(0.24, 131)


def chime() -> Samples:
    def bell(t: float, hertz: float) -> float:
        return strike(t, (hertz, 1, 4), (2 * hertz, 0.25, 7), (2.76 * hertz, 0.1, 12))

    return fade(sample(1.1, lambda t: bell(t, 784) + bell(t - 0.16, 1047)), 0.002, 0.35)


def clunk() -> Samples:
    def bolt(t: float) -> float:
        latch = strike(t, (820, 0.3, 90), (1370, 0.2, 120))
        return latch + strike(t - 0.045, (92, 1, 20), (187, 0.7, 28), (341, 0.5, 38), (710, 0.25, 50))

    knock = shaped(noise(0.3, 900, 1, 1), lambda t: 0.5 * ramp((t - 0.043) / 0.003) * exp(-60 * (t - 0.045)))
    return fade(mix(sample(0.3, bolt), knock), 0.001, 0.08)


def slide() -> Samples:
    rollers = shaped(noise(0.7, 260, 0.6, 2), lambda t: 0.8 + 0.2 * sin(tau * 23 * t))
    travel = shaped(
        mix(rollers, level(noise(0.7, 1300, 0.8, 3), 0.3)), lambda t: ramp(t / 0.15) * ramp((0.64 - t) / 0.2)
    )
    stop = sample(0.7, lambda t: strike(t - 0.56, (120, 0.5, 35), (270, 0.25, 50)))
    return fade(mix(travel, stop), 0.005, 0.05)


def hiss() -> Samples:
    # The bright band dies first, as the pressure falls.
    jet = shaped(noise(0.9, 3000, 0.7, 4), lambda t: exp(-3 * t))
    return fade(mix(jet, shaped(noise(0.9, 1100, 1, 5), lambda t: 0.4 * exp(-1.5 * t))), 0.03, 0.4)


def zap() -> Samples:
    arc = sample(0.28, lambda t: 0.5 * sin(tau * (130 * t - 60 * exp(-30 * t)) + 3 * sin(tau * 100 * t)))
    crackle = shaped(noise(0.28, 2800, 0.8, 6), lambda t: 1.6 * (sin(tau * 17 * t + 1) * sin(tau * 43 * t + 1)) ** 2)
    return fade(shaped(mix(arc, crackle), lambda t: exp(-9 * t)), 0.003, 0.08)


def hum() -> Samples:
    # Every frequency is a whole number of hertz, so one second of it loops.
    motor = sample(1, lambda t: tone(t, 60, 0.6, 1, 0.4, 0.25, 0.08) * (1 + 0.12 * sin(tau * 12 * t)))
    return mix(motor, level(noise(1, 420, 1.2, 7), 1.1))


def rain() -> Samples:
    out, random = mix(noise(1.8, 2400, 1, 8), level(noise(1.8, 600, 1.4, 9), 0.6)), Random(10)
    # Many faint drops, as a loud one would give the loop away. Those at the end wrap round to the start.
    for _ in range(220):
        start, hertz, size = int(random.random() * len(out)), 1200 + 2800 * random.random(), random.random() ** 2
        for i in range(RATE // 40):
            out[(start + i) % len(out)] += strike(i / RATE, (hertz, size, 300))
    return out


# Each sound's peak. They leave headroom, because the mixer has no limiter.
PEAKS = {
    beep: 0.35,
    blip: 0.3,
    buzz: 0.4,
    chime: 0.55,
    clunk: 0.7,
    slide: 0.5,
    hiss: 0.5,
    zap: 0.5,
    hum: 0.3,
    rain: 0.35,
}


def main() -> None:
    for make, peak in PEAKS.items():
        samples = [round(32767 * value) for value in level(make(), peak)]
        with wave.open(str(Path(__file__).with_name(f"{make.__name__}.wav")), "wb") as file:
            file.setnchannels(1)
            file.setsampwidth(2)
            file.setframerate(RATE)
            file.writeframes(struct.pack(f"<{len(samples)}h", *samples))


if __name__ == "__main__":
    main()
