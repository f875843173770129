import pytest

from engines.errors import InputError
from scenarios.data.labels import read_labels


@pytest.mark.parametrize("text", ["a\t1 / 07\t0", "Label,User / 1,a / 0,07"])
def test_labels(write, text):
    assert read_labels(write(text)) == {"a": True, "07": False}


@pytest.mark.parametrize("total", ["Total,1", "Count,2", "TOTAL:,1 / Average,0.5"])
def test_a_row_of_totals_is_no_user(write, total):
    assert read_labels(write(f"a,1 / b,0 / {total}")) == {"a": True, "b": False}


def test_a_user_may_be_called_total(write):
    assert read_labels(write("a,1 / b,0 / total,0")) == {"a": True, "b": False, "total": False}


@pytest.mark.parametrize(("text", "message"), [("b,2", "not 0 or 1"), ("a,0", "contradicts")])
def test_a_bad_label(write, text, message):
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        read_labels(write(f"a,1 / {text}"))


def test_public_labels_by_name(data):
    labels = read_labels("amazon-labelled")
    assert (len(labels), sum(labels.values())) == (5055, 1937)
    labels = read_labels("bitcoin-otc")
    assert (len(labels), sum(labels.values())) == (316, 180)
