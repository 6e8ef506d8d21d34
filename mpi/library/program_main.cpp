// The simulator finds a program's main by name, and build systems drop the flags that ask for it.
// But a linker exports whatever a shared library refers to, so this is enough, even after strip.

namespace pollab::mpi {

[[gnu::weak]] int program_main() asm("main");
[[gnu::used]] int (*const reference_to_main)() = program_main;

}  // namespace pollab::mpi
