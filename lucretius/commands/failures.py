"""Failures that the user can mend, each as one message."""

import errno
import re

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from lucretius.errors import LucretiusError

EXPECTED = (
    LucretiusError, OSError, HydraException, OmegaConfBaseException, YAMLError, UnicodeDecodeError,
    ModuleNotFoundError,
)  # fmt: skip
_REMEDIES = {
    errno.ENOSPC: "Free some space, or work on another disk.",
    errno.EACCES: "Check its permissions, or work in a folder that you can write to.",
    errno.EROFS: "Work in a folder that you can write to.",
}


def explain(error: BaseException) -> str:
    if isinstance(error, LucretiusError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):  # as after the light install
        return f"This needs {error.name}, which is not installed. In the clone, run: pip install ."
    if isinstance(error, MissingConfigException) and error.options:
        group, _, choice = str(error.missing_cfg_file).rpartition("/")
        return f"There is no {group} {choice!r}. Choose {', '.join(error.options)}."
    if isinstance(error, OSError):
        where = f": {error.filename}" if error.filename else ""
        remedy = _REMEDIES.get(error.errno or 0, "")
        return f"{error.strerror or error}{where}. {remedy}".strip()
    if isinstance(error, OverrideParseException):
        return f"Cannot read {error.override!r}. Write key=value, and quote unusual values."
    if isinstance(error, UnicodeDecodeError):
        return "A YAML file is not UTF-8. Save it as UTF-8."
    if isinstance(error, YAMLError):
        return f"Invalid YAML: {' '.join(str(error).split())}"
    if "Ambiguous value" in str(error):
        return f"{_first_line(error)}. Add -m to sweep over several values."
    cause = error.__cause__ or error.__context__
    if isinstance(error, HydraException) and isinstance(cause, OmegaConfBaseException):
        file = re.match(r"In '(.*?)'", str(error))
        return (f"In {file[1]}.yaml: " if file else "") + explain(cause)
    if "dict is not a subclass of Custom" in str(error):  # OmegaConf adds no entry key by key
        return "A new workload is given whole. Write '+workloads.custom={NAME:{main:CLASS}}'."
    if "is not a subclass of" in str(error):
        return "A list or a single value stands where `key: value` lines belong. Mend the YAML."
    if isinstance(error, OmegaConfBaseException) and error.full_key:
        if "Missing mandatory value" in str(error) or "missing mandatory" in str(error):
            return f"{error.full_key} is needed. Add {error.full_key}=VALUE."
        return f"{error.full_key}: {_first_line(error)}. --help lists the settings."
    return _first_line(error)


def _first_line(error: BaseException) -> str:
    return str(error).strip().splitlines()[0].rstrip(".")
