"""Real processes in simulated time: clocks, threads, idle loops, hangs and crashes."""
# labels: release-only
import os
import pathlib
import re
import signal
import subprocess
import tempfile
import time

from support import POLLAB, ROOT, CliTest, settings

FREE = settings(platform__compute_scale=0)


def is_running(process_id):
    try:
        return pathlib.Path(f"/proc/{process_id}/stat").read_text().split()[2] != "Z"
    except FileNotFoundError:
        return False


class DeviceTimeTest(CliTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.programs = pathlib.Path(folder.name)
        for name in ("lives", "checked"):
            subprocess.run(["mpicc.openmpi", "-O1", ROOT / f"tests/device/{name}.c", "-o",
                            cls.programs / name], check=True)
        subprocess.run(["cc", "-O1", ROOT / "tests/device/counted_loops.c", "-libverbs", "-o",
                        cls.programs / "counted_loops"], check=True)

    def on_device(self, ranks, program, *words, options=FREE, **keys):
        return self.pollab("exec", "-n", ranks, "--backend", "device", *options, "--",
                           self.programs / program, *words, **keys)

    def test_skipped_polling_agrees_with_literal_also_while_connecting(self):
        def times(literal):
            options = FREE + settings(platform__literal_polling=literal)
            output = self.on_device(4, "checked", options=options).stdout
            return [float(one) for one in re.findall(r"ok (\S+) us", output)]

        skipped, literal = times("false"), times("true")
        self.assertEqual(len(literal), 3)
        # Some steps connect, which waits for Open MPI's timer.
        self.assertGreater(max(literal), 5000)
        for one, reference in zip(skipped, literal):
            self.assertAlmostEqual(one / reference, 1, delta=0.01)

    def test_a_loop_in_the_application_is_never_skipped(self):
        literal = FREE + settings(platform__literal_polling="true")
        skipped, reference = (float(self.on_device(1, "lives", "probes", options=options)
                                    .stdout.split()[1]) for options in (FREE, literal))
        self.assertAlmostEqual(skipped / reference, 1, delta=0.001)

    def test_a_skipped_loop_that_ends_by_its_own_count_is_named(self):
        self.assertNotIn("own count", self.on_device(1, "counted_loops", 4000).stderr)
        self.assertIn("set platform.literal_polling",
                      self.on_device(1, "counted_loops", 5000).stderr)

    def test_clocks_threads_and_signals_go_by_simulated_time(self):
        done = self.on_device(1, "lives", "sleeps", "threads", "alarms", "children")
        self.assertEqual(done.stdout.splitlines(),
                         ["slept 120.000 120 120.000 0.000", "threads 3.000 8.000 1 1",
                          "alarm 2.000 1 1", "child node0 7 127.0.0.1"])

    def test_computation_is_measured_unless_it_is_free(self):
        free, measured = (float(self.on_device(1, "lives", "computes", options=options)
                                .stdout.split()[1]) for options in (FREE, []))
        self.assertLess(free, 1e-7)
        self.assertGreater(measured, 1e-3)

    def test_computation_before_a_spin_is_neither_lost_nor_taken_for_one(self):
        done = self.on_device(1, "lives", "counts", options=[])
        self.assertGreater(float(done.stdout.split()[1]), 0.02)

    def test_long_writes_and_locks_let_the_others_run(self):
        done = self.on_device(2, "lives", "locks", "floods", env={"TMPDIR": "/dev/shm"})
        self.assertEqual(sorted(done.stdout.splitlines()),
                         ["locked 0.01 1", "locked 0.02 1"] + 2 * ["moved 1048576 1048576"])

    def test_work_between_polls_is_no_hang_but_a_lone_rank_s_naps_are(self):
        options = settings(engine__stall_timeout="40 ms")
        self.on_device(2, "lives", "overlaps", options=options)
        self.assertIn("engine.stall_timeout",
                      self.on_device(2, "lives", "tests", options=options, status=1).stderr)

    def test_a_hang_in_a_loop_of_probes_names_the_call(self):
        options = FREE + settings(engine__stall_timeout="15 ms", platform__library_cost="5 us")
        self.assertRegex(self.on_device(2, "lives", "tests", options=options, status=1).stderr,
                         r"waiting in\n    P?MPI_Iprobe .*\n    tests ")

    def test_polls_have_no_limit_if_literal_tests_is_zero(self):
        options = FREE + settings(engine__stall_timeout="150 ms", platform__literal_tests=0)
        report = self.on_device(2, "lives", "hangs", options=options, status=1).stderr
        self.assertIn("engine.stall_timeout", report)
        self.assertNotIn("literal_tests", report)

    def test_a_timer_of_the_host_is_waited_for_and_named(self):
        self.assertIn("timerfd_settime, which goes by", self.on_device(1, "lives", "ticks").stderr)

    def test_a_job_under_nohup_outlives_its_terminal(self):
        done = subprocess.run(["nohup", POLLAB, "exec", "-n", "2", "--backend", "device", "--",
                               "sh", "-c", "kill -HUP 0; sleep 0.05"],
                              capture_output=True, start_new_session=True)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_library_pays_for_its_copies(self):
        options = FREE + settings(platform__copy_bandwidth=1)
        seconds = float(self.on_device(1, "lives", "copies", options=options).stdout.split()[1])
        self.assertAlmostEqual(seconds / 2**20 * 1e9, 1, delta=0.01)

    def test_a_rank_that_forgets_to_finalize_is_named(self):
        self.assertIn("rank 0 exited without MPI_Finalize",
                      self.on_device(1, "lives", "leaves").stderr)

    def test_a_script_before_the_program_is_on_the_rank_s_node(self):
        script = f"hostname; {self.programs / 'lives'} sleeps | cat"
        done = self.pollab("exec", "-n", 2, "--backend", "device", *FREE, "--", "sh", "-c", script)
        self.assertEqual(sorted(done.stdout.splitlines()),
                         ["node0", "node1"] + 2 * ["slept 120.000 120 120.000 0.000"])

    def test_a_hang_shows_where_each_rank_waits(self):
        report = self.on_device(3, "lives", "hangs", status=1).stderr
        self.assertIn("engine.stall_timeout", report)
        self.assertRegex(report, r"ranks 0-2: waiting in\n(.*\n)*    P?MPI_Recv .*\n    hangs ")

    def test_a_crash_names_its_rank_and_leaves_nothing(self):
        done = self.on_device(3, "lives", "crashes", status=128 + signal.SIGSEGV,
                              env={"TMPDIR": str(self.folder)})
        self.assertIn("rank 1 crashed with signal 11", done.stderr)
        self.assertFalse(is_running(int(re.search(r"child (\d+)", done.stdout)[1])))
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertFalse(os.path.exists("/dev/shm/left-by-a-crash"))

    def test_killing_pollab_leaves_nothing(self):
        command = [POLLAB, "exec", "-n", "2", "--backend", "device", "--", "sh", "-c",
                   "sleep 1000 & echo $!; wait"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True,
                              env={**os.environ, "TMPDIR": str(self.folder)}) as job:
            sleeper = int(job.stdout.readline())
            job.kill()
        for _ in range(3000):
            if not list(self.folder.iterdir()):
                break
            time.sleep(0.01)
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertFalse(is_running(sleeper))
