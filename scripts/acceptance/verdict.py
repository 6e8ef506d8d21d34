"""The report's last words: how far the model held, and what that does not show."""
import statistics

from .findings import ENOUGH_REPETITIONS, TIME_TOLERANCE, Findings, Time


def percent(share: float) -> str:
    return f"{100 * share:.0f}%"


def why_untested(findings: Findings) -> str:
    visit = findings.visit
    if visit.checks_only:
        return "Only the checks were asked for."
    for name in ("machines", "doctor", "calibrate", "fit", "predict", "held-out"):
        if visit.state_of(name) in ("failed", "cut") or name in findings.unreadable:
            return f"The stage `{name}` gave nothing to go on."
    if visit.state_of("fit") == "later":
        return ("The fit and the predictions are still to be made: run `scripts/hca-acceptance "
                "--finish FOLDER` with a full build of pollab.")
    return "No run was both predicted and measured."


def errors_of(times: list[Time], uncalibrated: bool = False) -> list[float]:
    errors = (time.error_of(time.uncalibrated_us if uncalibrated else time.predicted_us)
              for time in times)
    return [abs(error) for error in errors if error is not None]


def on_times(findings: Findings) -> list[str]:
    judged = [time for time in findings.times if time.holds() is not None]
    if not judged:
        return []
    errors = errors_of(judged)
    missed = [time for time in judged if not time.holds()]
    lines = [f"{len(judged) - len(missed)} of {len(judged)} times were predicted within "
             f"{percent(TIME_TOLERANCE)}. The median error is {percent(statistics.median(errors))}"
             f", and the worst {percent(max(errors))} "
             f"({judged[errors.index(max(errors))].run.describe()}). "
             f"{sum(time.is_likely() for time in judged)} fell in their likely range."]
    if before := errors_of(judged, uncalibrated=True):
        lines.append(f"Without the calibration, `{findings.visit.base}` has a median error of "
                     f"{percent(statistics.median(before))}, and a worst of "
                     f"{percent(max(before))}.")
    if doubtful := sum(time.is_noisy() or time.measured.crowded for time in missed):
        lines.append(f"Of the {len(missed)} that missed, {doubtful} had noisy measurements or too "
                     "few cores, so the fault may be the machine's.")
    if left_out := len(findings.times) - len(judged):
        lines.append(f"{left_out} more could not be judged.")
    return lines


def on_advantages(findings: Findings) -> list[str]:
    lines = []
    first = findings.advantages[0] if findings.advantages else None
    if first and (measured := first.measured_ns):
        lines.append(
            f"The ring's advantage at {first.run.describe_case()} was measured as "
            f"{measured.median:.0f} ns (middle half {measured.lower_quartile:.0f} to "
            f"{measured.upper_quartile:.0f})"
            + (f", and predicted as {first.predicted_ns.median:.0f} ns." if first.predicted_ns
               else ".")
            + ("" if first.faster_channel() else
               " That is too few repetitions to say which channel is faster."
               if measured.samples < ENOUGH_REPETITIONS else " Neither channel is clearly faster."))
    if judged := [each for each in findings.advantages if each.holds() is not None]:
        lines.append(f"The predicted advantage held in {sum(bool(a.holds()) for a in judged)} of "
                     f"{len(judged)} cases.")
    blind = [each for each in findings.advantages
             if each.measured_ns and each.predicted_ns and not each.seen_by_fit]
    if noisy := len(blind) - len(judged):
        lines.append(f"The measured advantage varied too much to judge in {noisy} of "
                     f"{len(blind)} cases.")
    if clear := [each for each in blind if each.faster_channel()]:
        lines[-1] += (f" One channel was clearly faster in {len(clear)}, and the model named "
                      f"it in {sum(not each.has_wrong_sign() for each in clear)}.")
    return lines


def on_stages(findings: Findings) -> list[str]:
    lines = []
    for state, label in (("failed", "Failed"), ("cut", "Cut short")):
        if names := [name for name, stage in findings.visit.stages.items() if stage.state == state]:
            lines.append(f"{label}: {', '.join(f'`{name}`' for name in names)}.")
    return lines


def verdict(findings: Findings) -> list[str]:
    site, outcome = findings.site, findings.outcome()
    points = on_stages(findings) + on_times(findings) + on_advantages(findings)
    if outcome == "was not tested":
        scope = why_untested(findings)
    elif not site.is_real_link():
        scope = "That says nothing of how it does on HCAs between nodes."
    elif findings.visit.quick:
        scope = "A quick visit times too little for that to count: repeat it without `--quick`."
    else:
        scope = "That is for two to four ranks on two nodes, and says nothing of larger jobs."
    return ["\n".join(f"- {point}" for point in points),
            f"**On {site.describe()}, the model {outcome}.** {scope}"]
