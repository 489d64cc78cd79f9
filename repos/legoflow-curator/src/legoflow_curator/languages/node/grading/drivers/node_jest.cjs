'use strict';
const { readFileSync } = require('fs');
const { send } = require('./node_events.cjs');

// The file's environment is told what a result leaves out: that a test is meant to fail, which only Jest 30 reports,
// and that it threw, which code under test can strike from the record. Both are kept by the tests' titles.
const meantToFail = new Set();
const threw = new Map();
const watched = new Set();

function note({ name, test }) {
  const titles = [];
  for (let item = test; item.parent; item = item.parent) titles.unshift(item.name);
  const key = JSON.stringify(titles);
  if (test.failing) meantToFail.add(key);
  if (!threw.has(key)) threw.set(key, new Set());
  // A test that is tried again starts anew.
  if (name === 'test_start') threw.get(key).delete(test);
  if (name === 'test_fn_failure') threw.get(key).add(test);
}

function watch(environment) {
  const { prototype } = environment.default || environment;
  const { handleTestEvent } = prototype;
  if (watched.has(prototype)) return;
  watched.add(prototype);
  prototype.handleTestEvent = function listen(event, state) {
    if (event.test && /^test_(start|fn_failure|fn_success)$/.test(event.name)) note(event);
    return handleTestEvent && handleTestEvent.call(this, event, state);
  };
}

module.exports = class {
  onTestStart({ path: file, context }) {
    send('start', { file });
    meantToFail.clear();
    threw.clear();
    const { testEnvironment: own } = context.config;
    const usual = ['jest-environment-node', 'jest-environment-jsdom'];
    // Loading one that the run does not need takes time.
    const names = /\.failing\b|@jest-environment/.test(readFileSync(file, 'utf8')) ? [own, ...usual] : [own];
    for (const name of names.length > 1 || own.includes('/node_modules/') ? names : usual) {
      try {
        watch(require(require.resolve(name, { paths: [own] })));
      } catch (error) {
        // It is not installed, or only Jest can load it. The project's own environment extends one of the others.
      }
    }
  }

  onTestResult(_, { testFilePath: file, testResults, testExecError, failureMessage }) {
    const titlesOf = (test) => [...test.ancestorTitles, test.title];
    const unreported = new Map([...threw].map(([key, tests]) => [key, tests.size]));
    for (const key of testResults.filter(({ status }) => status === 'failed').map((test) => JSON.stringify(titlesOf(test)))) {
      unreported.set(key, unreported.get(key) - 1);
    }
    for (const test of testResults) {
      const titles = titlesOf(test);
      const failing = test.failing || meantToFail.has(JSON.stringify(titles));
      const status = ['passed', 'failed'].includes(test.status) && !failing ? test.status : 'skipped';
      const forgiven = status === 'passed' && unreported.get(JSON.stringify(titles)) > 0;
      const message = test.failureMessages.join('\n').slice(0, 20000);
      send('test', { file, titles, status, ms: test.duration, message, forgiven });
    }
    if (testExecError) send('load', { file, message: failureMessage || testExecError.message });
  }

  onRunComplete() {
    send('finish');
  }
};
