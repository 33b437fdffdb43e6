// Spends its time in one line of a function that is inlined.
function has(seen, each) {
  for (let i = 0; i < seen.length; i++) if (seen[i].id === each.id) return true; // HOT
  return false;
}

function dedupe(all) {
  const seen = [];
  for (const each of all)
    if (!has(seen, each))
      seen.push(each);
  return seen.length;
}

const all = Array.from({length: 25000}, (_, id) => ({id}));
require("wrapper")(() => console.log(dedupe(all)));
console.log(Object.keys(process.env).sort().join());
while (process.argv[2] === "never")
  dedupe(all);
