/* Prints frames as JSON lines, for tests to compare with other tools.
 *
 * list-frames CAPTURE                  the frames of a capture
 * list-frames --again CAPTURE [FILE]   the same, with its own module or kernel named again
 * list-frames --fetch CAPTURE          the same, from debuginfod
 * list-frames --binary FILE            names the hexadecimal addresses on standard input
 */
#include <stdlib.h>

#include "base/json-writer.h"
#include "capture/reader.h"
#include "present/messages/wordings.h"
#include "symbols/debuginfod.h"
#include "symbols/namer.h"
#include "symbols/revisit.h"

static void print_location(OpfJsonWriter *json, const OpfProfile *profile, const OpfLocation *at)
{
  opf_json_begin_object(json, NULL);
  opf_json_string(json, "name", profile->functions[at->function].name);
  opf_json_number(json, "function", at->function);
  opf_json_string(json, "file", at->file == OPF_NONE ? "" : profile->files[at->file].path);
  opf_json_number(json, "line", at->line);
  opf_json_end_object(json);
}

static void print_frames(const OpfProfile *profile)
{
  for (const OpfFrame *frame = profile->frames; frame < profile->frames + profile->n_frames;
       frame++) {
    OpfJsonWriter json = {.stream = stdout};
    g_autofree char *address = g_strdup_printf("%#" G_GINT64_MODIFIER "x", frame->address);
    opf_json_begin_object(&json, NULL);
    opf_json_string(&json, "module", profile->modules[frame->module].path);
    g_autofree char *problem = opf_message_text(profile->modules[frame->module].problem);
    opf_json_string(&json, "problem", problem);
    opf_json_number(&json, "warnings", profile->n_warnings);
    opf_json_string(&json, "address", address);
    opf_json_begin_array(&json, "chain");
    for (OpfLocationId id = frame->location; id != OPF_NONE;
         id = profile->locations[id].inlined_into)
      print_location(&json, profile, &profile->locations[id]);
    opf_json_end_array(&json);
    opf_json_end_object(&json);
  }
}

static OpfProfile *name_addresses(const char *path)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfLocator) locator = opf_locator_new(NULL, NULL);
  g_autoptr(OpfNamer) namer = opf_namer_new(builder, locator, 0);
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfBinary) binary = opf_binary_open(path, NULL, &error);
  OpfModuleId module = opf_builder_module(builder, path, NULL, OPF_MODULE_BINARY);
  OpfFrame frame = {0, module, opf_builder_unknown_location(builder, module)};

  if (binary)
    opf_namer_set_binary(namer, module, binary);
  else
    opf_namer_set_missing(namer, module, error);
  for (char line[32]; fgets(line, sizeof line, stdin);) {
    frame.address = g_ascii_strtoull(line, NULL, 16);
    opf_builder_append(builder, OPF_TABLE_FRAMES, &frame);
  }
  opf_namer_name_all(namer, NULL, NULL);
  return opf_builder_snapshot(builder);
}

static OpfProfile *read_capture(const char *path, GError **error)
{
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
  g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
  return bytes ? opf_capture_read(bytes, NULL, error) : NULL;
}

static OpfProfile *name_again(const char *capture, const char *path, gboolean fetch, GError **error)
{
  g_autoptr(OpfProfile) profile = read_capture(capture, error);
  g_autoptr(OpfLocator) locator = opf_locator_new(NULL, NULL);
  g_autofree char *fetched = NULL;
  OpfModuleId own = 0;

  while (!(profile->modules[own].flags & OPF_MODULE_OWN) &&
         profile->modules[own].kind != OPF_MODULE_KERNEL)
    own++;
  if (fetch &&
      !(path = fetched = opf_debuginfod_fetch(profile->modules[own].build_id, NULL, error)))
    return NULL;
  return opf_resolve_again(profile, own, path, locator, NULL, error);
}

static OpfProfile *make_profile(const char *const *argv, GError **error)
{
  if (strcmp(argv[1], "--binary") == 0)
    return name_addresses(argv[2]);
  if (argv[1][0] == '-')
    return name_again(argv[2], argv[3], strcmp(argv[1], "--fetch") == 0, error);
  return read_capture(argv[1], error);
}

int main(int argc, const char **argv)
{
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfProfile) profile = make_profile(argv, &error);

  if (!profile) {
    g_printerr("%s\n", error->message);
    return EXIT_FAILURE;
  }
  print_frames(profile);
  return EXIT_SUCCESS;
}
