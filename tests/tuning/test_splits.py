import numpy as np
from numpy.testing import assert_array_equal

from mtritc._tuning.splits import draw_splits


def test_a_table_that_stands_twice_is_split_like_the_table():
    twice = draw_splits(60, 4, np.tile(np.arange(30), 2), seed=3)
    for once, doubled in zip(draw_splits(30, 4, seed=3), twice, strict=True):
        assert_array_equal(doubled.test, np.r_[once.test, once.test + 30])


def test_with_time_only_earlier_rows_and_other_groups_train(rng):
    time = rng.permutation(np.arange(120) // 2)
    groups = time // 7
    splits = draw_splits(120, 3, groups, time)
    assert time[splits[0].test].max() == time.max()
    for train, test in splits:
        assert time[train].max() < time[test].min()
        assert not set(groups[train]) & set(groups[test])


def test_groups_that_last_through_time_are_still_tested():
    splits = draw_splits(40, 3, groups=np.arange(40) % 2, time=np.arange(40))
    assert [len(test) for _, test in splits] == [10, 10, 10]
