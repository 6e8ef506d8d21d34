/* For LD_AUDIT: answers the dynamic loader's every request for MPICH's library with pollab's.
 *
 * LD_LIBRARY_PATH is not enough. The loader searches a DT_RPATH before it, and does not search at
 * all for a dlopen that gives a path. */
#define _GNU_SOURCE
#include <link.h>
#include <stdlib.h>
#include <string.h>

static int starts_with(const char* text, const char* start) {
  return strncmp(text, start, strlen(start)) == 0;
}

unsigned la_version(unsigned loaders_version) {
  return loaders_version < LAV_CURRENT ? loaders_version : LAV_CURRENT;
}

char* la_objsearch(const char* name, uintptr_t* requester, unsigned step) {
  (void)requester;
  char* ours = getenv("POLLAB_MPI_LIBRARY");
  const char* file = basename(name);
  const int is_mpich = starts_with(file, "libmpi.so.12") || starts_with(file, "libmpich.so.12") ||
                       strcmp(file, "libmpich.so") == 0;
  return step == LA_SER_ORIG && is_mpich && ours != NULL ? ours : (char*)name;
}
