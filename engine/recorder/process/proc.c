#include "recorder/process/proc.h"

#include <string.h>

#define ARM_MAKER_KEY "CPU implementer\t: "
#define ARM_PART_KEY "CPU part\t: "
#define ARM_LIMITED 0x41

static void add_children(GArray *family, guint32 pid)
{
  g_autoptr(GArray) children = opf_proc_children(pid);
  g_array_append_vals(family, children->data, children->len);
}

GArray *opf_proc_descendants(guint32 pid)
{
  GArray *family = g_array_new(FALSE, FALSE, sizeof pid);

  add_children(family, pid);
  for (guint i = 0; i < family->len; i++)
    add_children(family, g_array_index(family, guint32, i));
  return family;
}

guint32 opf_proc_group_of(guint32 tid)
{
  g_autofree char *status = opf_proc_read(NULL, "/proc/%u/status", tid);
  return (guint32)opf_proc_number_after(status, "\nTgid:");
}

/* What follows `key` on its line, cut off in place. */
static char *rest_of_line(char *text, const char *key)
{
  char *found = text ? strstr(text, key) : NULL;
  if (!found)
    return NULL;
  found += strlen(key);
  found[strcspn(found, "\n")] = '\0';
  return found;
}

/* A 64-bit Arm kernel gives no name, but a maker's and a part's number for each core. */
static char *name_arm_cores(const char *text)
{
  static const struct {
    guint64 part;
    const char *name;
  } parts[] = {
      {0xd03, "Cortex-A53"},  {0xd04, "Cortex-A35"}, {0xd05, "Cortex-A55"},  {0xd07, "Cortex-A57"},
      {0xd08, "Cortex-A72"},  {0xd09, "Cortex-A73"}, {0xd0b, "Cortex-A76"},  {0xd0c, "Neoverse-N1"},
      {0xd40, "Neoverse-V1"}, {0xd41, "Cortex-A78"}, {0xd49, "Neoverse-N2"}, {0xd4f, "Neoverse-V2"},
  };
  g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, TRUE);

  for (const char *core = text; (core = strstr(core, ARM_MAKER_KEY)); core++) {
    const char *part_line = strstr(core, ARM_PART_KEY);
    guint64 maker = g_ascii_strtoull(core + strlen(ARM_MAKER_KEY), NULL, 16);
    guint64 part = part_line ? g_ascii_strtoull(part_line + strlen(ARM_PART_KEY), NULL, 16) : 0;
    g_autofree char *name = NULL;

    for (gsize i = 0; maker == ARM_LIMITED && i < G_N_ELEMENTS(parts); i++)
      if (parts[i].part == part)
        name = g_strdup(parts[i].name);
    name = name ?: g_strdup_printf("0x%02x:0x%03x", (guint)maker, (guint)part);
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
      g_ptr_array_add(names, g_steal_pointer(&name));
  }
  g_autofree char *list = names->len > 0 ? g_strjoinv(" + ", (char **)names->pdata) : NULL;
  return list ? g_strconcat("ARM ", list, NULL) : NULL;
}

char *opf_proc_processor_name(void)
{
  g_autofree char *text = opf_proc_read(NULL, "/proc/cpuinfo");
  return text ? g_strdup(rest_of_line(text, "model name\t: ")) ?: name_arm_cores(text) : NULL;
}
