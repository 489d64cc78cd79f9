"""The definitions that a fix brings."""

from dataclasses import dataclass

from legoflow_curator.languages import load_language
from legoflow_curator.languages.base import Definition
from legoflow_curator.sources.change import Change


@dataclass(frozen=True)
class NewDefinition:
    """A definition that the fix adds, or whose declaration it changes."""

    path: str
    definition: Definition
    earlier: Definition | None
    called_as: str
    """A constructor goes by the name of its class."""

    @property
    def new_parameters(self) -> set[str]:
        return set(self.definition.parameters) - set(self.earlier.parameters if self.earlier else ())


def new_definitions(change: Change) -> list[NewDefinition]:
    language = load_language(change.language)
    found: dict[tuple[str, str, str], NewDefinition] = {}
    # A function that is declared twice has its documentation in the header.
    for path in sorted(change.source_paths, key=lambda path: not language.is_header(path)):
        old = language.outline(path, change.base.text(path), change.role(path))
        earlier = {(item.owner, item.name): item for item in old}
        declared = {(item.owner, item.name, item.signature) for item in old}
        for item in language.outline(path, change.fixed.text(path), change.role(path)):
            key = (item.owner, item.name, item.signature)
            if item.kind != "test" and key not in declared:
                called_as = language.called_as(change, path, item)
                found.setdefault(key, NewDefinition(path, item, earlier.get(key[:2]), called_as))
    return list(found.values())
