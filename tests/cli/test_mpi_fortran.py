# labels: release-only
"""Fortran's three interfaces, through the programs in tests/mpi."""
from mpi_support import BIN, PROGRAMS, MpiTest, build


class FortranTest(MpiTest):
    def compile(self, name, *arguments, compiler=BIN / "pollab-mpifort"):
        return build(PROGRAMS / name, "-O2", "-J", self.folder, *arguments, compiler=compiler)

    def check(self, program, jobs=((5, "sim"), (2, "shm"))):
        for ranks, backend in jobs:
            with self.subTest(ranks=ranks, backend=backend):
                done = self.execute(ranks, program, backend=backend)
                self.assertEqual((done.stdout, done.stderr), ("passed\n", ""))

    def test_the_header_with_units_and_common_blocks_for_each_rank(self):
        self.check(self.compile("header.f", "-w"))
        for rank in range(5):
            self.assertEqual((self.folder / f"rank{rank}").read_text(), f"{rank}\n")

    def test_the_module(self):
        self.check(self.compile("module.f90"))

    def test_the_module_of_fortran_2008(self):
        self.check(self.compile("modern.f90"))

    def test_a_data_representation_of_the_programs_own(self):
        self.check(self.compile("representation.f90"))

    def test_programs_that_mpich_has_built(self):
        for name in ("header.f", "module.f90"):
            self.check(self.compile(name, "-w", compiler="mpif90.mpich"), jobs=[(2, "shm")])
