/* Every release opens the captures in fixtures/, and finds in them the rows listed beside each. */
#include "base/text.h"
#include "formats/formats.h"
#include "model/schema.h"

static void describe_field(GString *text, const OpfField *field, const void *row)
{
  guint64 bits = opf_field_bits(field, row);
  const void *member = (const char *)row + field->offset;
  gboolean is_reference = field->kind >= OPF_FIELD_REFERENCE;
  gsize size = 0;

  if ((is_reference && bits == OPF_NONE) || (field->kind == OPF_FIELD_BYTES && !bits)) {
    g_string_append_c(text, '-');
  } else if (field->kind == OPF_FIELD_TEXT || field->kind == OPF_FIELD_PATH) {
    g_string_append_printf(text, "\"%s\"", *(const char *const *)member);
  } else if (field->kind == OPF_FIELD_DOUBLE || field->kind == OPF_FIELD_SIGNED_DOUBLE) {
    opf_text_append_number(text, *(const double *)member);
  } else if (field->kind == OPF_FIELD_BYTES) {
    const guint8 *bytes = g_bytes_get_data(*(GBytes *const *)member, &size);
    for (gsize i = 0; i < size; i++)
      g_string_append_printf(text, "%02x", bytes[i]);
  } else {
    g_string_append_printf(text, "%" G_GUINT64_FORMAT, bits);
  }
}

typedef struct {
  const char *name;
  guint n_fields[OPF_N_TABLES]; /* that each table had then */
} Format;

static const Format formats[] = {
    {"format-1", {17, 5, 10, 4, 5, 4, 3, 2, 7, 5, 3, 3, 4, 9, 8, 2, 2}},
    {"format-2", {20, 5, 10, 4, 5, 4, 3, 2, 8, 5, 3, 3, 4, 9, 8, 3, 2, 10, 5, 7, 3, 4, 5}},
    /* With the columns and the kinds of span that the format gained before its release. */
    {"format-2-full", {21, 5, 10, 4, 5, 4, 3, 2, 9, 5, 3, 3, 4, 9, 8, 3, 2, 10, 5, 7, 3, 4, 5}},
};

static char *describe(const OpfProfile *profile, const guint *n_fields)
{
  GString *text = g_string_new(NULL);

  for (OpfTable table = 0; table < OPF_N_TABLES; table++) {
    for (guint32 i = 0; i < opf_profile_table_length(profile, table); i++) {
      g_string_append_printf(text, "table %u:", table);
      for (guint field = 0; field < n_fields[table]; field++)
        describe_field(g_string_append_c(text, ' '), &opf_schema(table)->fields[field],
                       opf_profile_row(profile, table, i));
      g_string_append_c(text, '\n');
    }
  }
  for (OpfEventId event = 0; event < profile->n_events; event++) {
    for (gsize i = 0; i < profile->samples[event].length; i++) {
      OpfSample sample = opf_samples_get(&profile->samples[event], i);
      g_string_append_printf(text, "event %u: %" G_GUINT64_FORMAT " %.17g %d %d %u %d %u\n", event,
                             sample.time, sample.weight, (gint32)sample.stack,
                             (gint32)sample.thread, sample.count, (gint16)sample.cpu, sample.flags);
    }
  }
  return g_string_free(text, FALSE);
}

static void test_format(gconstpointer data)
{
  const Format *format = data;
  g_autofree char *capture = g_strconcat(FIXTURES "/", format->name, ".opflame", NULL);
  g_autofree char *rows = g_strconcat(FIXTURES "/", format->name, ".rows", NULL);
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfProfile) profile = opf_open(capture, NULL, NULL, &error);
  g_autofree char *expected = NULL;

  g_assert_no_error(error);
  g_assert_true(g_file_get_contents(rows, &expected, NULL, NULL));
  g_autofree char *found = describe(profile, format->n_fields);
  g_assert_cmpstr(found, ==, expected);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
    g_autofree char *path = g_strconcat("/capture/fixture/", formats[i].name, NULL);
    g_test_add_data_func(path, &formats[i], test_format);
  }
  return g_test_run();
}
