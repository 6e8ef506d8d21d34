#include "pollab/job/plugins.hpp"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

bool shares_interface(void* library) {
  void* stamp = dlsym(library, "pollab_interface_stamp");
  return stamp != nullptr &&
         reinterpret_cast<decltype(&pollab_interface_stamp)>(stamp)() == interface_stamp;
}

void add_from_library(StrategyCatalog& catalog, const std::string& path) {
  // Given a bare name, dlopen would search the system's folders and not the current one.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw InputError("cannot load the plug-in " + path + ": " + dlerror());
  void* entry = dlsym(library, "pollab_add_strategies");
  if (entry == nullptr) {
    throw InputError(
        "the plug-in " + path +
        " does not define pollab_add_strategies; see pollab/engine/polling/catalog.hpp");
  }
  if (!shares_interface(library)) {
    throw InputError("the plug-in " + path +
                     " was built against another version of pollab, or with another layout of the "
                     "standard library (such as _GLIBCXX_DEBUG); build it again against this "
                     "installation, and name it with --plugin");
  }
  try {
    reinterpret_cast<decltype(&pollab_add_strategies)>(entry)(catalog);
  } catch (const InputError& error) {
    throw InputError("the plug-in " + path + ": " + error.what());
  }
}

}  // namespace

std::shared_ptr<const StrategyCatalog> load_strategies(
    const std::vector<std::string>& library_paths) {
  auto catalog = std::make_shared<StrategyCatalog>(builtin_strategies());
  for (const std::string& path : library_paths) add_from_library(*catalog, path);
  return catalog;
}

bool can_load_together(const std::vector<std::string>& library_paths) {
  // If it were ignored, the kernel would discard the child's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child < 0) throw InputError("cannot start a process to try a plug-in; raise `ulimit -u`");
  if (child == 0) {
    try {
      _exit(load_strategies(library_paths) == nullptr);
    } catch (...) {
      _exit(1);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace pollab
