import pytest

from tongue_station.domain.name_matching import is_same_name


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("张小明", "XIAOMING ZHANG", True),
        ("张小明", "Zhang Xiao-Ming", True),
        ("张小明", "ZHANGXIAOMING", True),
        ("张小明", "张 小明", True),
        ("欧阳娜娜", "NANA OUYANG", True),
        ("曾乐", "LE ZENG", True),
        ("吕测", "CE LYU", True),
        ("吕测", "Lü Ce", True),
        ("Zhang Xiao Ming", "XIAOMING ZHANG", True),
        ("Test O'Brien", "OBRIEN TEST", True),
        ("张小明", "章晓明", False),
        ("张小明", "张明小", False),
        ("张小明", "MINGXIAO ZHANG", False),
        ("张小明", "XIAO ZHANG", False),
        ("张小明", "", False),
        ("Test One", "Test Two", False),
    ],
)
def test_spellings_match_and_homophones_do_not(first, second, expected):
    assert is_same_name(first, second) == is_same_name(second, first) == expected
