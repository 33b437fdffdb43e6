#include "config.h"

#include "state/settings.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/install.h"

GSettings *opf_settings_new(GError **error)
{
  const char *root = opf_install_build_root();
  g_autofree char *folder = root
                                ? g_build_filename(root, "data", NULL)
                                : g_build_filename(OPF_DATA_DIR, "..", "glib-2.0", "schemas", NULL);
  GSettingsSchemaSource *system = g_settings_schema_source_get_default();
  GSettingsSchemaSource *own =
      g_settings_schema_source_new_from_directory(folder, system, TRUE, NULL);
  g_autoptr(GSettingsSchema) schema =
      own || system ? g_settings_schema_source_lookup(own ? own : system, OPF_APP_ID, TRUE) : NULL;

  g_clear_pointer(&own, g_settings_schema_source_unref);
  if (!schema) {
    opf_fail(error, OPF_ERROR_NOT_FOUND,
             _("The settings schema is missing. Run glib-compile-schemas on “%s”."), folder);
    return NULL;
  }
  return g_settings_new_full(schema, NULL, NULL);
}

OpfRecordOptions *opf_settings_load_options(GSettings *settings)
{
  g_autoptr(GVariant) saved = g_settings_get_value(settings, "record-options");
  OpfRecordOptions *options = opf_record_options_from_variant(saved);
  options->target = OPF_TARGET_COMMAND;
  return options;
}

void opf_settings_save_options(GSettings *settings, const OpfRecordOptions *options)
{
  OpfRecordOptions lasting = *options;
  lasting.target = OPF_TARGET_UNKNOWN;
  lasting.command = lasting.environment = NULL;
  lasting.host = lasting.directory = lasting.cpus = lasting.output = NULL;
  lasting.pids = NULL;
  lasting.duration = lasting.delay = 0;

  g_autoptr(GVariant) value = g_variant_ref_sink(opf_record_options_to_variant(&lasting));
  g_autoptr(GVariant) saved = g_settings_get_value(settings, "record-options");
  if (!g_variant_equal(value, saved))
    g_settings_set_value(settings, "record-options", value);
}
