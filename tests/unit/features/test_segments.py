from hypothesis import given
from hypothesis import strategies as st

from dtgrams.features.segments import rolling_window_starts


@given(window=st.integers(5, 2_000), extra_words=st.integers(0, 3_000))
def test_rolling_windows_reach_from_the_first_word_to_the_last(window, extra_words):
    starts = rolling_window_starts(window + extra_words, window).tolist()
    assert (starts[0], starts[-1]) == (0, extra_words)
    assert starts == sorted(set(starts))
