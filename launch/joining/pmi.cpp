// PMI-1's wire protocol, which Hydra and Slurm's pmi2 plug-in both serve, so it needs no library. A
// request is a line of KEY=VALUE words, and so is its answer.
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <map>
#include <sstream>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/joining/process_manager.hpp"
#include "pollab/launch/joining/tcp.hpp"
#include "pollab/launch/system.hpp"

namespace pollab::launch {
namespace {

class Pmi final : public ProcessManager {
 public:
  Pmi() {
    if (const std::string port = environment_value("PMI_PORT"); !port.empty()) {
      call_port(port);
    } else {
      line_ = Descriptor{environment_number("PMI_FD")};
      allocation.process = environment_number("PMI_RANK");
      allocation.processes = environment_number("PMI_SIZE");
    }
    if (allocation.process < 0 || allocation.process >= allocation.processes)
      give_up("gave this process no rank");
    ask("init pmi_version=1 pmi_subversion=1", "response_to_init");
  }
  ~Pmi() override {
    try {
      ask("finalize", "finalize_ack");
    } catch (const InputError&) {
      // The launcher is ending the job already.
      return;
    }
  }

  std::string broadcast(const std::string& text) override {
    const std::string place =
        "kvsname=" + ask("get_my_kvsname", "my_kvsname")["kvsname"] + " key=pollab-lead";
    if (allocation.is_lead()) ask("put " + place + " value=" + text, "put_result");
    ask("barrier_in", "barrier_out");
    return ask("get " + place, "get_result")["value"];
  }

 private:
  using Words = std::map<std::string, std::string>;

  [[noreturn]] static void give_up(const std::string& what) {
    throw InputError{"the launcher's PMI server " + what +
                     "; start pollab once in each task, and have any wrapper or container leave "
                     "descriptor PMI_FD open (or use mpiexec -pmi-port)"};
  }

  void call_port(const std::string& port) {
    constexpr std::chrono::seconds patience{30};
    const std::size_t colon = port.rfind(':');
    line_ = connect_to(address_of_host(port.substr(0, colon)), std::atoi(port.c_str() + colon + 1),
                       patience);
    if (!line_.is_open()) give_up(with_errno("cannot be reached at " + port));
    keep_alive(line_);
    ask("initack pmiid=" + environment_value("PMI_ID"), "initack");
    // These come in one line, or in a line each.
    Words given;
    while (!given.contains("size") || !given.contains("rank") || !given.contains("debug"))
      given.merge(hear("set"));
    allocation.process = std::atoi(given["rank"].c_str());
    allocation.processes = std::atoi(given["size"].c_str());
  }

  /// Slurm takes whatever one read gives it for a whole request.
  Words ask(const std::string& command, const std::string& answer) {
    const std::string request = "cmd=" + command + "\n";
    if (TEMP_FAILURE_RETRY(send(line_.number(), request.data(), request.size(), MSG_NOSIGNAL)) !=
        std::ssize(request))
      give_up(with_errno("cannot be written to"));
    return hear(answer);
  }

  Words hear(const std::string& answer) {
    std::string line;
    for (char letter = 0; letter != '\n'; line += letter) {
      if (TEMP_FAILURE_RETRY(recv(line_.number(), &letter, 1, 0)) != 1) give_up("has hung up");
    }
    line.pop_back();
    Words words;
    std::istringstream stream{line};
    for (std::string word; stream >> word;) {
      const std::size_t equals = word.find('=');
      words[word.substr(0, equals)] = word.substr(equals + 1);
    }
    if (words["cmd"] != answer || (words.contains("rc") && words["rc"] != "0"))
      give_up("answered \"" + line + "\"");
    return words;
  }

  Descriptor line_;
};

}  // namespace

std::unique_ptr<ProcessManager> join_pmi() {
  return std::make_unique<Pmi>();
}

}  // namespace pollab::launch
