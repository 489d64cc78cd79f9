// Goes into a test file as one line of ES5, so comments have lines of their own.
// Source can disarm only the test that calls it, and leave every planted one alone. So the tests with these `titles`
// are watched while they run. Each of `checks` must throw, and `found` is carried out by a planted test's failure.
function (tool, token, found, titles, checks) {
  var judge = tool.expect || globalThis.expect || {};
  var after = tool.afterEach || globalThis.afterEach || globalThis.teardown;
  var tries = new Map();

  function note(what) {
    if (found.indexOf(token + '!' + what) < 0) found.push(token + '!' + what);
  }

  // Vitest reads a hook's parameters as the names of fixtures, so these have none.
  function taskOf(given) {
    return (given[0] && (given[0].task || given[0].meta)) || {};
  }

  function isWatched(name) {
    return titles.some(function (title) { return String(name).endsWith(title); });
  }

  // Vitest's verdict is a field that any code can write to. The reporters of Jest and Mocha see a failure themselves.
  if (tool.vi) tool.beforeEach(function () {
    var task = taskOf(arguments);
    tries.forEach(function (seen, earlier) {
      if (earlier !== task && earlier.result.state === 'pass' && (seen.failed || earlier.result !== seen.result)) note('verdict');
    });
    if (tries.has(task)) tries.get(task).failed = false;
    if (tries.has(task) || !task.result || task.fails || !isWatched(task.name)) return;
    var seen = { result: task.result, state: task.result.state, failed: false };
    tries.set(task, seen);
    Object.defineProperty(task.result, 'state', {
      configurable: false,
      enumerable: true,
      get: function () { return seen.state; },
      set: function (state) { seen.state = state; seen.failed = seen.failed || state === 'fail'; }
    });
  });

  if (typeof after === 'function') after(function () {
    var state = judge.getState ? judge.getState() : {};
    var calls = state.assertionCalls;
    if (!isWatched(taskOf(arguments).name || (this && this.currentTest ? this.currentTest.title : state.currentTestName))) return;
    Object.keys(checks).forEach(function (style) {
      try {
        checks[style]();
      } catch (error) {
        return;
      }
      note(style);
    });
    // A test may have said how many assertions it makes.
    if (judge.setState) judge.setState({ assertionCalls: calls });
  });
}
