"""Lays out a tab's help: its own sections, then the keys from the command tables."""

from collections.abc import Iterator, Sequence

from console.shell.commands import commands_of
from console.shell.dispatch import Dispatcher, Scope, keys_label
from console.shell.pane import Section
from widgets.surface import Span, Spans, styled, width_of, wrap

MAX_TERM_WIDTH = 17


def key_section(dispatcher: Dispatcher, title: str, scopes: Sequence[Scope]) -> Section:
    legend: list[tuple[str | Span, str]] = []
    commands = [(s, command) for s in scopes for command in commands_of(type(s.owner)).values()]
    for scope, command in sorted(commands, key=lambda pair: not pair[1].applies(pair[0].owner)):
        if keys := keys_label([b.key for b in dispatcher.bindings(scope) if b.command is command]):
            legend.append((keys, f"{command.help}  (:{command.name})"))
        else:
            legend.append((f":{command.usage}", command.help))
    legend.sort(key=lambda entry: len(entry[0]) > 1 and entry[0][0] == ":")
    return Section(title, legend=legend)


def lay_out(dispatcher: Dispatcher, sections: Sequence[Section], width: int) -> list[Spans]:
    lines: list[Spans] = []
    for section in sections:
        lines.append([(section.title.upper(), "bold info")])
        for paragraph in section.paragraphs:
            words = dispatcher.render_words(
                [paragraph] if isinstance(paragraph, str) else paragraph
            )
            spans = [(text, "text" if style == "muted" else style) for text, style in words]
            lines += [*wrap(spans, width), ""]
        if section.legend:
            lines += [*_legend(section.legend, width), ""]
    return lines[:-1]


def _legend(entries: Sequence[tuple[str | Span, str]], width: int) -> Iterator[Spans]:
    column = min(max(width_of([term]) for term, _ in entries), MAX_TERM_WIDTH, width // 3) + 2
    for term, meaning in entries:
        lead = styled([term], "bold accent")
        if width_of(lead) + 2 > column:
            yield lead
            lead = []
        for line in wrap(meaning, width - column, "text"):
            yield [*lead, " " * (column - width_of(lead)), *line]
            lead = []
