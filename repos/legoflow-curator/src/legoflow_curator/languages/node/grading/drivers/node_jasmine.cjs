'use strict';
const { send, explain } = require('./node_events.cjs');

const STATUSES = { passed: 'passed', failed: 'failed' };

module.exports = class Reporter {
  constructor() {
    this.suites = [];
    if (globalThis.jasmine) globalThis.jasmine.DEFAULT_TIMEOUT_INTERVAL = 20000;
  }

  suiteStarted(suite) {
    this.suites.push(suite.description);
  }

  specDone(spec) {
    if (spec.status === 'excluded' || spec.status === 'disabled') return;
    const status = spec.failedExpectations.length ? 'failed' : STATUSES[spec.status] || 'skipped';
    const message = spec.failedExpectations.map(explain).join('\n');
    send('test', { key: spec.id, titles: [...this.suites, spec.description], status, ms: spec.duration, message });
  }

  suiteDone(suite) {
    this.suites.pop();
    this.trouble(suite);
  }

  jasmineDone(run) {
    this.trouble(run);
    send('finish');
  }

  // An error in a hook that runs once, or outside any test.
  trouble({ failedExpectations = [] }) {
    if (failedExpectations.length) send('load', { message: failedExpectations.map(explain).join('\n') });
  }
};
