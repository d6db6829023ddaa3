"""The kinds of test that `make check` runs; tests/README.md describes them."""
