#include "recorder/process/polls/functions.h"

#include <sys/syscall.h>

#include "model/own-code.h"
#include "symbols/elf/sections.h"

#define NO_CALL (G_MAXUINT64 - 1)
/* Which argument is a timeout that may be 0. */
#define ALWAYS_BLOCKS OPF_N_POLL_ARGUMENTS
#define NEVER_BLOCKS (OPF_N_POLL_ARGUMENTS + 1)

/* Newer kinds of processor lack the older calls. There the C library uses their successors. */
#ifndef SYS_poll
#define SYS_poll NO_CALL
#define SYS_epoll_wait NO_CALL
#endif
#ifndef SYS_select
#define SYS_select NO_CALL
#endif

static const struct {
  const char *name, *fortified_name;
  guint64 system_call;
  OpfPollKind kind;
  guint timeout;
} functions[OPF_N_POLL_FUNCTIONS] = {
    {"SDL_PollEvent", NULL, NO_CALL, OPF_POLL_QUEUE, NEVER_BLOCKS},
    {"SDL_WaitEvent", NULL, NO_CALL, OPF_POLL_QUEUE, ALWAYS_BLOCKS},
    {"SDL_WaitEventTimeout", NULL, NO_CALL, OPF_POLL_QUEUE, 1},
    {"SDL_PumpEvents", NULL, NO_CALL, OPF_POLL_QUEUE, NEVER_BLOCKS},
    {"poll", "__poll_chk", SYS_poll, OPF_POLL_LIST, 2},
    {"ppoll", "__ppoll_chk", SYS_ppoll, OPF_POLL_LIST, ALWAYS_BLOCKS},
    {"epoll_wait", NULL, SYS_epoll_wait, OPF_POLL_EPOLL, 3},
    {"epoll_pwait", NULL, SYS_epoll_pwait, OPF_POLL_EPOLL, 3},
    {"select", NULL, SYS_select, OPF_POLL_SELECT, ALWAYS_BLOCKS},
    {"pselect", NULL, SYS_pselect6, OPF_POLL_SELECT, ALWAYS_BLOCKS},
    {"epoll_pwait2", NULL, SYS_epoll_pwait2, OPF_POLL_EPOLL, ALWAYS_BLOCKS},
};

/* Sanitizers and wrappers export these names too, and then call the real functions. */
static const char *const providers[] = {"libc.so", "libc-", "ld-musl", "libSDL", NULL};

static const char *const toolkits[] = {"libglib-2.0", "libQt5Core", "libQt6Core", "libevent",
                                       "libev.",      "libuv.",     "libfltk",    "libecore.",
                                       "libwx_base",  NULL};

struct OpfPollFinder {
  GHashTable *files; /* OpfPollPlaces with the file's own addresses, by OpfBinary */
};

OpfPollFinder *opf_poll_finder_new(void)
{
  OpfPollFinder *finder = g_new(OpfPollFinder, 1);

  finder->files = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)opf_binary_unref, g_free);
  return finder;
}

void opf_poll_finder_free(OpfPollFinder *finder)
{
  g_hash_table_unref(finder->files);
  g_free(finder);
}

static gboolean begins_with_any(const char *name, const char *const *prefixes)
{
  for (; *prefixes; prefixes++)
    if (g_str_has_prefix(name, *prefixes))
      return TRUE;
  return FALSE;
}

static guint function_named(const char *name)
{
  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    if ((*name == *functions[i].name && g_str_equal(name, functions[i].name)) ||
        (*name == '_' && g_strcmp0(name, functions[i].fortified_name) == 0))
      return i;
  return OPF_NONE;
}

typedef struct {
  gboolean is_provider, is_library, is_static;
} FileKind;

