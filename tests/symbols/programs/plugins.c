/* Loads each library in turn, runs its main() and unloads it, so that they share addresses. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
  for (int i = 1; i < argc; i++) {
    void *library = dlopen(argv[i], RTLD_NOW);
    int (*run)(int, char **) = library ? dlsym(library, "main") : NULL;
    if (!run || run(1, argv) != 0 || dlclose(library) != 0)
      return 1;
  }
  return 0;
}
