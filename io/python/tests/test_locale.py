"""Lua, in a host that has set a locale."""

import os
import subprocess
import sys

HOST = """
import locale, sys, cuework
locale.setlocale(locale.LC_ALL, sys.argv[1])
files = {
    "scene.toml": b"objects.o.script = 'o.lua'",
    "o.lua": b'''function onStart(self)
        self.state.found = { tostring(1.5), 2.5 .. "", ("%.1f"):format(0.25), tonumber("1,5") or 0, "a" < "B",
            ("\\\\xe4"):upper():byte(),
            ("\\\\xe4"):find("%a") or 0 }
    end''',
}
world = cuework.Simulation(cuework.Scene.read("scene.toml", files.__getitem__))
world.step()
print(world.read({"cmd": "query", "object": "o"})["script"]["found"], locale.str(0.5))
"""


def test_lua_gives_the_same_in_any_locale_and_leaves_the_hosts_alone(tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "comma"], check=True)
    environment = os.environ | {"LOCPATH": str(tmp_path)}
    for name, half in [("C", "0.5"), ("comma", "0,5")]:
        said = subprocess.run([sys.executable, "-c", HOST, name], env=environment, capture_output=True, text=True)
        assert said.stdout == f"['1.5', '2.5', '0.2', 0, False, 228, 0] {half}\n", said.stderr
