// Whatever a SimGrid platform file sets is modelled alike by both networks, refused, or noted.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "backends/sim/test_job.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/simmodels/simgrid/platform_check.hpp"

namespace pollab::sim {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Two hosts and a link, with something added to one of them. The comments give the lines.
struct TwoHosts {
  std::string before;                                       // 4
  std::string routing = "Full";                             // 5
  std::string host;                                         // 6
  std::string link = R"(bandwidth="1GBps" latency="1us")";  // 7
  std::string route = R"(<link_ctn id="l"/>)";              // 8
  std::string after;                                        // 9

  [[nodiscard]] std::string text() const {
    return fmt::format(R"({}
        <zone id="z" routing="{}">
        <host id="b" speed="1Gf"/><host id="a" speed="1Gf" {}/>
        <link id="l" {}/>
        <route src="a" dst="b">{}</route></zone>
        {})",
                       before, routing, host, link, route, after);
  }
};

std::string cluster_with(std::string_view attributes, std::string_view radical = "1-12") {
  return fmt::format(R"(<cluster id="c" prefix="n" suffix="" radical="{}" speed="1Gf" bw="2GBps" )"
                     R"(lat="1us" {}/>)",
                     radical, attributes);
}

std::string config_with(std::string_view key, std::string_view value) {
  return fmt::format(R"(<config><prop id="{}" value="{}"/></config>)", key, value);
}

