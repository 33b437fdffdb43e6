#include "config.h"

#include "symbols/revisit.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/files.h"
#include "symbols/backing.h"
#include "symbols/elf/sections.h"

/* A kernel is moved by a multiple of this, and few of its functions are as long. */
#define KERNEL_ALIGNMENT 0x10000
#define KERNEL_NAMES_TRIED 16

static OpfModuleId module_of_code(const OpfProfile *profile, const OpfCode *code)
{
  return profile->functions[code->function].module;
}

/* In format 1 a warning has no subject, but quotes its module's problem. */
static gboolean is_about(const OpfWarning *warning, const OpfModule *module)
{
  return g_str_equal(warning->code, "bad-symbols") &&
         (*warning->subject ? g_str_equal(warning->subject, module->path)
                            : *module->problem && strstr(warning->message, module->problem));
}

/* Copies a profile, but for a module's code rows, which refer to its old names, and its warning. */
static gboolean copy_for_renaming(OpfMerger *merger, const OpfProfile *profile, OpfModuleId module)
{
  g_autofree OpfCode *code = g_new(OpfCode, profile->n_code);
  g_autofree OpfCodeLine *lines = g_new(OpfCodeLine, profile->n_code_lines);
  g_autofree OpfWarning *warnings = g_new(OpfWarning, profile->n_warnings);
  OpfProfile view = *profile;

  view.warnings = warnings;
  view.code = code;
  view.code_lines = lines;
  view.n_code = view.n_code_lines = view.n_warnings = 0;
  for (guint32 i = 0; i < profile->n_code; i++)
    if (module_of_code(profile, &profile->code[i]) != module)
      code[view.n_code++] = profile->code[i];
  for (guint32 i = 0; i < profile->n_code_lines; i++)
    if (profile->code_lines[i].module != module)
      lines[view.n_code_lines++] = profile->code_lines[i];
  for (guint32 i = 0; i < profile->n_warnings; i++)
    if (!is_about(&profile->warnings[i], &profile->modules[module]))
      warnings[view.n_warnings++] = profile->warnings[i];
  return opf_merger_put_profile(merger, &view);
}

static OpfBinary *open_matching(const OpfModule *module, const char *path, GError **error)
{
  g_autoptr(OpfBinary) file = opf_binary_open(path, NULL, error);
  g_autofree char *shown = g_filename_display_name(path);

  if (file && *module->build_id && !opf_binary_has_build_id(file, module->build_id)) {
    opf_fail_for(error, OPF_ERROR_USAGE, "other-build %s", shown);
    return NULL;
  }
  return g_steal_pointer(&file);
}

/* Without a build id, only its time tells that a file is still the same. */
static OpfBinary *find_binary(const OpfModule *module, const OpfLocator *locator, GError **error)
{
  const char *const paths[] = {module->path, module->symbols_path, module->lines_path};
  g_autoptr(GError) cause = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
    g_autoptr(OpfBinary) binary =
        i > 0 && !*paths[i] ? NULL
                            : opf_locator_find(locator, paths[i], module->build_id, i ? 0 : &cause);
    if (binary && (*module->build_id || opf_binary_modified(binary) == module->modified))
      return g_steal_pointer(&binary);
  }
  g_autofree char *shown = g_filename_display_name(module->path);
  if (cause)
    g_propagate_error(error, g_steal_pointer(&cause));
  else
    opf_fail_for(error, OPF_ERROR_NOT_FOUND, "other-build %s", shown);
  return NULL;
}

/* A profile does not say where its kernel was loaded, but any frame that has a name gives it away.
 */
static OpfKernel *place_vmlinux(const OpfProfile *profile, OpfModuleId module, OpfBinary *vmlinux,
                                GError **error)
{
  for (guint32 i = 0, tries = 0; i < profile->n_frames && tries < KERNEL_NAMES_TRIED; i++) {
    const OpfFrame *frame = &profile->frames[i];
    const OpfFunction *function =
        &profile->functions[opf_profile_outer_location(profile, i)->function];
    guint64 linked;
    if (frame->module != module || frame->address == OPF_NO_ADDRESS || function->flags != 0)
      continue;
    tries++;
    if (opf_binary_find_symbol(vmlinux, function->name, &linked) &&
        (frame->address - linked) % KERNEL_ALIGNMENT < KERNEL_ALIGNMENT / 64)
      return opf_kernel_new(-1, vmlinux, function->name,
                            frame->address - (frame->address - linked) % KERNEL_ALIGNMENT);
  }
  opf_fail(error, OPF_ERROR_UNSUPPORTED,
           _("The profile does not say where the kernel was loaded. Choose a copy of "
             "/proc/kallsyms from the recorded boot first"));
  return NULL;
}

