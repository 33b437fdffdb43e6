/* Uses each form of operator new. It is a program, and also a library for plugin-host.c. */
#include <cstdio>
#include <cstdlib>
#include <new>
#include <vector>

struct alignas(256) Wide {
  char bytes[512];
};

static void *volatile kept;

template <typename T> static T *use(T *block)
{
  kept = block;
  return block;
}

/* 8 blocks of 5,096 bytes in all, each of which is freed. */
__attribute__((noipa)) static void each_form()
{
  delete use(new long long);
  delete[] use(new char[1000]);
  delete use(new (std::nothrow) long long);
  delete[] use(new (std::nothrow) char[1008]);
  delete use(new Wide);
  delete[] use(new Wide[2]);
  delete use(new (std::nothrow) Wide);
  delete[] use(new (std::nothrow) Wide[2]);
}

/* 4,000,000 bytes that stay. */
__attribute__((noipa)) static void fill_vector()
{
  static std::vector<int> &numbers = *use(new std::vector<int>);

  numbers.resize((4000000 - sizeof(std::vector<int>)) / sizeof(int));
}

static void give_up()
{
  std::puts("handler");
  std::set_new_handler(nullptr);
}

extern "C" void run()
{
  volatile std::size_t too_much = std::size_t{1} << (8 * sizeof too_much - 2);

  each_form();
  fill_vector();
  std::set_new_handler(give_up);
  try {
    use(new char[too_much]);
  } catch (const std::bad_alloc &) {
    std::puts(use(new (std::nothrow) char[too_much]) ? "memory" : "caught");
  }
  if (reinterpret_cast<std::size_t>(use(new Wide)) % alignof(Wide) == 0)
    std::puts("aligned");
}

int main()
{
  run();
}
