"""Routing accuracy with no model"""

from accuracy import print_accuracy
from measure import Bench


def run(bench: Bench) -> None:
    print_accuracy(bench, {})
