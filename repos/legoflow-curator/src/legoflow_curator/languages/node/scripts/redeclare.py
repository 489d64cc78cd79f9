"""Changes the dependencies in the manifests of a throwaway tree. It runs on Debian's Python.

Usage: redeclare.py LIST TREE, where LIST is a JSON file of [manifest, name, range]. An empty range takes the name out.
"""

import json
import sys
from pathlib import Path


def main(listing: str, tree: str) -> None:
    for manifest, name, spec in json.loads(Path(listing).read_bytes()):
        path = Path(tree, manifest)
        declared = json.loads(path.read_bytes())
        for group in ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"):
            declared.get(group, {}).pop(name, None)
        if spec:
            declared.setdefault("dependencies", {})[name] = spec
        path.write_text(json.dumps(declared))


if __name__ == "__main__":
    main(*sys.argv[1:])
