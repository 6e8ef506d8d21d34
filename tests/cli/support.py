"""What the command-line tests share. The program under test is $POLLAB."""
import csv
import io
import os
import pathlib
import subprocess
import tempfile
import textwrap
import unittest

POLLAB = os.path.abspath(os.environ["POLLAB"])
ROOT = pathlib.Path(__file__).resolve().parents[2]
SCENARIOS = ROOT / "scenarios"
PLUGIN = pathlib.Path(POLLAB).parents[1] / "tests/lib/librenamed_strategy.so"

PINGPONG = """\
ranks = 2
[workload]
pattern = "pingpong"
iterations = 20
"""

TWO_VARIANTS = """\
[[variant]]
name = "send-recv"
engine.fast_path = "off"
[[variant]]
name = "full"
engine.fast_path = "always"
"""


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def column(rows, name):
    return [row[name] for row in rows]


def contents(folder):
    """The bytes of every file under the folder, by its relative path."""
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def settings(**keys):
    """--set options, with two underscores for each dot."""
    return [word for key, value in keys.items()
            for word in ("--set", f"{key.replace('__', '.')}={value}")]


class CliTest(unittest.TestCase):
    """Each test works in a folder of its own, self.folder."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def write(self, content, name="study.toml"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes)
                         else textwrap.dedent(content).encode())
        return name

    def pollab(self, *arguments, status=0, env=None, **options):
        """Runs the program, and insists on its exit status."""
        clean = {name: value for name, value in os.environ.items() if not name.startswith("MV2_")}
        done = subprocess.run([POLLAB, *map(str, arguments)], cwd=self.folder, text=True,
                              capture_output=True, env={**clean, **(env or {})}, timeout=600,
                              **options)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def rows(self, *arguments, command="run", **options):
        return parse_csv(self.pollab(command, *arguments, "--format", "csv", **options).stdout)

    def assert_refused(self, arguments, *phrases, **options):
        """Exit status 2, no results, and each phrase in the message."""
        done = self.pollab(*arguments, status=2, **options)
        self.assertEqual(done.stdout, "")
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)
