import pytest

from clusters.kube.client import ApiError
from clusters.kube.writing import merge_patch, was_refused
from core.errors import Unreachable


@pytest.mark.parametrize(
    ("old", "new", "patch"),
    [
        ({"a": {"b": 1}}, {"a": {"b": 1}}, {}),
        ({"a": {"b": 1, "c": 2}, "d": 3}, {"a": {"b": 1}, "d": 4}, {"a": {"c": None}, "d": 4}),
        ({"a": [1, 2]}, {"a": [1]}, {"a": [1]}),
        ({}, {"a": {}, "b": 0}, {"a": {}, "b": 0}),
        ({"a": {}}, {"a": {"b": None}}, {}),
    ],
)
def test_a_merge_patch_names_only_what_differs(old, new, patch):
    assert merge_patch(old, new) == patch


def test_only_a_refusal_shows_that_a_write_changed_nothing():
    errors = [ApiError(403, ""), ApiError(409, ""), ApiError(504, ""), Unreachable("Timed out.")]
    assert [was_refused(error) for error in errors] == [True, True, False, False]
    assert [was_refused(error, 409, 504) for error in errors] == [False, True, False, False]
