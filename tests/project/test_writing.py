import os

import pytest

from clfixer.core.errors import ClfixerError
from clfixer.project.writing import Change, write_all


def test_file_changed_since_it_was_read_stops_all_writes(tmp_path):
    kernel, header = tmp_path / "k.cl", tmp_path / "k.h"
    kernel.write_bytes(b"old")
    header.write_bytes(b"the user's edit")
    with pytest.raises(ClfixerError, match=r"k\.h: changed"):
        write_all([Change(str(kernel), b"new", b"old"), Change(str(header), b"new", b"old")])
    assert {path.read_bytes() for path in tmp_path.iterdir()} == {b"old", b"the user's edit"}


def test_file_deleted_since_it_was_read_stays_deleted(tmp_path):
    with pytest.raises(ClfixerError, match="No such file"):
        write_all([Change(str(tmp_path / "k.cl"), b"new", b"old")])
    assert not list(tmp_path.iterdir())


def test_only_regular_files_are_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ClfixerError, match="not a regular file"):
        write_all([Change(str(tmp_path / "pipe"), b"new", b"old")])
