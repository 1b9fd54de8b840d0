"""Writes the parts of the C#, Python and JavaScript bindings that follow from cuework.h. --check only compares them."""

import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

IO = Path(__file__).parents[1]
NOTICE = "Made from cuework.h by io/c/generate.py."
SCALARS = {
    "bool": ("byte", "c_bool"),
    "char": ("byte", "c_char"),
    "double": ("double", "c_double"),
    "float": ("float", "c_float"),
    "int32_t": ("int", "c_int32"),
    "size_t": ("UIntPtr", "c_size_t"),
    "uint8_t": ("byte", "c_uint8"),
    "uint16_t": ("ushort", "c_uint16"),
    "uint32_t": ("uint", "c_uint32"),
    "uint64_t": ("ulong", "c_uint64"),
    "void": ("void", ""),
}
# The lines of a comment, and what follows them.
COMMENT = r"((?:^ *//.*\n)*) *"


@dataclass
class Item:
    """A field, a parameter or a constant."""

    name: str
    doc: str = ""
    type: str = ""
    stars: int = 0
    length: int = 0
    value: str = ""


@dataclass
class Group:
    """A struct, an enum or a function."""

    head: Item
    items: list[Item]

    @property
    def is_plain(self) -> bool:
        return all(item.stars == 0 for item in self.items) and [item.name for item in self.items] != ["id"]


def words(comment: str) -> str:
    return " ".join(line.strip().removeprefix("//").strip() for line in comment.splitlines())


def declared(text: str, comment: str = "") -> Item:
    if callback := re.search(r"\(\*(\w+)\)", text):
        return Item(callback[1], words(comment), "void", 1)
    found = re.fullmatch(r"(\w+) (\**)(\w+)(?:\[(\d+)\])?", re.sub(r"\b(const|struct|enum) ", "", text.strip()))
    if found is None:
        raise SystemExit(f"error: cannot read `{text}` in cuework.h")
    return Item(found[3], words(comment), found[1].removeprefix("Cuework"), len(found[2]), int(found[4] or 0))


class Header:
    def __init__(self, text: str) -> None:
        def each(pattern: str, within: str = text) -> Iterator[re.Match[str]]:
            return re.finditer(COMMENT + pattern, within, re.M)

        self.constants = [Item(m[2], words(m[1]), value=m[3]) for m in each(r"^#define CUEWORK_(\w+) (\d+)$")]
        self.structs = [
            Group(Item(m[2], words(m[1])), [declared(own[2], own[1]) for own in each(r"([^;/\s][^;]*);", m[3])])
            for m in each(r"^typedef struct Cuework(\w+) \{\n([\s\S]*?)^\}")
        ]
        self.enums = [
            Group(
                Item(m[2], words(m[1])), [Item(own[2], words(own[1])) for own in each(r"CUEWORK_(\w+)[^,\n]*,\n", m[3])]
            )
            for m in each(r"^enum Cuework(\w+)[^{]*\{\n([\s\S]*?)^\}")
        ]
        self.functions = [
            Group(declared(m[2]), [declared(own) for own in m[3].split(",") if own != "void"])
            for m in each(r"^(\w[\w ]* \*?cuework_\w+)\(([^)]*)\);")
        ]

    def struct(self, name: str) -> Group:
        return next(own for own in self.structs if own.head.name == name)

    def constants_of(self, owner: str) -> Iterator[Item]:
        """Those that are named after a struct or after `Overlay`, without that prefix. With "", the others."""
        prefixes = {re.sub(r"(?<!^)(?=[A-Z])", "_", own.head.name).upper() + "_": own.head.name for own in self.structs}
        prefixes |= {"": "", "OVERLAY_": "Overlay"}
        for own in self.constants:
            prefix = max((prefix for prefix in prefixes if own.name.startswith(prefix)), key=len)
            if prefixes[prefix] == owner:
                yield Item(own.name.removeprefix(prefix), own.doc, value=own.value)

    def records(self, *more: str) -> list[Group]:
        """The structs that a frame is made of, and those that `more` are."""
        wanted = {item.type for item in self.struct("Frame").items} | set(more)
        for struct in reversed(self.structs):
            wanted |= {item.type for item in struct.items if struct.head.name in wanted}
        return [struct for struct in self.structs if struct.head.name in wanted]

    def lists(self) -> Iterator[Item]:
        return (item for item in self.struct("Frame").items if item.stars)


def pascal(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))


def cs_type(item: Item) -> str:
    scalar = SCALARS.get(item.type, (item.type,))[0]
    if scalar == "float" and 2 <= item.length <= 4:
        return "Quaternion" if item.name == "rotation" else f"Vector{item.length}"
    if item.type in (
        "Scene",
        "Simulation",
        "Snapshot",
        "Frame",
        "Event",
        "TypedEvent",
        "Hit",
        "Ray",
        "Reader",
        "ConnectOptions",
    ):
        scalar = f"Raw{scalar}"
    return f"{scalar.capitalize()}{item.length}" if item.length else scalar + "*" * item.stars


