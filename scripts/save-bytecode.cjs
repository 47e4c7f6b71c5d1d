// Preloaded into a run of the command line: on exit, saves the bytecode of all that the run needed.
const { writeFileSync } = require('node:fs');
const vm = require('node:vm');

vm.Script = class extends vm.Script {
  constructor(source, options) {
    super(source, options);
    process.on('exit', () => writeFileSync(`${options.filename}.cache`, this.createCachedData()));
  }
};

// Bytecode is accepted only under the flags that it was saved with, and a run loads it before it sets any.
require('node:v8').setFlagsFromString = () => {};
