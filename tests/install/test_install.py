"""Installs the build in $POLLAB_BUILD both ways, and uses the result outside the checkout."""
import csv
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest

BUILD = pathlib.Path(os.environ["POLLAB_BUILD"])
HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SCRATCH = tempfile.TemporaryDirectory()
WORK = pathlib.Path(SCRATCH.name)
PREFIX = WORK / "moved prefix"
POLLAB = PREFIX / "bin/pollab"


def run(*command):
    done = subprocess.run(list(map(str, command)), cwd=WORK, text=True, capture_output=True)
    if done.returncode != 0:
        raise AssertionError(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def headline(program, scenarios):
    return run(program, "compare", scenarios / "polling-scaling.toml", "--set", "ranks=[2,128]",
               "--format", "csv")


def build_example(name):
    shutil.copytree(PREFIX / "share/pollab/examples" / name, WORK / name, dirs_exist_ok=True)
    run("cmake", "-S", name, "-B", f"{name}/build", f"-DCMAKE_PREFIX_PATH={PREFIX}",
        "-DCMAKE_CXX_FLAGS=-Wall -Werror")
    run("cmake", "--build", f"{name}/build")
    return WORK / name / "build"


def setUpModule():
    unittest.addModuleCleanup(SCRATCH.cleanup)
    run("cmake", "--install", BUILD, "--prefix", WORK / "prefix")
    (WORK / "prefix").rename(PREFIX)


class InstalledTreeTest(unittest.TestCase):
    def assert_usable(self, prefix):
        self.assertEqual(headline(prefix / "bin/pollab", prefix / "share/pollab/scenarios"),
                         headline(BUILD / "bin/pollab", ROOT / "scenarios"))
        run(prefix / "bin/pollab-mpicc", HERE / "ring.c", "-o", "counter")
        self.assertIn("counted 5 ranks", run(prefix / "bin/pollab", "exec", "-n", 5, "--",
                                             "./counter"))
        self.assertTrue((prefix / "share/pollab/profiles/edr.toml").is_file())

    def test_a_moved_installation_gives_the_checkouts_results(self):
        self.assert_usable(PREFIX)

    def test_so_does_the_debian_package(self):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "package")
        [package] = (WORK / "package").glob("pollab_*.deb")
        self.assertIn("libsimgrid", run("dpkg-deb", "--field", package, "Depends"))
        run("dpkg-deb", "--extract", package, "root")
        self.assert_usable(WORK / "root/usr")

    def test_no_installed_script_or_link_points_into_the_checkout(self):
        for path in PREFIX.rglob("*"):
            with self.subTest(path):
                self.assertTrue(path.resolve().is_relative_to(PREFIX.resolve()))
                if path.suffix == ".cmake" or path.name.startswith("pollab-mpi"):
                    self.assertNotIn(f"{ROOT}/", path.read_text())

    def test_the_manual_page_has_every_command(self):
        page = (PREFIX / "share/man/man1/pollab.1").read_text()
        listing = run(POLLAB, "--help").partition("Subcommands:")[2]
        commands = re.findall(r"^  (\w+)", listing, re.MULTILINE)
        self.assertIn("check", commands)
        for command in commands:
            self.assertRegex(page, rf'\.TP\n\.BI? "?{command}\b')

    def test_another_project_embeds_the_engine_alone(self):
        program = build_example("embed") / "embed"
        self.assertEqual(run(program), "rank 1 received 5 bytes\nrank 1 received 100000 bytes\n")
        self.assertNotRegex(run("ldd", program), "simgrid|ibverbs")


class WithOwnStrategy(unittest.TestCase):
    """Follows docs/extending/own-strategy.md."""

    @classmethod
    def setUpClass(cls):
        cls.plugin = ["--plugin", build_example("strategy") / "libneighbours.so"]
        run(PREFIX / "bin/pollab-mpicc", HERE / "ring.c", "-o", "ring")

    def assert_compare_and_exec_work(self, backend, *launcher):
        options = ["--backend", backend, *self.plugin]
        lines = ([POLLAB, "compare", "strategy/neighbours.toml", *options, "--format", "csv",
                  "--set", "ranks=2", "--set", "workload.iterations=10", "--set", "repetitions=1"],
                 [POLLAB, "exec", "-n", 4, *options, "--set", "engine.polling=neighbours",
                  "--set", "engine.reach=1", "--set", "engine.fast_path=always", "--", "./ring"])
        script = " && ".join(shlex.join(map(str, line)) for line in lines)
        output = run(*launcher, "sh", "-c", script)
        self.assertRegex(output, r"(?m)^neighbours,.*\bok\b")
        self.assertIn("counted 4 ranks", output)


class OwnStrategyTest(WithOwnStrategy):
    def test_check(self):
        report = run(POLLAB, "check", *self.plugin, "--set", "engine.polling=neighbours")
        self.assertIn("neighbours passed 1000 programs", report)

    def test_its_key_can_be_swept(self):
        table = run(POLLAB, "run", "strategy/neighbours.toml", *self.plugin, "--format", "csv",
                    "--variant", "neighbours", "--set", "ranks=64", "--set", "engine.reach=[0,8]")
        probes = {row["engine.reach"]: float(row["ring_probes"])
                  for row in csv.DictReader(table.splitlines())}
        self.assertGreater(probes["8"], 10 * probes["0"])

    def test_compare_and_exec_on_sim(self):
        self.assert_compare_and_exec_work("sim")

    def test_compare_and_exec_on_shm(self):
        self.assert_compare_and_exec_work("shm")


class OwnStrategyInGuestTest(WithOwnStrategy):
    def test_compare_and_exec_on_soft_roce(self):
        self.assert_compare_and_exec_work("verbs", ROOT / "scripts/run-in-guest")
