"""The peer of `skillbook search`: `index FOLDER SKILLS`, `one FOLDER TEXT` or `batch FOLDER INPUTS`."""

import json
import sys

import bm25s
import Stemmer


def tokenize(texts: list[str]) -> object:
    return bm25s.tokenize(texts, stemmer=Stemmer.Stemmer("english"), show_progress=False)


def main(action: str, folder: str, argument: str) -> None:
    if action == "one":
        lines = [{"input": argument}]
    else:
        with open(argument, encoding="utf-8") as file:
            lines = [json.loads(line) for line in file]
    texts = [line["input"] for line in lines]
    if action == "index":
        retriever = bm25s.BM25()
        retriever.index(tokenize(texts), show_progress=False)
        retriever.save(folder)
        return
    found, scores = bm25s.BM25.load(folder).retrieve(tokenize(texts), k=5, n_threads=0, show_progress=False)
    for text, skills, values in zip(texts, found.tolist(), scores.tolist(), strict=True):
        print(json.dumps({"input": text, "results": list(zip(skills, values, strict=True))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
