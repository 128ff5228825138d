import os

from modeling.warm_up import remove_stale_kernels


def test_kernels_compiled_before_any_model_code_changed_are_dropped(tmp_path):
    oldest_first = ["lm/caller.py", "lm/caller.nbi", "lm/callee.py", "lm/callee.nbi", "views.py"]
    (tmp_path / "lm").mkdir()
    for second, name in enumerate(oldest_first, start=1):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (second, second))
    remove_stale_kernels(tmp_path)
    assert [path.name for path in tmp_path.rglob("*.nbi")] == ["callee.nbi"]
