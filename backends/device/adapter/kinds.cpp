// The makes of adapter. docs/concepts/device-adapter.md gives the source of each figure.
#include "pollab/backends/device/adapter/conditions.hpp"
#include "pollab/backends/device/adapter/word_list.hpp"

namespace pollab::device {
namespace {

struct AdapterKind {
  std::string_view name;
  Habits habits;
};

constexpr std::array<AdapterKind, 5> adapter_kinds{{
    // Open MPI's connections depend on the event. The standard does not promise it, so a program's
    // own verbs code does not get it.
    {"generic",
     {.name = {"mlx5_0"},
      .vendor = 0x2c9,
      .pci_vendor = 0x15b3,
      .limits = {.interrupt_vectors = 1},
      .event_on_arming = EventOnArming::raised_under_mpi,
      .order_promise = OrderPromise::given}},
    {"mlx5",
     {.name = {"mlx5_0"},
      .vendor = 0x2c9,
      .pci_vendor = 0x15b3,
      .limits = {.inline_bytes = 956},
      .sizing = Sizing::in_blocks,
      .event_on_arming = EventOnArming::raised,
      .order_promise = OrderPromise::given_in_rts,
      .long_request_error = ENOMEM}},
    {"hfi1",
     {.name = {"hfi1_0"},
      .vendor = 0x1175,
      .pci_vendor = 0x8086,
      .part = 0x24f0,
      .limits = {.queue_pairs = 32768,
                 .queue_entries = 0x3fff,
                 .completion_entries = 0x2fffff,
                 .shared_queue_entries = 0x1ffff,
                 .regions = 1 << 16,
                 .pieces = 96,
                 .inline_bytes = 0},
      .sizing = Sizing::without_inline}},
    {"bnxt_re",
     {.name = {"bnxt_re0"},
      .vendor = 0x14e4,
      .pci_vendor = 0x14e4,
      .part = 0x1750,
      .link = Link::roce_v1_and_v2,
      .limits = {.queue_pairs = 65536,
                 .queue_entries = 65407,
                 .completion_entries = 1048575,
                 .regions = 262144,
                 .pieces = 6,
                 .inline_bytes = 96,
                 .outstanding_reads = 126,
                 .mtu_bytes = 1024},
      .explains_refused_pair = false,
      .long_request_error = ENOMEM}},
    {"irdma",
     {.name = {"irdma0"},
      .vendor = 0x8086,
      .pci_vendor = 0x8086,
      .part = 0x1592,
      .link = Link::roce_v2,
      .limits = {.queue_pairs = 4092,
                 .queue_entries = 4063,
                 .completion_entries = 1048574,
                 .shared_queue_entries = 0,
                 .regions = 4194301,
                 .pieces = 13,
                 .inline_bytes = 101,
                 .outstanding_reads = 127,
                 .mtu_bytes = 1024},
      .has_atomics = false}},
}};

struct QuirkKind {
  std::string_view name;
  bool Quirks::*flag;
  bool on_infiniband = true;
  bool on_ethernet = true;
};

constexpr std::array<QuirkKind, 6> quirk_kinds{{
    {"dead_port", &Quirks::dead_port},
    {"partitions", &Quirks::partitions, true, false},
    {"management_device", &Quirks::management_device, true, false},
    {"unordered", &Quirks::unordered},
    {"slow_neighbours", &Quirks::slow_neighbours, false, true},
    {"few_queue_pairs", &Quirks::few_queue_pairs},
}};

}  // namespace

Habits habits_named(const std::string& adapter) {
  return row_named(adapter_kinds, adapter, "adapter").habits;
}

Quirks parse_quirks(const std::string& text, const Habits& habits) try {
  const bool is_infiniband = habits.link == Link::infiniband;
  Quirks quirks;
  for (const std::string& word : words_in(text)) {
    const QuirkKind& kind = row_named(quirk_kinds, word, "quirk");
    if (!(is_infiniband ? kind.on_infiniband : kind.on_ethernet)) {
      throw InputError{fmt::format("{} needs {}; leave it out, or set device.adapter to {}", word,
                                   is_infiniband ? "Ethernet" : "InfiniBand",
                                   is_infiniband ? "bnxt_re or irdma" : "mlx5 or hfi1")};
    }
    quirks.*kind.flag = true;
  }
  return quirks;
} catch (const InputError& error) {
  throw InputError{std::string{"device.quirks: "} + error.what()};
}

}  // namespace pollab::device
