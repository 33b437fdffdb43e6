#include "config.h"

#include "formats/callgrind/parse.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/lines.h"

#define SPACE " \t"
#define UNKNOWN_NAME "???"

typedef enum {
  POSITION_ADDRESS,
  POSITION_BLOCK,
  POSITION_LINE,
  N_POSITIONS,
} Position;

/* Each kind of name has its own numbers for short. */
typedef enum {
  NAME_OBJECT,
  NAME_FILE,
  NAME_FUNCTION,
  N_NAME_KINDS,
} NameKind;

typedef struct {
  OpfCallgrindColumn *column;
  double sum, summary;
} PartColumn;

typedef struct {
  OpfImport *import;
  OpfCallgrindDump *dump;
  gboolean adds_rest;
  const char *unknown; /* the dump's "" */
  GHashTable *names[N_NAME_KINDS];

  /* A file may have several parts, each with a header. */
  PartColumn columns[OPF_MAX_CALLGRIND_EVENTS];
  guint n_columns;
  gboolean has_position[N_POSITIONS];
  OpfCallgrindTask task;
  gboolean has_costs;
  gboolean has_caches;
  gboolean is_closed; /* no cost has come since a line of totals */
  gboolean has_too_many_columns;

  const char *object, *function_file, *file;
  OpfCallgrindContext function, callee; /* a member is NULL while it has not been given */
  guint32 context;                      /* of `function`, or OPF_NONE until it is needed */
  guint64 position[N_POSITIONS];
  gboolean awaits_call_costs;
  double n_calls;
} Parser;

static const char *skip_space(const char *text)
{
  return text + strspn(text, SPACE);
}

static gboolean ends_word(char character)
{
  return !character || strchr(SPACE, character);
}

static gboolean read_number(const char **text, guint64 *number)
{
  gboolean is_hex = (*text)[0] == '0' && (*text)[1] == 'x';
  const char *at = *text + (is_hex ? 2 : 0);
  const char *first = at;

  for (*number = 0; is_hex ? g_ascii_isxdigit(*at) : g_ascii_isdigit(*at); at++)
    if (!g_uint64_checked_mul(number, *number, is_hex ? 16 : 10) ||
        !g_uint64_checked_add(number, *number, (guint64)g_ascii_xdigit_value(*at)))
      return FALSE;
  *text = at;
  return at > first;
}

/* Each part of a position is a number, or is told by the last: "*", "+4" or "-4". */
static gboolean read_position(Parser *parser, const char **text)
{
  for (Position part = 0; part < N_POSITIONS; part++) {
    if (!parser->has_position[part])
      continue;
    char sign = **text;
    guint64 number = 0, *last = &parser->position[part];
    *text += sign == '*' || sign == '+' || sign == '-';
    if ((sign != '*' && !read_number(text, &number)) || !ends_word(**text))
      return FALSE;
    *last = sign == '*' || sign == '+' ? *last + number : sign == '-' ? *last - number : number;
    *text = skip_space(*text);
  }
  return TRUE;
}

/* Costs that are left out at the end are zero, and so is Cachegrind's dot. */
static gboolean read_costs(const Parser *parser, const char *text, double *costs)
{
  for (guint i = 0; i < parser->n_columns; i++) {
    gboolean is_negative = *text == '-';
    guint64 number = 0;
    text += is_negative;
    if (*text == '.')
      text++;
    else if ((*text || is_negative) && !read_number(&text, &number))
      return FALSE;
    if (!ends_word(*text))
      return FALSE;
    costs[i] = is_negative ? -(double)number : (double)number;
    text = skip_space(text);
  }
  return !*text;
}

static guint32 find_context(Parser *parser, OpfCallgrindContext context)
{
  context.task = opf_callgrind_dump_task(parser->dump, parser->task);
  return opf_callgrind_dump_context(parser->dump, context);
}

