"""Reads one module's effective POM and dependencies, as Inquiry.java writes them."""

import posixpath
from xml.etree import ElementTree

from legoflow_curator.languages.java.provision.artifacts import Artifact
from legoflow_curator.languages.java.provision.units import relative


class Pom:
    def __init__(self, xml: str, listing: str) -> None:
        self.root = ElementTree.fromstring(xml)
        for element in self.root.iter():
            element.tag = element.tag.rpartition("}")[2]
        folder, *lines = listing.splitlines()
        self.folder = relative(folder)
        self.dependencies = [(Artifact(*parts), scope) for *parts, scope in (line.split(":") for line in lines)]
        self.key = f"{self.text('groupId')}:{self.text('artifactId')}"

    def text(self, place: str) -> str:
        return self.root.findtext(place, "").strip()

    def path(self, path: str) -> str:
        return relative(posixpath.join(self.folder, path))

    def value(self, name: str) -> str:
        """What `${name}` stands for."""
        own = next((item.text or "" for item in self.root.iterfind("properties/*") if item.tag == name), "")
        prefix, *steps = name.split(".")
        is_element = prefix in ("project", "pom") and steps and all(step.isidentifier() for step in steps)
        return own.strip() or (self.text("/".join(steps)) if is_element else "")

    def setting(self, plugin: str, goal: str, name: str, fallback: str) -> str:
        """A plugin's parameter, else the property `fallback`."""
        element = self._parameter(plugin, goal, name)
        text = (element.text or "").strip() if element is not None else ""
        return text if text and text != f"${{{fallback}}}" else self.value(fallback)

    def table(self, plugin: str, goal: str, name: str) -> dict[str, str]:
        element = self._parameter(plugin, goal, name)
        return {} if element is None else {child.tag: (child.text or "").strip() for child in element}

    def items(self, plugin: str, goal: str, name: str) -> list[str]:
        element = self._parameter(plugin, goal, name)
        return [] if element is None else [(child.text or "").strip() for child in element]

    def added_sources(self, goal: str) -> list[str]:
        chosen = self.configurations("build-helper-maven-plugin", goal)
        return [(item.text or "").strip() for one in chosen for item in one.iterfind("sources/*")]

    def configurations(self, plugin: str, goal: str) -> list[ElementTree.Element]:
        """Those of the executions that run a goal. Maven has merged the plugin's own into each."""
        executions = self.root.iterfind(f"build/plugins/plugin[artifactId='{plugin}']/executions/*")
        chosen = (execution for execution in executions if execution.find(f"goals[goal='{goal}']") is not None)
        return [next(execution.iterfind("configuration"), ElementTree.Element("none")) for execution in chosen]

    def _parameter(self, plugin: str, goal: str, name: str) -> ElementTree.Element | None:
        place = f"build/plugins/plugin[artifactId='maven-{plugin}-plugin']"
        own = self.root.find(f"{place}/executions/execution[id='default-{goal}']/configuration/{name}")
        return own if own is not None else self.root.find(f"{place}/configuration/{name}")
