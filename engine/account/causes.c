#include "account/causes.h"

#include "account/lock-names.h"
#include "model/own-code.h"

/* So many different stacks of a futex are read for its name. */
#define MOST_PLACES 8
/* Frames get their names within this number of calls of opf_causes_name_futexes(), as a rule. */
#define PATIENCE 5

typedef struct {
  guint64 key;
  OpfCauseKind kind;
  char *name; /* or NULL */
  gboolean has_own_name, is_queued;
  guint n_tries;
  OpfStackId places[MOST_PLACES];
  guint n_places;
  GArray *rows; /* of its causes: one for each holder */
} Futex;

struct OpfCauses {
  OpfBuilder *builder;
  OpfFrameId plain[OPF_N_CAUSE_KINDS];
  GHashTable *frames;  /* by a text of what sets a cause apart */
  GHashTable *futexes; /* by their keys */
  GPtrArray *queue;    /* the futexes with a place that is still to be read */
};

static void free_futex(gpointer data)
{
  Futex *futex = data;
  g_free(futex->name);
  g_array_unref(futex->rows);
  g_free(futex);
}

OpfCauses *opf_causes_new(OpfBuilder *builder)
{
  OpfCauses *causes = g_new(OpfCauses, 1);

  *causes =
      (OpfCauses){builder, .frames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                  .futexes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_futex),
                  .queue = g_ptr_array_new()};
  memset(causes->plain, 0xff, sizeof causes->plain);
  return causes;
}

void opf_causes_free(OpfCauses *causes)
{
  g_hash_table_unref(causes->frames);
  g_hash_table_unref(causes->futexes);
  g_ptr_array_unref(causes->queue);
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

/* Addresses have 47 bits as a rule, and a rare mix-up of two futexes costs only a name. */
static guint64 key_of(guint32 pid, guint64 address)
{
  return address ^ (guint64)pid << 42;
}

gboolean opf_causes_know_futex(const OpfCauses *causes, guint32 pid, guint64 address)
{
  return g_hash_table_contains(causes->futexes, &(guint64){key_of(pid, address)});
}

static Futex *find_futex(OpfCauses *causes, const OpfSeenCause *cause, OpfStackId place)
{
  guint64 key = key_of(cause->pid, cause->address);
  Futex *futex = g_hash_table_lookup(causes->futexes, &key);

  if (!futex) {
    futex = g_new(Futex, 1);
    *futex = (Futex){key, cause->kind, g_strdup(cause->name), cause->name && !cause->name_is_around,
                     .rows = g_array_new(FALSE, FALSE, sizeof(guint32))};
    g_hash_table_insert(causes->futexes, &futex->key, futex);
  }
  guint index = 0;
  while (index < futex->n_places && futex->places[index] != place)
    index++;
  if (index == futex->n_places && index < MOST_PLACES && place != OPF_NONE) {
    futex->places[futex->n_places++] = place;
    futex->n_tries = 0;
    if (!futex->is_queued)
      g_ptr_array_add(causes->queue, futex);
    futex->is_queued = TRUE;
  }
  return futex;
}

OpfStackId opf_causes_stack(OpfCauses *causes, OpfStackId place, const OpfSeenCause *cause)
{
  if (!cause->name && !cause->address && cause->thread == OPF_NONE)
    return opf_causes_plain_stack(causes, place, cause->kind);

  Futex *futex = cause->address ? find_futex(causes, cause, place) : NULL;
  g_autofree char *key = futex ? g_strdup_printf("%p %u", (void *)futex, cause->thread)
                               : g_strdup_printf("%u %u %s", cause->kind, cause->thread,
                                                 cause->name ? cause->name : "");
  gpointer frame;

  if (!g_hash_table_lookup_extended(causes->frames, key, NULL, &frame)) {
    OpfCause row = {.kind = futex ? futex->kind : cause->kind,
                    .name = futex ? futex->name : cause->name,
                    .thread = cause->thread,
                    .address = cause->address};
    guint32 index = add_cause(causes->builder, &row);
    if (futex)
      g_array_append_val(futex->rows, index);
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

static void rewrite_rows(OpfBuilder *builder, const Futex *futex)
{
  for (guint i = 0; i < futex->rows->len; i++) {
    guint32 index = g_array_index(futex->rows, guint32, i);
    OpfCause row = *(const OpfCause *)opf_builder_row(builder, OPF_TABLE_CAUSES, index);
    OpfFrame frame = *(const OpfFrame *)opf_builder_row(builder, OPF_TABLE_FRAMES, row.frame);

    row.kind = futex->kind;
    row.name = futex->name;
    if (row.kind != OPF_CAUSE_LOCK)
      row.thread = OPF_NONE;
    frame.location = location_of(builder, row.kind, row.name);
    opf_builder_set(builder, OPF_TABLE_CAUSES, index, &row);
    opf_builder_set(builder, OPF_TABLE_FRAMES, row.frame, &frame);
  }
}

static void name_futex(OpfBuilder *builder, Futex *futex)
{
  OpfCauseKind kind = futex->kind;
  gboolean had_own_name = futex->has_own_name;

  for (guint i = 0; i < futex->n_places && !opf_futex_kind_at(builder, futex->places[i], &kind);)
    i++;
  for (guint i = 0; i < futex->n_places && !futex->has_own_name; i++) {
    char *name = opf_futex_name_at(builder, futex->places[i], kind);
    if (name) {
      g_free(futex->name);
      futex->name = name;
      futex->has_own_name = TRUE;
    }
  }
  if (kind != futex->kind || futex->has_own_name != had_own_name) {
    futex->kind = kind;
    rewrite_rows(builder, futex);
  }
}

void opf_causes_name_futexes(OpfCauses *causes, gboolean is_last)
{
  GHashTableIter iterator;
  gpointer each;

  g_hash_table_iter_init(&iterator, causes->futexes);
  while (is_last && g_hash_table_iter_next(&iterator, NULL, &each))
    name_futex(causes->builder, each);
  for (guint i = causes->queue->len; i-- > 0;) {
    Futex *futex = causes->queue->pdata[i];
    if (!is_last && (++futex->n_tries == 2 || futex->n_tries == PATIENCE))
      name_futex(causes->builder, futex);
    if (is_last || futex->n_tries == PATIENCE) {
      futex->is_queued = FALSE;
      g_ptr_array_remove_index_fast(causes->queue, i);
    }
  }
}
