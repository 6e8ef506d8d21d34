"""Simulated runs that do not fit in memory. Sanitizers cannot start under a limit on addresses."""
# labels: release-only
import resource

from mpi_support import MpiTest, build
from support import PINGPONG, column, settings

# Rank 1 of three gets the signal with which the kernel ends a process when memory runs out.
KILLED_AT_THREE_RANKS = """\
#include <mpi.h>
#include <signal.h>
int main(int argc, char** argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size == 3 && rank == 1) raise(SIGKILL);
  return MPI_Finalize();
}
"""


def limit_addresses_to_one_gibibyte():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


class OutOfMemory(MpiTest):
    def note_of_middle_point(self, *arguments, **options):
        """Insists that only the second of three points fails, however many run at once."""
        notes = []
        for jobs in (1, 2):
            # The sweep's own estimate is told that there is room, so that the simulator is tried.
            rows = self.rows(*arguments, "--jobs", jobs, "--memory", "1000GiB", status=1, **options)
            self.assertEqual(column(rows, "status"), ["ok", "error", "ok"])
            self.assertEqual(rows[1]["time_us"], "")
            notes.append(rows[1]["note"])
        self.assertEqual(notes[0], notes[1])
        return notes[0]

    def test_ranks_whose_stacks_cannot_fit_are_refused_with_an_estimate(self):
        note = self.note_of_middle_point(self.write(PINGPONG), *settings(ranks=[2, 4096, 4]),
                                         preexec_fn=limit_addresses_to_one_gibibyte)
        self.assertRegex(note, r"4096 simulated ranks need about 4\.\d GiB of virtual memory, "
                               r"and the limit is 1\.0; raise `ulimit -v`")

    def test_a_failed_allocation_ends_only_its_own_point(self):
        note = self.note_of_middle_point(self.write(PINGPONG),
                                         *settings(workload__bytes=[8, 1 << 30, 16]),
                                         preexec_fn=limit_addresses_to_one_gibibyte)
        self.assertIn("ran out of memory in rank 0", note)

    def test_a_killed_simulator_ends_only_its_own_point(self):
        program = build(self.folder / self.write(KILLED_AT_THREE_RANKS, "killed.c"))
        scenario = self.write(f'ranks = [2, 3, 4]\n[workload]\npattern = "program"\n'
                              f'command = "{program}"\n')
        self.assertIn("killed, probably for lack of memory", self.note_of_middle_point(scenario))
