"""Name the formats that are mistaken for a table or a list of ids, and say what to do."""

import re
from pathlib import Path

from rnln_jax.errors import InputError

_CHROMOSOME = r"((chr|scaffold|contig|N[CTW]_)\S*|\d{1,2}[LR]?|[XYIV]+|MT)"
_FORMATS = {
    "GFF3 or GTF": (
        r"([^\t\n]*\t){3}\d+\t\d+\t[^\t\n]*\t[-+.?]\t[012.]\t",
        "Copy the ids from its last column into a file of their own.",
        "Make a table with a header from it, with one row an item and one column a feature.",
    ),
    "BED": (
        rf"((track|browser) .*\n)*(({_CHROMOSOME}\t|chr\S+ )\d+[\t ]\d+([\t ].*)?(\n|$)){{2}}",
        "Regions are not matched by overlap. List the ids of the rows that lie in them "
        "(bedtools intersect finds those), or the names in its fourth column.",
        "It has no header row. Add a first line that names each column.",
    ),
    "ARFF": (
        r"(?i)@relation\s",
        "Copy the ids of the known rows into a file of their own.",
        "Put the attributes' names on one line, with commas between, in place of all the lines "
        "down to @data.",
    ),
    "svmlight": (
        r"([-+]?[\d.]+( qid:\d+)?( +\d+:[-+\d.e]+)+ *(#.*)?(\n|$)){2}",
        "It has no ids. List those of the known rows, one a line.",
        "Load it with sklearn.datasets.load_svmlight_file, and fit RNLNClassifier in Python.",
    ),
    "FASTQ": (r"@.*\n[A-Za-z]+\n\+", *["Convert it to FASTA, as seqtk seq -A does."] * 2),
    "JSON": (r'[\[\s]*\{\s*"', *["Save it as CSV."] * 2),
    "HTML or XML": (r"(?i)<(!doctype|html|\?xml|table)", *["Save it as CSV or xlsx."] * 2),
}
"""How each format starts, and what to do if it was meant as a list and as a table."""


def refuse_other_formats(path: Path, text: str, as_list: bool = False) -> None:
    start = re.sub(r"(?m)^([#%].*|\s*)\n", "", text[: 1 << 20])
    for name, (pattern, for_list, for_table) in _FORMATS.items():
        if re.match(pattern, start):
            wanted, advice = ("a list of ids", for_list) if as_list else ("a table", for_table)
            raise InputError(f"{path} is {name}, not {wanted}. {advice}")
