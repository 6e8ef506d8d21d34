// Dates, which the C library returns in variables of its own.
#include <ctime>

#include "pollab/mpi/simulated/stand_ins/table.hpp"

namespace pollab::mpi {
namespace {

RankHost::Private::Date& date_of(RankHost& rank) {
  if (!rank.own.date) rank.own.date = std::make_unique<RankHost::Private::Date>();
  return *rank.own.date;
}

std::tm* split_universal_time(RankHost& rank, const std::time_t* time) {
  return gmtime_r(time, &date_of(rank).parts);
}

std::tm* split_local_time(RankHost& rank, const std::time_t* time) {
  tzset();
  return localtime_r(time, &date_of(rank).parts);
}

char* spell_date(RankHost& rank, const std::tm* parts) {
  return asctime_r(parts, date_of(rank).text);
}

char* spell_time(RankHost& rank, const std::time_t* time) {
  const std::tm* parts = split_local_time(rank, time);
  return parts != nullptr ? spell_date(rank, parts) : nullptr;
}

/// The C library keeps one time zone, and `localtime_r` does not look whether TZ has changed.
struct TimeZone final : ProcessState::Setting {
  void exchange() override { tzset(); }
};

void change_nothing(RankHost& /*rank*/) {}

}  // namespace

void claim_time_zone(RankHost& rank) {
  rank.state.claim<TimeZone>();
}

StandInTable calendar_stand_ins() {
  return {
      {"gmtime", stand_in<::gmtime, split_universal_time>()},
      {"localtime", stand_in<::localtime, split_local_time>()},
      {"asctime", stand_in<::asctime, spell_date>()},
      {"ctime", stand_in<::ctime, spell_time>()},
      {"tzset", preceded<::tzset, claim_time_zone>()},
      // These renew the time zone's name, which must not come from one rank's own malloc.
      {"mktime", preceded<::mktime, change_nothing>()},
      {"strftime", preceded<::strftime, change_nothing>()},
  };
}

}  // namespace pollab::mpi
