/* Names the dynamic loader, which lets a shared object start as a program. */
__attribute__((used, section(".interp"))) static const char interpreter[] = POLLAB_INTERPRETER;
