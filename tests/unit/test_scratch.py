import os

from dtgrams import scratch


def test_an_abandoned_scratch_folder_is_removed_but_a_link_with_such_a_name_is_not_followed(tmp_path):
    abandoned = tmp_path / f"{scratch.PREFIX}abandoned"
    documents = tmp_path / "documents"
    for folder in (abandoned, documents):
        folder.mkdir()
        (folder / "a.txt").write_text("a text")
        os.utime(folder, (0, 0))
    (tmp_path / f"{scratch.PREFIX}link").symlink_to(documents)

    assert scratch.clear_abandoned([str(tmp_path)]) == []
    assert not abandoned.exists()
    assert os.listdir(documents) == ["a.txt"]
