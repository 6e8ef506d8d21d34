"""The backend device as a launcher of Debian's Open MPI and MPICH, and what its results hold."""
# labels: release-only
import os
import shlex
import shutil
import subprocess

from mpi_support import EXAMPLES, FREE_COMPUTATION, MpiTest, build
from support import ROOT, column, parse_csv, settings

PROGRAMS = ROOT / "tests" / "device"
OVER_UCX = {"OMPI_MCA_pml": "ucx"}
LIBRARIES = {"Open MPI over openib": ("openmpi", {}),
             "Open MPI over UCX": ("openmpi", OVER_UCX),
             "MPICH over UCX": ("mpich", {})}


def program(name, library="openmpi", folder=PROGRAMS):
    return build(folder / f"{name}.c", "-O2", compiler=f"mpicc.{library}")


class DeviceTest(MpiTest):
    def on_device(self, *command, options=(), **checks):
        return self.pollab("exec", "--backend", "device", *FREE_COMPUTATION, *options, "--",
                           *command, **checks)

    def row(self, ranks, *command, options=(), **checks):
        done = self.on_device(*command, options=("-n", ranks, "--format", "csv", *options),
                              **checks)
        return parse_csv(done.stdout)[0], done.stderr

    def whereabouts(self, *command, **others):
        lines = self.on_device(*command, **others).stdout.splitlines()
        return sorted((dict(word.split("=") for word in line.split()) for line in lines),
                      key=lambda place: int(place["rank"]))


class Libraries(DeviceTest):
    def test_each_is_recognised_passes_its_checks_and_repeats_exactly(self):
        for name, (library, env) in LIBRARIES.items():
            with self.subTest(name):
                first, again = (self.row(3, program("checked", library), env=env)
                                for _ in range(2))
                self.assertEqual(first[0]["library"], name)
                self.assertEqual(first[1].count(" ok "), 3)
                self.assertEqual(first, again)

    def test_a_library_behind_a_script_is_recognised(self):
        script = self.write(f'#!/bin/sh\nWORD=r$PMI_RANK {program("whereabouts")}\n', "start")
        os.chmod(self.folder / script, 0o755)
        row, printed = self.row(2, "./start")
        self.assertEqual(row["library"], "Open MPI over openib")
        self.assertRegex(printed, "rank=1 .* word=r1")

    def test_an_abort_names_its_rank_and_gives_its_code(self):
        for library in ("openmpi", "mpich"):
            done = self.on_device("-n", 2, program("whereabouts", library), 7, status=7)
            self.assertIn("rank 1 aborted the job with code 7", done.stderr)


class Ranks(DeviceTest):
    def test_they_see_the_simulated_nodes_and_their_part_of_the_command(self):
        path = program("whereabouts")
        places = self.whereabouts(
            path, ":", "-n", 2, "env", "WORD=client", path,
            options=settings(platform__ranks_per_node=2, platform__placement="cyclic"))
        self.assertEqual(column(places, "node"), ["node0", "node1", "node0"])
        self.assertEqual(column(places, "sharing"), ["2", "1", "2"])
        self.assertEqual(column(places, "part"), ["0", "1", "1"])
        self.assertEqual(column(places, "word"), ["", "client", "client"])

    def test_a_shared_node_is_noted(self):
        _, printed = self.row(2, program("whereabouts"),
                              options=settings(platform__ranks_per_node=2))
        self.assertIn("loop back through its adapter", printed)

    def test_one_can_run_under_gdb(self):
        done = self.on_device("-n", 2, program("whereabouts"), options=settings(
            device__gdb_rank=1,
            device__gdb_command="gdb -batch -ex 'break main' -ex run -ex bt -ex continue"))
        self.assertRegex(done.stdout, "#0 .*main")
        self.assertEqual(done.stdout.count(" size=2 "), 2)


