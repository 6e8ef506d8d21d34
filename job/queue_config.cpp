#include "pollab/job/queue_config.hpp"

namespace pollab {

void declare_settings(SettingList& list, QueueConfig& config) {
  list.choice("verbs.ring_framing", config.ring_framing,
              {{"auto", "Flags where the receiving device promises ordered placement."},
               {"flags", "Head and tail flags: you assert that bytes land in address order."},
               {"checksum", "A checksum over every packet, which is safe on any device."}},
              "How a receiver knows that a packet in a ring is whole.");
  list.bytes("verbs.inline_bytes", config.inline_bytes, {0, 1024},
             "The longest request, headers included, that is copied into the send queue itself. "
             "The device may allow less.");
  list.count("verbs.send_queue_entries", config.send_queue_entries, {8, 16384},
             "Requests that may be under way to one peer. Every quarter of them asks for a "
             "completion.");
  list.count("verbs.send_buffers", config.send_buffers, {2, 65536},
             "Pinned buffers, shared by all peers, for packets that are too long to go inline.");
  list.count("verbs.receive_queue_limit", config.receive_queue_limit, {0, 1 << 20},
             "An adapter's receive queue that has run dry doubles, from "
             "engine.receive_queue_entries up to this many. With 0 it keeps its size.");
}

}  // namespace pollab
