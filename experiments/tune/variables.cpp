#include "pollab/experiments/tune/variables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "pollab/experiments/slurm/shell.hpp"
#include "pollab/experiments/tune/dimension.hpp"
#include "pollab/experiments/tune/scenario_file.hpp"

namespace pollab::tune {
namespace {

/// Collects a library's variables, and names the changed keys that none of them stands for.
class Translation {
 public:
  Translation(LibraryVariables heading, std::string prefix, const Changes& changes)
      : result_(std::move(heading)), prefix_(std::move(prefix)), left_(changes) {
    for (const std::string& key : default_keys()) left_.erase(key);
  }

  template <class Value>
  void set(const std::string& name, const Value& value) {
    result_.variables.emplace_back(prefix_ + name, fmt::to_string(value));
  }
  /// Whether a key beyond the default ones was changed. The caller then translates it.
  bool takes(const std::string& key) { return left_.erase(key) > 0; }
  void remark(std::string sentence) { result_.remarks.push_back(std::move(sentence)); }

  LibraryVariables finish() {
    std::erase_if(left_, [](const auto& change) { return !change.first.starts_with("engine."); });
    if (!left_.empty()) remark("No variable stands for " + describe(left_) + ".");
    return std::move(result_);
  }

 private:
  LibraryVariables result_;
  std::string prefix_;
  Changes left_;
};

/// Who earns a ring in a library that always polls a capped set in full.
struct CappedSet {
  std::uint32_t threshold = 0;
  std::uint32_t limit = 0;
};

CappedSet capped_set_for(const EngineConfig& engine, Rank ranks, Translation& translation) {
  if (engine.polling != "full") {
    translation.remark(fmt::format(
        "It polls every ring, and has nothing like engine.polling={}, which the other values were "
        "chosen for. To tune for what it has, add --set engine.polling=full.",
        engine.polling));
  }
  if (engine.fast_path == FastPath::adaptive) return {engine.ring_threshold, engine.ring_limit};
  translation.remark("It gives a peer its ring at the first message, and not from the start.");
  return {1, static_cast<std::uint32_t>(ranks - 1)};
}

}  // namespace

LibraryVariables mvapich2_variables(const EngineConfig& engine, Rank ranks,
                                    const Changes& changes) {
  Translation out{{"MVAPICH2 2.3", "mvapich2.env"}, "MV2_", changes};
  const bool has_rings = engine.fast_path != FastPath::off;
  out.set("USE_RDMA_FAST_PATH", has_rings ? 1 : 0);
  if (has_rings) {
    const CappedSet set = capped_set_for(engine, ranks, out);
    out.set("POLLING_SET_THRESHOLD", set.threshold);
    // Otherwise a job of under 32 ranks passes over the threshold.
    out.set("RDMA_EAGER_LIMIT", 0);
    out.set("POLLING_SET_LIMIT", set.limit);
    out.set("NUM_RDMA_BUFFER", engine.ring_slots);
    out.set("RDMA_FAST_PATH_BUF_SIZE", engine.ring_slot_bytes);
  }
  if (has_rings && engine.polling.starts_with("targeted")) {
    out.set("TARGETED_POLLING", 1);
    out.remark("Only the patch of 2007 reads MV2_TARGETED_POLLING, and its rule can hang.");
  }
  out.set("IBA_EAGER_THRESHOLD", engine.eager_limit);
  out.set("VBUF_TOTAL_SIZE", engine.send_payload_bytes());
  out.set("SRQ_SIZE", engine.receive_queue_entries);
  out.remark("Its sizes include its headers, and its receive queue grows when it runs low.");
  if (out.takes("engine.rendezvous"))
    out.set("RNDV_PROTOCOL", engine.rendezvous == Rendezvous::put ? "RPUT" : "RGET");
  if (out.takes("engine.completion_batch")) out.set("NUM_CQES_PER_POLL", engine.completion_batch);
  if (out.takes("engine.registration_cache_entries")) {
    const std::uint32_t entries = engine.registration_cache_entries;
    out.set(entries == 0 ? "USE_LAZY_MEM_UNREGISTER" : "NDREG_ENTRIES", entries);
  }
  if (engine.wait == WaitMode::block && out.takes("engine.wait")) {
    out.set("USE_BLOCKING", 1);
    out.remark("Blocking turns its rings off.");
  }
  return out.finish();
}

LibraryVariables open_mpi_variables(const EngineConfig& engine, Rank ranks,
                                    const Changes& changes) {
  Translation out{{"Open MPI 4 over openib", "openmpi.env"}, "OMPI_MCA_", changes};
  // Its limit counts the largest header of its matching layer, ob1.
  constexpr std::size_t header_bytes = 56;
  const std::size_t eager_bytes = engine.eager_limit + header_bytes;
  const std::size_t buffer_bytes = engine.send_payload_bytes() + header_bytes;
  const bool has_rings = engine.fast_path != FastPath::off;
  out.set("btl_openib_use_eager_rdma", has_rings ? 1 : 0);
  if (has_rings) {
    const CappedSet set = capped_set_for(engine, ranks, out);
    out.set("btl_openib_eager_rdma_threshold", set.threshold);
    out.set("btl_openib_max_eager_rdma", set.limit);
    out.set("btl_openib_eager_rdma_num", engine.ring_slots);
    out.remark(fmt::format(
        "Its slots are as large as its eager limit, so a ring takes {} KiB there and {} KiB here.",
        engine.ring_slots * eager_bytes / 1024,
        std::uint64_t{engine.ring_slots} * engine.ring_slot_bytes / 1024));
  }
  out.set("btl_openib_eager_limit", eager_bytes);
  out.set("btl_openib_rndv_eager_limit", eager_bytes);
  // One shared queue, as here. It has to hold the longest packet, and is refused if very short.
  constexpr std::uint32_t least_entries = 8;
  out.set("btl_openib_max_send_size", buffer_bytes);
  out.set(
      "btl_openib_receive_queues",
      fmt::format("S,{},{}", buffer_bytes, std::max(engine.receive_queue_entries, least_entries)));
  if (out.takes("engine.completion_batch"))
    out.set("btl_openib_cq_poll_batch", engine.completion_batch);
  if (engine.wait == WaitMode::yield && out.takes("engine.wait")) out.set("mpi_yield_when_idle", 1);
  out.remark("They count only under --mca pml ob1 --mca btl openib,vader,self; UCX reads none.");
  return out.finish();
}

LibraryVariables own_library_variables(const std::vector<std::string>& environment) {
  LibraryVariables own{"the library that ran", "library.env"};
  for (const std::string& variable : environment) {
    const std::size_t equals = variable.find('=');
    own.variables.emplace_back(variable.substr(0, equals), variable.substr(equals + 1));
  }
  return own;
}

std::string format_exports(const LibraryVariables& variables) {
  std::string text = as_comment("For " + variables.library + ".");
  for (const std::string& remark : variables.remarks) text += as_comment(remark);
  for (const auto& [name, value] : variables.variables)
    text += "export " + shell_word(name + '=' + value) + '\n';
  return text;
}

}  // namespace pollab::tune
