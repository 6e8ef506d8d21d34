#include "pollab/backends/device/launcher/servers/pmix_job.hpp"

#include <fmt/format.h>

#include <string_view>

namespace pollab::device {
namespace {

PmixFacts describe_node(Rank node, const std::vector<Rank>& ranks) {
  PmixFacts facts;
  facts.add(PMIX_HOSTNAME, node_name(node));
  facts.add_count(PMIX_NODEID, node);
  facts.add_count(PMIX_LOCAL_SIZE, static_cast<Rank>(ranks.size()));
  facts.add(PMIX_LOCAL_PEERS, fmt::to_string(fmt::join(ranks, ",")));
  return facts;
}

/// Every rank gets a copy of this for every other, so it holds no more than libraries read.
PmixFacts describe_rank(const JobShape& shape, Rank rank) {
  PmixFacts facts;
  facts.add_rank(PMIX_RANK, rank);
  facts.add_short(PMIX_LOCAL_RANK, shape.layout.slot_of(rank));
  facts.add_short(PMIX_NODE_RANK, shape.layout.slot_of(rank));
  facts.add_count(PMIX_APPNUM, shape.part_of(rank));
  facts.add_count(PMIX_NODEID, shape.layout.node_of(rank));
  facts.add(PMIX_HOSTNAME, node_name(shape.layout.node_of(rank)));
  return facts;
}

}  // namespace

template <class T>
T& PmixFacts::keep(T value) {
  const auto kept = std::make_shared<T>(std::move(value));
  kept_.push_back(kept);
  return *kept;
}

pmix_value_t& PmixFacts::add_value(const char* key, pmix_data_type_t type) {
  pmix_info_t& fact = facts_.emplace_back();
  std::string_view{key}.copy(fact.key, PMIX_MAX_KEYLEN);
  fact.value.type = type;
  return fact.value;
}

void PmixFacts::add(const char* key, const std::string& text) {
  add_value(key, PMIX_STRING).data.string = keep(text).data();
}

void PmixFacts::add(const char* key, PmixFacts facts) {
  PmixFacts& kept = keep(std::move(facts));
  add_value(key, PMIX_DATA_ARRAY).data.darray =
      &keep(pmix_data_array_t{.type = PMIX_INFO, .size = kept.size(), .array = kept.data()});
}

void PmixFacts::add_count(const char* key, Rank count) {
  add_value(key, PMIX_UINT32).data.uint32 = static_cast<std::uint32_t>(count);
}

void PmixFacts::add_short(const char* key, Rank count) {
  add_value(key, PMIX_UINT16).data.uint16 = static_cast<std::uint16_t>(count);
}

void PmixFacts::add_rank(const char* key, Rank rank) {
  add_value(key, PMIX_PROC_RANK).data.rank = static_cast<pmix_rank_t>(rank);
}

PmixFacts describe_job(const JobShape& shape, const std::filesystem::path& folder) {
  PmixFacts facts;
  facts.add(PMIX_JOBID, job_name);
  for (const char* key : {PMIX_JOB_SIZE, PMIX_UNIV_SIZE, PMIX_MAX_PROCS})
    facts.add_count(key, shape.ranks());
  facts.add_count(PMIX_NUM_NODES, shape.layout.nodes());
  facts.add_count(PMIX_JOB_NUM_APPS, shape.parts.back() + 1);
  facts.add(PMIX_TMPDIR, folder.string());

  std::vector<std::vector<Rank>> nodes(static_cast<std::size_t>(shape.layout.nodes()));
  for (Rank rank = 0; rank < shape.ranks(); ++rank)
    nodes.at(static_cast<std::size_t>(shape.layout.node_of(rank))).push_back(rank);
  for (std::size_t node = 0; node < nodes.size(); ++node)
    facts.add(PMIX_NODE_INFO_ARRAY, describe_node(static_cast<Rank>(node), nodes[node]));
  for (Rank rank = 0; rank < shape.ranks(); ++rank)
    facts.add(PMIX_PROC_DATA, describe_rank(shape, rank));
  return facts;
}

}  // namespace pollab::device
