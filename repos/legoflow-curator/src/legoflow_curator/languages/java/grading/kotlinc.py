"""Calls the Kotlin compiler, which is a few of the frozen jars."""

import hashlib
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from .javac import COMPILER, check, joined, write_arguments
from .model import REPOSITORY, ROOT, Kotlin

_MAIN = "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler"
# The scripting plugin would run code that it finds on the class path.
_OPTIONS = ("-no-stdlib", "-no-reflect", "-nowarn", "-Xdisable-default-scripting-plugin")
_SAMPLE = """data class Sample(val names: List<String>) {
    fun longest(): Int = when { names.isEmpty() -> 0; else -> names.map { "$it!".length }.sorted().last() }
    companion object { @JvmStatic fun of(name: String?) = try { Sample(listOf(name!!)) } finally { println() } }
}
"""


def kotlinc(
    kotlin: Kotlin, files: Iterable[Path], output: Path, classpath: Sequence[Path], friends: Sequence[Path]
) -> None:
    """Java files among `files` are only read. `friends` are the folders whose internal names may be used."""
    arguments = [*_OPTIONS, "-d", str(output), "-cp", joined(classpath), *kotlin.options]
    arguments += [f"-Xplugin={','.join(kotlin.plugins)}"] if kotlin.plugins else []
    arguments += [f"-Xfriend-paths={','.join(map(str, friends))}"] if friends else []
    shared = ["-Xshare:auto", f"-XX:SharedArchiveFile={_archive(kotlin)}"] if _archive(kotlin).exists() else []
    with tempfile.NamedTemporaryFile("w") as listing:
        write_arguments(listing, [*arguments, *map(str, sorted(files))])
        check("kotlinc", _java(kotlin, *shared, _MAIN, f"@{listing.name}"))


def archive_classes(kotlin: Kotlin) -> None:
    """Most of a small compilation is spent on loading the compiler. JDK 10 and later can keep it loaded in a file."""
    if _archive(kotlin).exists():
        return
    with tempfile.TemporaryDirectory() as folder:
        sample, loaded = Path(folder, "Sample.kt"), Path(folder, "loaded")
        sample.write_text(_SAMPLE)
        library = joined(Path(jar) for jar in kotlin.compiler if "/kotlin-stdlib/" in jar)
        _java(kotlin, f"-XX:DumpLoadedClassList={loaded}", _MAIN, *_OPTIONS, "-d", folder, "-cp", library, str(sample))
        _java(kotlin, "-Xshare:dump", f"-XX:SharedClassListFile={loaded}", f"-XX:SharedArchiveFile={_archive(kotlin)}")


def _archive(kotlin: Kotlin) -> Path:
    return REPOSITORY.with_name(f"kotlinc-{hashlib.sha256(repr(kotlin.compiler).encode()).hexdigest()[:16]}.jsa")


def _java(kotlin: Kotlin, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    java = ["java", *COMPILER, "-Xmn128m", "-cp", joined(map(Path, kotlin.compiler))]
    return subprocess.run([*java, *arguments], cwd=ROOT, capture_output=True, check=False)
