// Type-checks test files with the project's own compiler. Usage: node_types.cjs TITLE FILE...
'use strict';
const { dirname, resolve } = require('path');
const { send, fromProject } = require('./node_events.cjs');

const ts = fromProject('typescript');
const [title, ...files] = process.argv.slice(2).map((argument, index) => (index ? resolve(argument) : argument));

function settingsOf(path) {
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} };
  return ts.getParsedCommandLineOfConfigFile(path, { noEmit: true, skipLibCheck: true, composite: false }, host);
}

function describe({ file, start, code, messageText }) {
  const { line } = file.getLineAndCharacterOfPosition(start);
  return `${file.fileName}:${line + 1}: error TS${code}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`;
}

const groups = new Map();
for (const file of files) {
  const config = ts.findConfigFile(dirname(file), ts.sys.fileExists);
  if (config) groups.set(config, [...(groups.get(config) || []), file]);
}
for (const [config, members] of groups) {
  const { options, fileNames } = settingsOf(config);
  const ambient = fileNames.filter((name) => /\.d\.[cm]?ts$|setup[^/]*$/i.test(name));
  const program = ts.createProgram([...members, ...ambient], options);
  for (const file of members) {
    const source = program.getSourceFile(file);
    const errors = [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)];
    const message = errors.map(describe).join('\n');
    send('test', { file, titles: [title], status: errors.length ? 'failed' : 'passed', message });
  }
}
send('finish');
