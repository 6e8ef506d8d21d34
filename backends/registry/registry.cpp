#include "pollab/backends/registry/registry.hpp"

#include "listed_backends.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab {

Backend::Backend() : Backend(listed_backends.front()) {}

std::vector<Backend> all_backends() {
  return backends_where([](const BackendEntry&) { return true; });
}

std::vector<Backend> backends_where(BackendTest test) {
  std::vector<Backend> backends;
  for (const BackendEntry& entry : listed_backends) {
    if (test(entry)) backends.emplace_back(entry);
  }
  return backends;
}

Backend backend_named(std::string_view name) {
  for (const BackendEntry& entry : listed_backends) {
    if (entry.name == name) return Backend{entry};
  }
  throw InputError("there is no backend \"" + std::string(name) + "\"");
}

Backend reference_simulator() {
  return backends_where([](const BackendEntry& entry) { return entry.capabilities.simulates; })
      .at(0);
}

std::string backend_name(Backend backend) {
  return std::string{backend->name};
}

std::vector<std::string> backend_names(const std::vector<Backend>& backends) {
  std::vector<std::string> names;
  for (const Backend backend : backends) names.push_back(backend_name(backend));
  return names;
}

std::string backend_options(BackendTest test) {
  std::string text;
  for (const Backend backend : backends_where(test))
    text += (text.empty() ? "--backend " : " or --backend ") + backend_name(backend);
  return text;
}

void require_backend(Backend backend) {
  if (!backend->absence.empty()) throw InputError(std::string{backend->absence});
}

void require_workloads(Backend backend) {
  require_backend(backend);
  if (backend->run_job != nullptr) return;
  throw InputError("the backend " + backend_name(backend) +
                   " runs only programs and the built-in workloads; use --backend " +
                   backend_name(reference_simulator()));
}

void declare_settings(SettingList& list, BackendSettings& settings) {
  for (const BackendEntry& entry : listed_backends) {
    if (entry.declare_keys != nullptr) entry.declare_keys(list, settings);
  }
}

}  // namespace pollab
