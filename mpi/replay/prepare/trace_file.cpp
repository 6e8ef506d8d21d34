#include "pollab/mpi/replay/prepare/trace_file.hpp"

#include "pollab/engine/errors.hpp"

namespace pollab::trace {
namespace {

/// Only these are ever rewritten with other numbers. The flags have a fixed width anyway.
Width width_of(Kind kind) {
  const bool may_change = kind == Kind::send || kind == Kind::receive || kind == Kind::probe ||
                          kind == Kind::collective;
  return may_change ? Width::fixed : Width::least;
}

}  // namespace

TraceFile::TraceFile(std::int32_t rank_count)
    : header{.ranks = rank_count}, ranks(static_cast<std::size_t>(rank_count)) {
  scratch.append(std::string(sizeof header + ranks.size() * sizeof(PreparedRank), '\0'));
}

Written TraceFile::append(const Event& event) {
  ++event_count;
  encoded_.clear();
  append_event(encoded_, event, width_of(event.kind));
  return {scratch.append(encoded_), event};
}

void TraceFile::rewrite(const Written& event) {
  encoded_.clear();
  append_head(encoded_, event.head, width_of(event.head.kind));
  scratch.overwrite(event.offset, encoded_);
}

EventReader TraceFile::events_of(std::int32_t rank) {
  const PreparedRank& place = ranks[static_cast<std::size_t>(rank)];
  return {scratch.descriptor(), place.events_begin, place.events_end};
}

void TraceFile::conclude() {
  if (used_tags_.all())
    throw InputError{"its tags leave no 1,048,576 in a row unused, which its wildcards need"};
  std::size_t block = 0;
  while (used_tags_.test(block)) ++block;
  header.spare_tags = static_cast<std::int32_t>(block) * PreparedTrace::tags_in_block;
  scratch.overwrite(0, bytes_of<PreparedTrace>({&header, 1}));
  scratch.overwrite(sizeof header, bytes_of<PreparedRank>(ranks));
}

}  // namespace pollab::trace
