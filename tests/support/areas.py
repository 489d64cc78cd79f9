"""The bug of `shapes`, in a JavaScript repository and a Go one. Pull request 1 fixes it."""

import json

from tests.support.history import REPORT, History

JS = "exports.area = (width, height) => width + height;\n"
JS_TEST = """const assert = require('assert');
const { area } = require('..');

it('measures a square of two', () => assert.strictEqual(area(2, 2), 4));
"""
JS_PACKAGE = {"name": "tiles", "version": "1.0.0", "scripts": {"test": "mocha"}, "devDependencies": {"mocha": "^10"}}
GO = "package plots\n\nfunc Area(width, height int) int {\n\treturn width + height\n}\n"
GO_TEST = """
func Test%s(t *testing.T) {
	if got := Area(2, %d); got != %d {
		t.Errorf("got %%d", got)
	}
}
"""


def tiles(folder):
    history = History(
        folder / "tiles", {"package.json": json.dumps(JS_PACKAGE), "index.js": JS, "test/area.js": JS_TEST}
    )
    test = JS_TEST + "it('measures a strip (2 by 3)', () => assert.strictEqual(area(2, 3), 6));\n"
    history.squash(1, "Fix the area of a tile", {"index.js": JS.replace("+", "*"), "test/area.js": test}, REPORT)
    return history


def plots(folder):
    old = 'package plots\n\nimport "testing"\n' + GO_TEST % ("Square", 2, 4)
    files = {"go.mod": "module example.com/plots\n\ngo 1.21\n", "plots.go": GO, "plots_test.go": old}
    history = History(folder / "plots", files)
    fix = {"plots.go": GO.replace("+", "*"), "plots_test.go": old + GO_TEST % ("Strip", 3, 6)}
    history.squash(1, "Fix the area of a plot", fix, REPORT)
    return history
