"""The output files do not depend on the process that writes them."""

import os
import subprocess
from pathlib import Path

from tests.support import EVALRUNNER, campaigns, read_directory


def test_same_inputs_give_identical_bytes_under_different_hash_seeds(tmp_path, cli):
    arguments = [
        *campaigns.write_campaign(tmp_path, *campaigns.simulate_geolocation("abc")),
        "tracking=none",
        "granularities=[city,country]",
        "report.formats=[text,html,latex,geocoded,items]",
    ]
    cli(*arguments, "out=first")
    other_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    subprocess.run([*EVALRUNNER, *arguments, "out=second"], env=os.environ | {"PYTHONHASHSEED": other_seed}, check=True)

    first_files, second_files = read_directory("first"), read_directory("second")
    names = [name for name in first_files if Path(name).stem not in ("config", "manifest")]
    assert len(names) > 30
    assert [name for name in names if first_files[name] != second_files[name]] == []
