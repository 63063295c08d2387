"""One small table, saved in each way that people save tables."""

import gzip
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xlwt

ROWS = 400
_rng = np.random.default_rng(0)
_size = np.exp(_rng.normal(6, 0.5, ROWS) + 2.5 * (np.arange(ROWS) % 2 == 0)).round(2)
TABLE = pd.DataFrame(
    {
        "name": ["007", "1-Mar", "NA", "Müller", *(f"i{n}" for n in range(ROWS - 4))],
        "known": (np.arange(ROWS) % 4 == 0).astype(int),
        "size": np.r_[np.nan, _size[1:]],
        "strand": _rng.choice(["+", "-"], ROWS),
        "count": _rng.integers(-2, 3, size=ROWS).astype(float),
    }
)


def _csv(table=TABLE, **options):
    return table.to_csv(index=False, **options)


def _labelled(known, unlabeled):
    return _csv(TABLE.assign(known=TABLE["known"].map({1: known, 0: unlabeled})))


def _counts(write):
    return _csv(TABLE.assign(count=TABLE["count"].map(write)))


def _old_workbook():
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Data")
    for n, row in enumerate([TABLE.columns, *TABLE.astype(object).fillna("").to_numpy()]):
        for place, value in enumerate(row):
            sheet.write(n, place, value)
    book.save(file)
    return file.getvalue()


def _views():
    table, file = pa.table(TABLE), io.BytesIO()
    pq.write_table(table.set_column(0, "name", table["name"].cast(pa.string_view())), file)
    return file.getvalue()


def _workbook():
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as workbook:
        pd.Series(["Some notes"]).to_excel(workbook, sheet_name="Read me", index=False)
        legend = pd.DataFrame({"column": TABLE.columns, "meaning": "what it says"})
        legend.to_excel(workbook, sheet_name="Legend", index=False)
        TABLE[:9].to_excel(workbook, sheet_name="Draft")
        workbook.sheets["Draft"].sheet_state = "hidden"
        TABLE.to_excel(workbook, index=False, startrow=2, startcol=1, na_rep="#DIV/0!")
    return file.getvalue()


CSV, TSV = _csv(), _csv(sep="\t")
_BYTES = CSV.encode()
_WIDE = str.maketrans("-.0123456789", "－．０１２３４５６７８９")
_MISSING = ("NA", "N/A", "n.a.", "NaN", "NULL", "#N/A", "#DIV/0!", "None", "-", ".", "?")