class Results(DeviceTest):
    def study(self, variants):
        shutil.copy(program("peers", folder=EXAMPLES), self.folder)
        return self.write('ranks = 2\nplatform.compute_scale = 0\nworkload.pattern = "program"\n'
                          'workload.command = "./peers"\n' + variants)

    def test_a_variants_environment_decides_what_the_device_sees(self):
        done = self.pollab("run", self.study("""
            [[variant]]
            name = "rings"
            engine.polling = "targeted"
            [[variant]]
            name = "sends"
            workload.environment = ["OMPI_MCA_btl_openib_use_eager_rdma=0"]
            """), "--backend", "device", "--format", "csv")
        rings, sends = parse_csv(done.stdout)
        # Only rank 0 marks a region, in which it sends 500 messages.
        self.assertEqual(rings["write_packets"], "500")
        self.assertEqual(sends["write_packets"], "0")
        self.assertGreaterEqual(int(sends["send_packets"]), 500)
        self.assertGreater(float(sends["time_us"]), float(rings["time_us"]))
        self.assertGreater(float(rings["pinned_mib_per_rank"]), 0)
        for unseen in ("messages", "ring_probes", "bandwidth_mb_s", "likely_low_us"):
            self.assertEqual(rings[unseen], "")
        self.assertIn("engine.polling has no effect unless device.library=pollab", done.stderr)

    def test_blind_runs_are_not_called_equal(self):
        done = self.pollab("compare", self.study("""
            [[variant]]
            name = "few"
            workload.environment = ["OMPI_MCA_btl_openib_max_eager_rdma=16"]
            [[variant]]
            name = "many"
            workload.environment = ["OMPI_MCA_btl_openib_max_eager_rdma=256"]
            """), "--backend", "device", "--out", "out")
        self.assertIn("blind to polling", done.stderr)
        self.assertNotIn("no clear difference", done.stdout)
        self.pollab("report", "out")
        self.assertIn("blind to polling", (self.folder / "out/report.html").read_text())

    def build_tool(self, prefix, blocks):
        """A profiling library, which stands for a build of MPI."""
        flags = shlex.split(self.pollab("device-flags").stdout)
        (self.folder / prefix / "lib").mkdir(parents=True)
        subprocess.run(["mpicc.openmpi", "-O2", *flags, "-shared", "-fPIC", f"-DBLOCKS={blocks}",
                        PROGRAMS / "slow_send.c", "-o", self.folder / prefix / "lib/libslow.so"],
                       check=True)

    def test_another_build_is_loaded_counted_and_told_by_its_checksum(self):
        self.build_tool("parent", 1000)
        self.build_tool("patch", 3000)
        study = self.study("""
            [[variant]]
            name = "parent"
            device.library = "parent"
            [[variant]]
            name = "patch"
            device.library = "patch"
            """)
        subprocess.run(["mpicc.openmpi", EXAMPLES / "peers.c", "-Lparent/lib", "-lslow", "-o",
                        "peers"], cwd=self.folder, check=True)
        parent, patch = self.rows(study, "--backend", "device",
                                  *settings(platform__basic_block_cost="1ns"))
        self.assertEqual(column([parent, patch], "blind_to_polling"), ["false", "false"])
        self.assertNotEqual(parent["library_checksum"], patch["library_checksum"])
        # Each of 1,000 messages waits for 2,000 more blocks.
        self.assertAlmostEqual(float(patch["time_us"]) - float(parent["time_us"]), 2000, delta=40)

    def test_a_program_with_the_flags_runs_outside_pollab(self):
        flags = shlex.split(self.pollab("device-flags").stdout)
        subprocess.run(["cc", *flags, self.write("int main(void) { return 5; }\n", "a.c")],
                       cwd=self.folder, check=True)
        self.assertEqual(subprocess.run([self.folder / "a.out"]).returncode, 5)


class Refusals(DeviceTest):
    def refused(self, command, options, *phrases):
        self.assert_refused(["exec", "--backend", "device", *options, "--", *command], *phrases)

    def test_counts_of_ranks_must_add_up(self):
        self.refused(["true", ":", "true"], ["-n", 3], "3 ranks", "add up")
        self.refused(["-n", 2, "true", ":", "-n", 2, "true"], ["-n", 3], "add up")
        self.refused(["true", ":"], [], "names no program")
        self.refused(["true", ":", "-n", "x", "true"], [], "not a number of ranks")

    def test_a_library_that_is_missing_or_not_loaded(self):
        command = ["-n", 2, program("whereabouts")]
        self.refused(command, settings(device__library="nowhere"), "device.library", "nowhere")
        self.write("", "other/lib/libmpi.so")
        self.refused(command, settings(device__library="other"), "and not the build in")

    def test_a_rank_that_is_not_there_cannot_be_debugged(self):
        self.refused(["-n", 2, "true"], settings(device__gdb_rank=2), "device.gdb_rank")
