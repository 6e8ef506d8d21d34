"""What the tests of MPI programs share."""
import functools
import pathlib
import subprocess
import tempfile

from support import POLLAB, ROOT, CliTest, parse_csv

BIN = pathlib.Path(POLLAB).parent
PROGRAMS = ROOT / "tests" / "mpi"
EXAMPLES = ROOT / "examples" / "mpi"
FREE_COMPUTATION = ("--set", "platform.compute_scale=0")
BACKENDS = ("sim", "shm")

_built = tempfile.TemporaryDirectory()


@functools.cache
def build(source, *arguments, compiler=None):
    """Compiles a program once for all the tests of a file, and returns its path."""
    compiler = compiler or BIN / ("pollab-mpicxx" if source.suffix == ".cpp" else "pollab-mpicc")
    program = pathlib.Path(tempfile.mkdtemp(dir=_built.name)) / source.stem
    subprocess.run([compiler, source, *arguments, "-o", program], check=True)
    return program


class MpiTest(CliTest):
    def execute(self, ranks, *command, backend="sim", options=(), **checks):
        return self.pollab("exec", "-n", ranks, "--backend", backend, *options, "--", *command,
                           **checks)

    def behave(self, ranks, *arguments, **options):
        return self.execute(ranks, build(PROGRAMS / "behaviours.c"), *arguments, **options)

    def rows_of(self, ranks, *command, options=(), **others):
        return parse_csv(self.execute(ranks, *command, options=("--format", "csv", *options),
                                      **others).stdout)
