# labels: release-only
"""Each usual way to build an MPI program, and to start one that was built against MPICH."""
import os
import re
import shlex
import subprocess

from mpi_support import BACKENDS, BIN, PROGRAMS, MpiTest, build

MPICC = BIN / "pollab-mpicc"
PACKAGES = {"PKG_CONFIG_PATH": str(BIN.parent / "lib" / "pollab" / "pkgconfig")}

MAIN = """\
    #include <stdio.h>
    int sum_ranks(int* own);
    static int global;
    static _Thread_local int local = 10, *to_global = &global;
    int main(void) {
      const int sum = sum_ranks(to_global);
      local += global;
      sum_ranks(0);
      return printf("%d %d %d\\n", global, local, sum) < 0;
    }"""

SOLVER = """\
    #include <mpi.h>
    int sum_ranks(int* own) {
      int sum = 0;
      if (!own) return MPI_Barrier(MPI_COMM_WORLD), MPI_Finalize();
      MPI_Init(0, 0), MPI_Comm_rank(MPI_COMM_WORLD, own);
      MPI_Allreduce(own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
      return sum;
    }"""


class BuildTest(MpiTest):
    def setUp(self):
        super().setUp()
        self.write(MAIN, "main.c")
        self.write(SOLVER, "solver.c")

    def shell(self, *command, **environment):
        done = subprocess.run(list(map(str, command)), cwd=self.folder, text=True,
                              capture_output=True, env={**os.environ, **environment})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def assert_runs(self, *command, backends=BACKENDS):
        for backend in backends:
            with self.subTest(command=command, backend=backend):
                done = self.execute(3, *command, backend=backend)
                self.assertEqual(sorted(done.stdout.splitlines()), ["0 10 3", "1 11 3", "2 12 3"])


class WrapperTest(BuildTest):
    def test_main_may_be_in_an_archive(self):
        self.shell(MPICC, "-c", "main.c", "solver.c")
        self.shell("ar", "rcs", "libapp.a", "main.o", "solver.o")
        self.shell(MPICC, "libapp.a", "-o", "app")
        self.shell(MPICC, "-L.", "-lapp")
        self.assert_runs("./app")
        self.assert_runs("./a.out")

    def test_the_flags_that_it_or_pkg_config_shows_are_enough_even_after_strip(self):
        def words(*command):
            return shlex.split(self.shell(*command, **PACKAGES))
        sources = ["main.c", "solver.c", "-s", "-o", "app"]
        for command in (words(MPICC, "-show", *sources),
                        ["cc", *words(MPICC, "-showme:compile"), *sources,
                         *words(MPICC, "--showme:link")],
                        ["cc", *sources, *words("pkg-config", "--cflags", "--libs", "mpich")]):
            self.shell(*command)
            self.assert_runs("./app")

    def test_an_executable_with_too_many_thread_locals_to_copy_is_refused(self):
        self.write("_Thread_local char large[1 << 20];", "large.c")
        self.shell(MPICC, "-pie", "main.c", "solver.c", "large.c")
        self.assert_refused(["exec", "-n", 2, "--", "./a.out"], "thread-local", "pollab-mpicc")

    def test_relocations_may_be_packed(self):
        self.write(f"static int one, *many[200] = {{{'&one, ' * 200}}};\n"
                   "__attribute__((constructor)) static void check(void) {\n"
                   "  for (int i = 0; i < 200; i++) if (many[i] != &one) __builtin_trap(); }",
                   "table.c")
        self.shell(MPICC, "main.c", "solver.c", "table.c", "-Wl,-z,pack-relative-relocs")
        self.assert_runs("./a.out")

    def test_a_header_is_precompiled(self):
        self.write("#include <mpi.h>", "all.h")
        self.shell(MPICC, "-x", "c-header", "all.h", "-o", "named.gch")
        self.shell(MPICC, "all.h")
        self.assertEqual(len(list(self.folder.glob("*.gch"))), 2)
        self.shell(MPICC, "-include", "all.h", "-x", "c", "main.c", "solver.c")
        self.assert_runs("./a.out")

    def test_a_flag_that_cannot_work_is_named(self):
        self.shell(MPICC, "-no-pie", "main.c", "solver.c")
        self.assert_refused(["exec", "-n", 2, "--", "./a.out"], "-no-pie", "without that flag")
        done = subprocess.run([MPICC, "-static", "main.c", "solver.c"], cwd=self.folder, text=True,
                              capture_output=True)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("link without -static", done.stderr)

    def test_a_missing_function_fails_the_link_by_name(self):
        source = self.write("int MPI_Buffer_flush(); int main() { MPI_Buffer_flush(); }", "new.c")
        done = subprocess.run([MPICC, source], cwd=self.folder, text=True, capture_output=True)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("MPI_Buffer_flush", done.stderr)


