"""MPI 4's forms with large counts, which binaries that were built for it call."""
import re

from mpi_support import PROGRAMS, MpiTest, build
from support import ROOT

TABLE = (ROOT / "mpi" / "include" / "mpi_functions.h").read_text()
# The programs that test MPI 3.1, and between them call every function that has a large form.
SUITES = ("point_to_point", "requests", "datatypes", "introspection", "collectives", "topologies",
          "files", "windows", "one_sided")


def called_by(*names):
    code = "".join((PROGRAMS / f"{name}.c").read_text() for name in names)
    return set(re.findall(r"\bMPI_(\w+)\(", code))


class LargeCountTest(MpiTest):
    def check(self, name, ranks, *flags):
        with self.subTest(name):
            done = self.execute(ranks, build(PROGRAMS / f"{name}.c", *flags))
            self.assertEqual(done.stdout, "passed\n")

    def test_lists_results_and_counts_that_do_not_fit(self):
        self.check("large_counts", 3, "-Wall", "-Werror")

    def test_the_other_forms_can_stand_in_for_those_of_mpi_3(self):
        large = set(re.findall(r"POLLAB_LARGE\((\w+)", TABLE))
        others = {name.removesuffix("_c") for name in large - called_by("large_counts")}
        self.assertGreater(len(others), 80)
        self.assertEqual(others - called_by(*SUITES), set())
        renames = "".join(f"#define MPI_{name} MPI_{name}_c\n" for name in sorted(others))
        header = self.write(f'#include "{PROGRAMS}/large_counts.h"\n{renames}', "renames.h")
        for name in SUITES:
            self.check(name, 3, "-include", self.folder / header)
