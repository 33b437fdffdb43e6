// Collections move its new functions while the recorder is stopped. It talks through its streams.
const fs = require("fs");

function exchange(line) {
  fs.writeSync(1, line + "\n");
  fs.readSync(0, Buffer.alloc(1));
}

// It allocates nothing, so that all its samples show where the functions lay at first.
function spin() {
  let sum = 1;
  for (let i = 0; i < 5e7; i++)
    sum = (sum * 31 + i) & 0xffff;
  return sum;
}

function collect() {
  // Long enough to be sampled on any processor.
  for (const start = process.cpuUsage(); process.cpuUsage(start).user < 150000;)
    for (let i = 0; i < 200000; i++)
      globalThis.kept = new Array(100).fill(i);
}

function call(task) {
  task();
}

globalThis.kept = spin();
exchange("started");
call(function stays() {
  call(function returns() { globalThis.kept = spin(); });
  globalThis.kept = spin();
  collect();
  exchange("moved");
});
