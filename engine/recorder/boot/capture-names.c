#include "recorder/boot/capture-names.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned number_in(const char *name)
{
  unsigned long number = strtoul(name + strcspn(name, "0123456789"), NULL, 10);
  char written[NAME_MAX];

  snprintf(written, sizeof written, OPF_BOOT_CAPTURE_NAME, (unsigned)number);
  return number < INT_MAX && strcmp(written, name) == 0 ? (unsigned)number : 0;
}

unsigned opf_boot_last_capture(int folder)
{
  struct dirent **entries = NULL;
  int n_entries = scandirat(folder, ".", &entries, NULL, NULL);
  unsigned last = 0;

  for (int i = 0; i < n_entries; i++) {
    unsigned number = number_in(entries[i]->d_name);
    last = number > last ? number : last;
    free(entries[i]);
  }
  free(entries);
  return last;
}
