"""Commands as people type them, and as they may be shown to others.

Hydra's own lists refuse `-Dx=y` and turn `1.10` into a number, so these settings are text.
"""

import re
import shlex
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_lowercase

from lucretius.errors import LucretiusError, require

PLACE = "{}"  # in the command after --, where each variant's words go
_SHELL = {"&&", "||", "|", "&", ">", ">>", "<", "2>", "2>&1"}
_PUBLIC = r"-X(?!X:On)\S+|-jar|-cp|[\w./+-]+\.(jar|war|java)"
_PLAIN = r"[\d.]{1,5}|([a-z]+\.)*([A-Z][a-z]+){1,4}"  # a small number, or a class
_QUOTED = r"""'(?:\\'|[^'])*'|"(?:\\"|[^"])*\""""
_QUOTED_WORD = re.compile(rf"\s*({_QUOTED})\s*(?=[,\]}}])")
_MARK = re.compile(r"\\.|[,()\[\]{}]")
_NAME = re.compile(rf"\s*({_QUOTED}|[^:,\[\]{{}}]+?)\s*:")


def command_in(key: str, text: str) -> list[str]:
    """From `[java,-jar,app.jar]` or `java -jar app.jar`."""
    if not text.lstrip().startswith("["):
        return _split(key, text)
    reader = _Reader(key, text)
    words = reader.words()
    reader.end()
    return words


def variants_in(text: str, template: Sequence[str] = (PLACE,)) -> dict[str, list[str]]:
    """From `{old:[java,Old],new:[java,New]}`, or the same as a list with no names."""
    reader, names, commands = _Reader("variants", text), [], []
    named = reader.skip("{")
    reader.expect(named or reader.skip("["))
    while not reader.skip("}" if named else "]"):
        names += [reader.name()] if named else []
        words = reader.words() if reader.sees("[") else _split("variants", reader.word())
        commands.append(filled(template, words))
        reader.expect(reader.skip(",") or reader.sees("}" if named else "]"))
    reader.end()
    require(len({*names}) == len(names), "Two variants have one name. Give each its own.")
    return dict(zip(names or _names_for(commands), commands, strict=True))


def filled(template: Sequence[str], words: list[str]) -> list[str]:
    return [word for part in template for word in (words if part == PLACE else [part])]


def outline(argv: Sequence[str]) -> list[str]:
    """Arguments may hold secrets, so all are … but those that say which program runs, and how."""
    shown = list(argv[:1])
    for before, word in pairwise(argv):
        a_value = before.startswith("-") and not re.search("^-X|=", before)  # as in --pin 1234
        if re.fullmatch(_PUBLIC, word) or (re.fullmatch(_PLAIN, word) and not a_value):
            shown.append(word)
        elif shown[-1] != "…":
            shown.append("…")
    return shown


def _names_for(commands: list[list[str]]) -> list[str]:
    """What sets each apart, if that can be shown, and else letters or numbers."""
    shown = [outline(argv) for argv in commands]
    apart = [[w for w in own if w != "…" and any(w not in o for o in shown)] for own in shown]
    names = [" ".join(words) or "default" for words in apart]
    if len({*names}) == len(names):
        return names
    return [ascii_lowercase[at] if at < 26 else str(at + 1) for at in range(len(names))]


def _split(key: str, text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise LucretiusError(f"Cannot read {key}=: {error}. Check its quotes.") from None
    require(
        not _SHELL & {*words},
        f"No shell runs {key}=, so it cannot have && or | or >. Write [sh,-c,COMMAND].",
    )
    return words


def _unquoted(text: str) -> str:
    return text[1:-1].replace("\\" + text[0], text[0]) if re.fullmatch(_QUOTED, text) else text


class _Reader:
    def __init__(self, key: str, text: str) -> None:
        self._key, self._text, self._at = key, text.strip(), 0

    def words(self) -> list[str]:
        words = []
        self.expect(self.skip("["))
        while not self.skip("]"):
            words.append(self.word())
            self.expect(self.skip(",") or self.sees("]"))
        return words

    def word(self) -> str:
        """A comma inside brackets, as in max(1,2), does not end it."""
        if quoted := self._take(_QUOTED_WORD):
            return _unquoted(quoted)
        start, depth = self._at, 0
        for mark in _MARK.finditer(self._text, start):
            if not depth and mark[0] in ",]}":
                self._at = mark.start()
                break
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
        bare = self._text[start : self._at].strip()
        self.expect(bare)
        return re.sub(r"\\([,:=\[\](){} ])", r"\1", bare)

    def name(self) -> str:
        name = " ".join(_unquoted(self._take(_NAME)).split())
        self.expect(name)
        return name

    def sees(self, mark: str) -> bool:
        return self._text[self._at :].lstrip().startswith(mark)

    def skip(self, mark: str) -> bool:
        if seen := self.sees(mark):
            self._at = self._text.index(mark, self._at) + 1
        return seen

    def end(self) -> None:
        self.expect(self._at == len(self._text))

    def expect(self, condition: object) -> None:
        example = "{old:[java,Old],new:[java,New]}" if self._key == "variants" else "[java,Old]"
        require(
            condition,
            f"Cannot read {self._key}= at character {self._at + 1}. Write it as "
            f"'{self._key}={example}', with double quotes around a word that has a comma or a "
            "bracket.",
        )

    def _take(self, pattern: re.Pattern[str]) -> str:
        """Its group, if it comes next."""
        found = pattern.match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found[1] if found else ""
