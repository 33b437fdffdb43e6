/* plugin-host LIBRARY: a C program that loads a library for itself alone, and calls its run(). */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
  if (dlerror()) {
    puts("an error from before the start");
    return 1;
  }
  void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    puts(dlerror());
    return 1;
  }
  ((void (*)(void))dlsym(library, "run"))();
  return 0;
}
