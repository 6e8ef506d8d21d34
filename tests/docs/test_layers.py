"""Every include keeps to the table of layers on the architecture page."""
import re
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = "docs/extending/architecture.md"
SOURCE_SUFFIXES = {".c", ".h", ".cpp", ".hpp"}
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


def read_table():
    """Each row's folders, and what they may include: folders, and libraries as <name/>."""
    section = (ROOT / PAGE).read_text().split("## Layers")[1].split("\n## ")[0]
    rows = [line.split("|") for line in section.splitlines() if line.startswith("| `")]
    return [(re.findall("`(.+?)`", row[1]), re.findall("`(.+?)`", row[3])) for row in rows]


ROWS = read_table()
MAY_INCLUDE = {folder: {*folders, *allowed} for folders, allowed in ROWS for folder in folders}
LIBRARIES = {name for _, allowed in ROWS for name in allowed if name.startswith("<")}
TOP_FOLDERS = {folder.split("/")[0] for folder in MAY_INCLUDE}


def layer_of(file):
    parts = file.parent.parts[:1 if file.parts[0] == "engine" else 2]
    folder = "/".join(parts) + "/"
    others = f"{parts[0]}/*/" if len(parts) == 2 else None
    return others if folder not in MAY_INCLUDE and others in MAY_INCLUDE else folder


def needed_for(root, file, header):
    """What the table must allow for this include, or None if it has no say."""
    beside = (root / file).parent / header
    if beside.is_file():
        target = beside.resolve().relative_to(root)
    elif header.startswith("pollab/") and header.count("/") > 1:
        target = Path(header).relative_to("pollab")
    else:
        library = "<" + re.split("[/.]", header)[0] + "/>"
        return library if library in LIBRARIES else None
    return layer_of(target) if target.parts[0] in TOP_FOLDERS else None


def violations(root):
    found = []
    for top in sorted(TOP_FOLDERS):
        for path in sorted((root / top).rglob("*")):
            if path.suffix not in SOURCE_SUFFIXES:
                continue
            file = path.relative_to(root)
            layer = layer_of(file)
            if layer not in MAY_INCLUDE:
                found.append(f"{file}: {layer} has no row")
                continue
            for number, line in enumerate(path.read_text().splitlines(), 1):
                include = INCLUDE.match(line)
                needed = include and needed_for(root, file, include[1])
                if needed and needed not in MAY_INCLUDE[layer]:
                    found.append(f"{file}:{number}: {layer} may not include {needed}")
    return found


def violations_in(files):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for name, header in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(f"#include {header}\n")
        return violations(root)


class Layers(unittest.TestCase):
    maxDiff = None

    def test_every_include_keeps_to_the_table(self):
        self.assertEqual(violations(ROOT), [], f"mend the include, or the table in {PAGE}")

    def test_a_row_names_only_rows_above_it(self):
        above = set(LIBRARIES)
        for folders, allowed in ROWS:
            self.assertLessEqual(set(allowed), above, folders)
            above.update(folders)

    def test_the_table_has_the_folders_that_are_built_and_no_others(self):
        built = set(re.findall(r"add_subdirectory\((\w+)\)", (ROOT / "CMakeLists.txt").read_text()))
        self.assertEqual(TOP_FOLDERS, built - {"tests"})
        for folder in MAY_INCLUDE:
            self.assertTrue((ROOT / folder.strip("*/")).is_dir(), folder)

    def test_only_its_own_folders_may_include_each_library(self):
        for library, owners in [("<simgrid/>", ["simmodels/simgrid/"]),
                                ("<xbt/>", ["simmodels/simgrid/"]),
                                ("<infiniband/>", ["backends/verbs/", "backends/device/"])]:
            self.assertEqual([name for name, may in MAY_INCLUDE.items() if library in may], owners)

    def test_wrong_includes_are_found(self):
        self.assertEqual(violations_in({
            "backends/shm/a.cpp": '"pollab/backends/verbs/b.hpp"',
            "backends/shm/c.cpp": '"../verbs/b.hpp"',
            "backends/verbs/b.hpp": '"pollab/backends/shm/ring.hpp"',
            "engine/polling/d.cpp": "<pollab/job/job.hpp>",
            "simmodels/cluster/e.cpp": "<simgrid/s4u.hpp>",
            "tools/new/f.cpp": "<vector>",
        }), [
            "backends/shm/a.cpp:1: backends/shm/ may not include backends/verbs/",
            "backends/shm/c.cpp:1: backends/shm/ may not include backends/verbs/",
            "engine/polling/d.cpp:1: engine/ may not include job/",
            "simmodels/cluster/e.cpp:1: simmodels/cluster/ may not include <simgrid/>",
            "tools/new/f.cpp: tools/new/ has no row",
        ])


if __name__ == "__main__":
    unittest.main()
