// Soft-RoCE always places bytes in order, so these tests play the device that does not.
#include "pollab/backends/verbs/frame.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

namespace pollab::verbs {
namespace {

constexpr std::size_t test_slot_bytes = 256;
constexpr std::size_t longest_payload = test_slot_bytes - ring_frame_bytes - sizeof(PacketHeader);

struct TestFrame {
  TestFrame(std::vector<std::byte> contents, std::uint32_t frame_number, FrameCheck frame_check)
      : payload(std::move(contents)), number(frame_number), bytes(framed_bytes(payload.size())) {
    write_frame(bytes, {{.sequence = number}, payload}, number, frame_check);
  }

  [[nodiscard]] bool is(const Packet& packet) const {
    return packet.header.sequence == number && std::ranges::equal(packet.payload, payload);
  }

  std::vector<std::byte> payload;
  std::uint32_t number;
  std::vector<std::byte> bytes;
};

struct TestSlot {
  void land(const TestFrame& frame, std::size_t index) {
    bytes[test_slot_bytes - frame.bytes.size() + index] = frame.bytes[index];
  }
  void land(const TestFrame& frame) {
    for (std::size_t index = 0; index < frame.bytes.size(); ++index) land(frame, index);
  }

  alignas(8) std::array<std::byte, test_slot_bytes> bytes{};
};

std::vector<std::byte> random_payload(std::mt19937& random) {
  std::vector<std::byte> payload(random() % (longest_payload + 1));
  std::ranges::generate(payload, [&] { return static_cast<std::byte>(random()); });
  return payload;
}

/// Reuses one slot for many laps, a byte at a time, and counts the wrong packets that it gives.
int count_torn_reads(FrameCheck frame_check, bool in_address_order) {
  std::mt19937 random{1};
  TestSlot slot;
  int torn = 0;
  for (std::uint32_t number = 1; number < 4000; number += 16) {
    const TestFrame frame{random_payload(random), number, frame_check};
    std::vector<std::size_t> order(frame.bytes.size());
    std::iota(order.begin(), order.end(), 0);
    if (!in_address_order) std::ranges::shuffle(order, random);

    EXPECT_FALSE(read_frame(slot.bytes, number)) << "the last lap's packet was read again";
    for (const std::size_t index : order) {
      slot.land(frame, index);
      const std::optional<Packet> packet = read_frame(slot.bytes, number);
      if (packet && !frame.is(*packet)) ++torn;
    }
    EXPECT_TRUE(read_frame(slot.bytes, number));
  }
  return torn;
}

TEST(Frame, FlagsAreEnoughWhereBytesLandInOrder) {
  EXPECT_EQ(count_torn_reads(FrameCheck::flags, true), 0);
}

TEST(Frame, OnlyAChecksumSurvivesAnyOrder) {
  EXPECT_EQ(count_torn_reads(FrameCheck::checksum, false), 0);
  EXPECT_GT(count_torn_reads(FrameCheck::flags, false), 0);
}

TEST(Frame, ARingThatHasChangedHandsDoesNotGiveTheLastWritersPacket) {
  const TestFrame old{std::vector(16, std::byte{1}), 1, FrameCheck::checksum};
  const TestFrame fresh{std::vector(16, std::byte{2}), 1, FrameCheck::checksum};
  TestSlot slot;
  slot.land(old);
  erase_frames(slot.bytes);
  for (std::size_t index = fresh.bytes.size(); index-- > 0;) {
    EXPECT_FALSE(read_frame(slot.bytes, 1));
    slot.land(fresh, index);
  }
  EXPECT_TRUE(fresh.is(read_frame(slot.bytes, 1).value()));
}

TEST(Frame, ANumberThatLandsBeforeTheRestOfItsTailDoesNotTurnOffTheChecksum) {
  // Each word is what the tail looks like meanwhile.
  const std::vector<std::uint64_t> words(8, std::uint64_t{1} << 32);
  const ConstBytes payload = std::as_bytes(std::span{words});
  const TestFrame frame{{payload.begin(), payload.end()}, 1, FrameCheck::checksum};
  TestSlot slot;
  const std::size_t tail = frame.bytes.size() - sizeof(Tail);
  for (std::size_t index = 0; index < frame.bytes.size(); ++index) {
    if (index < tail || index >= tail + offsetof(Tail, number)) slot.land(frame, index);
  }
  EXPECT_FALSE(read_frame(slot.bytes, 1));
}

// Ranks of one job may come from different builds. The value is the one that libxxhash gives.
TEST(Frame, TheChecksumIsTheSameInEveryBuild) {
  const TestFrame frame{std::vector(100, std::byte{7}), 5, FrameCheck::checksum};
  std::uint64_t head = 0;
  std::memcpy(&head, frame.bytes.data(), sizeof head);
  EXPECT_EQ(head, 0x996a91162539f4d8U);
}

TEST(Frame, APayloadThatHoldsTheNextFrameIsJustBytes) {
  for (const FrameCheck frame_check : {FrameCheck::flags, FrameCheck::checksum}) {
    const TestFrame forged{std::vector<std::byte>(8), 17, frame_check};
    const TestFrame carrier{forged.bytes, 1, frame_check};
    TestSlot slot;
    slot.land(carrier);
    EXPECT_TRUE(carrier.is(read_frame(slot.bytes, 1).value()));
    EXPECT_FALSE(read_frame(slot.bytes, 17));
  }
}

TEST(Frame, TheLargestSlotsLengthSurvives) {
  constexpr std::size_t slot_bytes = 1 << 20;
  const TestFrame frame{std::vector(slot_bytes - framed_bytes(0), std::byte{7}), 1,
                        FrameCheck::checksum};
  EXPECT_TRUE(frame.is(read_frame(frame.bytes, 1).value()));
}

TEST(Frame, WhatTheEngineSaysFitsASlotDoes) {
  for (EngineConfig config{.ring_slot_bytes = 64}; config.ring_slot_bytes < 200;
       ++config.ring_slot_bytes) {
    const std::size_t payload = config.ring_slot_bytes - framed_bytes(0);
    ASSERT_TRUE(fits_slot(payload, config.ring_slot_bytes));
    EXPECT_LE(framed_bytes(payload), RingShape{config}.slot_bytes);
  }
}

}  // namespace
}  // namespace pollab::verbs
