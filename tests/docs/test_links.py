"""The manual's links lead somewhere, in the checkout and as $POLLAB_BUILD installs it."""
import os
import pathlib
import re
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
FOLDERS = sorted(path.name for path in ROOT.iterdir()
                 if path.is_dir() and path.name != "build" and not path.name.startswith("."))


def sources():
    yield from (path for path in ROOT.iterdir() if path.is_file())
    for folder in FOLDERS:
        yield from (path for path in (ROOT / folder).rglob("*") if path.is_file()
                    and not {"build", "__pycache__"} & set(path.relative_to(ROOT).parts))


def pages():
    return [path for path in sources() if path.suffix == ".md"]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub names headings."""
    names = []
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        names.append(re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-"))
    return {f"{name}-{earlier}" if (earlier := names[:index].count(name)) else name
            for index, name in enumerate(names)}


def links(page):
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))
    return [link for link in re.findall(r"\]\(([^)]*)\)", without_code) if "://" not in link]


def leads_somewhere(link, page, top):
    path, _, anchor = link.partition("#")
    target = (page.parent / path if path else page).resolve()
    return (target.is_relative_to(top.resolve()) and target.exists()
            and (not anchor or anchor in anchors(target)))


def dead_links(pages, top):
    return [f"{page.relative_to(top)}: {link}" for page in pages for link in links(page)
            if not leads_somewhere(link, page, top)]


class LinksTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_a_missing_page_or_heading_is_found_and_so_is_a_way_out(self):
        page = self.folder / "page.md"
        page.write_text("# The `first` one\n```\n# code\n```\n## Twice\n## Twice\n"
                        "[a](page.md#the-first-one) [b](#twice-1) `f[0](x)`\n"
                        "[c](gone.md) [d](#code) [e](..)\n")
        self.assertEqual(dead_links([page], self.folder),
                         ["page.md: gone.md", "page.md: #code", "page.md: .."])

    def test_in_the_checkout(self):
        self.assertIn(ROOT / "docs/guide/install.md", pages())
        self.assertEqual(dead_links(pages(), ROOT), [])

    def test_installed(self):
        subprocess.run([os.environ["CMAKE"], "--install", os.environ["POLLAB_BUILD"], "--prefix",
                        self.folder, "--component", "manual"], check=True, capture_output=True)
        installed = list(self.folder.rglob("*.md"))
        self.assertIn(self.folder / "share/doc/pollab/docs/guide/install.md", installed)
        self.assertEqual(dead_links(installed, self.folder), [])

    def test_the_index_lists_every_page(self):
        index = ROOT / "docs/README.md"
        listed = {index.parent / link.partition("#")[0] for link in links(index)}
        self.assertEqual(set(index.parent.rglob("*.md")) - listed, {index})

    def test_the_pages_that_code_and_messages_name_exist(self):
        named = [(path, link) for path in sources() if "fixtures" not in path.parts
                 for link in re.findall(r"(?<![\w/])docs/[\w/.-]+\.(?:md|svg|in)\b(?:#[\w-]+)?",
                                        path.read_text(errors="replace"))]
        self.assertIn((ROOT / "engine/engine.hpp", "docs/extending/architecture.md"), named)
        self.assertEqual([f"{path.relative_to(ROOT)}: {link}" for path, link in named
                          if not leads_somewhere(link, ROOT / "README.md", ROOT)], [])

    def test_the_files_that_pages_name_exist(self):
        in_the_checkout = re.compile(rf"(?:`|^    | )((?:{'|'.join(FOLDERS)})/[\w/.*-]*[\w/*])",
                                     re.MULTILINE)
        named = [(page, path) for page in pages()
                 for path in in_the_checkout.findall(page.read_text())]
        self.assertIn((ROOT / "README.md", "scripts/demo"), named)
        self.assertEqual([f"{page.relative_to(ROOT)}: {path}" for page, path in named
                          if not any(ROOT.glob(path))], [])
