"""MPI_THREAD_MULTIPLE, through tests/mpi/thread_multiple.c."""
from mpi_support import PROGRAMS, MpiTest, build
from support import settings


class ThreadMultipleTest(MpiTest):
    def setUp(self):
        super().setUp()
        self.program = build(PROGRAMS / "thread_multiple.c", "-pthread", "-Wall", "-Wextra",
                             "-Werror")

    def check(self, *arguments, ranks=2, **keys):
        with self.subTest(**keys):
            done = self.execute(ranks, self.program, *arguments, backend="shm",
                                options=settings(**keys))
            self.assertEqual(done.stdout, "passed\n")

    def test_each_way_to_wait(self):
        for wait in ("spin", "yield", "sleep", "block", "spin-then-block"):
            self.check(engine__wait=wait)

    def test_beside_a_progress_thread(self):
        for thread in ("polling", "interrupt"):
            self.check(engine__wait="block", engine__progress_thread=thread)

    def test_a_strategy_hears_what_every_thread_waits_for(self):
        self.check(ranks=3, engine__wait="block", engine__polling="targeted",
                   engine__fast_path="always")

    def test_ranks_at_different_levels_agree_on_communicators(self):
        self.check("first", ranks=3, engine__wait="block")

    def test_a_job_hangs_only_if_all_of_its_threads_wait(self):
        program = build(PROGRAMS / "waiting_threads.c", "-pthread")
        for wait, thread in ("yield", "off"), ("block", "off"), ("block", "interrupt"):
            with self.subTest(wait=wait, thread=thread):
                options = settings(engine__wait=wait, engine__progress_thread=thread,
                                   engine__stall_timeout="200ms")
                self.execute(2, program, "late", backend="shm", options=options)
                done = self.execute(2, program, "hang", backend="shm", options=options, status=1)
                self.assertIn("engine.stall_timeout", done.stderr)
                self.assertIn("tag 77", done.stderr)

    def test_the_simulator_grants_funneled(self):
        self.assertEqual(self.execute(1, self.program).stdout, "funneled\n")
