"""Just enough of the shell's grammar to see which programs a list of commands runs, and where output goes."""

from __future__ import annotations

import bisect
import itertools
import re
import shlex
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from .tree import CloudConfig, YamlNode

MAX_STATEMENTS = 5000
_MAX_TOKENS = 20 * MAX_STATEMENTS
_TOKEN = re.compile(
    r"""(?P<skip>[ \t]+|\\\n|\#[^\n]*)
      | (?P<operator>&&|\|\||<<<|<<-?|&>>?|>>|>&|<\(|[;&|()<>\n])
      | (?P<word>(?:[^\s'"\\;&|()<>]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)
      | (?P<quote>['"])
      | .""",
    re.VERBOSE | re.DOTALL,
)
_QUOTING = re.compile(r"""['"\\]""")
_REDIRECTIONS = (">", ">>", "&>", "&>>", ">&", "<", "<<", "<<-", "<<<")
_OPENERS = ("if", "case", "for", "while", "until", "{")
_CLOSERS = ("fi", "esac", "done", "}")
_PREFIXES = ("if", "then", "else", "elif", "while", "until", "do", "{", "!", "sudo")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SHELLS = ("sh", "bash", "dash", "ash")


@dataclass(eq=False)
class ShellStatement:
    """One simple command. It is `conditional` behind && or ||, inside a block or a subshell, or in the background."""

    node: YamlNode
    conditional: bool = False
    words: list[str] = field(default_factory=list)
    redirections: list[tuple[str, str]] = field(default_factory=list)
    here_document: str = ""
    nested: bool = False  # run by a shell of its own, as in sh -c

    @cached_property
    def argv(self) -> list[str]:
        return list(itertools.dropwhile(lambda word: word in _PREFIXES or _ASSIGNMENT.match(word), self.words))

    @property
    def program(self) -> str:
        return "".join(self.argv[:1]).rpartition("/")[2]


@dataclass
class Script:
    statements: list[ShellStatement] = field(default_factory=list)
    unclosed_quotes: list[YamlNode] = field(default_factory=list)


@lru_cache(maxsize=2)  # many rules read both sections
def script(doc: CloudConfig, section: str) -> Script:
    """The commands of runcmd or bootcmd. cloud-init joins them into one script; RancherOS runs each on its own."""
    items = [item for item in doc.root.get(section).items if item.kind in ("text", "list", "expression")]
    whole = Script()
    for group in [[item] for item in items] if doc.rancheros else [items]:
        part = _parse(group, [_source(item) for item in group])
        whole.unclosed_quotes += part.unclosed_quotes
        for statement in part.statements:
            whole.statements += [statement, *_inner(statement)]
            if len(whole.statements) >= MAX_STATEMENTS:
                return whole
    return whole


def _source(item: YamlNode) -> str:
    return shlex.join(word.text for word in item.items) if item.kind == "list" else item.text


def _inner(statement: ShellStatement) -> list[ShellStatement]:
    argv = statement.argv
    if statement.program not in _SHELLS or len(argv) < 3 or not re.fullmatch(r"-\w*c", argv[1]):
        return []
    inner = _parse([statement.node], [argv[2]]).statements
    for each in inner:
        each.nested = True
        each.conditional |= statement.conditional
    return inner


def _parse(items: list[YamlNode], sources: list[str]) -> Script:
    ends = list(itertools.accumulate(len(source) + 1 for source in sources))
    parsed = Script()
    current: ShellStatement | None = None
    depth, chained, redirection = 0, False, ""
    for offset, kind, token in _tokens("".join(f"{source}\n" for source in sources)):
        node = items[bisect.bisect_right(ends, offset)]
        if kind == "quote":
            parsed.unclosed_quotes.append(node)
        elif kind == "here_document":
            parsed.statements[-1].here_document += token
        elif kind == "word" or token in (*_REDIRECTIONS, "<("):
            if current is None:
                current = ShellStatement(node, chained or depth > 0)
                parsed.statements.append(current)
            if kind == "word" and redirection:
                current.redirections.append((redirection, token))
            elif kind == "word":
                if all(word in _PREFIXES for word in current.words[:3]):
                    depth = max(0, depth + (token in _OPENERS) - (token in _CLOSERS))
                    current.conditional |= depth > 0
                current.words.append(token)
            redirection = "" if kind == "word" else token
        else:
            if current and token == "&":
                current.conditional = True
            depth = max(0, depth + (token == "(") - (token == ")"))
            chained = token in ("&&", "||") or (chained and (token == "|" or (token == "\n" and current is None)))
            current, redirection = None, ""
    return parsed


def _tokens(text: str) -> list[tuple[int, str, str]]:
    """Offset, kind and text of each token, up to a quote that is never closed. Words lose their quotes."""
    tokens: list[tuple[int, str, str]] = []
    delimiters: list[str] = []
    position = 0
    while len(tokens) < _MAX_TOKENS and (match := _TOKEN.match(text, position)):
        position, kind = match.end(), match.lastgroup or "skip"
        if kind == "skip":
            continue
        token = _QUOTING.sub("", match[0]) if kind == "word" else match[0]
        if kind == "word" and tokens and tokens[-1][1:] in (("operator", "<<"), ("operator", "<<-")):
            delimiters.append(token)
        tokens.append((match.start(), kind, token))
        if kind == "quote":
            break
        while token == "\n" and delimiters:
            end = re.compile(rf"^[ \t]*{re.escape(delimiters.pop(0))}$", re.MULTILINE).search(text, position)
            tokens.append((match.start(), "here_document", text[position : end.start() if end else len(text)]))
            position = end.end() if end else len(text)
    return tokens
