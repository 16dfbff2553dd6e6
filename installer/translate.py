"""Update the Chinese translation from the source, and compile it.

New strings appear as unfinished in resources/translations/zh_CN.ts. Fill them in with Qt Linguist
(`pyside6-linguist`), and run this again. Qt's own `lupdate` would list a string under each class
that uses it, while the station's `tr` has one context, since most of its callers do not import Qt.
"""

import ast
import subprocess
import sysconfig
from pathlib import Path
from xml.etree import ElementTree

from tongue_station.ui.translation import CONTEXT

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "resources" / "translations" / "zh_CN.ts"


def extract_strings() -> list[str]:
    """Return the literal first argument of every `tr` and `tr_noop`, file by file."""
    files = sorted((ROOT / "tongue_station").rglob("*.py"))
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    calls = (node for node in nodes if isinstance(node, ast.Call))
    arguments = (
        call.args[0] for call in calls if getattr(call.func, "id", "") in ("tr", "tr_noop")
    )
    texts = (node.value for node in arguments if isinstance(node, ast.Constant))
    return [str(text) for text in dict.fromkeys(texts) if text]


def read_translations() -> dict[str, str]:
    """Return the Chinese text of each source string; empty where it is unfinished."""
    messages = ElementTree.parse(SOURCE).iter("message")
    return {m.findtext("source", ""): m.findtext("translation", "") for m in messages}


def write_translations(translations: dict[str, str]) -> None:
    """Write the catalogue of the current source strings, and compile it to a .qm file."""
    document = ElementTree.Element("TS", version="2.1", language="zh_CN")
    context = ElementTree.SubElement(document, "context")
    ElementTree.SubElement(context, "name").text = CONTEXT
    for text in extract_strings():
        message = ElementTree.SubElement(context, "message")
        ElementTree.SubElement(message, "source").text = text
        state = {} if translations.get(text) else {"type": "unfinished"}
        ElementTree.SubElement(message, "translation", state).text = translations.get(text)
    ElementTree.indent(document, " ")
    ElementTree.ElementTree(document).write(SOURCE, "utf-8", xml_declaration=True)
    subprocess.run([Path(sysconfig.get_path("scripts")) / "pyside6-lrelease", SOURCE], check=True)


if __name__ == "__main__":
    write_translations(read_translations())
