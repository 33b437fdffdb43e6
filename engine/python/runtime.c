#include "python/runtime.h"

#include "symbols/elf/sections.h"
#include "symbols/elf/symbol-table.h"

/* Every version exports this, for extension modules. */
#define TELLTALE "PyEval_EvalFrameEx"

gboolean opf_python_names_interpreter(const char *name)
{
  name += g_str_has_prefix(name, "lib") ? strlen("lib") : 0;
  return g_str_has_prefix(name, "python") &&
         (name[strlen("python")] == '\0' || g_ascii_isdigit(name[strlen("python")]));
}

/* This spares nearly all files a search through their symbols. */
static gboolean may_hold_python(const OpfBinary *binary)
{
  const OpfSection *strings = opf_binary_section(binary, ".dynstr");
  const char *path = opf_binary_path(binary), *slash = strrchr(path, '/');

  if (opf_python_names_interpreter(slash ? slash + 1 : path))
    return TRUE;
  return opf_binary_segment(binary, PT_INTERP) && strings &&
         memmem(strings->data, strings->size, TELLTALE, sizeof TELLTALE);
}

static const guint8 *find_bytes(OpfBinary *binary, const char *name, guint64 *address, gsize *size)
{
  *size = 0;
  return opf_binary_find_symbol(binary, name, address) && *address
             ? opf_binary_bytes_at(binary, *address, size)
             : NULL;
}

OpfPythonPresence opf_python_runtime_find(OpfBinary *binary, OpfPythonRuntime *runtime)
{
  guint64 address;
  gsize size;

  if (!may_hold_python(binary) || !find_bytes(binary, TELLTALE, &address, &size))
    return OPF_PYTHON_ABSENT;

  const guint8 *version = find_bytes(binary, "Py_Version", &address, &size);
  if (size < sizeof(guint64) || opf_binary_address_size(binary) != sizeof(guint64) ||
      opf_binary_is_big_endian(binary))
    return OPF_PYTHON_UNREADABLE;
  const guint8 *bytes = find_bytes(binary, "_PyRuntime", &runtime->address, &size);
  return bytes && opf_python_layout_init(&runtime->layout, opf_python_int(version, 0), bytes, size)
             ? OPF_PYTHON_READABLE
             : OPF_PYTHON_UNREADABLE;
}
