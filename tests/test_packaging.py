"""Wheels that are built and installed for real, and used outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support import ROOT, YEAST, start


def install(*projects):
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *map(str, projects)], check=True)
    return {"PYTHONPATH": str(Path("site").resolve())}


def test_the_wheel_runs_a_third_partys_plugins_in_the_default_search(tmp_path):
    env = install(ROOT, ROOT / "examples" / "plugin")
    (tmp_path / "main.py").write_text(
        "import sys, automl_imb.cli, automl_imb_plugins\n"
        "assert '/site/' in automl_imb.__file__ and '/site/' in automl_imb_plugins.__file__\n"
        "sys.exit(automl_imb.cli.main())"
    )
    arguments = "fit", YEAST, "--target", "target", "--max-trials", "8", "--outer-cv", "0", "--no-tracking", "--json"
    out, err = start(tmp_path / "main.py", *arguments, cwd=tmp_path, env=env).communicate()
    assert out, err
    folder = Path(json.loads(out)["out"])
    board = pd.read_csv(folder / "leaderboard.csv").query("status != 'failed'")
    assert "near_miss" in set(board["sampler"])
    assert "gaussian_nb" in set(board["classifier"])
    assert "halton" in set(board["tuner"])
    assert "Did resampling help?" in (folder / "report.html").read_text()


def test_a_new_plugin_of_each_kind_installs_and_passes_its_checks(command, tmp_path):
    names = {kind: f"my-{kind}" for kind in ("classifier", "sampler", "selector", "tuner", "features")}
    for kind, name in names.items():
        assert command("plugins", "new", name, *(["--kind", kind] if kind != "classifier" else [])).status == 0
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(install(*(tmp_path / name for name in names.values()))["PYTHONPATH"])
        for kind, name in names.items():
            checked = command("plugins", "check", name)
            assert (checked.status, f"The {kind.replace('features', 'feature maker')} {name}" in checked.out) == (
                0,
                True,
            ), checked.out
    own = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd="my-classifier", capture_output=True, text=True)
    assert "1 passed" in own.stdout
    assert "already exists" in command("plugins", "new", "my-tuner").err
    assert "automl-imb already has" in command("plugins", "new", "mlp").err
    assert "cannot name a plugin" in command("plugins", "new", "../up").err
