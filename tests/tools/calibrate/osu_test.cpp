#include "pollab/tools/calibrate/osu.hpp"

#include <gmock/gmock.h>

#include <string>
#include <utility>

#include "pollab/engine/errors.hpp"

namespace pollab::calibration {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Rows = std::vector<std::pair<std::uint64_t, double>>;

const std::string latency_title = "# OSU MPI Latency Test v5.6.2\n";
const std::string latency_heading = "# Size          Latency (us)\n";
const std::string latency_body = "1      1.02\n2      1.03\n1024   2.00\n";
const std::string latency_log = latency_title + latency_heading + latency_body;
const Rows latency_rows{{1, 1.02}, {2, 1.03}, {1024, 2.0}};
const std::string bandwidth_log =
    "# OSU MPI Bandwidth Test v5.6.2\n# Size      Bandwidth (MB/s)\n1   7.53\n65536   11925.27\n";

std::string message_rate_log(const std::string& pairs, const std::string& window) {
  return "# OSU MPI Multiple Bandwidth / Message Rate Test v7.4\n# [ pairs: " + pairs +
         " ] [ window size: " + window +
         " ]\n# Datatype: MPI_CHAR.\n# Size      MB/s   Messages/s\n8   231.17   28896250.00\n";
}

Rows rows_of(const std::string& text, OsuBenchmark benchmark = OsuBenchmark::latency) {
  Rows rows;
  for (const Observation& row : parse_osu(text, benchmark, "job.out").observations)
    rows.emplace_back(row.bytes, row.measured);
  return rows;
}

std::string refusal_of(const std::string& text, OsuBenchmark benchmark = OsuBenchmark::latency) {
  try {
    rows_of(text, benchmark);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(OsuImport, ReadsTheLayoutOfEveryVersion) {
  for (const std::string& top : {
           latency_title + latency_heading,
           "\n# OSU MPI Latency Test v6.2\n" + latency_heading,
           "# OSU MPI Latency Test v7.1\n" + latency_heading + "# Datatype: MPI_CHAR.\n",
           std::string{
               "# OSU MPI Latency Test v7.5\n# Datatype: MPI_CHAR.\n# Size   Avg Latency(us)\n"},
           "# OSU MPI-CUDA Latency Test\n# Send Buffer on HOST (H) and Receive Buffer on HOST "
           "(H)\n" +
               latency_heading,
       }) {
    EXPECT_EQ(rows_of(top + latency_body), latency_rows) << top;
  }
}

TEST(OsuImport, PassesOverExtraColumns) {
  EXPECT_EQ(rows_of(latency_title + "# Size  Avg Latency(us)  Validation  P50 Tail Lat(us)\n"
                                    "1 1.02 Pass 0.99\n2 1.03 Pass 0.98\n1024 2.00 Pass 1.97\n"),
            latency_rows);
}

TEST(OsuImport, PassesOverWhatTheJobPrinted) {
  EXPECT_EQ(rows_of("#SBATCH -N 2\n# OSU run on the test partition\n2 nodes\n64 1.5\n" +
                    latency_title + latency_heading +
                    "1 1.02\n[node7:123] UCX WARN 4 ports\n2 1.03\n4 warnings\n\n1024 2.00\n"
                    "25 12:00:01\n2 128\n1766671234\n4711 0:0 COMPLETED\n2048 2026-12-25 "
                    "done\n0.52user 0.1system\n"),
            latency_rows);
}

TEST(OsuImport, ReadsFilesAsEditorsAndLaunchersLeaveThem) {
  for (const std::string& text : {
           "\xEF\xBB\xBF" + latency_log,
           latency_title + latency_heading + "1\u00A0\u00A01.02\n2 1.03\n1024 2.00\n",
           std::string{"# OSU MPI Latency Test v5.8\r\n# Size\tLatency (us)\r\n1\t1.02\r\n2\t1.03 "
                       "\r\n  1024\t2"},
           "0: " + latency_title + "0: " + latency_heading +
               "0: 1 1.02\n1: ready\n0: 2 1.03\n0: 1024 2.00\n",
           "[1,0]<stdout>:" + latency_title + "[1,0]<stdout>:" + latency_heading +
               "[1,0]<stdout>:1 1.02\n[1,0]<stdout>:2 1.03\n[1,0]<stdout>:1024 2.00\n",
       }) {
    EXPECT_EQ(rows_of(text), latency_rows) << text;
  }
}

TEST(OsuImport, FindsEachBenchmarkInOneLog) {
  const std::string log =
      "# OSU MPI Bi-Directional Bandwidth Test v5.8\n# Size Bandwidth (MB/s)\n1 9.99\n" +
      latency_log + bandwidth_log + message_rate_log("4", "64");
  EXPECT_EQ(rows_of(log), latency_rows);
  EXPECT_EQ(rows_of(log, OsuBenchmark::bw), (Rows{{1, 7.53}, {65536, 11925.27}}));
  EXPECT_EQ(rows_of(log, OsuBenchmark::mbw_mr), (Rows{{8, 231.17}}));
}

TEST(OsuImport, TakesPairsAndWindowFromEachMessageRateTable) {
  const Observations rows = parse_osu(message_rate_log("4", "64") + message_rate_log("16", "128"),
                                      OsuBenchmark::mbw_mr, "job.out")
                                .observations;
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].setup, (calibration::Setup{.ranks = 8, .ranks_per_node = 4}));
  EXPECT_EQ(rows[1].setup, (calibration::Setup{.ranks = 32, .ranks_per_node = 16}));
  EXPECT_EQ(rows[1].window, 128);
}

TEST(OsuImport, SaysWhatItAssumedAndLeftOut) {
  const OsuImport read = parse_osu(latency_heading + latency_body + "8388608 700.00\n",
                                   OsuBenchmark::latency, "job.out");
  EXPECT_EQ(read.observations.size(), 3);
  EXPECT_THAT(read.notes, ElementsAre(HasSubstr("job.out:1: the table has no title"),
                                      HasSubstr("job.out:5: left out")));
}

TEST(OsuImport, RefusesAnotherBenchmarkByName) {
  EXPECT_THAT(
      refusal_of(bandwidth_log),
      HasSubstr("job.out:1: \"# OSU MPI Bandwidth Test v5.6.2\" is not the output of osu_latency"));
  for (const std::string name : {"MPI_Put Latency", "MPI Allreduce Latency", "MPI Multi Latency",
                                 "MPI Latency Persistent"}) {
    EXPECT_THAT(refusal_of("# OSU " + name + " Test v7.4\n" + latency_heading + latency_body),
                HasSubstr(name));
  }
  EXPECT_THAT(refusal_of(message_rate_log("1", "64"), OsuBenchmark::bw),
              HasSubstr("not the output of osu_bw"));
}

TEST(OsuImport, RefusesWhatIsAmbiguous) {
  EXPECT_THAT(refusal_of(latency_log + latency_log),
              HasSubstr("job.out:6: a second osu_latency table, after the one at line 1"));
  EXPECT_THAT(refusal_of(latency_log + "# Datatype: MPI_INT.\n4 1.10\n"), HasSubstr("a second"));
  EXPECT_THAT(refusal_of(latency_log + latency_body), HasSubstr("job.out:6: size 1 follows 1024"));
  EXPECT_THAT(refusal_of(latency_log + "2048 2,39\n"), HasSubstr("job.out:6: \"2,39\""));
  EXPECT_THAT(refusal_of(latency_body), HasSubstr("no OSU table"));
  EXPECT_THAT(refusal_of(latency_title + "# Size Latency (ms)\n1 0.01\n"),
              HasSubstr("latency(us)"));
  EXPECT_THAT(refusal_of(message_rate_log("4", "varied"), OsuBenchmark::mbw_mr),
              HasSubstr("no -V"));
}

TEST(OsuImport, RefusesRunsThatMeasuredSomethingElse) {
  EXPECT_THAT(
      refusal_of(latency_title + "# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)\n" +
                 latency_heading + latency_body),
      HasSubstr("accelerator"));
  EXPECT_THAT(refusal_of(latency_log + "2048 2.39 Fail\n"), HasSubstr("validation"));
  EXPECT_THAT(refusal_of(latency_log + "2048 -nan\n"), HasSubstr("not a measurement"));
  EXPECT_THAT(refusal_of(latency_title + latency_heading + "Segmentation fault\n"),
              HasSubstr("no rows"));
}

TEST(OsuImport, LeavesOutTheRowOfAnotherTool) {
  for (const char* row : {"65536 5000 11790.52 11788.01 0.188608\n", "65536 1.5 2.5\n"}) {
    const OsuImport read = parse_osu(latency_log + row, OsuBenchmark::latency, "job.out");
    EXPECT_EQ(read.observations.size(), latency_rows.size());
    EXPECT_THAT(read.notes, ElementsAre(HasSubstr("job.out:6: left out")));
  }
}

TEST(OsuImport, RefusesDeviceBuffersThatOnlyTheTitleShows) {
  for (const std::string device : {"CUDA", "ROCM", "OPENACC", "SYCL", "CUDA MANAGED"}) {
    EXPECT_THAT(refusal_of("\n# OSU MPI-" + device + " Latency Test v7.5\n# Datatype: MPI_CHAR.\n" +
                           "# Size       Avg Latency(us)\n" + latency_body),
                HasSubstr("job.out:2: the title says that the run used an accelerator"));
  }
}

TEST(OsuImport, RefusesWhatEachOptionOfVersion7Prints) {
  const std::string title = "\n# OSU MPI Latency Test v7.4\n";
  const std::string characters = "# Datatype: MPI_CHAR.\n# Size       Avg Latency(us)";
  EXPECT_THAT(refusal_of(title + characters + "       Transmit Size\n1  1.02  1\n"),
              HasSubstr("derived datatypes"));
  EXPECT_THAT(refusal_of(title + characters + "\n" + latency_body +
                         "# Datatype: MPI_INT.\n# Size       Avg Latency(us)\n4 1.10\n"),
              HasSubstr("job.out:8: a second"));
  EXPECT_THAT(
      refusal_of(title + characters + "  Validation\n1 1.02 Pass\n" +
                 "DATA VALIDATION ERROR: osu_latency exited with status 1 on message size 2.\n"),
      HasSubstr("job.out:6: the run failed its own validation"));
  EXPECT_THAT(refusal_of(title + characters + "\n3 1,02\n6 1,03\n"),
              HasSubstr("job.out:5: \"1,02\""));
  EXPECT_THAT(refusal_of("# OSU MPI Multiple Bandwidth / Message Rate Test v7.4\n"
                         "# [ pairs: 2 ] [ window size: varied ]\n\n# Uni-directional Bandwidth "
                         "(MB/sec)\n# Datatype: MPI_CHAR.\n#   1   2   4\n1   0.61   1.20   2.31\n",
                         OsuBenchmark::mbw_mr),
              HasSubstr("no -V"));
}

TEST(OsuImport, RefusesASizeThatASpreadsheetHasRespelt) {
  for (const std::string size : {"2,048", "2.048", "2048.0"})
    EXPECT_THAT(refusal_of(latency_log + size + " 2.39\n"), HasSubstr("job.out:6: \"" + size));
}

TEST(OsuImport, ReadsLinesThatBeginWithTheTime) {
  EXPECT_EQ(rows_of("[10:00:59] " + latency_title + "[10:00:59] " + latency_heading +
                    "[10:00:59] 1 1.02\n[10:01:00] 2 1.03\n[10:01:01] 1024 2.00\n"),
            latency_rows);
}

TEST(OsuImport, AMessageInTheFirstRowCostsOnlyThatRow) {
  EXPECT_EQ(rows_of(latency_title + latency_heading + "0  1.01 UCX WARN slow\n" + latency_body),
            latency_rows);
}

TEST(OsuImport, LeavesOutARowThatTheEndOfTheFileCuts) {
  const std::string whole =
      "# OSU MPI Bandwidth Test v7.5\n# Size      Bandwidth (MB/s)\n"
      "32768               11685.11\n65536               11925.27";
  EXPECT_EQ(rows_of(whole, OsuBenchmark::bw).size(), 2);
  for (std::size_t lost = 1; lost < 8; ++lost) {
    const OsuImport read =
        parse_osu(whole.substr(0, whole.size() - lost), OsuBenchmark::bw, "job.out");
    EXPECT_EQ(read.observations.size(), 1);
    EXPECT_THAT(read.notes, ElementsAre(HasSubstr("job.out:4: left out, since the file ends")));
  }
}

TEST(OsuImport, NamesAStalledRowWhereverItIs) {
  for (const double factor : {1000.0, 8.0, 0.01}) {
    for (int stalled = 0; stalled <= 22; ++stalled) {
      std::string log = latency_title + latency_heading;
      for (int power = 0; power <= 22; ++power) {
        const double latency_us = (power > 14 ? 4 : 1.5) + (1 << power) / 24000.0;
        log += std::to_string(1 << power) + " " +
               std::to_string(latency_us * (power == stalled ? factor : 1)) + "\n";
      }
      const OsuImport read = parse_osu(log, OsuBenchmark::latency, "job.out");
      EXPECT_EQ(read.observations.size(), 22);
      EXPECT_THAT(read.notes, ElementsAre(HasSubstr("job.out:" + std::to_string(stalled + 3) +
                                                    ": left out as an outlier")))
          << factor;
    }
  }
}

TEST(OsuImport, NamesStalledRowsOfAStreamThatFollowEachOther) {
  const OsuImport read = parse_osu(
      "# OSU MPI Bandwidth Test v7.5\n# Size Bandwidth (MB/s)\n"
      "1 4.05\n2 8.04\n4 16.10\n8 0.31\n16 0.72\n32 129.00\n64 247.00\n128 492.00\n",
      OsuBenchmark::bw, "job.out");
  EXPECT_THAT(read.notes, ElementsAre(HasSubstr("job.out:6: left out as an outlier: 0.31 MB/s"),
                                      HasSubstr("job.out:7: left out as an outlier")));
}

TEST(OsuImport, KeepsTheStepWhereTheProtocolChanges) {
  EXPECT_EQ(rows_of(latency_title + latency_heading +
                    "2048 2.50\n4096 3.20\n8192 4.70\n16384 14.00\n32768 12.00\n65536 18.50\n")
                .size(),
            6);
}

TEST(OsuImport, PassesOverATitleThatIsPrintedTwice) {
  EXPECT_EQ(rows_of(latency_title + latency_log), latency_rows);
}

}  // namespace
}  // namespace pollab::calibration
