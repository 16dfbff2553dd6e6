import shutil
import subprocess
import sys
import zipfile

from bootstrap import ROOT

PACKAGES = {
    "tongue_station": "tongue_station",
    "calibration": "tongue_station_calibration",
    "resources": "tongue_station_resources",
}


def test_the_wheel_holds_every_module_and_resource(tmp_path):
    expected = set()
    for directory, package in PACKAGES.items():
        sources_only = shutil.ignore_patterns("__pycache__", "*.ts", ".*")
        copy = shutil.copytree(ROOT / directory, tmp_path / directory, ignore=sources_only)
        files = (path.relative_to(copy) for path in copy.rglob("*") if path.is_file())
        expected |= {f"{package}/{file.as_posix()}" for file in files}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)

    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True)

    [wheel] = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as packed:
        actual = {name for name in packed.namelist() if ".dist-info/" not in name}
    assert actual == expected
    assert "tongue_station_resources/models/outliner.safetensors" in actual