static OpfCallgrindEntry *find_entry(Parser *parser)
{
  if (parser->context == OPF_NONE)
    parser->context = find_context(parser, parser->function);
  OpfCallgrindEntry entry = {
      parser->has_position[POSITION_ADDRESS] ? parser->position[POSITION_ADDRESS] : OPF_NO_ADDRESS,
      parser->file, 0, parser->context, OPF_NONE};

  if (parser->has_position[POSITION_LINE] && parser->position[POSITION_LINE] <= G_MAXINT32)
    entry.line = (guint32)parser->position[POSITION_LINE];
  if (parser->awaits_call_costs) {
    OpfCallgrindContext callee = parser->callee;
    callee.object = callee.object ?: parser->object;
    callee.file = callee.file ?: parser->file;
    entry.callee = find_context(parser, callee);
    parser->callee.object = parser->callee.file = NULL;
  }
  return opf_callgrind_dump_entry(parser->dump, entry);
}

static gboolean read_cost_line(Parser *parser, const char *text)
{
  gboolean is_call = parser->awaits_call_costs;
  double costs[OPF_MAX_CALLGRIND_EVENTS];
  OpfCallgrindEntry *entry = NULL;

  if (parser->n_columns == 0 || !parser->function.name || !read_position(parser, &text) ||
      !read_costs(parser, text, costs))
    return FALSE;
  if (is_call) {
    entry = find_entry(parser);
    entry->n_calls += parser->n_calls;
  }
  for (guint i = 0; i < parser->n_columns; i++) {
    parser->dump->has_negative_costs |= costs[i] < 0;
    if (costs[i] <= 0)
      continue;
    entry = entry ?: find_entry(parser);
    opf_callgrind_column_add(parser->columns[i].column, entry, costs[i]);
    parser->columns[i].sum += is_call ? 0 : costs[i];
  }
  parser->awaits_call_costs = parser->is_closed = FALSE;
  parser->has_costs = TRUE;
  return TRUE;
}

/* "name", or "(7) name", after which "(7)" will do. NULL for a number that has no name. */
static const char *read_name(Parser *parser, NameKind kind, const char *text)
{
  const char *after = text + 1;
  guint64 number = 0;
  gboolean has_number =
      *text == '(' && read_number(&after, &number) && *after == ')' && number <= G_MAXUINT;

  if (has_number)
    text = skip_space(after + 1);
  if (has_number && !*text)
    return g_hash_table_lookup(parser->names[kind], GUINT_TO_POINTER(number));
  const char *name =
      opf_callgrind_dump_string(parser->dump, g_str_equal(text, UNKNOWN_NAME) ? "" : text);
  if (has_number)
    g_hash_table_insert(parser->names[kind], GUINT_TO_POINTER(number), (gpointer)name);
  return name;
}

static gboolean read_naming_line(Parser *parser, const char *key, const char *value)
{
  const char *unused;
  const struct {
    const char *key;
    NameKind kind;
    const char **member;
  } namings[] = {
      {"fn", NAME_FUNCTION, &parser->function.name},
      {"cfn", NAME_FUNCTION, &parser->callee.name},
      {"jfn", NAME_FUNCTION, &unused},
      {"fl", NAME_FILE, &parser->function_file},
      {"fi", NAME_FILE, &parser->file},
      {"fe", NAME_FILE, &parser->file},
      {"cfi", NAME_FILE, &parser->callee.file},
      {"cfl", NAME_FILE, &parser->callee.file},
      {"jfi", NAME_FILE, &unused},
      {"ob", NAME_OBJECT, &parser->object},
      {"cob", NAME_OBJECT, &parser->callee.object},
  };

  for (gsize i = 0; i < G_N_ELEMENTS(namings); i++) {
    if (!g_str_equal(key, namings[i].key))
      continue;
    const char *name = read_name(parser, namings[i].kind, value);
    if (!name)
      return FALSE;
    *namings[i].member = name;
    if (g_str_equal(key, "fn") || g_str_equal(key, "fl")) {
      parser->function.object = parser->object;
      parser->file = parser->function.file = parser->function_file;
      parser->context = OPF_NONE;
    }
    return TRUE;
  }
  return FALSE;
}

static gboolean read_body_line(Parser *parser, const char *key, const char *value)
{
  guint64 count;

  if (g_str_equal(key, "calls")) {
    parser->awaits_call_costs = parser->callee.name && read_number(&value, &count);
    parser->n_calls = parser->awaits_call_costs ? (double)count : 0;
    return parser->awaits_call_costs;
  }
  /* The line after a jump has a position and no costs. */
  return g_str_equal(key, "jump") || g_str_equal(key, "jcnd") ||
         read_naming_line(parser, key, value);
}

