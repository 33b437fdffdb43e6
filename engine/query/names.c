#include "query/names.h"

#include <string.h>

#include "base/brief.h"
#include "base/text.h"
#include "query/plain-name.h"

#define FITTING_LENGTH 60
/* Longer than the name of any real file. */
#define LONGEST_FILE_NAME 1000

const char *opf_module_name(const OpfProfile *profile, OpfModuleId module)
{
  const char *name = profile->modules[module].name;
  return *name ? name : OPF_UNKNOWN_NAME;
}

char *opf_library_stem(const char *name)
{
  const char *version = strstr(name, ".so.");
  return version ? g_strndup(name, (gsize)(version - name) + strlen(".so")) : g_strdup(name);
}

const char *opf_file_name(const OpfProfile *profile, OpfFileId file)
{
  const char *path = profile->files[file].path, *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static gboolean has_line(const OpfLocation *location)
{
  return location->file != OPF_NONE && location->line > 0;
}

char *opf_location_label(const OpfProfile *profile, OpfLocationId location)
{
  const OpfLocation *row = &profile->locations[location];
  return has_line(row) ? g_strdup_printf("%.*s:%u", LONGEST_FILE_NAME,
                                         opf_file_name(profile, row->file), row->line)
                       : NULL;
}

OpfFunctionId opf_frame_function(const OpfProfile *profile, OpfFrameId frame)
{
  return frame == OPF_NONE ? OPF_NONE : opf_profile_outer_location(profile, frame)->function;
}

OpfLocationId *opf_line_keys(const OpfProfile *profile)
{
  OpfLocationId *keys = g_new(OpfLocationId, profile->n_locations);
  g_auto(OpfIdMap) firsts = {0};

  for (OpfLocationId id = 0; id < profile->n_locations; id++) {
    const OpfLocation *location = &profile->locations[id];
    guint64 line = has_line(location) ? opf_id_pair(location->file, location->line)
                                      : opf_id_pair(OPF_NONE, location->function);
    keys[id] = opf_id_map_get(&firsts, line);
    if (keys[id] == OPF_NONE) {
      keys[id] = id;
      opf_id_map_set(&firsts, line, id);
    }
  }
  return keys;
}

char *opf_display_name(const char *name)
{
  g_autofree char *shortened = opf_plain_name(name, OPF_NAME_NO_TEMPLATES);
  return opf_text_brief(shortened);
}

/* Whether it has parts that the compiler made up, and that later stages leave out. */
static gboolean is_cryptic(const char *name)
{
  return strstr(name, "[abi:") || strstr(name, "std::__cxx11::") || strstr(name, "std::__1::") ||
         opf_name_is_lambda(name);
}

char *opf_fitted_name(const char *name)
{
  for (OpfNameStage stage = OPF_NAME_WHOLE; stage < OPF_NAME_NO_TEMPLATES; stage++) {
    g_autofree char *shortened = opf_plain_name(name, stage);
    if (strlen(shortened) <= FITTING_LENGTH && !is_cryptic(shortened))
      return opf_text_plain(shortened);
  }
  return opf_display_name(name);
}

static int compare_lines(const OpfProfile *profile, OpfFileId first_file, guint32 first_line,
                         OpfFileId second_file, guint32 second_line)
{
  int order = strcmp(first_file == OPF_NONE ? "" : profile->files[first_file].path,
                     second_file == OPF_NONE ? "" : profile->files[second_file].path);
  return order != 0 ? order : (first_line > second_line) - (first_line < second_line);
}

int opf_compare_functions(const OpfProfile *profile, OpfFunctionId first, OpfFunctionId second)
{
  const OpfFunction *one = &profile->functions[first], *other = &profile->functions[second];
  int order = strcmp(one->name, other->name);

  if (order == 0)
    order = strcmp(profile->modules[one->module].path, profile->modules[other->module].path);
  return order != 0 ? order
                    : compare_lines(profile, one->file, one->line, other->file, other->line);
}

int opf_compare_locations(const OpfProfile *profile, OpfLocationId first, OpfLocationId second)
{
  const OpfLocation *one = &profile->locations[first], *other = &profile->locations[second];
  int order = compare_lines(profile, one->file, one->line, other->file, other->line);
  return order != 0 ? order : opf_compare_functions(profile, one->function, other->function);
}
