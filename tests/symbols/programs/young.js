// Runs new scripts that allocate much, so that many are first seen in the middle of a collection.
const vm = require("vm");

for (let n = 0; n < 400; n++) {
  const source = `// ${n}
    (() => { const all = []; for (let i = 0; i < 20000; i++) all.push({i}); return all; })()`;
  globalThis.kept = vm.runInThisContext(source, {filename: `/made/${n}.js`});
}