/* Callgrind's summary counts a few instructions more than its lines do. */
static void end_part(Parser *parser)
{
  for (guint i = 0; i < parser->n_columns; i++) {
    PartColumn *part = &parser->columns[i];
    if (parser->adds_rest && part->summary > part->sum && !parser->import->damage) {
      OpfCallgrindContext rest = {parser->unknown, parser->unknown,
                                  opf_callgrind_dump_string(parser->dump, OPF_CALLGRIND_REST)};
      OpfCallgrindEntry entry = {OPF_NO_ADDRESS, parser->unknown, 0, find_context(parser, rest),
                                 OPF_NONE};
      opf_callgrind_column_add(part->column, opf_callgrind_dump_entry(parser->dump, entry),
                               part->summary - part->sum);
    }
    part->sum = part->summary = 0;
  }
  parser->has_costs = FALSE;
  parser->context = OPF_NONE;
}

static OpfCallgrindColumn *find_column(Parser *parser, const char *name)
{
  OpfCallgrindColumn *column = opf_callgrind_dump_column(parser->dump, name);

  parser->has_too_many_columns |= !column;
  return column;
}

static gboolean read_columns(Parser *parser, char *names)
{
  parser->n_columns = 0;
  for (const char *name; (name = strsep(&names, SPACE));) {
    if (!*name)
      continue;
    OpfCallgrindColumn *column = find_column(parser, name);
    for (guint i = 0; i < parser->n_columns; i++)
      if (parser->columns[i].column == column)
        return FALSE;
    if (!column)
      return FALSE;
    parser->columns[parser->n_columns++] = (PartColumn){column};
  }
  return parser->n_columns > 0;
}

static gboolean read_positions(Parser *parser, char *names)
{
  static const char *const known[N_POSITIONS] = {"instr", "bb", "line"};
  g_auto(GStrv) words = g_strsplit_set(names, SPACE, N_POSITIONS * 8);

  for (Position part = 0; part < N_POSITIONS; part++)
    parser->has_position[part] = g_strv_contains((const char *const *)words, known[part]);
  return TRUE;
}

/* "D1 cache: 32768 B, 64 B, 8-way associative", or "direct-mapped" for one way. */
static void read_description(Parser *parser, const char *text)
{
  static const char *const caches[] = {"I1 cache:", "D1 cache:", "LL cache:"};

  for (gsize i = 0; i < G_N_ELEMENTS(caches); i++) {
    if (!g_str_has_prefix(text, caches[i]))
      continue;
    g_auto(GStrv) parts = g_strsplit(text + strlen(caches[i]), ",", 3);
    guint64 numbers[3] = {0, 0, 0};
    for (guint k = 0; parts[k]; k++)
      numbers[k] = g_ascii_strtoull(parts[k], NULL, 10);
    g_autofree char *cache =
        g_strdup_printf("%.2s=%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT,
                        caches[i], numbers[0], MAX(numbers[2], 1), numbers[1]);
    parser->has_caches = TRUE;
    if (numbers[0] > 0)
      parser->dump->caches[i] = opf_callgrind_dump_string(parser->dump, cache);
  }
}

/* "Ir : Instruction Fetches". A formula of other events, with "=", has no column. */
static gboolean read_long_name(Parser *parser, char *text)
{
  const char *name = g_strchomp(strsep(&text, ":"));

  if (!text || strchr(name, '='))
    return TRUE;
  OpfCallgrindColumn *column = find_column(parser, name);
  if (column)
    column->long_name = opf_callgrind_dump_string(parser->dump, skip_space(text));
  return column != NULL;
}

static gboolean read_summary(Parser *parser, const char *text, gboolean counts)
{
  double costs[OPF_MAX_CALLGRIND_EVENTS];

  /* Xdebug writes its summary wherever it likes, and with what it likes. */
  if (read_costs(parser, text, costs))
    for (guint i = 0; counts && i < parser->n_columns; i++)
      parser->columns[i].summary = costs[i];
  parser->is_closed = TRUE;
  return TRUE;
}