static OpfKernel *open_kernel(const OpfProfile *profile, OpfModuleId module, const char *path,
                              GError **error)
{
  g_autoptr(GError) cause = NULL;
  g_autoptr(OpfBinary) vmlinux = open_matching(&profile->modules[module], path, &cause);
  struct stat status;

  if (vmlinux)
    return place_vmlinux(profile, module, vmlinux, error);
  if (!g_error_matches(cause, OPF_ERROR, OPF_ERROR_UNKNOWN_FORMAT)) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
  }
  int kallsyms = opf_open_regular(NULL, path, &status, error);
  return kallsyms < 0 ? NULL : opf_kernel_new(kallsyms, NULL, NULL, 0);
}

static gboolean choose_files(OpfBacking *backing, const OpfProfile *profile, OpfModuleId module,
                             const char *path, GError **error)
{
  const OpfModule *row = &profile->modules[module];

  if (row->kind == OPF_MODULE_KERNEL && path)
    return (backing->kernel = open_kernel(profile, module, path, error)) != NULL;
  if (row->kind == OPF_MODULE_KERNEL || row->kind == OPF_MODULE_JIT)
    return opf_fail(error, OPF_ERROR_UNSUPPORTED,
                    _("Choose a file for %s, as it has none of its own"), row->name);

  g_autoptr(OpfBinary) file = path ? open_matching(row, path, error) : NULL;
  if (path && !file)
    return FALSE;
  if (file && (opf_binary_has_debug_section(file, ".debug_info") || !opf_binary_holds_code(file)))
    backing->debug = opf_binary_ref(file);
  backing->binary = file && opf_binary_holds_code(file)
                        ? opf_binary_ref(file)
                        : find_binary(row, backing->locator, file ? NULL : &backing->error);
  return TRUE;
}

/* Names that were stored while recording must not give way to fewer. */
static gboolean check_gain(const OpfBacking *backing, GError **error)
{
  const OpfModuleFiles *files = backing->files;
  guint32 had = backing->row.flags;
  gboolean has_symbols = opf_symbol_table_source(files->symbols) ||
                         (backing->kernel && opf_kernel_symbols_path(backing->kernel));

  if (!files->binary && !files->debug && !has_symbols && backing->error) {
    g_propagate_error(error, g_error_copy(backing->error));
    return FALSE;
  }
  if (((had & OPF_MODULE_HAS_SYMBOLS) && !has_symbols) ||
      ((had & OPF_MODULE_HAS_LINES) && !files->dwarf))
    return opf_fail(error, OPF_ERROR_NOT_FOUND,
                    _("The profile already knows more about %s than this file does"),
                    backing->row.name);
  return TRUE;
}

static gboolean answer_all(OpfWork *work, const OpfProgress *progress, GError **error)
{
  for (guint i = 0; i < work->requests->len; i++) {
    OpfNameRequest *request = &g_array_index(work->requests, OpfNameRequest, i);
    if (i % 1024 == 0 && !opf_progress_step(progress, i, work->requests->len, error))
      return FALSE;
    if (request->shard != OPF_NONE)
      opf_work_answer(work, request);
  }
  return TRUE;
}

static OpfWork *request_frames(OpfBacking *backing, const OpfBuilder *builder)
{
  OpfWork *work = opf_work_new(backing);
  for (OpfFrameId id = 0; id < opf_builder_length(builder, OPF_TABLE_FRAMES); id++) {
    const OpfFrame *frame = opf_builder_row(builder, OPF_TABLE_FRAMES, id);
    OpfNameRequest request = {frame->address, id, OPF_NONE, OPF_NONE};
    if (frame->module == backing->id && frame->address != OPF_NO_ADDRESS)
      g_array_append_val(work->requests, request);
  }
  return work;
}

