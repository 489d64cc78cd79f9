'use strict';
const { send, explain, fromProject } = require('./node_events.cjs');

// Where files share the process, this is the one that is loading or running.
let file;
function enter(path) {
  if (Number(process.env.CURATOR_FILES) > 1 && path && path !== file) send('start', { file: (file = path) });
}

if (Number(process.env.CURATOR_FILES) > 1) {
  const { prototype } = fromProject('mocha').Suite;
  const { emit } = prototype;
  prototype.emit = function listen(name, ...values) {
    if (name === 'pre-require') enter(values[1]);
    return emit.call(this, name, ...values);
  };
}

// The tests whose own function threw. Code under test can make Mocha announce a pass all the same.
const thrown = new Set();
function watch(test) {
  if (typeof test.fn !== 'function') return;
  const note = () => thrown.add(test);
  const finish = (done, context, given) => {
    if (given[0]) note();
    return done.apply(context, given);
  };
  test.fn = new Proxy(test.fn, {
    apply(body, context, given) {
      // A hook may wrap the function in turn, and call it with values of its own.
      const calledBack = test.async && given.length === 1 && typeof given[0] === 'function';
      try {
        const outcome = body.apply(context, calledBack ? [new Proxy(given[0], { apply: finish })] : given);
        // Another kind of thenable may start its work again.
        if (outcome instanceof Promise) outcome.then(undefined, note);
        return outcome;
      } catch (error) {
        note();
        throw error;
      }
    },
  });
}

module.exports = function Reporter(runner) {
  const keys = new Map();
  // Not with --grep, which would clash with a --fgrep or an --invert in the project's settings.
  if (process.env.CURATOR_TITLES) runner.grep(new RegExp(process.env.CURATOR_TITLES), false);

  function report(test, status, error) {
    const titles = [];
    for (let item = test; item && !item.root; item = item.parent) titles.unshift(item.title);
    if (!keys.has(test)) keys.set(test, keys.size);
    enter(test.file);
    const forgiven = status === 'passed' && thrown.has(test);
    send('test', { file, key: keys.get(test), titles, status, ms: test.duration, message: explain(error), forgiven });
  }

  for (const name of ['suite', 'test']) runner.on(name, (item) => enter(item.file));
  runner.on('test', watch);
  runner.on('pass', (test) => report(test, 'passed'));
  runner.on('pending', (test) => report(test, 'skipped'));
  runner.on('fail', (test, error) => {
    if (test.type === 'test') return report(test, 'failed', error);
    // A hook that fails takes its test with it, and the rest of the suite never runs.
    if (test.ctx && test.ctx.currentTest) report(test.ctx.currentTest, 'failed', error);
    return send('load', { file, message: explain(error) });
  });
  runner.on('end', () => send('finish'));
};
