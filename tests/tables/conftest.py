import pytest

from spanwatch import ReadOptions, read_table


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(
            content.encode(encoding) if isinstance(content, str) else content
        )
        return tmp_path / name

    return save


@pytest.fixture
def read(saved):
    def read_content(content, encoding="utf-8", **options):
        return read_table(saved(content, encoding=encoding), ReadOptions(**options))

    return read_content
