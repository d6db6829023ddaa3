"""Fills FOLDER/TARGET/ with seeds from the gallery and the tests: seeds.py GMRUN FOLDER"""

import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
GMRUN = Path(sys.argv[1]).resolve()
SMALL_MODELS = ["dice.gm", "gamma_normal.gm", "ising.gm", "lda.gm"]
HEADER_BYTES, PREAMBLE_BYTES, FACT_BYTES = 48, 40, 40


def contents(*patterns: str) -> list[bytes]:
    return [path.read_bytes() for pattern in patterns for path in sorted(TOP.glob(pattern))]


def written(model: str, options: str, *names: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([GMRUN, TOP / "models" / model, "--chains", "2", "--summary", "none",
                        *options.split()], cwd=folder, check=True)
        return b"----\n".join(Path(folder, name).read_bytes() for name in names)


def draws() -> Iterator[bytes]:
    for model in SMALL_MODELS:
        yield written(model, "--draws 9 --output d.csv", "d.csv")
        yield written(model, "--draws 9 --output d.npy", "d.npy", "d.npy.names")
        yield written(model, "--draws 9 --coda d", "dindex.txt", "dchain1.txt", "dchain2.txt")


def checkpoints() -> Iterator[bytes]:
    """The target knows one fact, in place of the command's."""
    for number, model in enumerate(SMALL_MODELS):
        whole = written(model, "--burnin 4092 --draws 8 --checkpoint c", "c")
        *sizes, facts = struct.unpack_from("5Q", whole, HEADER_BYTES)
        records = whole[HEADER_BYTES + PREAMBLE_BYTES + facts * FACT_BYTES:]
        yield struct.pack(f"=B5Q{FACT_BYTES}s", number, *sizes, 1, b"1") + records
        yield bytes([number]) + whole


SEEDS = {
    "model": contents("models/*.gm", "tests/models/**/*.gm", "tests/bench/models/*.gm"),
    "data": contents("models/*.csv", "models/*.json", "tests/models/**/*.csv",
                     "tests/models/**/*.json", "tests/cli/fixtures/*.csv"),
    "bugs": contents("tests/fuzz/inputs/bugs/*"),
    "r_data": contents("tests/fuzz/inputs/r_data/*"),
    "draws": list(draws()),
    "checkpoint": list(checkpoints()),
}

for target, seeds in SEEDS.items():
    corpus = Path(sys.argv[2], target)
    corpus.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds):
        (corpus / f"seed-{index}").write_bytes(seed)
