# labels: release-only
"""The table of MPI's functions, against the library, the manual, the tests and MPICH."""
import re
import subprocess
import sys

from mpi_support import BIN, PROGRAMS, MpiTest, build
from support import ROOT

sys.path.append(str(ROOT / "mpi" / "table"))
import manual  # noqa: E402
import table  # noqa: E402

LIBRARY = BIN.parent / "lib" / "pollab" / "libmpi.so.12"

CALLS_EACH_BY_NAME = r"""
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  void* library = dlopen("libmpi.so.12", RTLD_NOW);
  for (int i = 1; i < argc; i++) printf("%d\n", ((int (*)(void))dlsym(library, argv[i]))());
  return MPI_Finalize();
}
"""


def output_of(*command):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def symbols_of(file, which="--defined-only"):
    return set(re.findall(r" (\w*MPI\w+)$", output_of("nm", "-D", which, file), re.MULTILINE))


class TableTest(MpiTest):
    def test_the_library_has_each_function_and_its_twin(self):
        exported = symbols_of(LIBRARY)
        listed = {function.symbol for function in table.functions()}
        self.assertEqual(listed - exported, set())
        self.assertEqual({name[1:] for name in exported if name.startswith("PMPI_")},
                         {name for name in listed if name.startswith("MPI_")})

    def test_the_library_exports_what_mpich_does(self):
        mpich = output_of("mpicc.mpich", "-print-file-name=libmpich.so").splitlines()[0]
        # Those strings describe MPICH's own build.
        wanted = {name for name in symbols_of(mpich) if not name.startswith("MPII_Version")}
        self.assertGreater(len(wanted), 1000)
        self.assertEqual(wanted - symbols_of(LIBRARY), set())

    def test_the_manual_is_up_to_date(self):
        self.assertEqual((ROOT / "docs/reference/mpi-functions.md").read_text(), manual.page())

    def test_every_supported_function_is_called_by_a_test_program(self):
        code = "".join(source.read_text() for source in PROGRAMS.iterdir()
                       if source.suffix in (".c", ".h", ".cpp") and source.name != "recorded.c")
        called = set(re.findall(r"\b(MPI_\w+)\(", re.sub(r"//.*|/\*[\s\S]*?\*/", "", code)))
        # test_mpi_large_counts.py answers for the undeclared ones.
        supported = {function.symbol for function in table.functions()
                     if function.is_supported and function.result}
        self.assertGreater(len(supported), 300)
        self.assertEqual(supported - called, set())

    def test_every_other_function_fails_as_unsupported(self):
        names = [function.symbol for function in table.functions() if not function.is_supported]
        program = build(self.folder / self.write(CALLS_EACH_BY_NAME, "each.c"))
        code = table.constants()["MPI_ERR_UNSUPPORTED_OPERATION"].value
        self.assertEqual(self.execute(1, program, *names, backend="shm").stdout,
                         f"{code}\n" * len(names))

    def test_the_header_is_c89_and_cxx98(self):
        for compiler, language, standard in [("cc", "c", "c89"), ("c++", "c++", "c++98")]:
            output_of(compiler, "-x", language, f"-std={standard}", "-pedantic-errors", "-Wall",
                      "-Werror", "-fsyntax-only", table.INCLUDE / "mpi.h")
