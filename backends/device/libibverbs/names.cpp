// The verbs that put statuses, events and rates into words and numbers.
#include <algorithm>
#include <array>

#include "pollab/backends/device/libibverbs/api.hpp"

namespace {

template <std::size_t count>
const char* name_at(const std::array<const char*, count>& names, int index) {
  return index >= 0 && static_cast<std::size_t>(index) < count ? names[index] : "unknown";
}

struct LinkRate {
  ibv_rate code;
  int multiple;  ///< Of 2.5 Gb/s, or -1.
  int mbps;
};

constexpr std::array<LinkRate, 21> link_rates{{
    {IBV_RATE_2_5_GBPS, 1, 2500},     {IBV_RATE_5_GBPS, 2, 5000},
    {IBV_RATE_10_GBPS, 4, 10000},     {IBV_RATE_20_GBPS, 8, 20000},
    {IBV_RATE_30_GBPS, 12, 30000},    {IBV_RATE_40_GBPS, 16, 40000},
    {IBV_RATE_60_GBPS, 24, 60000},    {IBV_RATE_80_GBPS, 32, 80000},
    {IBV_RATE_120_GBPS, 48, 120000},  {IBV_RATE_14_GBPS, -1, 14062},
    {IBV_RATE_56_GBPS, -1, 56250},    {IBV_RATE_112_GBPS, -1, 112500},
    {IBV_RATE_168_GBPS, -1, 168750},  {IBV_RATE_25_GBPS, -1, 25781},
    {IBV_RATE_100_GBPS, -1, 103125},  {IBV_RATE_200_GBPS, -1, 206250},
    {IBV_RATE_300_GBPS, -1, 309375},  {IBV_RATE_28_GBPS, 11, 28125},
    {IBV_RATE_50_GBPS, 20, 53125},    {IBV_RATE_400_GBPS, 160, 425000},
    {IBV_RATE_600_GBPS, 240, 637500},
}};

template <class T>
LinkRate rate_with(T LinkRate::*member, T value) {
  const auto* found = std::ranges::find(link_rates, value, member);
  return found != link_rates.end() && value > 0 ? *found : LinkRate{IBV_RATE_MAX, -1, -1};
}

}  // namespace

// Users search for these words, so they are the usual ones.

POLLAB_VERB const char* ibv_wc_status_str(ibv_wc_status status) {
  static constexpr std::array names{"success",
                                    "local length error",
                                    "local QP operation error",
                                    "local EE context operation error",
                                    "local protection error",
                                    "Work Request Flushed Error",
                                    "memory management operation error",
                                    "bad response error",
                                    "local access error",
                                    "remote invalid request error",
                                    "remote access error",
                                    "remote operation error",
                                    "transport retry counter exceeded",
                                    "RNR retry counter exceeded",
                                    "local RDD violation error",
                                    "remote invalid RD request",
                                    "aborted error",
                                    "invalid EE context number",
                                    "invalid EE context state",
                                    "fatal error",
                                    "response timeout error",
                                    "general error"};
  return name_at(names, status);
}

POLLAB_VERB const char* ibv_event_type_str(ibv_event_type event) {
  static constexpr std::array names{"CQ error",
                                    "local work queue catastrophic error",
                                    "invalid request local work queue error",
                                    "local access violation work queue error",
                                    "communication established",
                                    "send queue drained",
                                    "path migrated",
                                    "path migration request error",
                                    "local catastrophic error",
                                    "port active",
                                    "port error",
                                    "LID change",
                                    "P_Key change",
                                    "SM change",
                                    "SRQ catastrophic error",
                                    "SRQ limit reached",
                                    "last WQE reached",
                                    "client reregistration",
                                    "GID table change"};
  return name_at(names, event);
}

POLLAB_VERB const char* ibv_port_state_str(ibv_port_state state) {
  static constexpr std::array names{"no state change (NOP)", "down", "init", "armed", "active",
                                    "active defer"};
  return name_at(names, state);
}

POLLAB_VERB const char* ibv_node_type_str(ibv_node_type type) {
  static constexpr std::array names{"unknown", "InfiniBand channel adapter", "InfiniBand switch",
                                    "InfiniBand router", "iWARP NIC"};
  return name_at(names, type);
}

POLLAB_VERB int ibv_rate_to_mult(ibv_rate rate) {
  return rate_with(&LinkRate::code, rate).multiple;
}

POLLAB_VERB int ibv_rate_to_mbps(ibv_rate rate) {
  return rate_with(&LinkRate::code, rate).mbps;
}

POLLAB_VERB ibv_rate mult_to_ibv_rate(int multiple) {
  return rate_with(&LinkRate::multiple, multiple).code;
}

POLLAB_VERB ibv_rate mbps_to_ibv_rate(int mbps) {
  return rate_with(&LinkRate::mbps, mbps).code;
}
