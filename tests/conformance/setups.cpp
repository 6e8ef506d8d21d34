#include "conformance/setups.hpp"

#include "pollab/engine/polling/catalog.hpp"

namespace pollab::conformance {
namespace {

// A short receive queue takes fewer messages to flood.
const std::string always = " fast_path=always receive_queue_entries=32";
const std::string earned =
    " fast_path=adaptive ring_threshold=3 ring_limit=2 receive_queue_entries=32";
const std::string cramped =
    always + " ring_slots=2 ring_slot_bytes=128 receive_queue_entries=4 completion_batch=2";
const std::string ring_only = cramped + " ring_full=wait";
const std::string interrupt = " progress_thread=interrupt";
const std::string doubling =
    always + " allreduce=recursive-doubling broadcast=binomial barrier=recursive-doubling";
const std::string scattering = always + " broadcast=scatter-allgather barrier=dissemination";
const std::string two_level = " collective_levels=two-level";

std::vector<Setup> mixed_setups() {
  return {
      {"defaults", "", true},
      {"send-recv", "fast_path=off rendezvous=put wildcard_order=lowest-rank alltoall=bruck", true},
      {"mvapich2", earned + " scan_start=first wait=yield wildcard_order=round-robin", true},
      {"targeted-block", ring_only + " polling=targeted wait=block", true},
      {"sweep-sleep", cramped + " polling=targeted-sweep wait=sleep sleep_interval=5us", true},
      {"doorbell-idle",
       always + " polling=doorbell idle_rings=70 ring_layout=staggered probe_progress=always",
       true},
      {"write-imm-put", always + " polling=write-imm rendezvous=put registration_cache_entries=0",
       true},
      {"hot-set-churn",
       always + " polling=hot-set hot_limit=1 hot_threshold=2 hot_window=8 wait=spin-then-block",
       true},
      {"auto-churn", earned + " polling=auto auto_threshold=2 auto_epoch=1", true},
      {"auto-churn-ring-only", earned + " polling=auto auto_threshold=1 auto_epoch=1 "
                                        "auto_scan_limit=1 ring_slots=2 ring_full=wait"},
      {"auto-churn-always",
       ring_only + " polling=auto auto_threshold=2 auto_epoch=1 auto_scan_limit=1"},
      {"rendezvous-only/get", always + " eager_limit=0 registration_cache_entries=2"},
      {"rendezvous-only/put", always + " eager_limit=0 rendezvous=put polling=targeted"},
      {"send-recv-block", "fast_path=off wait=block receive_queue_entries=4 completion_batch=2"},
      {"batched-rings", always + " ring_batch=4 ring_slots=5 alltoall=pairwise alltoall_window=1"},
      {"collectives/auto", always},
      {"collectives/doubling", doubling + " alltoall=linear"},
      {"collectives/doubling-two-level", doubling + two_level},
      {"collectives/scattering", scattering + " allreduce=rabenseifner"},
      {"collectives/scattering-two-level", scattering + two_level + " allreduce=rabenseifner"},
      {"collectives/ring", earned + " allreduce=ring"},
      {"collectives/ring-two-level", earned + two_level + " allreduce=ring"},
      {"threads/polling", always + " progress_thread=polling polling=targeted", true},
      {"threads/signal-rendezvous", always + interrupt + " signal=rendezvous", true},
      {"threads/signal-all", earned + interrupt + " signal=all rendezvous=put", true},
      {"threads/signal-none", always + interrupt + " signal=none polling=targeted"},
      {"threads/signal-priority", always + interrupt + " signal=priority polling=doorbell"},
      {"threads/block", ring_only + interrupt + " wait=block polling=targeted"},
      {"threads/send-recv", "fast_path=off" + interrupt + " rendezvous=put wait=yield"}};
}

}  // namespace

std::vector<Setup> all_setups() {
  std::vector<Setup> setups = mixed_setups();
  for (const StrategyInfo& strategy : builtin_strategies().all()) {
    if (!strategy.safe) continue;
    const auto add = [&](const std::string& mode, const std::string& settings) {
      setups.push_back(
          {"strategy/" + strategy.name + "/" + mode, "polling=" + strategy.name + settings});
    };
    add("always", always);
    add("adaptive", earned);
    add("ring-only", ring_only + " scan_start=first");
    add("block", earned + " wait=block");
  }
  return setups;
}

}  // namespace pollab::conformance
