// One suite for every backend. It needs no test framework, so that it also builds on a cluster.
#include <getopt.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <set>
#include <sstream>

#include "conformance/setups.hpp"
#include "conformance/suite.hpp"
#include "pollab/backends/device/launcher/own_copies.hpp"
#include "pollab/backends/registry/registry.hpp"
#include "pollab/backends/scripted/run.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/engine/settings.hpp"
#include "pollab/launch/launcher.hpp"
#include "pollab/launch/run.hpp"

namespace pollab::conformance {
namespace {

constexpr const char* hostile_fabric = "scripted";

std::string usage() {
  std::string backends;
  for (const Backend backend : all_backends())
    backends += backend_name(backend) + (backend == Backend{} ? " (the default), " : ", ");
  return "usage: pollab-conformance [options]\n  --backend NAME      " + backends + "or " +
         hostile_fabric + R"( (hostile timing)
  --ranks N           3 to 64; by default 4, or under a launcher all of its processes
  --ranks-per-node N  by default one, or under a launcher the real placement
  --seed N
  --quick             only enough set-ups to have every strategy and mode once
  --only PREFIX       only the set-ups whose names begin so, such as threads/
  --except PREFIX     all but those
  --case PREFIX       only the cases whose names begin so, such as collective-
  --set KEY=VALUE     a key of the engine, the platform or a backend, over each set-up's own
)";
}

struct Options {
  std::string backend = backend_name(Backend{});
  JobSpec job{.ranks = 0};
  bool help = false;
  bool quick = false;
  std::string only;
  std::string except;
  std::string cases;
  std::vector<std::string> overrides;
  std::vector<std::string> arguments;  ///< All of them, as they were written.
  /// In a rank on the device, which is a copy of this program: the set-up that it takes part in.
  std::string rank_of;

