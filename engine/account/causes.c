#include "account/causes.h"

#include "account/java-waits.h"
#include "account/lock-names.h"
#include "model/own-code.h"

/* Beyond this, a new cause keeps only its kind, or for a futex its site. */
#define MOST_CAUSES 50000
/* Frames get their names within this number of calls of opf_causes_name_futexes(), as a rule. */
#define PATIENCE 5

/* A stack that waits for a futex. The futex's address cannot give it a name, as memory is reused.
 */
typedef struct {
  OpfStackId place;
  OpfCauseKind kind;
  char *name; /* or NULL */
  gboolean has_own_name, had_holder;
  guint n_tries;
  GArray *rows; /* of its causes: one for each address and holder */
} Site;

struct OpfCauses {
  OpfBuilder *builder;
  OpfFrameId plain[OPF_N_CAUSE_KINDS];
  GHashTable *frames, *sites; /* each by a text of what sets them apart */
  GPtrArray *new_sites;
};

static void free_site(gpointer data)
{
  Site *site = data;
  g_free(site->name);
  g_array_unref(site->rows);
  g_free(site);
}

OpfCauses *opf_causes_new(OpfBuilder *builder)
{
  OpfCauses *causes = g_new(OpfCauses, 1);

  *causes =
      (OpfCauses){builder, .frames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                  .sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_site),
                  .new_sites = g_ptr_array_new()};
  memset(causes->plain, 0xff, sizeof causes->plain);
  return causes;
}

void opf_causes_free(OpfCauses *causes)
{
  g_hash_table_unref(causes->frames);
  g_hash_table_unref(causes->sites);
  g_ptr_array_unref(causes->new_sites);
  g_free(causes);
}

/* Like "[truncated]" these are names of frames, which exports and scripts rely on. */
static OpfLocationId location_of(OpfBuilder *builder, OpfCauseKind kind, const char *name)
{
  static const char *const without_name[OPF_N_CAUSE_KINDS] = {
      [OPF_CAUSE_UNSEEN] = "[waiting]",
      [OPF_CAUSE_OTHER] = "[waiting]",
      [OPF_CAUSE_PREEMPTED] = OPF_FUNCTION_PREEMPTED,
      [OPF_CAUSE_LOCK] = "[waiting for a lock]",
      [OPF_CAUSE_CONDITION] = "[waiting for a condition]",
      [OPF_CAUSE_THREAD] = "[waiting for a thread]",
      [OPF_CAUSE_CHILD] = "[waiting for a child]",
      [OPF_CAUSE_FILE] = "[waiting for a file]",
      [OPF_CAUSE_PIPE] = "[waiting for a pipe]",
      [OPF_CAUSE_SOCKET] = "[waiting for a socket]",
      [OPF_CAUSE_TERMINAL] = "[waiting for the terminal]",
      [OPF_CAUSE_SLEEP] = "[sleeping]",
      [OPF_CAUSE_EVENTS] = "[waiting for events]",
      [OPF_CAUSE_MEMORY] = "[waiting for memory]",
  };
  g_autofree char *label = name && *name ? g_strdup_printf("[waiting for %s]", name) : NULL;

  return opf_builder_named_location(builder, opf_builder_no_module(builder),
                                    label ? label : without_name[kind], OPF_FUNCTION_WAIT);
}

static guint32 add_cause(OpfBuilder *builder, OpfCause *row)
{
  OpfFrame frame = {OPF_NO_ADDRESS, opf_builder_no_module(builder),
                    location_of(builder, row->kind, row->name)};

  row->frame = opf_builder_append(builder, OPF_TABLE_FRAMES, &frame);
  return opf_builder_add(builder, OPF_TABLE_CAUSES, row);
}

static Site *find_site(OpfCauses *causes, OpfStackId place, const OpfSeenCause *cause)
{
  g_autofree char *key =
      g_strdup_printf("%u %u %s", place, cause->kind, cause->name ? cause->name : "");
  Site *site = g_hash_table_lookup(causes->sites, key);

  if (!site) {
    site = g_new(Site, 1);
    *site = (Site){place, cause->kind, g_strdup(cause->name),
                   cause->name && !cause->name_is_of_container,
                   .rows = g_array_new(FALSE, FALSE, sizeof(guint32))};
    g_hash_table_insert(causes->sites, g_steal_pointer(&key), site);
    g_ptr_array_add(causes->new_sites, site);
  }
  site->had_holder |= cause->thread != OPF_NONE;
  return site;
}

