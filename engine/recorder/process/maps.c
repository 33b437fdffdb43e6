#include "recorder/process/maps.h"

#include <stdio.h>

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
gboolean opf_maps_parse_line(char *line, OpfPerfMapping *mapping)
{
  char *at = line;

  line[strcspn(line, "\n")] = '\0';
  *mapping = (OpfPerfMapping){g_ascii_strtoull(at, &at, 16)};
  if (*at != '-')
    return FALSE;
  mapping->size = g_ascii_strtoull(at + 1, &at, 16) - mapping->start;
  if (strlen(at) < strlen(" r-xp "))
    return FALSE;
  mapping->executable = at[3] == 'x';
  mapping->offset = g_ascii_strtoull(at + strlen(" r-xp "), &at, 16);
  if (!*at || !(at = strchr(at + 1, ' ')))
    return FALSE;
  mapping->inode = g_ascii_strtoull(at, &at, 10);
  mapping->path = g_strdup(at + strspn(at, " "));
  return TRUE;
}

static void clear_mapping(gpointer data)
{
  g_free((char *)((OpfPerfMapping *)data)->path);
}

GArray *opf_maps_read(OpfAccess *access, guint32 tid)
{
  GArray *mappings = g_array_new(FALSE, FALSE, sizeof(OpfPerfMapping));
  int fd = opf_access_open_maps(access, (pid_t)tid, NULL);
  FILE *maps = fd >= 0 ? fdopen(fd, "r") : NULL;
  g_autofree char *line = NULL;
  gsize room = 0;
  OpfPerfMapping mapping;

  g_array_set_clear_func(mappings, clear_mapping);
  if (!maps)
    return mappings;
  while (getline(&line, &room, maps) > 0)
    if (opf_maps_parse_line(line, &mapping))
      g_array_append_val(mappings, mapping);
  fclose(maps);
  return mappings;
}