  [[nodiscard]] bool selects(const Setup& setup) const {
    if (!rank_of.empty()) return setup.name == rank_of;
    return (setup.quick || !quick) && setup.name.starts_with(only) &&
           (except.empty() || !setup.name.starts_with(except));
  }
};

void assign(const SettingList& keys, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  const Setting* key = keys.find(assignment.substr(0, equals));
  if (key == nullptr || equals == std::string::npos)
    throw InputError{assignment + ": expected KEY=VALUE, with a key that `pollab list` shows"};
  try {
    key->assign(assignment.substr(equals + 1));
  } catch (const InputError& error) {
    throw InputError{key->key + ": " + error.what()};
  }
}

Options parse_options(int argc, char** argv) {
  Options options{.arguments = {argv + 1, argv + argc}};
  SettingList keys;
  std::vector<Choice> backends;
  for (const Backend backend : all_backends()) backends.push_back({backend_name(backend)});
  backends.push_back({hostile_fabric});
  keys.choice("backend", options.backend, backends, {});
  keys.count("ranks", options.job.ranks, {3, 64}, {});
  keys.count("ranks-per-node", options.job.ranks_per_node, {1, 64}, {});
  keys.count("seed", options.job.seed, {0, 1'000'000'000}, {});
  keys.text("only", options.only, {});
  keys.text("except", options.except, {});
  keys.text("case", options.cases, {});
  keys.text("rank-of", options.rank_of, {});

  std::vector<option> table = {{"quick", no_argument, nullptr, 'q'},
                               {"help", no_argument, nullptr, 'h'},
                               {"set", required_argument, nullptr, 's'}};
  for (const Setting& key : keys.all())
    table.push_back({key.key.c_str(), required_argument, nullptr, 'k'});
  table.emplace_back();
  for (int found = 0, index = 0;
       (found = getopt_long(argc, argv, "", table.data(), &index)) >= 0;) {
    if (found == 'h') return {.help = true};
    if (found == 'q') options.quick = true;
    if (found == 's') options.overrides.emplace_back(optarg);
    if (found == 'k') assign(keys, std::string{table[index].name} + "=" + optarg);
    if (found == '?') throw InputError{usage()};
  }
  if (optind < argc) throw InputError{usage()};
  if (options.job.ranks == 0)
    options.job.ranks = launch::allocation().launched() ? launch::allocation().processes : 4;
  if (options.job.ranks < 3) throw InputError{"the suite needs at least 3 ranks; launch more"};
  return options;
}

/// A set-up with the command line's keys over it.
class Trial {
 public:
  Trial(const Options& options, const Setup& setup)
      : options_(options), name_(setup.name), setup_{options.job} {
    setup_.job.engine.spin_time = std::chrono::microseconds{20};
    SettingList keys;
    declare_settings(keys, setup_.job.engine);
    declare_settings(keys, setup_.platform);
    declare_settings(keys, setup_.backend_settings);
    std::istringstream words{setup.settings};
    for (std::string word; words >> word;) assign(keys, "engine." + word);
    for (const std::string& word : options.overrides) assign(keys, word);
  }

  [[nodiscard]] Verdict run() const {
    return run_cases(
        [this](const JobSpec& job, const RankMain& main) { return run_job(job, main); }, setup_.job,
        options_.cases);
  }

 private:
  [[nodiscard]] JobResult run_job(const JobSpec& job, const RankMain& rank_main) const {
    if (options_.backend == hostile_fabric)
      return scripted::run_job(job, scripted::hostile_conditions(job.seed), rank_main);
    const Backend backend = backend_named(options_.backend);
    if (!backend->absence.empty())
      throw InputError{"this build has no " + options_.backend +
                       " backend; choose another with --backend"};
    const JobSetup setup{job, setup_.platform, setup_.backend_settings};
    if (!options_.rank_of.empty()) be_rank_on_device(setup, rank_main);
    if (backend->capabilities.runs_own_library) return run_on_device(backend, setup);
    return backend->run_job(setup, rank_main);
  }

  [[nodiscard]] JobResult run_on_device(Backend backend, const JobSetup& setup) const {
    std::vector<std::string> arguments = options_.arguments;
    arguments.insert(arguments.begin(),
                     {"--rank-of=" + name_, "--ranks=" + std::to_string(setup.job.ranks)});
    const device::DeviceResult result = device::run_own_copies(*backend, setup, arguments);
    static std::set<std::string> said;
    for (const std::string& note : result.notes) {
      if (said.insert(note).second) std::cerr << "note: " << note << '\n';
    }
    return result.job;
  }

  [[noreturn]] static void be_rank_on_device(const JobSetup& setup, const RankMain& rank_main) {
    const std::unique_ptr<launch::Bootstrap> bootstrap = launch::Bootstrap::join_inherited();
    if (bootstrap == nullptr) throw InputError{usage()};
    const RankProcesses& verbs = backend_named("verbs")->processes;
    const auto open = [&](launch::Bootstrap& joined) {
      return verbs.open_endpoint(joined, setup.job.engine, verbs.encode_settings(setup));
    };
    launch::be_rank(*bootstrap, setup.job, open, rank_main);
  }

  const Options& options_;
  std::string name_;
  JobSetup setup_;
};

int run_suite(const Options& options) {
  if (options.help) {
    std::cout << usage();
    return 0;
  }
  std::size_t cases = 0;
  std::size_t failures = 0;
  for (const Setup& setup : all_setups()) {
    if (!options.selects(setup)) continue;
    const auto start = std::chrono::steady_clock::now();
    const Verdict verdict = Trial{options, setup}.run();
    if (verdict.cases == 0) continue;
    const auto elapsed = std::chrono::steady_clock::now() - start;
    cases += verdict.cases;
    failures += verdict.failure.empty() ? 0 : 1;
    std::cout << (verdict.failure.empty() ? "ok     " : "FAILED ") << setup.name << " ("
              << verdict.cases << " cases, " << elapsed / std::chrono::milliseconds{1} << " ms)\n";
    if (!verdict.failure.empty()) std::cout << verdict.failure << '\n';
    std::cout.flush();
  }
  if (cases == 0) throw InputError{"no set-up and case match the options"};
  std::cout << options.backend << ", " << options.job.ranks << " ranks: " << cases << " cases, "
            << failures << " set-ups failed\n";
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace pollab::conformance

int main(int argc, char** argv) {
  using namespace pollab;
  try {
    // Every launched copy gets the same results, and the lead alone prints them. A rank on the
    // device must not take the device's launcher for one of those.
    const bool is_rank = std::getenv(launch::socket_variable) != nullptr;
    if (!is_rank && !launch::allocation().is_lead()) std::cout.setstate(std::ios::failbit);
    return conformance::run_suite(conformance::parse_options(argc, argv));
  } catch (const InputError& error) {
    std::cerr << "pollab-conformance: " << error.what() << '\n';
    return 2;
  } catch (const RunError& error) {
    std::cerr << "pollab-conformance: " << error.what() << '\n';
    return 1;
  }
}