static void take_symbol(OpfPollPlaces *places, FileKind file, const GElf_Sym *symbol,
                        const char *name)
{
  guint function = function_named(name);

  if (function == OPF_NONE)
    return;
  if (symbol->st_shndx == SHN_UNDEF) {
    places->called |= 1U << function;
    return;
  }
  gboolean is_linked_in =
      file.is_static || (!file.is_library && functions[function].kind == OPF_POLL_QUEUE);
  if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !g_str_equal(name, functions[function].name) ||
      !(file.is_provider || is_linked_in))
    return;
  places->addresses[function] = symbol->st_value;
  places->called |= is_linked_in ? 1U << function : 0;
}

static OpfPollPlaces *read_file(const OpfBinary *binary)
{
  g_autofree char *name = g_path_get_basename(opf_binary_path(binary));
  FileKind file = {begins_with_any(name, providers), strstr(name, ".so") != NULL};
  OpfPollPlaces *places = g_new0(OpfPollPlaces, 1);
  guint n_sections;
  const OpfSection *sections = opf_binary_sections(binary, &n_sections);
  Elf *elf = opf_binary_begin_elf(binary);

  file.is_static = !file.is_library && !opf_binary_segment(binary, PT_INTERP);
  for (guint i = 0; i < n_sections; i++) {
    const OpfSection *table = &sections[i];
    if (!(table->type == SHT_DYNSYM || (table->type == SHT_SYMTAB && !file.is_library)) ||
        !table->data || table->link >= n_sections)
      continue;

    Elf_Data *data = elf_getdata(elf_getscn(elf, i), NULL);
    GElf_Sym symbol;
    for (int j = 0; data && gelf_getsym(data, j, &symbol); j++)
      take_symbol(places, file, &symbol,
                  opf_section_string(&sections[table->link], symbol.st_name));
  }
  elf_end(elf);
  return places;
}

typedef struct {
  OpfPollFinder *finder;
  OpfPollPlaces places;
} Search;

static void add_file(OpfBinary *binary, guint64 bias, gpointer data)
{
  Search *search = data;
  OpfPollPlaces *own = g_hash_table_lookup(search->finder->files, binary);

  /* A 32-bit program passes its arguments in other places. */
  if (opf_binary_address_size(binary) != sizeof(guint64))
    return;
  if (!own)
    g_hash_table_insert(search->finder->files, opf_binary_ref(binary), own = read_file(binary));
  search->places.called |= own->called;
  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    if (own->addresses[i] && !search->places.addresses[i])
      search->places.addresses[i] = own->addresses[i] + bias;
}

OpfPollPlaces opf_poll_finder_find(OpfPollFinder *finder, OpfPerfSession *session, guint32 pid)
{
  Search search = {finder};

  opf_perf_session_foreach_binary(session, pid, add_file, &search);
  return search.places;
}

guint opf_poll_function_of_system_call(guint64 number)
{
  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    if (functions[i].system_call == number)
      return i;
  return OPF_NONE;
}

OpfPollKind opf_poll_function_kind(guint function)
{
  return functions[function].kind;
}

OpfPoll opf_poll_of_call(guint function, const guint64 arguments[OPF_N_POLL_ARGUMENTS], guint64 sp)
{
  guint timeout = functions[function].timeout;
  OpfPoll poll = {functions[function].kind, sp,
                  .may_block = timeout < OPF_N_POLL_ARGUMENTS ? (gint32)arguments[timeout] != 0
                                                              : timeout == ALWAYS_BLOCKS};

  if (poll.kind == OPF_POLL_EPOLL) {
    poll.set = (guint32)arguments[0];
  } else if (poll.kind != OPF_POLL_QUEUE) {
    poll.set = arguments[poll.kind == OPF_POLL_SELECT];
    poll.count = (guint32)arguments[poll.kind == OPF_POLL_LIST];
  }
  return poll;
}

OpfCallerKind opf_poll_caller_kind(const OpfModule *module)
{
  if (begins_with_any(module->name, toolkits))
    return OPF_CALLER_TOOLKIT;
  return module->flags & OPF_MODULE_OWN ? OPF_CALLER_OWN : OPF_CALLER_OTHER;
}