def cs_doc(item: Item, depth: int) -> Iterator[str]:
    if item.doc:
        yield f"{'    ' * depth}/// <summary>{item.doc.replace('<', '&lt;')}</summary>"


def cs_constants(constants: Iterator[Item]) -> Iterator[str]:
    for own in constants:
        yield from cs_doc(own, 2)
        yield f"        public const uint {pascal(own.name)} = {own.value};"


def cs_struct(header: Header, struct: Group) -> Iterator[str]:
    is_narrow = struct.is_plain and all(item.type not in ("double", "uint64_t") for item in struct.items)
    yield from cs_doc(struct.head, 1)
    yield f"    [StructLayout(LayoutKind.Sequential{', Pack = 4' if is_narrow else ''})]"
    access, name = "public" if struct.is_plain else "internal unsafe", cs_type(Item("", type=struct.head.name))
    yield f"    {access} partial struct {name}\n    {{"
    yield from cs_constants(header.constants_of(struct.head.name))
    for item in struct.items:
        if item.type == "bool":
            yield f"        private byte _{item.name};"
        yield from cs_doc(item, 2)
        if item.type == "bool":
            accessors = f"get => _{item.name} != 0; set => _{item.name} = (byte)(value ? 1 : 0);"
            yield f"        public bool {pascal(item.name)} {{ {accessors} }}"
        else:
            yield f"        public {cs_type(item)} {pascal(item.name)};"
    yield "    }\n"


def cs_array(item: Item) -> str:
    scalar = SCALARS[item.type][0]
    return f"""    /// <summary>{item.length} numbers.</summary>
    public unsafe struct {cs_type(item)}
    {{
        private fixed {scalar} _items[{item.length}];
        /// <summary>One of them.</summary>
        public {scalar} this[int index]
        {{
            get => _items[Index(index)];
            set => _items[Index(index)] = value;
        }}
        private static int Index(int index) =>
            (uint)index < {item.length} ? index : throw new IndexOutOfRangeException();
    }}
"""


def csharp(header: Header) -> Iterator[str]:
    yield f"// {NOTICE}\n#pragma warning disable 649, 1591\nusing System;\nusing System.Numerics;"
    yield "using System.Runtime.InteropServices;\nusing Cuework.Records;\n\nnamespace Cuework.Records\n{"
    yield "    /// <summary>The constants that belong to no record.</summary>\n    public static class Constants\n    {"
    yield from cs_constants(header.constants_of(""))
    yield "    }\n"
    arrays = {cs_type(item): item for struct in header.structs for item in struct.items if item.length}
    yield from (cs_array(item) for name, item in arrays.items() if not name.startswith(("Vector", "Quaternion")))
    for struct in header.structs:
        yield from cs_struct(header, struct)
    yield "}\n\nnamespace Cuework\n{"
    overlays = Group(Item("Overlays", "What to draw lines and labels for."), list(header.constants_of("Overlay")))
    for enum in [*header.enums, overlays]:
        yield from cs_doc(enum.head, 1)
        yield f"    {'[Flags] ' if enum is overlays else ''}public enum {enum.head.name}\n    {{"
        for number, item in enumerate(enum.items):
            yield from cs_doc(item, 2)
            yield f"        {pascal(item.name.removeprefix('EVENT_'))} = {item.value or number},"
        yield "    }\n"
    yield "    public unsafe ref partial struct Frame\n    {"
    for item in header.lists():
        name, kind = pascal(item.name), cs_type(Item("", type=item.type))
        yield from cs_doc(item, 2)
        span = f"ReadOnlySpan<{kind}>"
        yield f"        public {span} {name} => new {span}(_raw.{name}, (int)_raw.{name}Count);"
    yield "    }\n\n    internal static unsafe partial class Native\n    {"
    for function in header.functions:
        flag = "[MarshalAs(UnmanagedType.U1)] bool"
        given = ", ".join(
            f"{flag if (own.type, own.stars) == ('bool', 0) else cs_type(own)} @{own.name}" for own in function.items
        )
        yield "        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]"
        yield f"        public static extern {cs_type(function.head)} {function.head.name}({given});"
    yield "    }\n}"


def python(header: Header) -> Iterator[str]:
    def ctype(item: Item) -> str:
        return f"ctypes.{SCALARS[item.type][1]}" if item.type in SCALARS else item.type

    def hint(item: Item) -> str:
        scalar = item.type if item.type not in SCALARS else "float" if item.type in ("float", "double") else "int"
        return f"Sequence[{scalar}]" if item.length else scalar

    yield f'"""The records of a frame. {NOTICE}"""\n\nimport ctypes\nfrom collections.abc import Sequence\n'
    yield "NONE = 0xFFFF_FFFF"
    for struct in header.records():
        yield f'\n\nclass {struct.head.name}(ctypes.Structure):\n    """{struct.head.doc}"""\n'
        yield from (f"    {own.name} = {own.value}" for own in header.constants_of(struct.head.name))
        yield from (f"    {item.name}: {hint(item)}" for item in struct.items)
        yield "    _fields_ = ("
        yield from (
            f'        ("{own.name}", {ctype(own)}{f" * {own.length}" if own.length else ""}),' for own in struct.items
        )
        yield "    )"
    lists = [item for item in header.lists() if item.name != "text"]
    yield '\n\nclass Lists:\n    """The lists of a frame."""\n'
    yield from (f"    {item.name}: Sequence[{hint(item)}]" for item in lists)
    yield "\n\nITEMS: dict[str, type] = {"
    yield from (f'    "{item.name}": {ctype(item)},' for item in lists)
    yield "}"