static char *key_of(const OpfCause *row, const Site *site)
{
  if (site)
    return g_strdup_printf("%p %u %" G_GUINT64_FORMAT, (const void *)site, row->thread,
                           row->address);
  return g_strdup_printf("%u %u %s", row->kind, row->thread, row->name ? row->name : "");
}

OpfStackId opf_causes_stack(OpfCauses *causes, OpfStackId place, const OpfSeenCause *cause)
{
  if (!cause->name && !cause->address && cause->thread == OPF_NONE)
    return opf_causes_plain_stack(causes, place, cause->kind);

  Site *site = cause->address ? find_site(causes, place, cause) : NULL;
  OpfCause row = {.kind = site ? site->kind : cause->kind,
                  .name = site ? site->name : cause->name,
                  .thread = cause->thread,
                  .address = cause->address};
  g_autofree char *key = key_of(&row, site);
  gpointer frame;

  if (g_hash_table_size(causes->frames) >= MOST_CAUSES &&
      !g_hash_table_contains(causes->frames, key)) {
    if (!site)
      return opf_causes_plain_stack(causes, place, cause->kind);
    row = (OpfCause){.kind = row.kind, .name = row.name, .thread = OPF_NONE};
    g_free(key);
    key = key_of(&row, site);
  }
  if (!g_hash_table_lookup_extended(causes->frames, key, NULL, &frame)) {
    guint32 index = add_cause(causes->builder, &row);
    if (site)
      g_array_append_val(site->rows, index);
    frame = GUINT_TO_POINTER(row.frame);
    g_hash_table_insert(causes->frames, g_steal_pointer(&key), frame);
  }
  return opf_builder_stack(causes->builder, place, GPOINTER_TO_UINT(frame));
}

OpfStackId opf_causes_plain_stack(OpfCauses *causes, OpfStackId place, OpfCauseKind kind)
{
  if (causes->plain[kind] == OPF_NONE) {
    OpfCause row = {.kind = kind, .thread = OPF_NONE};
    add_cause(causes->builder, &row);
    causes->plain[kind] = row.frame;
  }
  return opf_builder_stack(causes->builder, place, causes->plain[kind]);
}

static void rewrite_rows(OpfBuilder *builder, const Site *site)
{
  OpfLocationId location = location_of(builder, site->kind, site->name);

  for (guint i = 0; i < site->rows->len; i++) {
    guint32 index = g_array_index(site->rows, guint32, i);
    OpfCause row = *(const OpfCause *)opf_builder_row(builder, OPF_TABLE_CAUSES, index);
    OpfFrame frame = *(const OpfFrame *)opf_builder_row(builder, OPF_TABLE_FRAMES, row.frame);

    row.kind = site->kind;
    row.name = site->name;
    frame.location = location;
    opf_builder_set(builder, OPF_TABLE_CAUSES, index, &row);
    opf_builder_set(builder, OPF_TABLE_FRAMES, row.frame, &frame);
  }
}

static void name_site(OpfBuilder *builder, Site *site)
{
  /* A wait for a condition ends with one for its mutex, which a holder gives away. */
  OpfCauseKind kind =
      site->had_holder ? OPF_CAUSE_LOCK : opf_futex_kind_at(builder, site->place, site->kind);
  kind = opf_java_wait_kind(builder, site->place, kind);
  char *name = site->has_own_name ? NULL : opf_futex_name_at(builder, site->place, kind);

  if (name) {
    g_free(site->name);
    site->name = name;
    site->has_own_name = TRUE;
  }
  if (name || kind != site->kind) {
    site->kind = kind;
    rewrite_rows(builder, site);
  }
}

void opf_causes_name_futexes(OpfCauses *causes, gboolean is_last)
{
  GHashTableIter iterator;
  gpointer each;

  g_hash_table_iter_init(&iterator, causes->sites);
  while (is_last && g_hash_table_iter_next(&iterator, NULL, &each))
    name_site(causes->builder, each);
  for (guint i = causes->new_sites->len; !is_last && i-- > 0;) {
    Site *site = causes->new_sites->pdata[i];
    if (++site->n_tries == 2 || site->n_tries == PATIENCE)
      name_site(causes->builder, site);
    if (site->n_tries == PATIENCE)
      g_ptr_array_remove_index_fast(causes->new_sites, i);
  }
}
