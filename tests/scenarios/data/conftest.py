import pytest


@pytest.fixture
def write(tmp_path):
    """Write a file, in which " / " separates the lines, and give its path."""

    def write(text, name="r.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.replace(" / ", "\n").encode(encoding))
        return path

    return write
