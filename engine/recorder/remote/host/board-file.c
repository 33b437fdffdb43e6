#include "config.h"

#include "recorder/remote/host/board-file.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/install.h"
#include "base/text.h"
#include "recorder/remote/wire.h"
#include "symbols/elf/sections.h"

typedef struct {
  const char *pattern; /* for uname -m */
  const char *name;
  guint elf_machine;
} Architecture;

static const Architecture architectures[] = {
    {"aarch64", "aarch64", EM_AARCH64},
    {"x86_64", "x86_64", EM_X86_64},
    {"armv?l", "arm", EM_ARM},
    {"riscv64", "riscv64", EM_RISCV},
};

static const Architecture *find_architecture(const char *machine)
{
  for (gsize i = 0; i < G_N_ELEMENTS(architectures); i++)
    if (opf_text_matches(architectures[i].pattern, machine))
      return &architectures[i];
  return NULL;
}

/* Why the file will not do, or NULL. */
static const char *find_fault(const OpfBinary *file, const Architecture *architecture)
{
  gsize size;
  const void *bytes = g_bytes_get_data(opf_binary_contents(file), &size);

  if (opf_binary_machine(file) != architecture->elf_machine)
    return _("“%s” is built for another architecture. Build it again with “%s”");
  if (opf_binary_segment(file, PT_INTERP))
    return _("“%s” is not linked statically. Build it again with “%s”");
  if (!memmem(bytes, size, OPF_WIRE_STAMP, sizeof OPF_WIRE_STAMP))
    return _("“%s” is from another version of Opflame. Build it again with “%s”");
  return NULL;
}

GBytes *opf_board_file_find(const char *machine, GError **error)
{
  const Architecture *architecture = find_architecture(machine);

  if (!architecture) {
    g_autofree char *shown = opf_text_plain(machine);
    opf_fail(error, OPF_ERROR_UNSUPPORTED, _("There is no recorder to copy to a “%s” machine"),
             shown);
    return NULL;
  }
  g_autofree char *name = g_strconcat("opflame-board-", architecture->name, NULL);
  g_autofree char *command = g_strconcat("build-aux/build-board ", architecture->name, NULL);
  g_autofree char *users = g_build_filename(g_get_user_data_dir(), "opflame", name, NULL);
  g_autofree char *systems = opf_install_helper_path(".", name);
  const char *const paths[] = {users, systems};
  g_autoptr(GError) fault = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
    if (!g_file_test(paths[i], G_FILE_TEST_EXISTS))
      continue;
    g_autoptr(OpfBinary) file = opf_binary_open(paths[i], NULL, fault ? NULL : &fault);
    const char *format = file ? find_fault(file, architecture) : NULL;
    if (file && !format)
      return g_bytes_ref(opf_binary_contents(file));
    if (format && !fault)
      opf_fail(&fault, OPF_ERROR_UNSUPPORTED, format, paths[i], command);
  }
  if (fault)
    g_propagate_error(error, g_steal_pointer(&fault));
  else
    opf_fail(error, OPF_ERROR_NOT_FOUND,
             _("Install opflame-cli there, or run “%s” in Opflame’s source. That makes “%s”, which "
               "Opflame can copy over"),
             command, users);
  return NULL;
}
