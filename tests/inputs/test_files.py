import gzip
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import fourfold as ff
from tests.helpers import cells


@pytest.fixture
def saved(tmp_path):
    def save(content, name="rows.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def evaluate(data, **settings):
    return ff.evaluate("y", y_score="s", data=data, threshold=0.5, **settings)


@pytest.mark.parametrize(
    "content",
    [
        "y,s\n1,0.9\n1,0.2\n0,0.4\n",
        "y,s\r\n1,0.9\r\n1,0.2\r\n0,0.4",
        "\ufeffy,s\n1,0.9\n1,0.2\n0,0.4\n",
        ' y , s \n 1 , 9e-1\n"1.0",.2\n\n,\n0,-inf\n\n',
        ',y,note,s\n0,TRUE,,1\n1,true,"a,\nb",0\n2,False,x,0\n',
    ],
)
def test_plain_forms_of_csv(saved, content):
    assert cells(evaluate(saved(content))) == (1, 1, 0, 1)


def test_scores_survive_csv_and_parquet_exactly(tmp_path, rng):
    frame = pl.DataFrame({"y": rng.integers(2, size=500), "s": rng.random(500)})
    frame.write_csv(tmp_path / "rows.csv")
    frame.write_parquet(tmp_path / "rows.parquet")
    for path in (tmp_path / "rows.csv", str(tmp_path / "rows.parquet")):
        assert evaluate(path).to_dict() == evaluate(frame).to_dict()
        assert np.array_equal(evaluate(path).roc.thresholds, evaluate(frame).roc.thresholds)


def test_a_late_fraction_is_not_rounded_and_large_integers_are_kept(saved):
    assert cells(evaluate(saved("y,s\n" + "0,0\n" * 50_000 + "1,0.7\n"))) == (1, 0, 0, 50_000)
    assert evaluate(saved(f"y,s\n0,{2**60}\n1,{2**60 + 1}\n"))["roc_auc"].value == 1


def test_labels_are_numbers_only_if_they_all_are(saved):
    assert evaluate(saved("y,s\n2,1\n1,0\n"), pos_label=2).confusion.labels == (2, 1)
    assert evaluate(saved("y,s\n001,1\n1,0\n"), pos_label="001").confusion.labels == ("001", "1")


def test_na_is_missing_only_beside_two_other_classes(saved):
    dropped = evaluate(saved("y,s\n1,1\nNA,1\n0,0\n0,n/a\n"), missing="drop")
    assert dropped.to_dict()["rows"] == {"used": 2, "dropped": 2}
    assert cells(evaluate(saved("y,s\nEU,0\nNA,1\n"), pos_label="NA")) == (1, 0, 0, 1)


def test_numbered_clusters(saved):
    path = saved("y,s,who\n1,1,7\n0,0,7.0\n1,1,007\n0,0,NA\n")
    summary = evaluate(path, cluster="who", missing="drop").to_dict()
    assert (summary["clusters"], summary["rows"]["dropped"]) == (2, 1)
    path = saved("y,s,who\n1,1,1.1\n0,0,1.10\n1,1,NA\n0,0,NA\n")
    assert evaluate(path, cluster="who").to_dict()["clusters"] == 3


def test_percentages_and_bare_numbers_do_not_mix_across_files(saved):
    files = [saved("y,s\n1,90%\n", "a.csv"), saved("y,s\n0,20\n", "b.csv")]
    for some in (files, files[::-1]):
        with pytest.raises(ff.InputError, match="percent"):
            evaluate(some)


def test_equal_numbers_are_one_class_among_many(saved):
    ev = ff.evaluate("y", "p", data=saved("y;p\n1;1,0\n2;2.0\n3;3.00e+00\nother;other\n"))
    assert (ev.labels, ev["accuracy"].value) == (("1", "2", "3", "other"), 1)
    data = ff.File(saved("y,p\n1.0,TRUE\n0.0,0\n-999.0,1\n"), missing_values=[-999])
    assert cells(ff.evaluate("y", "p", data=data, missing="drop", labels=[0, 1])) == (1, 0, 0, 1)


def test_a_stated_mark_leaves_true_numbers_alone(saved):
    data = ff.File(saved('{"y": 1, "s": "2,5"}\n{"y": 0, "s": 1.234}'), decimal="comma")
    assert evaluate(data).roc.thresholds[1:].tolist() == [2.5, 1.234]


def test_a_part_cannot_settle_what_na_means(saved):
    with pytest.raises(ff.InputError, match=r"'NA' at line 3.*every part"):
        ff.tally("y", "p", data=saved("y,p\n0,0\nNA,0\n"), missing="drop")


def test_a_name_is_not_a_pattern(saved):
    saved("y,s\n0,0\n", "t1.csv")
    assert cells(evaluate(saved("y,s\n1,1\n", "t[1].csv"))) == (1, 0, 0, 0)


def test_several_files_are_one_table(saved):
    first, second = saved("y,s\n1,1\n0,0\n", "a.csv"), saved("s,y\n0.2,1\n", "b.csv")
    assert cells(evaluate([first, second])) == (1, 1, 0, 1)
    with pytest.raises(ff.InputError, match="named twice"):
        evaluate([first, second, first])
    with pytest.raises(ff.InputError, match=r"line 3 of .*c\.csv"):
        evaluate([first, saved("y,s\n1,1\n0,x\n", "c.csv")])
    with pytest.raises(ff.InputError, match=r"c\.csv has no column 's'"):
        evaluate([first, saved("y,t\n1,1\n", "c.csv")])


BODY = "1,0.9\n1,0.2\n0,0.4\n"
FAULTS = {
    "'s'.*'<5' at line 6 of": 'y,s,note\n1,1,"two\nlines"\n\n0,0,\n1,<5,\n',
    "'<5' at line 5 of": "Title\r\rsep;y;s\r;1;1\r;0;<5\r",
    "missing value, at line 3 of": "y,s\n1,1\n0,\n",
    "Line 3 of .* has 3 fields": "y,s\n1,1\n0,0,2\n",
    "Line 2 of .* has 2 fields": "y,other,s\n1,0.5\n",
    "Line 2 of .*'1,0,9'.* 3 fields": "y,s\n1,0,9\n0,0,25\n",
    "Line 2 of .*'7,1,0,9'.* 4 fields": "id,y,s\n7,1,0,9\n8,0,0,25\n9,0,0,4\n",
    "Line 3 of .* 1 field.*cut off": "y,s\n1,1\n0",
    "Line 2 .* opens a quote": 'y,s\n1,"1\n0,0\n',
    "Line 2 .* quote out of place": 'y,t,s\n1,"a,1\n0,"b",0\n',
    "Line 3 .* not utf-8": "y,s,t\n1,1,é\n".encode() + b"0,0,\xe9\n",
    "2 columns named 's': numbers 2 and 3": "y,s,s\n1,1,0\n",
    "Line 5 .* repeats the header": f"y,s\n{BODY}\ufeffy,s\n{BODY}",
    "Line 5 .* totals.*'Total' in column 'y'": f"y,s\n{BODY}Total,1.5\n",
    "Line 5 .* totals.*column 'id'": "id,y,s\na,1,1\nb,0,0\nc,0,0\nSum:,1,1\n",
    "Line 2 .* units.*'mg/dL' in column 's'": f"y,s\n,mg/dL\n{BODY}",
    "line 1 looks like data": f"{BODY}y,s\n{BODY}",
    "'1,234' at line 3.*thousands": 'y,s\n1,12\n0,"1,234"\n',
    "'1,234' at line 2.*thousands": 'y,s\n1,"1,234"\n0,0.5\n',
    "'1.234' at line 2.*thousands": "y;s\n1;1.234\n0;987\n",
    "'1.500' at line 2.*thousands": "y;s;t\n1;1.500;0,5\n0;987;0,7\n",
    "'0,2' at line 4.*otherwise a point": "y;s\n1;0.9\n0;0.1\n0;0,2\n",
    "'45' at line 3.*percentages": "y,s\n1,90%\n0,45\n",
    "'0.7' at line 2.*looks like a score": "y,s\n0.7,1\n0.2,0\n",
    "'Sick' at line 4.*spelt 'sick'": "y,s\nsick,1\nsick,1\nSick,1\nwell,0\n",
    "'P0'. That looks like an id": "y,s\n" + "".join(f"P{x},1\n" for x in range(50)),
    "Line 2 .*'P1,1,1,0'.* 4 fields": "id,y,s\nP1,1,1,0\nP2,0,0,1\nP3,1,1,0\n",
    "Line 2 .*'1,1,0,90%'.* 4 fields": "k,y,s\n1,1,0,90%\n2,0,0,20%\n",
    "Line 2 .*'1,0,9,'.* 4 fields": "y,s,note\n1,0,9,\n0,0,25,\n",
    "Line 4 .* totals.*'Subtotal'": "id,y,s\na,1,1\nb,0,0\nSubtotal,1,1\n" + "c,0,0\n" * 9,
    "Line 4 .* totals.*'Total .n=2.'": ",id,y,s\n0,a,1,1\n1,b,0,0\n2,Total (n=2),1,1\n",
    "Line 2 .* units.*'0/1'": f"y,s\n0/1,\n{BODY}",
    "Line 5 .* comments": f"y,s\n{BODY}# day 2, cold\n{BODY}",
    "Line 5 .* repeats": f"# y,s\n{BODY}s,y\n{BODY}",
    "'<5' at line 3 of": "y,s\r\r\n1,4\r\r\n0,<5\r\r\n",
    "'2.500' at line 2.*thousands": "y;s;icd\n1;2.500;250.01\n0;987;250.1\n",
    "'1,500' at line 2.*thousands": 'y,s,t\n1,"1,500","1,2"\n0,987,3\n',
    "no rows": "y,s\n",
    "is empty": "",
    "is empty.": " \n\n",
    "starts with too many empty": "\n" * 200_000 + f"y,s\n{BODY}",
    "cut off or damaged. Copy": gzip.compress(f"y,s\n{BODY * 99}".encode())[:-9],
    "cut off or damaged .": b"PAR1 and no more",
    "cut off, or is not utf-16": "y,s\n1,1\n".encode("utf-16")[:-1],
    "cut off, damaged, locked": b"PK\x03\x04 and no more",
    "array is not closed": '[{"y": 1, "s": 1},',
    "Line 2 .* is cut off, or is not JSON": '{"y": 1, "s": 1}\n{"y": 0, "s"',
    "Line 2 .* 's' twice": '{"y": 1, "s": 1}\n{"y": 0, "s": 0, "s": 1}',
    "Line 2 .* 's' as neither one value": '{"y": 1, "s": 1}\n{"y": 0, "s": [[0], null]}',
    "at line 2 .* as many numbers as the first": '{"y": 1, "s": 1}\n{"y": 0, "s": [0, 1]}',
    "'y' has 2 values and 's' has 3": '{"y": [1, 0], "s": [1, 0, 1]}',
    "not a list of JSON records": "[[1, 0.9], [0, 0.2]]",
    "is a PDF": b"%PDF-1.7\n",
    "is HTML": "<!DOCTYPE html><table>",
    "is not text": bytes(range(256)),
    "a line of over 16 MB": gzip.compress(b"y" * 17_000_000, 1),
    "the limit is 20,000": "y,s" + ",c" * 20_000,
}


@pytest.mark.parametrize(("message", "content"), FAULTS.items(), ids=FAULTS)
def test_a_fault_is_named_with_its_line(saved, message, content):
    with pytest.raises(ff.InputError, match=message):
        evaluate(saved(content))


def test_no_such_file(tmp_path):
    with pytest.raises(ff.InputError, match=r"absent\.csv: No such file"):
        evaluate(tmp_path / "absent.csv")
    with pytest.raises(ff.InputError, match="has no file"):
        evaluate(tmp_path)


@pytest.mark.parametrize("name", ["~$a.csv", "~nobody-at-all.csv"])
def test_a_tilde_that_names_no_home_is_part_of_the_name(saved, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ff.InputError, match=r"Cannot read ~.*No such file"):
        evaluate(name)
    saved(f"y,s\n{BODY}", name)
    assert cells(evaluate(name)) == (1, 1, 0, 1)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert cells(evaluate(f"~/{name}")) == (1, 1, 0, 1)


def test_a_path_that_can_be_no_file(tmp_path):
    (tmp_path / "loop.html").symlink_to("loop.html")
    for path in (tmp_path / "loop.html", "a" * 5000, "a\0b"):
        with pytest.raises(ff.InputError, match=r"Cannot read|path is needed"):
            evaluate(path)


def test_skipping_very_many_rows(saved):
    path = saved("title\n" * 300_000 + f"y,s\n{BODY}")
    assert cells(evaluate(ff.File(path, skip_rows=300_000))) == (1, 1, 0, 1)
    with pytest.raises(ff.InputError, match="empty past the skipped rows"):
        evaluate(ff.File(path, skip_rows=10**23))


@pytest.mark.parametrize("separator", ", \t")
def test_padding_is_not_sought_inside_quotes_beside_a_stray_one(saved, separator):
    labels = [f'say "a" {separator}b', f'say "a"{separator}b', 'a" \nb', 'a"\nb', "a \nb", "a\nb"]
    fields = ['"' + label.replace('"', '""') + '"' for label in labels]
    rows = [("note", "y", "p"), *(('5"', field, field + " ") for field in fields)]
    data = ff.File(saved("\n".join(map(separator.join, rows))), separator=separator)
    found = ff.evaluate("y", "p", data=data, labels=labels)
    assert found.confusion.actual_totals.tolist() == [1] * 6
    assert found["accuracy"].value == 1


@pytest.mark.parametrize("empty", [b"\n", b" \t\r\n", b",\n"])
@pytest.mark.parametrize("rows", [b"y,s\n1,1\n0,0\n", b'{"y": 1, "s": 1}\n{"y": 0, "s": 0}\n'])
def test_a_gigabyte_of_empty_rows_is_refused_at_its_start(saved, rows, empty):
    content = gzip.compress(rows) + gzip.compress(empty * 1_000_000) * 1000
    with pytest.raises(ff.InputError, match="over 2,000,000 empty rows"):
        evaluate(saved(content))


def test_as_many_empty_rows_as_excel_exports_are_read(saved):
    assert cells(evaluate(saved(f"y,s\n{BODY}" + ",\n" * (2**20 - 4)))) == (1, 1, 0, 1)


@pytest.mark.slow
def test_a_record_with_many_doubled_keys(saved):
    doubled = "".join(f', "k{x}": 1, "k{x}": 2' for x in range(19_000))
    path = saved('{"y": 1, "s": 1' + doubled + '}\n{"y": 0, "s": 0}')
    assert cells(evaluate(path)) == (1, 0, 0, 1)
    with pytest.raises(ff.InputError, match="'k18999' twice"):
        ff.evaluate("y", "k18999", data=path)


IN_A_POOL = """
import multiprocessing, sys
import fourfold as ff, polars as pl

def recall(path):
    return ff.evaluate("y", y_score="s", data=path, threshold=0.5)["recall"].value

if __name__ == "__main__":
    path, first, method = sys.argv[1:]
    {"nothing": str, "fourfold": recall, "polars": pl.read_csv}[first](path)
    with multiprocessing.get_context(method).Pool(1) as pool:
        try:
            print(pool.apply_async(recall, [path]).get(60))
        except ff.InputError as error:
            print(error)
    print(recall(path))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Forking is not safe elsewhere")
@pytest.mark.parametrize(
    ("first", "method", "outcome"),
    [
        ("fourfold", "fork", "'spawn'"),
        ("polars", "fork", "'spawn'"),
        ("nothing", "fork", "0.5"),
        ("fourfold", "spawn", "0.5"),
    ],
)
def test_a_worker_process_reads_a_file_or_says_how_to_start_it(saved, first, method, outcome):
    program = [sys.executable, saved(IN_A_POOL, "pool.py"), saved(f"y,s\n{BODY}"), first, method]
    worker, parent = subprocess.check_output(program, text=True).splitlines()
    assert outcome in worker
    assert parent == "0.5"
