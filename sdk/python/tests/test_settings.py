from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

import pytest

from starload import _settings, setting


@dataclass
class Login:
    password: str = setting(secret=True)


@dataclass
class Settings:
    url: str = setting(help="where to connect")
    login: Login | None = None
    order: Literal["asc", "desc"] = "asc"
    verify: bool = True
    size: int = 10
    every: timedelta = timedelta(seconds=30)
    ports: list[int] = setting([])
    headers: dict[str, str] = setting({})


def test_a_dataclass_describes_its_settings():
    specs = {spec["name"]: spec for spec in _settings.describe(Settings)}
    assert [name for name, spec in specs.items() if spec["required"]] == ["url"]
    assert specs["login"]["fields"][0]["secret"]
    assert specs["order"]["one_of"] == ["asc", "desc"]
    assert [specs[name]["default"] for name in ("verify", "size", "every")] == ["true", "10", "30s"]
    assert specs["ports"]["item"] == {"type": "integer"}


def test_text_takes_the_types_of_the_fields():
    block = {
        "url": "01",
        "login": {"password": "s3cret"},
        "verify": "no",
        "size": "",
        "every": "1m30.5s",
        "ports": "010",
    }
    settings = _settings.decode(Settings, block)
    assert settings == Settings(
        url="01", login=Login(password="s3cret"), verify=False, every=timedelta(seconds=90.5), ports=[10]
    )
    assert "s3cret" not in repr(settings)


def test_a_type_that_no_setting_can_fill_is_refused():
    @dataclass
    class Wrong:
        ids: set[int]

    with pytest.raises(TypeError, match="no setting can fill"):
        _settings.describe(Wrong)
