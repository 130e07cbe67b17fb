"""Writes man pages from the programs' --help: manpages.py BIN_FOLDER OUT_FOLDER VERSION"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

PROGRAMS = ["dimid", "dimidd", "dimid-bundle", "dimid-sandbox"]
# An option or command, then its meaning on the same line or, deeply indented, on the next.
ENTRY = re.compile(r"^ {2,6}(\S.*?)(?: {2,}|\n {8,})(\S.*)$", re.MULTILINE)

EXIT_CODES = """\
Exit status:
  0   success
  1   a lookup found nothing
  64  a wrong argument, configuration or table definition
  65  bad data, or a load that the ledger refuses
  75  a server is away or busy: try again later
  77  a wrong token, password or certificate, or a missing grant"""


def escaped(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    text = re.sub(r"`([^`]+)`", r"\\fB\1\\fR", text)
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def render(paragraph: str) -> Iterator[str]:
    title, _, entries = paragraph.partition("\n")
    if title.endswith(":") and entries.startswith(" "):
        yield f".SH {title[:-1].upper()}"
        for name, meaning in ENTRY.findall(entries):
            yield f".TP\n\\fB{escaped(name)}\\fR\n{escaped(meaning)}"
    elif paragraph.startswith(" "):
        yield f".PP\n.EX\n{escaped(paragraph)}\n.EE"
    else:
        yield f".PP\n{escaped(paragraph)}"


def page(name: str, text: str, version: str, related: list[str]) -> str:
    usage, summary, *paragraphs = text.strip().split("\n\n")
    lines = [
        f'.TH {name.upper()} 1 "" "dimid {version}" "dimid manual"',
        f".nh\n.ad l\n.SH NAME\n{escaped(name)} \\- {escaped(summary.rstrip('.'))}",
        f".SH SYNOPSIS\n{escaped(usage.removeprefix('Usage: ').strip())}",
        f".SH DESCRIPTION\n{escaped(summary)}",
        *(line for paragraph in paragraphs for line in render(paragraph)),
        ".SH SEE ALSO",
        ",\n".join(f"\\fB{escaped(other)}\\fR(1)" for other in related if other != name),
    ]
    return "\n".join(lines) + "\n"


def main(binaries: str, folder: str, version: str) -> None:
    def help_of(program: str, *command: str) -> str:
        return subprocess.check_output([f"{binaries}/{program}", *command, "--help"], text=True)

    texts = {program: help_of(program) for program in PROGRAMS}
    for command, _ in ENTRY.findall(texts["dimid"]):
        texts[f"dimid-{command}"] = help_of("dimid", command)
    texts["dimid"] += f"\n{EXIT_CODES}"

    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        related = list(texts) if name == "dimid" else PROGRAMS
        Path(folder, f"{name}.1").write_text(page(name, text, version, related), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