/* So that opf_load_code() finds a chosen binary again, even one without symbols. */
static void remember_binary(OpfBuilder *builder, const OpfBacking *backing)
{
  OpfModule row = *(const OpfModule *)opf_builder_row(builder, OPF_TABLE_MODULES, backing->id);
  if (backing->binary) {
    row.symbols_path = *row.symbols_path ? row.symbols_path : opf_binary_path(backing->binary);
    row.modified = *row.build_id ? row.modified : opf_binary_modified(backing->binary);
    opf_builder_set(builder, OPF_TABLE_MODULES, backing->id, &row);
  }
}

OpfProfile *opf_resolve_again(const OpfProfile *profile, OpfModuleId module, const char *path,
                              OpfLocator *locator, const OpfProgress *progress, GError **error)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfMerger) merger = opf_merger_new(builder, 0);
  if (!copy_for_renaming(merger, profile, module)) {
    opf_fail(error, OPF_ERROR_LIMIT, _("The profile is too large"));
    return NULL;
  }

  g_autoptr(OpfBacking) backing =
      opf_backing_new(builder, opf_merger_lookup(merger, OPF_TABLE_MODULES, module), locator, 0);
  g_autoptr(OpfWork) work = request_frames(backing, builder);
  if (backing->row.kind == OPF_MODULE_KERNEL && work->requests->len == 0) {
    opf_fail(error, OPF_ERROR_UNSUPPORTED,
             _("The profile has no addresses in the kernel. It was recorded without them, or it "
               "leaves them out, as copies for sharing do"));
    return NULL;
  }
  if (!choose_files(backing, profile, module, path, error))
    return NULL;
  opf_work_prepare(work);
  if (!check_gain(backing, error) || !answer_all(work, progress, error))
    return NULL;

  for (const OpfCode *code = profile->code; code < profile->code + profile->n_code; code++)
    if (module_of_code(profile, code) == module &&
        (backing->files->binary || backing->files->debug))
      opf_resolver_keep_bytes(opf_backing_resolver(backing, 0), code->address, code->bytes);
  opf_work_apply(work, builder);
  remember_binary(builder, backing);
  return opf_builder_snapshot(builder);
}

static OpfModuleFiles *open_module(const OpfModule *module, OpfLocator *locator, GError **error)
{
  if (module->kind == OPF_MODULE_KERNEL || module->kind == OPF_MODULE_JIT ||
      module->kind == OPF_MODULE_SCRIPT || !*module->path) {
    opf_fail(error, OPF_ERROR_UNSUPPORTED, _("The machine code of this function is in no file"));
    return NULL;
  }
  g_autoptr(OpfBinary) binary = find_binary(module, locator, error);
  g_autoptr(OpfBinary) debug = *module->lines_path && *module->build_id
                                   ? open_matching(module, module->lines_path, 0)
                                   : NULL;
  return binary ? opf_module_files_new(binary, debug, module->build_id, locator) : NULL;
}

OpfProfile *opf_load_code(const OpfProfile *profile, OpfFunctionId function, OpfLocator *locator,
                          GError **error)
{
  OpfModule module = profile->modules[profile->functions[function].module];
  g_autoptr(OpfModuleFiles) files = open_module(&module, locator, error);
  if (!files)
    return NULL;

  module.machine = opf_binary_machine(files->binary);
  g_autoptr(OpfResolver) resolver = opf_resolver_new(files, &module, TRUE);
  for (OpfFrameId id = 0; id < profile->n_frames; id++)
    if (profile->frames[id].address != OPF_NO_ADDRESS &&
        opf_profile_outer_location(profile, id)->function == function)
      opf_resolver_keep_code(resolver, profile->frames[id].address);

  if (opf_builder_length(opf_resolver_builder(resolver), OPF_TABLE_CODE) == 0) {
    opf_fail(error, OPF_ERROR_NOT_FOUND, _("%s does not say where this function begins and ends"),
             module.name);
    return NULL;
  }
  return opf_builder_snapshot(opf_resolver_builder(resolver));
}