class BuildSystemTest(BuildTest):
    def cmake(self, languages, text, *options, **environment):
        self.write(f"cmake_minimum_required(VERSION 3.18)\nproject(app {languages})\n"
                   f"find_package(MPI 3 REQUIRED)\n{text}", "CMakeLists.txt")
        self.shell("cmake", "-G", "Ninja", "-B", "b", *options, **environment)
        self.shell("cmake", "--build", "b")

    def test_cmake_hands_over_a_target_or_variables(self):
        self.cmake("C CXX", f"""
            add_executable(target main.c solver.c)
            target_link_libraries(target MPI::MPI_C)
            add_executable(variables main.c solver.c)
            target_include_directories(variables PRIVATE ${{MPI_C_INCLUDE_DIRS}})
            target_link_libraries(variables ${{MPI_C_LIBRARIES}})
            add_library(solver SHARED solver.c)
            target_link_libraries(solver PRIVATE MPI::MPI_C)
            add_executable(through_library main.c)
            target_link_libraries(through_library solver)
            find_package(PkgConfig REQUIRED)
            pkg_check_modules(PACKAGE REQUIRED IMPORTED_TARGET mpi-c)
            add_executable(package main.c solver.c)
            target_link_libraries(package PkgConfig::PACKAGE)
            set(CMAKE_CXX_STANDARD 17)
            add_executable(statics "{PROGRAMS}/statics.cpp")
            target_link_libraries(statics MPI::MPI_CXX)
            """, f"-DMPI_C_COMPILER={MPICC}", f"-DMPI_CXX_COMPILER={BIN}/pollab-mpicxx", **PACKAGES)
        for name in ("target", "variables", "through_library", "package"):
            self.assert_runs(f"b/{name}")
        for backend in BACKENDS:
            self.assertIn("made e1 2 3 4 t1", self.execute(2, "b/statics", backend=backend).stdout)

    def test_cmake_takes_the_wrapper_as_its_compiler(self):
        self.cmake("C", """
            add_library(solver SHARED solver.c)
            add_executable(app main.c)
            target_link_libraries(app solver MPI::MPI_C)
            """, f"-DCMAKE_C_COMPILER={MPICC}")
        self.assert_runs("b/app")

    def test_meson_asks_pkg_config_or_the_wrapper_or_compiles_with_it(self):
        for folder, dependency, environment in [
                ("package", "dependency('mpi')", PACKAGES),
                ("tool", "dependency('mpi', method: 'config-tool')", {"MPICC": str(MPICC)}),
                ("compiler", "[]", {"CC": str(MPICC)})]:
            self.write("project('app', 'c')\n"
                       f"executable('app', 'main.c', 'solver.c', dependencies: {dependency})\n",
                       "meson.build")
            self.shell("meson", "setup", folder, **environment)
            self.shell("ninja", "-C", folder)
            self.assert_runs(f"{folder}/app")

    def test_autotools_link_through_libtool(self):
        self.write("""\
            AC_INIT([app], [1])
            AM_INIT_AUTOMAKE([foreign no-dependencies])
            LT_INIT([disable-static])
            AC_CHECK_FUNC([MPI_Init], [], [AC_MSG_ERROR([no MPI])])
            AC_CHECK_FUNC([MPI_Nonsense], [AC_MSG_ERROR([anything links])])
            AC_CONFIG_FILES([Makefile])
            AC_OUTPUT
            """, "configure.ac")
        self.write("""\
            lib_LTLIBRARIES = libsolver.la
            libsolver_la_SOURCES = solver.c
            bin_PROGRAMS = app
            app_SOURCES = main.c
            app_LDADD = libsolver.la
            """, "Makefile.am")
        self.shell("autoreconf", "--install")
        self.shell("./configure", f"CC={MPICC}", f"--prefix={self.folder}/installed")
        self.shell("make", "install")
        self.assert_runs("installed/bin/app")
        # Until it is installed, app is a script of libtool's.
        self.assert_runs("./app", backends=["shm"])
        self.assert_refused(["exec", "-n", 3, "--", "./app"], "libtool --mode=execute pollab exec")
        self.assertIn("2 12 3", self.shell("./libtool", "--mode=execute", BIN / "pollab", "exec",
                                           "-n", 3, "--", "./app"))


class PrebuiltTest(BuildTest):
    def setUp(self):
        super().setUp()
        self.mpich = re.search(r"-L(\S+)", self.shell("mpicc.mpich", "-show"))[1]
        self.rpath = f"-Wl,--disable-new-dtags,-rpath,{self.mpich}"

    def test_an_rpath_does_not_bring_mpich_back(self):
        self.shell("mpicc.mpich", "main.c", "solver.c", self.rpath, "-o", "app")
        self.assert_runs("./app", backends=["shm"])
        self.assert_runs("sh", "-c", "./app; exit", backends=["shm"])

    def test_nor_does_dlopen(self):
        self.shell("mpicc.mpich", "-shared", "-fPIC", "main.c", "solver.c", self.rpath, "-o",
                   "a.so")
        for first in ("", f"ctypes.CDLL('{self.mpich}/libmpich.so.12', ctypes.RTLD_GLOBAL);"):
            script = f"import ctypes; {first} ctypes.CDLL('./a.so').main()"
            self.assert_runs("python3", "-c", script, backends=["shm"])

    def test_a_cxx_program_runs_as_it_is(self):
        program = build(PROGRAMS / "statics.cpp", compiler="mpicxx.mpich")
        self.assertIn("made e1", self.execute(2, program, backend="shm").stdout)

    def test_the_simulator_refuses_mpich_behind_a_library(self):
        self.shell("mpicc.mpich", "-shared", "-fPIC", "solver.c", "-o", "libsolver.so")
        self.shell("cc", "-rdynamic", "main.c", "-L.", "-lsolver", "-Wl,-rpath,$ORIGIN")
        self.assert_refused(["exec", "-n", 2, "--", "./a.out"], "libmpich", "pollab-mpicc")
