import pytest

from songtree.formats.metadata import SheetReading, read_metadata

NAMES = ["north/a.flac", "south/a.flac", "b.wav", "1.wav", "2.wav", "3.wav", "20240102.wav"]


@pytest.fixture
def read(tmp_path):
    def read(content, fields=(), **settled):
        (tmp_path / "t").write_bytes(content.encode(settled.get("encoding", "utf-8")))
        names = {name: name for name in NAMES}
        return read_metadata(tmp_path / "t", "t", names, SheetReading(**settled), fields)

    return read


@pytest.mark.parametrize("heading", ["Filename", "Tondatei"])
def test_values_are_read_as_text_and_other_names_are_listed(read, heading):
    sheet = read(
        f"Log\nsinger;{heading};date\n007;B.wav;01/02/2024\n;north/a.flac;2023\n9;z.wav;2022\n"
    )
    assert sheet.values == {
        "b.wav": {"singer": "007", "date": "01/02/2024"},
        "north/a.flac": {"date": "2023"},
    }
    assert sheet.unmatched == {"z.wav": 5}


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("No,Name,singer\n1,3.wav,x\n2,1.wav,y\n3,2.wav,z", "Name"),
        ("No,Name,singer\n1,3,x\n2,1,y\n3,2,z", "Name"),
        ("No,Name,singer\n1,b,x\n2,typo,y\n3,20240102,z", "Name"),
        ("channel,Tondatei\n1,2.wav\n2,1.wav", "Tondatei"),
        ("previous,file,site\n1.wav,2.wav,x\n2.wav,3.wav,y", "file"),
        ("recording,site\n1,x\n2,y", "recording"),
        ("day,site\n20240102,x", "day"),
        (",file,site\n1,2.wav,x\n2,1.wav,y", "file"),
    ],
)
def test_the_column_of_names_is_chosen_by_evidence(read, content, column):
    sheet = read(content)
    assert (sheet.file_column, sheet.problem) == (column, None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("No,singer\n1,x\n2,y", "“No” fits, but perhaps only by chance"),
        ("No,Name,singer\n1,x.wav,x\n2,y.wav,y", "“No” or “Name”"),
        ("Recording,Tondatei\n1,2.wav\n2,1.wav", "“Recording” or “Tondatei”"),
        ("call,reply\n1.wav,2.wav\n2.wav,3.wav", "“call” or “reply”"),
        ("file,site\nz.wav,x", "none of the recordings"),
        ("file,site\nb.wav,x\nb.wav,y", "row 3: “site” of b.wav"),
        ("file,site,Site\nb.wav,x,y", "both “x” and “y”"),
        ("file,site\na.flac,x", "row 2: “a.flac” could be"),
        ("b.wav,x\nnorth/a.flac,y", "first row"),
        (f"file,site\nb.wav,{'x' * 501}", "at most 500"),
    ],
)
def test_a_doubt_or_a_fault_gives_no_values_and_names_the_cause(read, content, cause):
    sheet = read(content)
    assert (cause in sheet.problem, sheet.values) == (True, {})


def test_the_user_settles_the_column_the_encoding_and_what_na_means(read):
    content = "No,SITE,stock\n2,Łódź,NA\n"
    sheet = read(content, ["Site"], file_column="No", encoding="cp1250")
    assert (sheet.values, sheet.na_cells) == ({"2.wav": {"Site": "Łódź"}}, 1)
    assert read(content, file_column="No", keep_na=True).values["2.wav"]["stock"] == "NA"