static gboolean read_header_line(Parser *parser, const char *key, char *value)
{
  if (g_str_equal(key, "summary") || g_str_equal(key, "totals"))
    return read_summary(parser, value, g_str_equal(key, "summary"));
  if (parser->has_costs)
    end_part(parser);
  if (g_str_equal(key, "events"))
    return read_columns(parser, value);
  if (g_str_equal(key, "positions"))
    return read_positions(parser, value);
  if (g_str_equal(key, "event"))
    return read_long_name(parser, value);
  if (g_str_equal(key, "desc"))
    read_description(parser, value);
  else if (g_str_equal(key, "creator"))
    parser->dump->creator = opf_callgrind_dump_string(parser->dump, value);
  else if (g_str_equal(key, "cmd"))
    parser->task.command = opf_callgrind_dump_string(parser->dump, value);
  else if (g_str_equal(key, "pid"))
    parser->task.pid = (guint32)g_ascii_strtoull(value, NULL, 10);
  else if (g_str_equal(key, "thread"))
    parser->task.thread = (guint32)g_ascii_strtoull(value, NULL, 10);
  return TRUE;
}

static gboolean read_line(Parser *parser, char *line)
{
  line += strspn(line, SPACE);
  if (!*line || *line == '#')
    return TRUE;
  if (g_ascii_isdigit(*line) || strchr("+-*", *line))
    return read_cost_line(parser, line);

  char *value = line + strspn(line, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS);
  char separator = *value;
  if (parser->awaits_call_costs || (separator != '=' && separator != ':'))
    return FALSE;
  *value++ = '\0';
  value += strspn(value, SPACE);
  return separator == '=' ? read_body_line(parser, line, value)
                          : read_header_line(parser, line, value);
}

static gboolean is_from_valgrind(const Parser *parser)
{
  return parser->has_caches || g_str_has_prefix(parser->dump->creator, "callgrind");
}

/* Valgrind writes a command's line breaks as they are. */
static gboolean continues_command(const Parser *parser)
{
  return parser->n_columns == 0 && *parser->task.command && !parser->function.name &&
         !parser->has_too_many_columns;
}

static gboolean read_lines(Parser *parser, GError **error)
{
  OpfImport *import = parser->import;
  g_auto(OpfLines) lines = opf_lines(import->data, import->size);

  while (opf_lines_next(&lines)) {
    /* Valgrind ends with a line of totals, so any other last line may have lost digits. */
    if (!lines.has_end && (import->contents.ends_early || is_from_valgrind(parser)) &&
        !g_str_has_prefix(lines.line->str, "totals:") &&
        !g_str_has_prefix(lines.line->str, "summary:"))
      break;
    if ((!lines.is_text || !read_line(parser, lines.line->str)) && !continues_command(parser)) {
      opf_import_damaged_on_line(import, lines.number, OPF_MESSAGE("callgrind-line"));
      break;
    }
    if (!opf_import_advance(import, lines.at, error))
      return FALSE;
  }
  if (parser->has_too_many_columns)
    return opf_fail(error, OPF_ERROR_LIMIT, _("It has more events than the limit of %u."),
                    OPF_MAX_CALLGRIND_EVENTS);
  if (parser->awaits_call_costs || (is_from_valgrind(parser) && !parser->is_closed))
    opf_import_damaged_on_line(import, lines.number, OPF_MESSAGE("breaks-off"));
  end_part(parser);
  return TRUE;
}

gboolean opf_callgrind_parse(OpfImport *import, OpfCallgrindDump *dump, gboolean adds_rest,
                             GError **error)
{
  const char *unknown = opf_callgrind_dump_string(dump, "");
  Parser parser = {import,
                   dump,
                   adds_rest,
                   unknown,
                   .has_position[POSITION_LINE] = TRUE,
                   .task.command = unknown,
                   .object = unknown,
                   .function_file = unknown,
                   .file = unknown,
                   .context = OPF_NONE};

  for (NameKind kind = 0; kind < N_NAME_KINDS; kind++)
    parser.names[kind] = g_hash_table_new(NULL, NULL);
  gboolean is_read = read_lines(&parser, error);
  for (NameKind kind = 0; kind < N_NAME_KINDS; kind++)
    g_hash_table_unref(parser.names[kind]);
  return is_read;
}
