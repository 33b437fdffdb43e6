/* string-map [ROUNDS [FILE]]: fills and empties a map of strings, and writes the seconds that this
 * took to FILE. With "bare" for ROUNDS, it only allocates. */
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

static void *volatile kept;

static void allocate_only()
{
  for (long i = 0; i < 20000000; i++) {
    kept = std::malloc(16 + i % 64);
    std::free(kept);
  }
}

__attribute__((noipa)) static std::string make_key(unsigned number)
{
  return "a key that is too long to be stored in place " + std::to_string(number * 2654435761U);
}

__attribute__((noipa)) static std::size_t fill_map()
{
  std::map<std::string, std::string> map;

  for (unsigned i = 0; i < 100000; i++)
    map[make_key(i)] = std::string(20 + i % 200, 'x');
  return map.size();
}

int main(int argc, char **argv)
{
  auto start = std::chrono::steady_clock::now();
  std::size_t total = 0;

  if (argc > 1 && std::string(argv[1]) == "bare")
    allocate_only();
  for (int round = argc > 1 ? std::atoi(argv[1]) : 1; round > 0; round--)
    total += fill_map();
  std::printf("%zu\n", total);
  if (std::FILE *file = argc > 2 ? std::fopen(argv[2], "w") : nullptr)
    std::fprintf(file, "%f\n",
                 std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
