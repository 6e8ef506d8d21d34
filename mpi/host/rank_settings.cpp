#include "pollab/mpi/host/rank_settings.hpp"

#include <iomanip>
#include <sstream>

#include "pollab/engine/settings.hpp"
#include "pollab/job/plugins.hpp"

namespace pollab::mpi {
namespace {

SettingList keys_of(RankSettings& settings) {
  SettingList list;
  declare_settings(list, settings.engine);
  return list;
}

}  // namespace

std::string RankSettings::encode() {
  std::ostringstream text;
  text << backend << ' ' << std::quoted(backend_settings) << ' '
       << std::quoted(keys_of(*this).save());
  for (const std::string& path : plugins) text << ' ' << std::quoted(path);
  return text.str();
}

void RankSettings::decode(const std::string& text) {
  std::istringstream words{text};
  std::string values;
  words >> backend >> std::quoted(backend_settings) >> std::quoted(values);
  for (std::string path; words >> std::quoted(path);) plugins.push_back(path);
  strategies = load_strategies(plugins);
  engine.strategies = strategies.get();
  keys_of(*this).restore(values);
}

}  // namespace pollab::mpi
