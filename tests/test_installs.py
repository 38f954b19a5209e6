"""What an install gets, on each system."""

import os
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.processes import ROOT


def test_the_petastorm_extra_allows_only_versions_that_work_with_its_pyarrow():
    extra = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["petastorm"]
    allowed = {each.name: each.specifier for each in map(Requirement, extra)}
    for name, working, broken in [("numpy", "1.26.4", "2.0"), ("pyspark", "3.5.10", "4.0"), ("pandas", "2.2", "3.0")]:
        assert list(allowed[name].filter([working, broken])) == [working]


@pytest.mark.parametrize(("system", "interface"), [("Linux", "lo"), ("Darwin", "lo0")])
def test_the_loopback_interface_has_the_system_s_name(tmp_path, system, interface):
    (tmp_path / "uname").write_text(f"#!/bin/sh\necho {system}\n")
    (tmp_path / "uname").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    command = ROOT / "scripts" / "on-loopback", "printenv", "GLOO_SOCKET_IFNAME"
    assert subprocess.check_output(command, env=environment, text=True).strip() == interface
