"""Compares the public Rust API and the C header with their snapshots. It reads the pages that `cargo doc` has written.

Each line of a snapshot is one promise. What may grow without a break has a line for each part.
With CUEWORK_BLESS set, additions are written to the snapshots. A line is only ever taken out by hand.
"""

import html
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
# The other automatic traits come and go with the compiler.
PROMISED_AUTO_TRAITS = re.compile(r"\b(Send|Sync) for")


def text(markup: str) -> str:
    markup = re.sub(r"<summary.*?</summary>|<a [^>]*tooltip.*?</a>", "", markup, flags=re.S)
    words = html.unescape(re.sub(r"<[^>]+>", "", re.sub(r"</?div[^>]*>", " ", markup))).split()
    return re.sub(r",? (?=\))|(?<=\() ", "", " ".join(words))


def parts(body: str) -> Iterator[str]:
    """Splits at the commas that are in no bracket."""
    depth, start = 0, 0
    for index, letter in enumerate(body + ","):
        depth += (letter in "<([{") - (letter in ">)]}")
        if letter == "," and depth == 0:
            if body[start:index].strip():
                yield body[start:index].strip()
            start = index + 1


def promises(declaration: str) -> Iterator[str]:
    head, _, body = declaration.partition(" {")
    private = "/* private fields */"
    if not body or "repr(C)" in head or not ("non_exhaustive" in head or private in body):
        yield declaration
        return
    yield head
    name = re.findall(r"\w+", head.split("<")[0])[-1]
    for part in parts(body.rpartition("}")[0].replace(private, "")):
        yield from (f"{name} {{ {promise}" for promise in promises(part))


def page_promises(page: str) -> Iterator[str]:
    for declaration in re.findall(r'<pre class="rust item-decl">(.*?)</pre>', page, re.S):
        yield from promises(text(declaration))
    for section in re.split(r'(?=<h2 id="[\w-]+" class="[^"]*section-header)', page):
        kind = section.partition('"')[2].partition('"')[0]
        found = re.findall(r'<h([34]) class="code-header">(.*?)</h\1>', section, re.S)
        headers = [(level, text(own)) for level, own in found]
        if kind == "implementations":
            yield from (header for level, header in headers if level == "4")
        elif kind == "implementors":
            # The others are types of the inner crates.
            yield from (header for level, header in headers if level == "3" and header.startswith("impl<"))
        elif kind == "trait-implementations":
            yield from (header for level, header in headers if level == "3" and "StructuralPartialEq" not in header)
        elif kind == "synthetic-implementations":
            yield from (header for _, header in headers if PROMISED_AUTO_TRAITS.search(header) and "!" not in header)


def rust() -> set[str]:
    folder = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "doc" / "cuework"
    index = (folder / "all.html").read_text(encoding="utf-8").partition('id="main-content"')[2]
    return {
        f"{path}: {promise}"
        for link, path in re.findall(r'<li><a href="([^"]+)">([^<]+)</a>', index)
        for promise in page_promises((folder / link).read_text(encoding="utf-8"))
    }


def c_header() -> set[str]:
    source = (ROOT / "io/c/include/cuework.h").read_text(encoding="utf-8")
    source = re.sub(r"/\*.*?\*/|//[^\n]*", "", source, flags=re.S)
    defines = re.findall(r"^#define \w+ .+", source, re.M)
    source = re.sub(r'^#.*|^extern "C" \{', "", source, flags=re.M)
    declarations = re.findall(r"[^;{}]+(?:\{[^}]*\}[^;]*)?;", source)
    return {" ".join(line.split()) for line in defines + declarations}


def check(name: str, now: set[str]) -> bool:
    snapshot = HERE / name
    promised = set(snapshot.read_text(encoding="utf-8").splitlines())
    if os.environ.get("CUEWORK_BLESS"):
        promised |= now
        snapshot.write_text("".join(f"{line}\n" for line in sorted(promised)), encoding="utf-8")
    for line in sorted(promised - now):
        print(f"{name}: this would break programs, since it is gone or changed: {line}")
    for line in sorted(now - promised):
        print(f"{name}: this is new; promise it with CUEWORK_BLESS=1: {line}")
    return promised == now


if __name__ == "__main__":
    sys.exit(0 if all([check("rust.txt", rust()), check("c.txt", c_header())]) else 1)
