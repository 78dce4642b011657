"""A Dictionary numbers its entries as a Python dict would."""

import random

import numpy as np
import polars as pl
import pytest

from logmap.logs.scanner.dictionary import Dictionary, as_text_cells, fingerprints


def near_twins(rng, count):
    """Texts that differ in one byte, in trailing NULs, or in the order of their words."""
    texts = []
    for _ in range(count):
        text = list("/abcdefg" * 20)[: rng.choice([0, 1, 7, 8, 9, 16, 47, 48, 49, 96, 97, 150])]
        for _ in range(rng.randrange(3) if text else 0):
            text[rng.randrange(len(text))] = rng.choice("\0a0123456789")
        texts.append("".join(text) + "\0" * rng.randrange(2))
    return texts


def refined(dictionary, texts, parents):
    codes = np.arange(len(texts))
    dictionary.refine(*as_text_cells(pl.Series(texts)), codes, np.array(parents), 1 << 20)
    return codes.tolist()


def entries(dictionary):
    texts, parents = dictionary.recall()
    return list(zip(parents.tolist(), texts.fill_null(""), strict=True))


@pytest.mark.parametrize("batch", [1, 511, 513, 9000])
def test_codes_follow_the_order_of_first_sight(batch):
    rng, dictionary, expected = random.Random(batch), Dictionary(), {}
    for _ in range(4):
        texts, parents = near_twins(rng, batch), rng.choices([0, 1, 2, 1 << 30], k=batch)
        pairs = zip(parents, texts, strict=True)
        codes = [expected.setdefault(pair, len(expected) + 1) for pair in pairs]
        assert refined(dictionary, texts, parents) == codes
    assert entries(dictionary) == list(expected)


def test_one_text_under_many_parents_is_many_entries():
    dictionary, parents = Dictionary(), list(range(50_000))
    for _ in range(2):
        assert refined(dictionary, ["/"] * len(parents), parents) == [n + 1 for n in parents]


def test_absorbing_maps_each_code_to_its_equal():
    rng, own, other = random.Random(1), Dictionary(), Dictionary()
    for dictionary in own, other:
        refined(dictionary, near_twins(rng, 3000), rng.choices([0, 1], k=3000))
    codes = own.absorb(other, np.array([1, 0]))
    merged = entries(own)
    assert len(set(merged)) == len(merged)
    assert [merged[code - 1] for code in codes[1:]] == [(1 - n, text) for n, text in entries(other)]


@pytest.mark.parametrize("run", [5000, 1, 24, 25, 700])
def test_each_run_is_in_the_order_of_its_texts(monkeypatch, run):
    monkeypatch.setattr("logmap.logs.scanner.dictionary._RUN", run)
    rng, dictionary = random.Random(run), Dictionary()
    texts = [text.replace("\0", "~") for text in near_twins(rng, 3000)]
    refined(dictionary, texts, rng.choices(range(40), k=len(texts)))
    known = entries(dictionary)
    texts, parents = dictionary.recall(codes=dictionary.in_runs())
    found = list(zip(parents.tolist(), texts.fill_null(""), strict=True))
    assert sorted(found) == sorted(known)
    for start in range(0, len(known), run):
        expected = sorted(text for _, text in known[start : start + run])
        assert [text for _, text in found[start : start + run]] == expected


def test_sorting_loses_no_entry_whatever_its_bytes():
    rng, dictionary = random.Random(2), Dictionary()
    data = np.frombuffer(bytes(rng.choices(b"\0\x7f\x80\xff", k=9000)), np.uint8).copy()
    cells = np.array([rng.randrange(8000) << 32 | rng.randrange(20) for _ in range(4000)])
    dictionary.refine(data, cells, np.zeros_like(cells), np.zeros(1, np.int64), 99)
    assert sorted(dictionary.in_runs()) == list(range(1, len(dictionary)))


def test_fingerprints_are_those_that_states_hold():
    texts = pl.Series(["", "/a", "/a/longer/path", "x" * 100])
    stored = [9439327118614075138, 8831496306496205206, 706158667879869488, 4561536678285896016]
    assert fingerprints(texts).tolist() == stored
