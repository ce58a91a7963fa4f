import json

import pytest

from engine.cli.main import main


@pytest.fixture
def keyframe(capsys, monkeypatch):
    """Run the command in this process; gives its status, output and messages."""
    # A busy machine must not bring a progress bar into the messages.
    monkeypatch.setattr("engine.progress.PATIENCE", 1000)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return status, captured.out, captured.err

    return run


@pytest.fixture
def sample(keyframe):
    """`keyframe sample` at one time; gives the entities by name."""

    def run(file, time, *arguments):
        status, output, messages = keyframe("sample", file, "--at", time, *arguments)
        assert status == 0, messages
        return {entity["name"]: entity for entity in json.loads(output)["samples"][0]["entities"]}

    return run


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail any test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _refuse_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _refuse_skip((yield), collector.config)


def _refuse_skip(report, config):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {report.longrepr}"
    return report
