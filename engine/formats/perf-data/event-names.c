/* Over the years perf has stored the names of events in four ways, each with a key of its own. */
#include "formats/perf-data/header.h"

#include "events/generic.h"

#define EVENT_TYPE_NAME_SIZE 64
#define UPDATE_OF_NAME 2
#define TRACING_MAGIC_SIZE 10

typedef enum {
  BY_ID,
  BY_INDEX,
  BY_TRACEPOINT,
  BY_CONFIG,
} KeyKind;

static char *make_key(KeyKind kind, guint64 value)
{
  return g_strdup_printf("%u %" G_GUINT64_FORMAT, kind, value);
}

/* Takes over `name`. */
static void set_name(OpfPerfDataHeader *header, KeyKind kind, guint64 value, char *name)
{
  g_hash_table_insert(header->names, make_key(kind, value), name);
}

static const char *get_name(const OpfPerfDataHeader *header, KeyKind kind, guint64 value)
{
  g_autofree char *key = make_key(kind, value);
  const char *name = g_hash_table_lookup(header->names, key);
  return name && *name ? name : NULL;
}

void opf_perf_data_take_descriptions(OpfPerfDataHeader *header, OpfCursor section)
{
  guint32 n_events = opf_cursor_u32(&section);
  guint32 attr_size = opf_cursor_u32(&section);

  for (guint32 i = 0; i < n_events && opf_cursor_take(&section, attr_size) && !section.failed;
       i++) {
    guint32 n_ids = opf_cursor_u32(&section);
    char *name = opf_perf_data_string(&section, opf_cursor_u32(&section));
    OpfCursor ids = opf_cursor_slice(&section, n_ids * (guint64)sizeof(guint64));
    if (n_ids > 0)
      set_name(header, BY_ID, opf_cursor_u64(&ids), g_strdup(name));
    set_name(header, BY_INDEX, i, name);
  }
}

void opf_perf_data_take_event_types(OpfPerfDataHeader *header, OpfCursor section)
{
  while (opf_cursor_left(&section) > sizeof(guint64)) {
    guint64 config = opf_cursor_u64(&section);
    set_name(header, BY_CONFIG, config,
             opf_perf_data_string(&section, MIN(opf_cursor_left(&section), EVENT_TYPE_NAME_SIZE)));
  }
}

void opf_perf_data_take_event_update(OpfPerfDataHeader *header, OpfCursor section)
{
  guint64 kind = opf_cursor_u64(&section);
  guint64 id = opf_cursor_u64(&section);

  if (kind == UPDATE_OF_NAME)
    set_name(header, BY_ID, id, opf_perf_data_string(&section, opf_cursor_left(&section)));
}

/* A format file of tracefs starts with "name: NAME\nID: NUMBER\n". */
static void take_tracepoint(OpfPerfDataHeader *header, const char *system, OpfCursor *section)
{
  g_autofree char *format = opf_perf_data_string(section, opf_cursor_u64(section));
  char *id = strstr(format, "\nID: ");

  if (!id || !g_str_has_prefix(format, "name: "))
    return;
  *id = 0;
  set_name(header, BY_TRACEPOINT, g_ascii_strtoull(id + strlen("\nID: "), NULL, 10),
           g_strdup_printf("%.*s:%s", NAME_MAX, system, format + strlen("name: ")));
}

void opf_perf_data_take_tracing_data(OpfPerfDataHeader *header, OpfCursor section)
{
  opf_cursor_take(&section, TRACING_MAGIC_SIZE);
  opf_cursor_string(&section);
  section.swapped = (opf_cursor_u8(&section) != 0) != (G_BYTE_ORDER == G_BIG_ENDIAN);
  opf_cursor_u8(&section);
  opf_cursor_u32(&section);
  /* The layouts of a page and of an event, and then ftrace's own events. */
  for (int i = 0; i < 2; i++) {
    opf_cursor_string(&section);
    opf_cursor_take(&section, opf_cursor_u64(&section));
  }
  for (guint32 n = opf_cursor_u32(&section); n > 0 && !section.failed; n--)
    take_tracepoint(header, "ftrace", &section);

  for (guint32 n_systems = opf_cursor_u32(&section); n_systems > 0 && !section.failed;
       n_systems--) {
    const char *system = opf_cursor_string(&section);
    for (guint32 n = opf_cursor_u32(&section); n > 0 && !section.failed; n--)
      take_tracepoint(header, system, &section);
  }
}

static char *usual_name(const OpfPerfDataHeader *header, const struct perf_event_attr *attr)
{
  const char *modifier = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";

  for (const OpfGenericEvent *event = opf_generic_events(); event->name; event++)
    if (event->type == attr->type && event->config == attr->config)
      return g_strconcat(event->name, modifier, NULL);
  const char *name = get_name(header, BY_CONFIG, attr->config);
  if (name)
    return g_strdup(name);
  if (attr->type == PERF_TYPE_RAW)
    return g_strdup_printf("r%" G_GINT64_MODIFIER "x%s", (guint64)attr->config, modifier);
  return g_strdup_printf("%u/config=%#" G_GINT64_MODIFIER "x/", attr->type, (guint64)attr->config);
}

char *opf_perf_data_event_name(const OpfPerfDataHeader *header, guint index)
{
  const OpfPerfDataEvent *event = &g_array_index(header->events, OpfPerfDataEvent, index);
  OpfCursor ids = event->ids;
  const char *name =
      opf_cursor_left(&ids) > 0 ? get_name(header, BY_ID, opf_cursor_u64(&ids)) : NULL;

  if (!name)
    name = get_name(header, BY_INDEX, index);
  if (!name && event->attr.type == PERF_TYPE_TRACEPOINT)
    name = get_name(header, BY_TRACEPOINT, event->attr.config);
  return name ? g_strdup(name) : usual_name(header, &event->attr);
}