def camel(name: str) -> str:
    return name[0] + pascal(name)[1:]


def js_name(struct: str) -> str:
    return "TextureMap" if struct == "Map" else struct


def js_field(item: Item, at: int, sizes: dict[str, int]) -> tuple[str, int]:
    """What reads the field that is at the word `at` of a record, and how many words it has."""
    first = f"this.at + {at}" if at else "this.at"
    if item.type in sizes:
        return f"new {js_name(item.type)}(this.list, {first})", sizes[item.type]
    if item.type in ("float", "uint32_t"):
        array = f"this.list.{'floats' if item.type == 'float' else 'words'}"
        read = f"{array}.subarray({first}, this.at + {at + item.length})" if item.length else f"{array}[{first}]"
        return read, item.length or 1
    kind, size = {
        "uint8_t": ("Uint8", 1),
        "uint16_t": ("Uint16", 2),
        "uint64_t": ("BigUint64", 8),
        "double": ("Float64", 8),
    }[item.type]
    view = f"new {kind}Array(this.list.bytes.buffer, 4 * ({first}), {item.length or 1})"
    return view if item.length else f"Number({view}[0])", size * (item.length or 1) // 4


def javascript(header: Header) -> Iterator[str]:
    def doc(item: Item, depth: int) -> Iterator[str]:
        lines, indent = textwrap.wrap(item.doc, 110), "  " * depth
        if lines:
            yield f"{indent}/** " + f"\n{indent} * ".join(lines) + " */"

    yield f"// The records of a frame. {NOTICE}\n\nimport {{ Record }} from './list.js';\n"
    yield "/** In place of an id, where there is none. */\nexport const NONE = 0xffff_ffff;\n"
    yield "/** The bit of each overlay. */\nexport const OVERLAYS = {"
    yield from (f"  {own.name.lower()}: {own.value}," for own in header.constants_of("Overlay"))
    yield "};"
    sizes: dict[str, int] = {}
    for struct in header.records("Glyph", "GlyphShape"):
        getters, at = list[str](), 0
        for item in struct.items:
            read, size = js_field(item, at, sizes)
            getters += [*doc(item, 1), f"  get {camel(item.name)}() {{ return {read}; }}"]
            at += size
        is_wide = any(item.type in ("double", "uint64_t") for item in struct.items)
        sizes[struct.head.name] = at + (at % 2 if is_wide else 0)
        yield from ["", *doc(struct.head, 0), f"export class {js_name(struct.head.name)} extends Record {{"]
        yield f"  static WORDS = {sizes[struct.head.name]};"
        for own in header.constants_of(struct.head.name):
            yield from [*doc(own, 1), f"  static {own.name} = {own.value};"]
        yield from [*getters, "}"]
    yield from ["", *doc(header.struct("Frame").head, 0), "export class Frame {\n  /**\n   * @param {FrameInfo} info"]
    kind = "{ WORDS: number, new (list: any, at: number): T }"
    yield f"   * @param {{<T>(Kind: {kind}) => import('./list.js').List<T>}} list"
    yield "   * @param {(bytesEach: number) => ArrayBuffer} plain Like `list`, it gives the next of the frame's lists."
    yield "   */\n  constructor(info, list, plain) {\n    this.info = info;"
    arrays = {"float": ("Float32", 4), "uint32_t": ("Uint32", 4), "uint8_t": ("Uint8", 1)}
    for item in header.lists():
        read = "new {}Array(plain({}))".format(*arrays[item.type]) if item.type in arrays else f"list({item.type})"
        yield from [*doc(item, 2), f"    this.{item.name} = {read};"]
    yield "  }\n\n  /** The text of a choice's span. @param {Span} span */\n  words({ first, count }) {"
    yield "    return new TextDecoder().decode(this.text.subarray(first, first + count));\n  }\n}"


if __name__ == "__main__":
    read = Header((IO / "c/include/cuework.h").read_text())
    for path, lines in [
        (IO / "csharp/Runtime/Native.g.cs", csharp(read)),
        (IO / "python/cuework/records.py", python(read)),
        (IO / "web/src/records.js", javascript(read)),
    ]:
        made = "\n".join(lines) + "\n"
        if "--check" not in sys.argv:
            path.write_text(made)
        elif path.read_text() != made:
            raise SystemExit(f"error: {path} is out of date; run io/c/generate.py")
