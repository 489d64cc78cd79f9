"""Java, and Kotlin beside it: Maven and Gradle projects, tested with JUnit 4, JUnit 5 or TestNG."""

from legoflow_curator.domain.languages import Profile

SUFFIXES = (".java", ".kt")
JAVA = Profile(
    language=f"{__name__}.language:Java",
    runners={"maven": f"{__name__}.grading:Maven", "gradle": f"{__name__}.grading:Gradle"},
    layout=f"{__name__}.layout:JavaLayout",
    suffixes=SUFFIXES,
    manifests=(r"pom\.xml|.*\.gradle(\.kts)?|gradle(-wrapper)?\.properties|.*\.versions\.toml",),
    manifest_paths=(r"(.*/)?(buildSrc|build-logic)/.*\.(kt|groovy)",),
    product_folders=("src/main",),
)
