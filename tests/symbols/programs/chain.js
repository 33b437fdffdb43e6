function leaf(x) {
  for (let step = 0; step < 20000; step++)
    x = (Math.imul(x, x) % 1000003) + 7;
  return x;
}

function outer(x) {
  for (let round = 0; round < 3000; round++)
    x = leaf(x);
  return x;
}

console.log(outer(2));
