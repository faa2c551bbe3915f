"""Prints every figure in the docs. See docs/benchmarks.md."""

import argparse
import importlib
import pkgutil
import tempfile
from pathlib import Path

import topics
from measure import Bench, build_release, describe_machine, use_scratch_cache


def main() -> None:
    names = sorted(module.name for module in pkgutil.iter_modules(topics.__path__))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--only", action="append", choices=names, help="run just this topic (repeatable)")
    parser.add_argument("--binary", type=Path, help="measure this binary instead of a fresh release build")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")

    binary = arguments.binary.resolve() if arguments.binary else build_release()
    print(describe_machine())
    for name in arguments.only or names:
        topic = importlib.import_module(f"topics.{name}")
        print(f"\n## {topic.__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as cache:
            use_scratch_cache(Path(cache))
            topic.run(Bench(binary, arguments.data.resolve(), Path(scratch)))


if __name__ == "__main__":
    main()
