/* A plugin with an operator new of its own. It says whether that was called. */
#include <cstdio>
#include <cstdlib>

static int n_calls;

__attribute__((noipa)) void *operator new(std::size_t size)
{
  n_calls++;
  return std::malloc(size);
}

__attribute__((noipa)) void operator delete(void *block) noexcept
{
  std::free(block);
}

extern "C" int run()
{
  char *volatile block = new char[100];

  delete[] block;
  std::puts(n_calls > 0 ? "own" : "replaced");
  return 0;
}
