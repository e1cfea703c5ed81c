import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness_plugins.kernels.names import name_words
from harness_plugins.kernels.ngrams import count_ngrams
from harness_plugins.kernels.tokens import Split, tokenise


def hashes(text, split):
    return list(tokenise([text], split, 999).hashes)


@given(st.text())
def test_symbols_are_those_of_the_regular_expression(text):
    assert hashes(text, Split.SYMBOLS) == hashes(
        " ".join(re.findall(r"\w+|\S", text)), Split.SPACES
    )
    assert len(hashes(text, Split.SPACES)) == len(text.split())


def test_subwords():
    expected = hashes("get http host utf8 name max size", Split.SPACES)
    assert hashes("getHTTPHost(utf8Name, MAX_SIZE)", Split.SUBWORDS) == expected


@given(st.lists(st.lists(st.integers(0, 400), max_size=300), min_size=1), st.integers(1, 4))
def test_ngram_counts_equal_a_counters(texts, order):
    tokens = tokenise([" ".join(map(str, text)) for text in texts], Split.SPACES, 999)
    counts, names = count_ngrams(tokens, order)
    expected = [Counter(zip(*(text[at:] for at in range(order)), strict=False)) for text in texts]
    columns = list(dict.fromkeys(ngram for counter in expected for ngram in counter))
    assert counts.toarray().tolist() == [[counter[c] for c in columns] for counter in expected]
    assert (count_ngrams(tokens, order, names[::2])[0] != counts[:, ::2]).nnz == 0


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("@cache(size=1)\nasync def __get_item__(self): ...", "get item"),
        ("def self . from_hash ( h )", "from hash"),
        ("async function * parseHTMLText ( a )", "parse html text"),
        ("function ( a ) { return call ( a ) }", ""),
        ("public static int maxOf(int a)", "max of"),
        ("", ""),
    ],
)
def test_a_functions_name(code, words):
    assert name_words(code) == words.split()
