"""Routing accuracy with a model"""

from accuracy import SETS, print_accuracy
from measure import Bench

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def run(bench: Bench) -> None:
    print_accuracy(bench, {name: MULTILINGUAL if name.endswith("-zh") else ENGLISH for name in SETS})