class PlatformFiles : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directory(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  void write(const std::string& name, const std::string& text) const {
    std::ofstream(folder_ / name) << text;
  }

  /// The elements begin on line 4.
  TestJob job_on(const std::string& elements, Rank ranks = 2) const {
    write("p.xml",
          "<?xml version='1.0'?>\n"
          "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
          "<platform version=\"4.1\">\n" +
              elements + "\n</platform>\n");
    return TestJob(ranks, {{"platform.topology", folder_ / "p.xml"}});
  }

  static std::string refusal_of(const TestJob& job) {
    try {
      check_platform_file(job.platform, static_cast<Node>(job.spec.ranks));
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }

  static void expect_us(TestJob job, std::size_t bytes, double expected_us, double tolerance_us) {
    for (const char* network : {"packet", "flow"}) {
      job.set({{"platform.network", network}});
      EXPECT_NEAR(job.finish_ns(one_message(bytes)).back() / 1000, expected_us, tolerance_us)
          << network;
    }
  }

  /// PCIe twice, the link, and a header of 24 bytes.
  static void expect_plain_link(const TestJob& job) {
    expect_us(job, 0, 0.5 + 1 + 0.024, 1e-4);
    expect_us(job, 1'000'000, 1000, 10);
  }

  const std::filesystem::path folder_ = testing::TempDir() + "platform-" + std::to_string(getpid());
};

TEST_F(PlatformFiles, APlainOneHasNoNotes) {
  const TestJob job = job_on(TwoHosts{}.text());
  expect_plain_link(job);
  EXPECT_THAT(notes_on_platform_file(job.platform), IsEmpty());
}

TEST_F(PlatformFiles, AClusterGivesTheLatencyAndTheSharingOfItsLinks) {
  const std::string backbone = R"(bb_bw="2GBps" bb_lat="5us")";
  expect_us(job_on(cluster_with(backbone)), 0, 0.5 + 7 + 0.012, 1e-4);
  const auto swap = [](Endpoint& rank) {
    std::vector<std::byte> data(2'000'000);
    const Request receive = rank.irecv(data, {.peer = rank.rank() ^ 1});
    send_bytes(rank, rank.rank() ^ 1, data.size());
    rank.wait(receive);
  };
  const std::pair<std::string, double> cases[] = {
      {backbone, 4e6},  // All four cross it.
      {backbone + R"( bb_sharing_policy="FATPIPE")", 1e6},
      {R"(sharing_policy="SHARED")", 2e6},
      {R"(limiter_link="1GBps")", 4e6}};
  for (const auto& [attributes, expected_ns] : cases) {
    for (const char* network : {"packet", "flow"}) {
      TestJob job = job_on(cluster_with(attributes), 4);
      job.set({{"platform.network", network}});
      EXPECT_NEAR(std::ranges::max(job.finish_ns(swap)), expected_ns, 1e5) << attributes << network;
    }
  }
}

TEST_F(PlatformFiles, BothNetworksFollowABandwidthThatChanges) {
  // 1 MB pass in the first millisecond, and the other takes ten.
  write("slower.txt", "# seconds, bytes a second\r\n0.001 1e8\r\n");
  const std::string link = R"(bandwidth="1GBps" bandwidth_file="slower.txt")";
  expect_us(job_on(TwoHosts{.link = link}.text()), 2'000'000, 11'000, 50);
  expect_us(job_on(TwoHosts{.link = link + R"( sharing_policy="SPLITDUPLEX")",
                            .route = R"(<link_ctn id="l" direction="UP"/>)"}
                       .text()),
            2'000'000, 11'000, 50);

  // 1.1 MB pass in each period of two milliseconds.
  write("slower.txt", "0 1e9\n0.001 1e8\nLOOPAFTER 0.001\n");
  expect_us(job_on(TwoHosts{.link = link}.text()), 2'700'000, 4500, 50);
  expect_us(job_on(TwoHosts{.before = "<trace id='t' periodicity='0.002'>0 1e9\n0.001 1e8</trace>",
                            .after = "<trace_connect kind='BANDWIDTH' trace='t' element='l'/>"}
                       .text()),
            2'700'000, 4500, 50);
}

TEST_F(PlatformFiles, BothNetworksApplyItsFactors) {
  expect_us(job_on(TwoHosts{.before = config_with("network/latency-factor", "3")}.text()), 0, 3.524,
            1e-4);
  expect_us(job_on(TwoHosts{.before = config_with("network/bandwidth-factor", "0.5")}.text()),
            1'000'000, 2000, 10);
}

TEST_F(PlatformFiles, WhatIsNotModelledIsNotedAndChangesNothing) {
  write("off.txt", "0.0001 0\n");
  const std::string link = TwoHosts{}.link;
  const std::string trace = "<trace id='t' periodicity='1'>0.0001 0</trace>";
  const std::pair<TwoHosts, std::string> cases[] = {
      {{.host = "state_file='off.txt'"}, "p.xml:6: ignored state_file, because"},
      {{.host = "speed_file='absent.txt' core='8'"}, "p.xml:6: ignored core, speed_file, because"},
      {{.host = "\ncoordinates='1 2 3'"}, "p.xml:7: ignored coordinates"},
      {{.host = "/><host id='c' speed='2Gf'"}, "p.xml:6: ignored speed"},
      {{.host = "><disk read_bw='1' write_bw='1'/></host><router id='r'"},
       "p.xml:6: ignored <disk>"},
      {{.host = "><prop id='watts' value='9'/></host><router id='r'"},
       "p.xml:6: ignored the property watts"},
      {{.link = link + " state_file='off.txt'"}, "p.xml:7: ignored state_file"},
      {{.link = link + " latency_file='off.txt'"}, "p.xml:7: ignored latency_file"},
      {{.link = "bandwidth='1e9' latency='1us'"},
       "p.xml:7: bandwidth has no unit, so it is in bytes"},
      {{.before = config_with("smpi/os", "0:1:1")}, "p.xml:4: ignored smpi/os"},
      {{.before = config_with("network/model", "Constant")}, "p.xml:4: ignored network/model"},
      {{.before = config_with("contexts/nthreads", "4")}, "p.xml:4: ignored contexts/nthreads"},
      {{.before = config_with("network/latency-factor", "0:2;99:3")},
       "ignored network/latency-factor"},
      {{.before = trace}, "p.xml:4: ignored <trace> t"},
      {{.before = trace, .after = "<trace_connect kind='LINK_AVAIL' trace='t' element='l'/>"},
       "p.xml:9: ignored <trace_connect> of kind LINK_AVAIL"},
      {{.after = "<actor host='a' function='f'/>"}, "p.xml:9: ignored <actor>"}};
  for (const auto& [file, note] : cases) {
    SCOPED_TRACE(note);
    const TestJob job = job_on(file.text());
    EXPECT_THAT(notes_on_platform_file(job.platform), ElementsAre(HasSubstr(note)));
    expect_plain_link(job);
  }
}

TEST_F(PlatformFiles, WhatAClusterCannotUseIsNoted) {
  const std::string torus = "topology='TORUS' topo_parameters='3,4' ";
  const std::pair<std::string, std::string> cases[] = {
      {"loopback_bw='1GBps' loopback_lat='1us'", "loopback_bw, loopback_lat"},
      {"sharing_policy='FATPIPE'", "sharing_policy FATPIPE"},
      {"topo_parameters='3,4'", "topo_parameters"},
      {"bb_sharing_policy='FATPIPE'", "bb_sharing_policy"},
      {torus + "bb_bw='1GBps'", "bb_bw"},
      {"topology='TORUS' topo_parameters='3,3'", "the last 3 hosts"}};
  for (const auto& [attributes, names] : cases) {
    const TestJob job = job_on(cluster_with(attributes));
    EXPECT_EQ(refusal_of(job), "accepted");
    EXPECT_THAT(notes_on_platform_file(job.platform),
                ElementsAre(HasSubstr("p.xml:4: ignored " + names)));
  }
}

TEST_F(PlatformFiles, ANoteSaysThatFlowsIgnorePcie) {
  TestJob job = job_on(cluster_with(""));
  job.set({{"platform.pcie_bandwidth", "1"}});
  EXPECT_THAT(notes_on_platform_file(job.platform), IsEmpty());
  job.set({{"platform.network", "flow"}});
  EXPECT_THAT(notes_on_platform_file(job.platform), ElementsAre(HasSubstr("pcie_bandwidth")));
}

TEST_F(PlatformFiles, WhatWouldGiveWrongTimesIsRefusedByName) {
  write("zero.txt", "0 1e9\n1 0\n");
  write("units.txt", "0 1GBps\n");
  const auto link = [](const std::string& attributes) {
    return TwoHosts{.link = attributes}.text();
  };
  const std::pair<std::string, std::string> cases[] = {
      {TwoHosts{.routing = "Wifi"}.text(), R"(p.xml:5: routing="Wifi" in <zone> "z": Wi-Fi)"},
      {TwoHosts{.routing = "vivaldi"}.text(), "p.xml:5: routing=\"vivaldi\""},
      {TwoHosts{.routing = "Ful"}.text(), "use one of Full"},
      {link("bandwidth='54Mbps' sharing_policy='WIFI'"), "p.xml:7: sharing_policy=\"WIFI\""},
      {link("bandwidth='0Bps'"), R"(p.xml:7: bandwidth="0Bps" in <link> "l": give)"},
      {link("bandwidth='-1GBps'"), "p.xml:7: bandwidth="},
      {link("bandwidth='nanBps'"), "p.xml:7: bandwidth="},
      {link("bandwidth='1GB/s'"), "p.xml:7: bandwidth="},
      {link("bandwidth='1GBps,2GBps'"), "p.xml:7: bandwidth="},
      {link("bandwidth='1GBps' latency='-1us'"), "p.xml:7: latency="},
      {link("bandwidth='1GBps' latency='99w'"), "p.xml:7: latency="},
      {link("bandwidth='1GBps' latncy='1us'"), "did you mean latency?"},
      {link("bandwidth='1GBps' bandwidth='2GBps'"), "given twice"},
      {link("bandwidth='1GBps' bandwidth_file='absent.txt'"),
       "p.xml:7: bandwidth_file=\"absent.txt\""},
      {link("bandwidth='1GBps' bandwidth_file='zero.txt'"), "zero.txt:2: give a bandwidth"},
      {link("bandwidth='1GBps' bandwidth_file='units.txt'"), "units.txt:1: write seconds"},
      {link("bandwidth='1GBps'/><backbone id='b' bandwidth='1GBps' latency='0'"),
       "p.xml:7: <backbone>"},
      {TwoHosts{.before = "<include file='more.xml'/>"}.text(), "p.xml:4: SimGrid no longer"},
      {TwoHosts{.before = "<trace id='t' periodicity='1'>0 1e9</trace>",
                .after = "<trace_connect kind='BANDWIDTH' trace='t' element='m'/>"}
           .text(),
       "p.xml:9: the link \"m\" does not exist"},
      {cluster_with("bb_lat='1us'"), "give bb_bw too"},
      {cluster_with("", "9-1"), "p.xml:4: radical="},
      {cluster_with("", "1"), "has 1 hosts, but the job needs 2"},
      {cluster_with("topology='TORUS' topo_parameters='4,4'"), "topo_parameters needs 16"},
      {cluster_with("topology='FAT_TREE' topo_parameters='2;4,3;1'"), "p.xml:4: topo_parameters="},
      {"<cluster", "p.xml:5: this is not well-formed XML"}};
  for (const auto& [elements, words] : cases) {
    const TestJob job = job_on(elements);
    EXPECT_THAT(refusal_of(job), HasSubstr(words));
    EXPECT_THROW(std::ignore = job.run([](Endpoint&) {}), InputError) << words;
  }
  EXPECT_THROW(std::ignore = TestJob(2, {{"platform.topology", "fat-tre"}}).run([](Endpoint&) {}),
               InputError);
}

TEST_F(PlatformFiles, TheCheckGivesSimGridsOwnObjectionsInOneLine) {
  const std::string hosts = "<host id='a' speed='1f'/><host id='b' speed='1f'/>";
  const std::pair<std::string, std::string> cases[] = {
      {"<zone id='z' routing='Full'>" + hosts + "</zone>", "no route from a to b"},
      {"<zone id='z' routing='Floyd'>" + hosts + "</zone>", "no route from a to b"},
      {"<zone id='z' routing='None'>" + hosts + "</zone>", "Empty zone"},
      {TwoHosts{.route = "<link_ctn id='typo'/>"}.text(), "typo"},
      {TwoHosts{.route = "<link_ctn/>"}.text(), "p.xml:8"},
      {TwoHosts{.route = "<link_ctn id='l'/></route><route src='b' dst='a'><link_ctn id='l'/>"}
           .text(),
       "already exists"}};
  for (const auto& [elements, words] : cases) {
    EXPECT_THAT(refusal_of(job_on(elements)),
                AllOf(HasSubstr("p.xml"), HasSubstr(words), Not(HasSubstr("\n"))));
  }
}

TEST_F(PlatformFiles, OnePastALimitIsRefused) {
  std::string nested;
  std::string crowded;
  for (int count = 0; count < 5000; ++count) {
    nested = "<zone>" + nested + "</zone>";
    crowded += "<router/>";
  }
  EXPECT_THAT(refusal_of(job_on(nested)), HasSubstr("nested at most 32 deep"));
  EXPECT_THAT(refusal_of(job_on("<zone routing='Floyd'>" + crowded + "</zone>")),
              HasSubstr("at most 4096 members"));
  EXPECT_THAT(refusal_of(job_on(cluster_with("", "0-1999999999"))),
              HasSubstr("at most 1048576 hosts"));
  EXPECT_THAT(
      refusal_of(job_on(cluster_with("topology='FAT_TREE' topo_parameters='2;4,3;9999,9999;1,1'"))),
      HasSubstr("at most 8388608 links"));
  const TestJob job = job_on("");
  std::filesystem::resize_file(job.platform.topology, 65 << 20);
  EXPECT_THAT(refusal_of(job), HasSubstr("larger than 64 MiB"));
}

TEST_F(PlatformFiles, HowItWasSavedChangesNeitherTimesNorLines) {
  const TestJob job = job_on("");
  const std::string text =
      "\n<!-- caf\xE9 \xE9\xE9\xE9\xE9\xE9\xE9\xE9\xE9 -- -->\r\n<platform version='4.1'>\r\n" +
      TwoHosts{.host = "core='2'"}.text() + "</platform>";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : text) utf16 += {letter, '\0'};
  for (const std::string& saved :
       {text, "\xEF\xBB\xBF" + text, "<?xml version='1.0' encoding='ISO-8859-1'?>" + text, utf16}) {
    write("p.xml", saved);
    expect_plain_link(job);
    EXPECT_THAT(notes_on_platform_file(job.platform), ElementsAre(HasSubstr("p.xml:6: ")));
  }
}

}  // namespace
}  // namespace pollab::sim
