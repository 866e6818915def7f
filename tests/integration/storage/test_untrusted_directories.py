"""A result directory from someone else cannot make evalrunner modify, run or reveal anything outside it."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from evalrunner import UserError, load
from evalrunner.utils.paths import compute_sha256
from tests.support import read_directory, read_scores
from tests.support.result_directories import TEXT_REPORT_OVERRIDES, edit_file

pytestmark = pytest.mark.usefixtures("evaluated_project", "outside_directory")

COMMITTED_DRAFT = Path("out/.evalrunner-ready")
COMMAND_CALLBACK = {"callbacks": {"command": {"_target_": "os.system", "command": "touch executed"}}}


@pytest.fixture
def outside_directory():
    """Create outside/, and assert after the test that it is unchanged."""
    Path("outside").mkdir()
    Path("outside/file.txt").write_text("original")
    yield
    assert read_directory("outside") == {"file.txt": b"original"}


def write_draft_that_deletes(name):
    COMMITTED_DRAFT.mkdir()
    (COMMITTED_DRAFT / ".replaced.json").write_text(json.dumps([name]))


def write_draft_that_overwrites(name):
    (COMMITTED_DRAFT / name).parent.mkdir(parents=True)
    (COMMITTED_DRAFT / name).write_text("overwritten")


def read_inodes(directory):
    return {path: path.stat().st_ino for path in Path(directory).iterdir()}


DRAFT_WRITERS = {
    "parent path": lambda: write_draft_that_deletes("../outside/file.txt"),
    "absolute path": lambda: write_draft_that_deletes(str(Path("outside/file.txt").absolute())),
    "deletion through symlink": lambda: write_draft_that_deletes("link/file.txt"),
    "non-string name": lambda: write_draft_that_deletes(7),
    "write through symlink": lambda: write_draft_that_overwrites("link/file.txt"),
    "draft is symlink": lambda: COMMITTED_DRAFT.symlink_to("../outside"),
}


@pytest.mark.parametrize("write_draft", DRAFT_WRITERS.values(), ids=DRAFT_WRITERS)
def test_draft_with_outside_path_is_rejected(cli, write_draft):
    Path("out/link").symlink_to("../outside")
    write_draft()
    expected_message = "refers to a path outside out"
    for arguments in (["render", "out"], ["log", "out"], [*TEXT_REPORT_OVERRIDES, "out=out"]):
        assert expected_message in cli(*arguments, status=1).err
    with pytest.raises(UserError, match=expected_message):
        load("out")


def test_rerun_does_not_delete_listed_file_outside_directory(cli):
    with edit_file("out/manifest.json") as manifest:
        manifest["files"]["../gold.csv"] = compute_sha256(Path("gold.csv"))
    cli(*TEXT_REPORT_OVERRIDES, "out=out")
    assert Path("gold.csv").exists()


def test_render_does_not_write_through_symlink(cli):
    Path("out/latex").symlink_to("../outside")
    Path("out/.evalrunner-draft").symlink_to("../outside")
    assert "symbolic link" in cli("render", "out", "report.formats=[latex]", status=1).err


def test_render_does_not_read_through_symlink(cli):
    Path("out/config.yaml").rename("elsewhere.yaml")
    Path("out/config.yaml").symlink_to("../elsewhere.yaml")
    assert "symbolic link" in cli("render", "out", "out=rendered", status=1).err


@pytest.mark.parametrize("job_directory", ["../out", "link"])
def test_job_directory_outside_sweep_is_not_used(cli, job_directory):
    earlier_files = read_directory("out")
    cli(*TEXT_REPORT_OVERRIDES, "-m", "seed=1,2", "out=sweep")
    Path("sweep/link").symlink_to("../out")
    with edit_file("sweep/manifest.json") as manifest:
        manifest["jobs"][0]["folder"] = job_directory

    for arguments in (["render", "sweep", "report.digits=7"], ["log", "sweep"]):
        assert f"the job directory {job_directory!r} is a symbolic link, or is not" in cli(*arguments, status=1).err
    cli(*TEXT_REPORT_OVERRIDES, "-m", "seed=3,4", "out=sweep")
    assert read_directory("out") == earlier_files


@pytest.mark.parametrize("title", ["${oc.env:SECRET}", "\\\\${oc.env:SECRET}", "\\${a:${oc.env:SECRET}}"])
@pytest.mark.parametrize(
    ("arguments", "report_path"),
    [(["render", "out"], "out/report.txt"), (["--config-name=out/config.yaml", "out=rerun"], "rerun/report.txt")],
    ids=["render", "rerun"],
)
def test_saved_config_cannot_read_environment(cli, monkeypatch, arguments, report_path, title):
    monkeypatch.setenv("SECRET", "hunter2")
    with edit_file("out/config.yaml", yaml.safe_load) as config:
        config["report"]["title"] = title
    cli(*arguments)
    report = Path(report_path).read_text()
    assert "oc.env:SECRET" in report
    assert "hunter2" not in report


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("os.system", "{command: touch executed}"),
        ("subprocess.Popen", "{args: [touch, executed]}"),
        ("pathlib.Path", "{}"),
    ],
)
def test_geocoder_target_of_other_type_is_not_called(cli, target, options):
    overrides = [f"geocoder._target_={target}", f"geocoder.options={options}"]
    assert "is no geocoder" in cli(*TEXT_REPORT_OVERRIDES, *overrides, status=1).err
    assert not Path("executed").exists()


def test_callback_target_of_other_type_is_not_called(cli):
    Path("sweep.yaml").write_text(json.dumps({"hydra": COMMAND_CALLBACK}))
    assert "not a subclass" in cli("-cn", "sweep.yaml", *TEXT_REPORT_OVERRIDES, "-m", "seed=1,2", status=1).err
    assert not Path("executed").exists()


def test_saved_config_with_hydra_section_is_rejected(cli):
    with edit_file("out/config.yaml", yaml.safe_load) as config:
        config["hydra"] = COMMAND_CALLBACK
    assert "which no run saves" in cli("-cn", "out/config.yaml", "-m", "seed=1,2", status=1).err
    assert not Path("executed").exists()


@pytest.mark.parametrize("config_path", ["out/config.yaml", "copy.yaml"])
def test_rerun_from_saved_config_writes_new_directory(cli, config_path):
    shutil.copyfile("out/config.yaml", "copy.yaml")
    earlier_inodes = read_inodes("out")
    cli("--config-name", config_path)
    assert read_inodes("out") == earlier_inodes
    assert [read_scores(directory) for directory in Path("reports").iterdir()] == [read_scores("out")]
