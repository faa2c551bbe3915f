"""Routing accuracy with a model"""

from accuracy import ENGLISH, MULTILINGUAL, SETS, print_accuracy
from measure import Bench


def run(bench: Bench) -> None:
    print_accuracy(bench, {name: MULTILINGUAL if name.endswith("-zh") else ENGLISH for name in SETS})
