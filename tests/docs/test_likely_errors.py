"""scripts/likely_errors.py, on errors that are made up."""
import json
import pathlib
import subprocess
import tempfile
import unittest

SCRIPT = pathlib.Path(__file__).resolve().parents[2] / "scripts/likely_errors.py"
SERIES = ["orfeo-genoa osu_latency", "archer2 imb_pingpong:same_l3", "a osu_bcast:binomial_ppn1",
          "b osu_bcast:binomial_ppn1", "c osu_bcast:binomial_ppn42"]


def point(series, measured, unit="us", use="fitted"):
    ranks = 64 if "_ppn" in series else 2
    return f"edr,{series},{ranks},0,8,1,{measured},{unit},0,{use}"


class LikelyErrorsTest(unittest.TestCase):
    def regimes(self, *more):
        lines = ["profile,series,ranks,rings,bytes,predicted,measured,unit,error_percent,use",
                 *(point(series, 1) for series in SERIES), *more]
        with tempfile.NamedTemporaryFile() as out:
            subprocess.run([SCRIPT, "-", "--out", out.name], input="\n".join(lines), text=True,
                           check=True, stdout=subprocess.DEVNULL)
            return json.load(out)["regimes"]

    def test_a_curve_that_was_in_view_and_a_difference_do_not_count(self):
        self.assertEqual(self.regimes(point("alaska osu_latency", 9),
                                      point("orfeo-genoa ib_send_lat over write", 9)),
                         self.regimes())

    def test_a_low_rate_is_a_long_time(self):
        pair = self.regimes(point("new osu_bw", 0.5, "MB/s", "unfitted"))["pair_between_nodes"]
        self.assertEqual([pair["percentile_10"], pair["percentile_90"]], [1, 2])

    def test_a_system_counts_the_same_however_many_points_it_has(self):
        full = self.regimes(*[point(SERIES[-1], 1)] * 99, point("d osu_barrier_ppn8", 2))
        self.assertEqual(full["full_nodes"]["percentile_90"], 2)

    def test_few_systems_widen_the_band_beyond_their_points(self):
        lone = self.regimes(point("d osu_barrier_ppn1", 2))["pair_between_nodes"]
        self.assertTrue(lone["low"] < 0.9 and lone["high"] > 1.1, lone)
