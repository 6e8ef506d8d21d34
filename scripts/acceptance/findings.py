"""Predicted against measured, and whether each prediction held."""
import math
import statistics
from dataclasses import dataclass, field
from typing import Optional

from .journal import Visit
from .place import Site
from .readings import Readings, has_seen
from .runs import Results, Run, Timings

# A time holds if it is this near.
TIME_TOLERANCE = 0.15
# An advantage is a small difference of two times. It holds within this share of itself, or the
# next of the time by send/recv.
ADVANTAGE_TOLERANCE = 0.25
ADVANTAGE_FLOOR = 0.02
# Fewer repetitions say too little of the spread to name the faster channel.
ENOUGH_REPETITIONS = 5


@dataclass
class Spread:
    samples: int
    least: float
    lower_quartile: float
    median: float
    upper_quartile: float
    most: float

    def doubt_of_median(self) -> float:
        """Half of a box plot's notch, which is about a 95% interval."""
        return 1.57 * (self.upper_quartile - self.lower_quartile) / math.sqrt(self.samples)


def spread_of(values: list[float]) -> Optional[Spread]:
    if not values:
        return None
    ordered = sorted(values)
    # As `pollab calibrate` takes it, so that both describe the same state of a noisy machine.
    quarter = (len(ordered) - 1) // 4
    return Spread(len(ordered), ordered[0], ordered[quarter], statistics.median(ordered),
                  ordered[-1 - quarter], ordered[-1])


@dataclass
class Time:
    run: Run
    seen_by_fit: bool
    measured: Timings
    measured_us: Optional[Spread]
    predicted_us: Optional[float]
    likely_us: list[float]
    uncalibrated_us: Optional[float]

    def error_of(self, prediction_us: Optional[float]) -> Optional[float]:
        if prediction_us is None or self.measured_us is None:
            return None
        return prediction_us / self.measured_us.lower_quartile - 1

    def holds(self) -> Optional[bool]:
        error = self.error_of(self.predicted_us)
        if error is None or self.seen_by_fit:
            return None
        return abs(error) <= TIME_TOLERANCE and not self.measured.failures

    def is_likely(self) -> bool:
        return bool(self.measured_us and self.likely_us and
                    self.likely_us[0] <= self.measured_us.lower_quartile <= self.likely_us[1])

    def is_noisy(self) -> bool:
        return bool(self.measured_us and self.measured_us.median >
                    (1 + TIME_TOLERANCE) * self.measured_us.lower_quartile)


@dataclass
class Advantage:
    """The time by send/recv less that by ring, repetition by repetition."""
    run: Run
    seen_by_fit: bool
    send_recv_us: Optional[float]
    measured_ns: Optional[Spread]
    predicted_ns: Optional[Spread]
    uncalibrated_ns: Optional[Spread]
    with_flags_ns: Optional[Spread]

    def faster_channel(self) -> Optional[str]:
        measured = self.measured_ns
        if not measured or measured.samples < ENOUGH_REPETITIONS:
            return None
        return ("ring" if measured.lower_quartile > 0 else
                "send/recv" if measured.upper_quartile < 0 else None)

    def has_wrong_sign(self) -> bool:
        if not self.predicted_ns or not self.faster_channel():
            return False
        return (self.predicted_ns.median > 0) != (self.faster_channel() == "ring")

    def holds(self) -> Optional[bool]:
        if not (self.measured_ns and self.predicted_ns and self.send_recv_us) or self.seen_by_fit:
            return None
        allowed_ns = max(ADVANTAGE_TOLERANCE * abs(self.measured_ns.median),
                         ADVANTAGE_FLOOR * 1000 * self.send_recv_us)
        error_ns = abs(self.predicted_ns.median - self.measured_ns.median)
        doubt_ns = self.measured_ns.doubt_of_median()
        if self.has_wrong_sign() or error_ns > allowed_ns + doubt_ns:
            return False
        # Chance alone would decide.
        return None if doubt_ns > allowed_ns else error_ns <= allowed_ns


@dataclass
class Findings:
    visit: Visit
    site: Site
    readings: Optional[Readings]
    times: list[Time] = field(default_factory=list)
    advantages: list[Advantage] = field(default_factory=list)
    # The stages whose files could not be read.
    unreadable: list[str] = field(default_factory=list)

    def add_runs(self, measured: Results, predicted: Results, uncalibrated: Results,
                 with_flags: Results) -> None:
        for run in {**measured, **predicted, **uncalibrated}:
            seen = bool(self.readings and has_seen(self.readings, run.message_bytes,
                                                   run.idle_rings))
            timings = measured.get(run, Timings(planned=0))
            self.times.append(Time(
                run, seen, timings, spread_of(list(timings.times_us.values())),
                typical_us(predicted, run), predicted[run].likely_us if run in predicted else [],
                typical_us(uncalibrated, run)))
            if run.ring:
                self.advantages.append(Advantage(
                    run, seen, typical_us(measured, run.by_send_recv()),
                    advantage_ns(measured, run), advantage_ns(predicted, run),
                    advantage_ns(uncalibrated, run), advantage_ns(with_flags, run)))

    def outcome(self) -> str:
        """Whatever could not be judged counts against "held"."""
        verdicts = [time.holds() for time in self.times] + [a.holds() for a in self.advantages]
        judged = [verdict for verdict in verdicts if verdict is not None]
        if not judged:
            return "was not tested"
        if all(verdicts):
            return "held"
        return "held in part" if 2 * sum(judged) >= len(judged) else "did not hold"


def typical_us(results: Results, run: Run) -> Optional[float]:
    times = list(results[run].times_us.values()) if run in results else []
    return statistics.median(times) if times else None


def advantage_ns(results: Results, ring: Run) -> Optional[Spread]:
    if ring not in results or ring.by_send_recv() not in results:
        return None
    by_ring, by_send_recv = results[ring].times_us, results[ring.by_send_recv()].times_us
    return spread_of([1000 * (by_send_recv[repetition] - by_ring[repetition])
                      for repetition in by_ring if repetition in by_send_recv])
