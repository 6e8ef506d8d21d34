# labels: release-only
"""Programs that replace operator new or malloc, as a sanitizer does too."""
from mpi_support import BACKENDS, PROGRAMS, MpiTest, build


class AllocatorTest(MpiTest):
    def test_the_c_and_cxx_libraries_call_each_ranks_own_allocator(self):
        for flags in (["-DREPLACE_NEW"], ["-DREPLACE_NEW", "-O2", "-pie"], ["-DREPLACE_MALLOC"],
                      ["-DWRAP_MALLOC"]):
            program = build(PROGRAMS / "allocators.cpp", *flags)
            for backend in BACKENDS:
                with self.subTest(flags=flags, backend=backend):
                    self.assertEqual(self.execute(3, program, backend=backend).stdout, "passed\n")