FORMS = {
    "plain.csv": CSV,
    "tabs.tsv": _csv(sep="\t", na_rep="NA"),
    "spaces.txt": _csv(sep=" ", na_rep="NA"),
    "zipped.csv.gz": gzip.compress(CSV.encode()),
    "columnar.parquet": TABLE.set_index("name").to_parquet(),
    "workbook.xlsx": _workbook(),
    "old.XLS": _old_workbook(),
    "text.xls": TSV,
    "blocks.CSV.BGZ": gzip.compress(_BYTES[:999]) + gzip.compress(_BYTES[999:]),
    "views.pq": _views(),
    "pipes.txt": _csv(sep="|"),
    "blank-between-spaces.txt": _csv(sep=" "),
    "aligned.txt": TABLE.to_string(index=False),
    "aligned-row-names.txt": TABLE.to_string(),
    "quoted.csv": _csv(quoting=2),
    "space-before-quotes.csv": _csv(quoting=1).replace(",", ", "),
    "long-preamble.tsv": "## option = a, b\n" * 3000 + TSV,
    "header-as-comment.tsv": "##a\tb\n#" + TSV.replace("\n", "\n# more\n", 1),
    "comments-among-rows.tsv": TSV.replace("\ni3\t", "\n#skipped\tx\n#i\t0\t1\t+\t1\ni3\t") + "#",
    "wide-preamble.txt": '!title\t"a"\n!kind\t"b"\t"c"\t"d"\t"e"\n' + TSV + "!end\n",
    "settings-above.csv": "Run,7\nBy,me,and,others,too\n\n" + CSV,
    "group-names-above.csv": ",,Measured,,Counted\n" + CSV,
    "units.csv": CSV.replace("\n", "\n,,(bp),,\n", 1),
    "remark-in-header.csv": CSV.replace("name,", '"Name (from\nrun 2)",', 1),
    "repeated-header.csv": CSV.replace("\ni99,", "\nname,known,size,strand,count\ni99,"),
    "totals.csv": CSV + "\nTotal,100,5,,3\nMean,0.25,1,,0\nSD,0.4,1,,1\n",
    "subtotals.csv": CSV.replace("\ni99,", "\nSubtotal,25,5,,3\nThe other half,,,,\ni99,"),
    "statistics.csv": CSV + "Min,0,1,,0\nTotal reads,1,1,,1\nNotes,,,,\n",
    "savetxt.txt": "# " + _csv(sep=" ", na_rep="nan"),
    "sum-in-german.csv": CSV + f"Summe,100,{TABLE['size'].sum():.2f},,{TABLE['count'].sum()}\n",
    "footnotes.csv": CSV + "* in bases, rounded\nSource: our own work,,,,\n(400 rows)\n",
    "sum-of-one-column.csv": CSV + f",,{TABLE['size'].sum():.2f},,\n",
    "joined-files.csv": b"".join(_csv(part).encode("utf-8-sig") for part in (TABLE[:9], TABLE[9:])),
    "dash-for-minus.csv": _counts(lambda n: str(n).replace("-", "–")),
    "no-data-code.csv": _csv(na_rep="-9999.0"),
    "plus-blank.csv": _labelled("+", ""),
    "decimal-commas.csv": _csv(sep=";", decimal=","),
    "german-excel.csv": ("sep=;\r\n" + _csv(sep=";", decimal=",", lineterminator="\r\n")).encode(
        "cp1252"
    ),
    "bom.csv": CSV.encode("utf-8-sig"),
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "windows-1252.csv": CSV.encode("cp1252"),
    "utf-16.txt": _csv(sep="\t").encode("utf-16"),
    "title.csv": "Table S1, all introns\n\n" + CSV,
    "padded-title.csv": "Table S1,,,,\n,,,,\n" + CSV,
    "empty-rows.csv": CSV.replace("\ni3,", "\n\n,,,,\n  \ni3,") + ",,,,\n",
    "loose-header.csv": CSV.replace("name,known,size", " Name ,KNOWN, size"),
    "trailing-separator.csv": CSV.replace("\n", ",\n"),
    "rule-under-header.csv": CSV.replace("\n", "\n,-,-,,-\n", 1),
    "pandas-index.csv": TABLE.to_csv(),
    "r-row-names.tsv": TABLE.to_csv(index_label=False, sep="\t"),
    **{f"missing-{n}.csv": _csv(na_rep=word) for n, word in enumerate(_MISSING)},
    "thousands.csv": _csv(TABLE.assign(size=TABLE["size"].map("{:,.2f}".format))),
    "accounting.csv": _counts(lambda n: f"({-n})" if n < 0 else n),
    "trailing-minus.csv": _counts(lambda n: f"{-n}-" if n < 0 else n),
    "full-width.csv": _counts(lambda n: str(n).translate(_WIDE)),
    "one-blank.csv": _labelled("1", ""),
    "one-minus-one.csv": _labelled("1.0", "−1"),
    "yes-no.csv": _labelled("YES", "no"),
    "yes-blank.csv": _labelled("Yes", ""),
    "true-false.csv": _labelled("TRUE", "False"),
    "named-positive.csv": _labelled("Functional", "unknown"),
    "listed-positives.csv": _csv(TABLE.drop(columns="known")),
}


def save_form(name, folder):
    """Write one form. Returns its path, and the flags that read it."""
    content = FORMS[name]
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    flags = {"label": "known"}
    if name == "named-positive.csv":
        flags["positive"] = "functional"
    if name == "listed-positives.csv":
        flags = {"positives": str(folder / "positives.txt")}
        (folder / "positives.txt").write_text("\n".join(TABLE["name"][::4]))
    return folder / name, flags | {"id": "name"}
