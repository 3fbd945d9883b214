"""The Hydra application behind `run`, `reproduce`, `figures` and `verify`."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from .._common import Config, UserError
from ..datasets import Folder
from .execute import Run, execute
from .plan import Plan, Planner, data_folder
from .store import Store

CONFIGS = "pkg://cgem_patching.configs"


@dataclass
class Job:
    """A composed config, expanded."""

    config: Config
    overrides: list[str]
    folder: Folder
    store: Store
    plan: Plan

    def execute(self, compute: bool = True) -> Run:
        backend = self.config["backend"] if compute else None
        return execute(self.plan, self.store, self.folder, backend, bool(self.config["fresh"]))


def job_of(config: DictConfig, choices: dict[str, str], overrides: Sequence[str]) -> Job:
    root: Any = OmegaConf.to_container(config)
    keys = ["seed", "data", "offline", "out", "fresh", "verify", "backend", "profile", "settings"]
    plain: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, keys), resolve=True)
    folder, store = data_folder(plain), Store(Path(str(plain["out"])).expanduser().absolute())
    return Job(plain, list(overrides), folder, store, Planner(root, choices, folder, store).expand())


def launch(action: Callable[[Job], None], arguments: Sequence[str]) -> None:
    """Hand a command line to Hydra, which calls ``action`` once, or once a job of a multirun."""

    def task(config: DictConfig) -> None:
        running = HydraConfig.get()
        action(job_of(config, dict(running.runtime.choices), running.overrides.task))

    task.__module__ = "cgem_patching"
    before, sys.argv = sys.argv, ["cgem-patching", *arguments]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors, instead of printing them and exiting
    try:
        hydra.main(CONFIGS, "config", version_base="1.3")(task)()
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(str(error).split("Config search path")[0]) from error
    finally:
        sys.argv = before
