#!/usr/bin/env python3
"""Checks the rules that keep mete's parts apart.

1. A top folder includes only itself and those before it in LAYERS.
2. No folders include each other in a circle, and none holds more than MAX_FILES files.
3. A folder's state.h is for that folder and those within it.
4. The verifier includes no scheduling code, even indirectly.
5. methods/ and core/ link to nothing that could read a clock, a file or the environment.
"""
import argparse
import re
import subprocess
import sys
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path

LAYERS = ["base", "model", "methods", "core", "formats", "filter", "replay", "verify", "report",
          "store", "journal", "http", "options", "client", "engines", "daemon", "cli"]
MAX_FILES = 40
PURE_LAYERS = ("methods/", "core/")
VERIFIER = "verify/"
SCHEDULING_CODE = (*PURE_LAYERS, "model/shape")

PURE_SYMBOLS = frozenset("""
    malloc calloc realloc reallocarray free qsort qsort_r bsearch
    memchr memcmp bcmp memcpy memmove memset strchr strrchr strcmp strncmp strcasecmp strncasecmp
    strcpy strlen strnlen strspn strcspn strpbrk strstr strsep strtol strtoll strtod
    snprintf vsnprintf tolower toupper __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc
    ceil floor trunc round lround llround fabs fmin fmax fmod sqrt pow exp expm1 log log1p log2
    __divti3 __modti3 __udivti3 __umodti3 __floattidf __floatuntidf __popcountdi2
    __errno_location __stack_chk_fail __stack_chk_guard _GLOBAL_OFFSET_TABLE_ __assert_fail
""".split())

SANITIZER_PREFIXES = ("__asan_", "__ubsan_")

# Running out of memory ends the process with a message, in this one place.
EXCEPTIONS = {"base/memory.c": frozenset({"stderr", "fputs", "fwrite", "_Exit"})}

Graph = dict[str, list[str]]


def read_includes(root: Path) -> Graph:
    """The project headers that each source file names."""
    graph: Graph = {}
    for path in sorted(root.rglob("*.[ch]")):
        found = re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', path.read_text("utf-8"), re.M)
        graph[path.relative_to(root).as_posix()] = [
            header for quote, header in found if quote == '"' or (root / header).is_file()]
    return graph


def rank(name: str) -> int:
    """A file's place in LAYERS, or -1."""
    parts = name.split("/")
    return LAYERS.index(parts[0]) if parts[0] in LAYERS and ".." not in parts else -1


def direction_faults(includes: Graph) -> Iterator[str]:
    for name, headers in includes.items():
        if rank(name) < 0:
            yield f"{name}: is in no layer; move it, or add its folder to LAYERS"
            continue
        for header in headers:
            if rank(header) < 0:
                yield f"{name}: includes {header}; name it from src/, as in base/text.h"
            elif rank(header) > rank(name):
                yield f"{name}: includes {header}, from a later layer"


def routes(graph: Graph, starts: list[str]) -> dict[str, str]:
    """Everything that `starts` lead to, each with a shortest route such as "a -> b -> c"."""
    reached = {name: name for name in starts}
    waiting = deque(starts)
    while waiting:
        name = waiting.popleft()
        for other in graph.get(name, []):
            if other not in reached:
                reached[other] = f"{reached[name]} -> {other}"
                waiting.append(other)
    return reached


def folder_of(name: str) -> str:
    return name.rpartition("/")[0]


def folder_faults(includes: Graph) -> Iterator[str]:
    for folder, count in Counter(map(folder_of, includes)).items():
        if count > MAX_FILES:
            yield f"{folder}: has {count} files; split it"
    uses: Graph = {}
    for name, headers in includes.items():
        uses.setdefault(folder_of(name), []).extend(
            folder_of(header) for header in headers if folder_of(header) != folder_of(name))
    for folder, others in uses.items():
        if circle := routes(uses, others).get(folder):
            yield f"{folder} -> {circle}: folders must not include each other"


def privacy_faults(includes: Graph) -> Iterator[str]:
    """A folder named state is its parent's, and so open to its siblings."""
    for name, headers in includes.items():
        for header in headers:
            owner = folder_of(header).removesuffix("/state")
            if header.endswith("/state.h") and not name.startswith(owner + "/"):
                yield f"{name}: includes {header}, which is private to {owner}"


def verifier_faults(includes: Graph) -> Iterator[str]:
    starts = [name for name in includes if name.startswith(VERIFIER)]
    for name, route in routes(includes, starts).items():
        if name.startswith(SCHEDULING_CODE):
            yield f"{route}: the verifier must share no scheduling code"


def symbols(path: Path, which: str) -> list[str]:
    listing = subprocess.run(["nm", "--portability", "--extern-only", which, path],
                             check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    return [line.split()[0] for line in listing.splitlines()
            if not line.startswith(SANITIZER_PREFIXES)]


def plain_name(symbol: str) -> str:
    """The function behind glibc's fortified or versioned name for it."""
    return re.sub(r"^__(\w+)_chk$|^__isoc\d+_(\w+)$", r"\1\2", symbol)


def purity_faults(sources: list[str], objects: Path) -> Iterator[str]:
    built = {name: objects / f"{name}.o" for name in sources if not name.startswith("cli/")}
    if absent := [name for name, path in built.items() if not path.exists()]:
        yield f"{absent[0]}: has no object in {objects}; build first"
        return
    home = {symbol: name for name, path in built.items()
            for symbol in symbols(path, "--defined-only")}
    needs = {name: symbols(path, "--undefined-only") for name, path in built.items()}
    links = {name: [home[s] for s in needed if s in home] for name, needed in needs.items()}
    starts = [name for name in built if name.startswith(PURE_LAYERS)]
    for name, route in routes(links, starts).items():
        allowed = PURE_SYMBOLS | EXCEPTIONS.get(name, frozenset())
        for symbol in needs[name]:
            if symbol not in home and plain_name(symbol) not in allowed:
                yield f"{route}: uses {symbol}, which is not in PURE_SYMBOLS"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", type=Path, help="the src folder")
    parser.add_argument("objects", type=Path, help="its objects, from a build without sanitizers")
    arguments = parser.parse_args()
    includes = read_includes(arguments.sources)
    if not includes:
        parser.error(f"no C files in {arguments.sources}")
    sources = [name for name in includes if name.endswith(".c")]
    faults = [*direction_faults(includes), *folder_faults(includes), *privacy_faults(includes),
              *verifier_faults(includes), *purity_faults(sources, arguments.objects)]
    print("\n".join(faults) or f"The layers of {len(includes)} files are in order.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
