import json
import os

import pytest

from hotleg import InputError
from hotleg.infra.provenance import MANIFEST, Manifest
from hotleg.infra.results import Result


@pytest.fixture
def source(tmp_path):
    (tmp_path / "log.csv").write_text("1,2,3")
    return tmp_path / "log.csv"


def make(path, **parameters):
    result = Result(path, "sum", parameters)
    with result.claimed():
        (result.draft / "total.txt").write_text("6")
        assert not (path / "total.txt").exists()
        result.publish()
    return result


def test_a_result_appears_whole_with_its_provenance(tmp_path, source):
    out = tmp_path / "new" / "folders" / "out"
    make(out, log=source, factor=2)
    manifest = Manifest.read(out)
    assert [path.name for path in out.parent.iterdir()] == ["out"]
    assert (manifest.format_version, manifest.job.settings) == (1, {"factor": 2})
    assert set(manifest.checksums) == {"total.txt"}
    assert set(manifest.job.inputs) == {"log"}
    assert {"hotleg", "numpy", "python"} <= set(manifest.versions)


def test_inputs_count_by_content_and_not_by_name_or_date(tmp_path, source):
    make(tmp_path / "out", log=source)
    (tmp_path / "copy.csv").write_text("1,2,3")
    assert Result(tmp_path / "out", "sum", {"log": tmp_path / "copy.csv"}).is_finished()

    before = source.stat()
    source.write_text("1,2,4")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(InputError, match="differs in: log"):
        Result(tmp_path / "out", "sum", {"log": source}).is_finished()


def test_other_settings_code_or_work_are_never_served_the_old_result(tmp_path):
    make(tmp_path / "out", factor=2)
    with pytest.raises(InputError, match="differs in: factor"):
        Result(tmp_path / "out", "sum", {"factor": 3}).is_finished()
    with pytest.raises(InputError, match="result of `sum`"):
        Result(tmp_path / "out", "product", {"factor": 2}).is_finished()
    edited = Result(tmp_path / "out", "sum", {"factor": 2})
    edited.job.code = "edited"
    with pytest.raises(InputError, match="hotleg's code"):
        edited.is_finished()


def test_a_users_files_are_refused_and_kept(tmp_path, source):
    for out in (tmp_path, source):
        with pytest.raises(InputError, match="not a hotleg result"):
            Result(out, "sum", {}).is_finished()
    (tmp_path / "out.partial").mkdir()
    (tmp_path / "out.partial" / "thesis.tex").write_text("mine")
    (tmp_path / "out").mkdir()  # an empty folder holds nothing to lose
    make(tmp_path / "out")
    assert [path.name for path in (tmp_path / "out.partial").iterdir()] == ["thesis.tex"]
    assert source.read_text() == "1,2,3"


def test_two_runs_cannot_write_one_output(tmp_path):
    first, second = (Result(tmp_path / "out", "sum", {"factor": factor}) for factor in (1, 2))
    with first.claimed(), pytest.raises(InputError, match="Another run"), second.claimed():
        pass
    assert list(tmp_path.iterdir()) == []


def test_unfinished_work_survives_another_job_and_is_not_mixed_with_it(tmp_path):
    first = Result(tmp_path / "out", "sum", {"factor": 1})
    with first.claimed():
        (first.draft / "chunk").write_text("1")
    make(tmp_path / "out", factor=2)
    assert (first.draft / "chunk").exists()
    assert not (tmp_path / "out" / "chunk").exists()


def test_an_input_that_changes_during_the_run_gives_no_result(tmp_path, source):
    result = Result(tmp_path / "out", "sum", {"log": source})
    with result.claimed():
        source.write_text("1,2,3,4")
        with pytest.raises(InputError, match="changed during the run"):
            result.publish()
    assert not (tmp_path / "out").exists()


def test_a_result_may_lie_in_its_inputs_folder(tmp_path, source):
    make(tmp_path / "out", frames=tmp_path)
    assert Result(tmp_path / "out", "sum", {"frames": tmp_path}).is_finished()


def test_verify_names_a_changed_file(tmp_path, hotleg_cli):
    make(tmp_path / "out")
    assert "is whole" in hotleg_cli("verify", tmp_path / "out").stdout
    (tmp_path / "out" / "total.txt").write_text("7")
    outcome = hotleg_cli("verify", tmp_path / "out")
    assert (outcome.exit_code, "total.txt" in outcome.stderr) == (2, True)


def test_a_newer_format_is_refused(tmp_path):
    make(tmp_path / "out")
    (tmp_path / "out" / MANIFEST).write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="newer hotleg"):
        Manifest.read(tmp_path / "out")
