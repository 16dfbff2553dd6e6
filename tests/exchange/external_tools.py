"""Third-party programs that validate the station's output."""

import os
import shutil
import subprocess

import pytest


def require_tool(name, package):
    """Return the path of the program `name`; if it is missing, skip (or fail in CI)."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs Debian's {package}")
    return path


def run_poppler(name, pdf, *arguments):
    """Run a Poppler utility with `pdf` on standard input, and return its output."""
    command = [require_tool(name, "poppler-utils"), *arguments]
    return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()


def extract_pdf_text(pdf):
    """Return the selectable text on one line, with a form feed after each page."""
    pages = run_poppler("pdftotext", pdf, "-raw", "-", "-").split("\f")
    return "\f".join(" ".join(page.split()) for page in pages)


def run_dciodvfy(path):
    """Validate a DICOM file; return the detected IOD names and the error lines."""
    process = subprocess.run([require_tool("dciodvfy", "dicom3tools"), path], capture_output=True)
    lines = process.stderr.decode(errors="replace").splitlines()
    iod_names = [line for line in lines if line.isalpha()]
    return iod_names, [line for line in lines if "Error" in line]
