#include "pollab/mpi/replay/otf2/collective_sizes.hpp"

#include <algorithm>
#include <cmath>

#include "pollab/mpi/replay/format/collective.hpp"

namespace pollab::trace::otf2 {
namespace {

struct Totals {
  std::int64_t sent = 0;
  std::int64_t received = 0;
};

/// Sums of them cannot overflow, and the limit on a buffer still refuses them.
Totals totals_of(const Record& record) {
  constexpr std::uint64_t most = std::uint64_t{1} << 42;
  return {static_cast<std::int64_t>(std::min(record.sent_bytes, most)),
          static_cast<std::int64_t>(std::min(record.received_bytes, most))};
}

/// The record does not say whether the call was in place. Whole words are the likelier reading.
std::int64_t share_of(std::int64_t total, std::int64_t parts, std::int64_t parts_in_place) {
  if (parts_in_place <= 0) return total / std::max<std::int64_t>(parts, 1);
  for (const std::int64_t word : {4, 1}) {
    if (total % (parts * word) == 0) return total / parts;
    if (total % (parts_in_place * word) == 0) return total / parts_in_place;
  }
  return total / parts;
}

std::int64_t sum_of(const std::vector<Totals>& row, std::int64_t Totals::*member) {
  std::int64_t sum = 0;
  for (const Totals& totals : row) sum += totals.*member;
  return sum;
}

}  // namespace

std::int64_t block_bytes_of(const Record& collective, std::int64_t size) {
  const auto [sent, received] = totals_of(collective);
  const std::int64_t others = std::max<std::int64_t>(size - 1, 1);
  switch (collective.operation) {
    case Operation::bcast:
      return received > 0 ? received : share_of(sent, size, size - 1);
    case Operation::scatter:
      return received > 0 ? received : sent / others;
    case Operation::gather:
    case Operation::reduce:
      return sent > 0 ? sent : received / others;
    case Operation::scan:
      return share_of(sent + received, size + 1, size - 1);
    case Operation::exscan:
      return (sent + received) / others;
    default:
      return share_of(received, size, size - 1);
  }
}

IrregularTotals::IrregularTotals(const std::filesystem::path& anchor) {
  Archive archive{anchor};
  const Definitions& defined = archive.definitions;
  for (std::int32_t rank = 0; rank < std::ssize(defined.ranks); ++rank) {
    std::map<std::uint32_t, std::size_t> seen;
    archive.read(defined.ranks[static_cast<std::size_t>(rank)], rank, [&](const Record& record) {
      if (record.type != Record::Type::collective || !is_irregular(record.operation) ||
          !defined.comms.contains(record.comm))
        return;
      const std::vector<std::int64_t>& members =
          defined.groups.at(defined.comms.at(record.comm)).members;
      const auto self =
          static_cast<std::size_t>(std::ranges::find(members, rank) - members.begin());
      if (self == members.size()) return;
      std::vector<std::uint64_t>& rows = rows_[record.comm];
      const std::size_t index = seen[record.comm]++;
      if (index == rows.size())
        rows.push_back(scratch_.append(std::string(members.size() * sizeof(Totals), '\0')));
      const Totals totals = totals_of(record);
      scratch_.overwrite(rows[index] + self * sizeof totals, bytes_of<Totals>({&totals, 1}));
    });
  }
}

void IrregularTotals::fill(Event& event, std::uint32_t comm, std::size_t index, std::size_t self,
                           std::size_t size) {
  std::vector<Totals> row(size);
  if (size > 1)
    scratch_.read(rows_.at(comm).at(index),
                  {reinterpret_cast<char*>(row.data()), size * sizeof(Totals)});
  const auto members = static_cast<std::int64_t>(size);
  const std::int64_t all_sent = sum_of(row, &Totals::sent);
  const std::int64_t all_received = sum_of(row, &Totals::received);
  const auto list_each = [&](auto block_of) {
    for (const Totals& member : row) event.list.push_back(block_of(member));
  };
  const auto share = [&](std::int64_t total, bool is_in_place) {
    return total / std::max<std::int64_t>(is_in_place ? members - 1 : members, 1);
  };
  const auto between = [&](const Totals& from, const Totals& to) {
    const long double product = static_cast<long double>(from.sent) * to.received;
    return all_received > 0 ? std::llround(product / all_received) : 0;
  };

  const auto operation = event.form_as<Operation>();
  if (operation == Operation::gatherv || operation == Operation::scatterv) {
    const auto own = operation == Operation::gatherv ? &Totals::sent : &Totals::received;
    event.bytes = row[self].*own;
    if (static_cast<std::size_t>(event.peer) == self)
      list_each([&](const Totals& one) { return one.*own; });
  } else if (operation == Operation::allgatherv) {
    list_each(
        [&](const Totals& one) { return share(one.sent, all_sent != members * row[0].received); });
  } else if (operation == Operation::reduce_scatter) {
    list_each([&](const Totals& one) {
      return share(one.received, all_received != members * row[0].sent);
    });
  } else {
    list_each([&](const Totals& to) { return between(row[self], to); });
    list_each([&](const Totals& from) { return between(from, row[self]); });
  }
}

}  // namespace pollab::trace::otf2
