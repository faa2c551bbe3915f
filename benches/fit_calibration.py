"""Fits an encoder's calibration on the public routing sets. See docs/benchmarks.md."""

import argparse
import json
import math
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from accuracy import SETS, first_results, write_set
from libraries import Json
from measure import Bench, build_release, print_table

CALIBRATION_FILE = "skillbook-calibration.json"

# Each input's label, which is None out of scope, and its first result.
Answers = list[tuple[str | None, Json]]
# What each input adds to a figure in percent.
Measure = Callable[[Answers], list[float]]

# A value replaces the present one only if it gains this many standard errors on the same inputs.
CLEAR_GAIN = 2.0


def top_1(answers: Answers) -> list[float]:
    hits = [first["skill"] == label for label, first in answers if label]
    return [100 * hit / len(hits) for hit in hits]


def balanced(answers: Answers) -> list[float]:
    """The mean of the share of valid inputs that are routed right, and that of the others that are rejected."""
    right = [first["skill"] == label and first["triggered"] for label, first in answers if label]
    rejected = [not first["triggered"] for label, first in answers if not label]
    return [50 * hit / len(hits) for hits in (right, rejected) for hit in hits] if rejected else []


# In order: the thresholds depend on the ranking. Each field has its measure, whether it acts on skills with examples or
# on those without, and the values to try.
FIELDS: list[tuple[str, Measure, bool, Sequence[float]]] = [
    ("inner_layer", top_1, True, [0, 3, 6]),
    ("trust", top_1, True, [0.7, 1, 1.55, 2.5]),
    ("wording_share", top_1, True, [0.15, 0.3, 0.5]),
    ("sharpness", top_1, True, [10, 15, 22]),
    ("token_share", top_1, False, [0, 0.5, 0.85]),
    ("lowest_pivot", balanced, False, [0.2, 0.24, 0.27, 0.3, 0.35]),
    ("highest_pivot", balanced, True, [0.45, 0.55, 0.7]),
    ("conviction", balanced, True, [0, 0.5, 1]),
    ("refused_share", balanced, True, [0.04, 0.06, 0.08, 0.1]),
]


class Trials:
    """Runs the sets through a copy of the model that has a calibration file of its own."""

    def __init__(self, bench: Bench, model: Path, sets: Sequence[str]) -> None:
        self.bench = bench
        self.model = bench.scratch / "model"
        self.model.mkdir()
        for file in model.iterdir():
            if file.name != CALIBRATION_FILE:
                (self.model / file.name).symlink_to(file.resolve())
        self.libraries = {name: write_set(bench, name, str(self.model)) for name in sets}
        self.answered: dict[tuple[str, str], Answers] = {}

    def measure(self, calibration: Json, measure: Measure, with_examples: bool) -> list[float]:
        """What each input adds to the mean over the sets that can tell."""
        sets = [name for name in self.libraries if (name != "toole") == with_examples]
        measured = [terms for name in sets if (terms := measure(self.answers(name, json.dumps(calibration))))]
        return [term / len(measured) for terms in measured for term in terms]

    def answers(self, name: str, calibration: str) -> Answers:
        if (name, calibration) not in self.answered:
            (self.model / CALIBRATION_FILE).write_text(calibration)
            inputs = self.bench.data / "routing" / name / "dev.jsonl"
            self.answered[name, calibration] = first_results(self.bench, self.libraries[name], inputs)
        return self.answered[name, calibration]


def fit(trials: Trials, fields: Sequence[str]) -> Json:
    """One field at a time, starting from the calibration that the binary has for the model."""
    fitted: Json = {}
    for field, measure, with_examples, values in FIELDS:
        present = trials.measure(fitted, measure, with_examples) if field in fields else []
        if not present:
            continue
        rows, clear_gains = [["present", f"{sum(present):.1f}", "", ""]], {}
        for value in values:
            tried = trials.measure({**fitted, field: value}, measure, with_examples)
            changes = [after - before for before, after in zip(present, tried, strict=True)]
            gain, error = sum(changes), math.hypot(*changes)
            rows.append([str(value), f"{sum(tried):.1f}", f"{gain:+.1f}", f"{error:.1f}"])
            if gain > CLEAR_GAIN * error:
                clear_gains[value] = gain
        print_table([field, f"{measure.__name__}, %", "gain", "standard error"], rows)
        if clear_gains:
            fitted[field] = max(clear_gains, key=clear_gains.__getitem__)
    return fitted


def main() -> None:
    fields = [field for field, *_ in FIELDS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("model", type=Path, help="the model's folder, which is not changed")
    parser.add_argument("--set", action="append", choices=SETS, help="fit on this set (repeatable; default: English)")
    parser.add_argument("--field", action="append", choices=fields, help="fit just this field (repeatable)")
    parser.add_argument("--binary", type=Path, help="use this binary instead of a fresh release build")
    arguments = parser.parse_args()
    for folder in (arguments.data, arguments.model):
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")

    binary = arguments.binary.resolve() if arguments.binary else build_release()
    sets = arguments.set or [name for name in SETS if not name.endswith("-zh")]
    with tempfile.TemporaryDirectory() as scratch:
        trials = Trials(Bench(binary, arguments.data.resolve(), Path(scratch)), arguments.model, sets)
        fitted = fit(trials, arguments.field or fields)
    advice = f"Save this as {CALIBRATION_FILE} in the model's folder:\n{json.dumps(fitted)}"
    print(f"\n{advice if fitted else 'No value does clearly better than the built-in calibration.'}")


if __name__ == "__main__":
    main()
