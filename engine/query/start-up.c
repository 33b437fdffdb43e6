#include "query/start-up.h"

#include <string.h>

#include "base/brief.h"
#include "model/own-code.h"
#include "model/storage.h"
#include "query/names.h"
#include "query/plain-name.h"

/* A thread whose first stacks are all cut short is not worth a search through the rest. */
#define MAX_TRIES 16
/* Start-up code is never this deep. */
#define MAX_DEPTH 64
#define LONGEST_KERNEL_NAME 15
/* It starts the virtual machine before the program, so no later function names its thread. */
#define JAVA_MAIN "JavaMain"

static const char *const start_up_names[] = {"_start",
                                             "_dl_start_user",
                                             "__libc_start_main",
                                             "__libc_start_main_impl",
                                             "__libc_start_main_alias_2",
                                             "__libc_start_call_main",
                                             "clone",
                                             "clone3",
                                             "__clone",
                                             "__clone3",
                                             "__GI___clone",
                                             "__GI___clone3",
                                             "thread_start",
                                             "start_thread",
                                             "execute_native_thread_routine",
                                             "g_thread_proxy",
                                             "gomp_thread_start",
                                             "ThreadJavaMain",
                                             JAVA_MAIN,
                                             "thread_native_entry",
                                             "Thread::call_run",
                                             "JavaThread::thread_main_inner",
                                             "java.lang.Thread.run",
                                             "java.lang.Thread.runWith",
                                             "java.lang.reflect.Method.invoke",
                                             NULL};

/* Of names without their return types and template arguments. */
static const char *const start_up_prefixes[] = {
    "std::thread::",         "std::__invoke",       "std::__1::__invoke",
    "std::__1::__thread_",   "std::rt::",           "std::sys::",
    "std::sys_common::",     "std::panicking::try", "std::panic::catch_unwind",
    "core::ops::function::", "__libc_start_main@",  "com.sun.tools.javac.launcher.",
    "jdk.internal.reflect."};

/* Of the functions in Node's own files that load the main script. */
static const char *const node_prefixes[] = {"(anonymous", "executeUserEntryPoint", "Module.",
                                            "wrapModuleLoad", "traceSync"};

/* Where they are stripped, these have the code that starts a thread and no name for it. */
static const char *const runtime_prefixes[] = {"ld-linux", "libc.so", "libpthread", "libstdc++",
                                               "libc++"};

static gboolean has_any_prefix(const char *text, const char *const *prefixes, gsize n_prefixes)
{
  for (gsize i = 0; i < n_prefixes; i++)
    if (g_str_has_prefix(text, prefixes[i]))
      return TRUE;
  return FALSE;
}

gboolean opf_function_is_start_up(const OpfProfile *profile, OpfFunctionId function)
{
  const OpfFunction *row = &profile->functions[function];

  if (row->flags & OPF_FUNCTION_UNNAMED)
    return has_any_prefix(profile->modules[row->module].name, runtime_prefixes,
                          G_N_ELEMENTS(runtime_prefixes));
  if (g_str_equal(profile->modules[row->module].name, "node:"))
    return has_any_prefix(row->name, node_prefixes, G_N_ELEMENTS(node_prefixes));
  g_autofree char *name = opf_short_name(row->name, OPF_NAME_NO_TEMPLATES);
  return g_strv_contains(start_up_names, name) ||
         has_any_prefix(name, start_up_prefixes, G_N_ELEMENTS(start_up_prefixes));
}

/* Python's threads come to their function through the interpreter and its module threading. */
static gboolean leads_to_script(const OpfProfile *profile, OpfFunctionId function)
{
  const OpfFunction *row = &profile->functions[function];

  return opf_function_is_interpreter(profile, function) ||
         (profile->modules[row->module].kind == OPF_MODULE_SCRIPT &&
          g_str_equal(profile->modules[row->module].name, "threading.py") &&
          g_str_has_prefix(row->name, "Thread."));
}

/* Start-up code also calls a few functions of its own, before and after the thread's. */
static gboolean may_be_entry(const OpfProfile *profile, OpfFunctionId caller,
                             OpfFunctionId function)
{
  const OpfFunction *row = &profile->functions[function];

  if (g_str_has_prefix(profile->functions[caller].name, "Thread._"))
    return g_str_has_suffix(row->name, ".run");
  return opf_function_is_code(profile, function) && !(row->flags & OPF_FUNCTION_UNNAMED) &&
         !g_str_has_prefix(profile->modules[row->module].name, "libc.so");
}

/* The first function after a stack's start-up code, or OPF_NONE if the stack does not show it. */
static OpfFunctionId find_entry(const OpfProfile *profile, OpfStackId stack)
{
  OpfFunctionId outermost[MAX_DEPTH]; /* a ring */
  gsize count = 0;

  for (; stack != OPF_NONE; stack = profile->stacks[stack].parent)
    for (OpfLocationId at = profile->frames[profile->stacks[stack].frame].location; at != OPF_NONE;
         at = profile->locations[at].inlined_into)
      outermost[count++ % MAX_DEPTH] = profile->locations[at].function;

  for (gsize depth = 0; depth < MIN(count, MAX_DEPTH); depth++) {
    OpfFunctionId function = outermost[(count - 1 - depth) % MAX_DEPTH];
    if (g_str_equal(profile->functions[function].name, JAVA_MAIN))
      return function;
    if (!opf_function_is_start_up(profile, function) && !leads_to_script(profile, function))
      return depth > 0 && may_be_entry(profile, outermost[(count - depth) % MAX_DEPTH], function)
                 ? function
                 : OPF_NONE;
  }
  return OPF_NONE;
}

/* A thread inherits its process's name, as far as the kernel has room for it. */
static gboolean has_cut_name(const OpfProfile *profile, const OpfThread *thread)
{
  const char *whole = profile->processes[thread->process].name;

  return strlen(thread->name) == LONGEST_KERNEL_NAME && strlen(whole) > LONGEST_KERNEL_NAME &&
         g_str_has_prefix(whole, thread->name);
}

static gboolean lacks_name(const OpfProfile *profile, const OpfThread *thread)
{
  const OpfProcess *process = &profile->processes[thread->process];
  return thread->tid != process->pid && (!*thread->name || has_cut_name(profile, thread) ||
                                         g_str_equal(thread->name, process->name));
}

/* Scripts choose threads by name, so it is the same in every language. */
static const char *entry_name(const OpfProfile *profile, OpfFunctionId id, OpfStringPool *strings)
{
  static const char call[] = "::operator()";
  const OpfFunction *entry = &profile->functions[id];
  g_autofree char *name =
      opf_name_is_lambda(entry->name) && entry->file != OPF_NONE && entry->line > 0
          ? g_strdup_printf("lambda %s:%u", opf_file_name(profile, entry->file), entry->line)
          : opf_short_name(entry->name, OPF_NAME_NO_TEMPLATES);

  if (g_str_has_suffix(name, call))
    name[strlen(name) - strlen(call)] = '\0';
  g_autofree char *brief = opf_text_brief(name);
  return opf_string_pool_intern(strings, brief);
}

/* The name for a thread with this stack, or NULL. A pool's many threads share a few stacks, so
 * `known` keeps each answer. */
static const char *name_by_stack(const OpfProfile *profile, OpfStackId stack, GHashTable *known,
                                 OpfStringPool *strings)
{
  gpointer name;

  if (g_hash_table_lookup_extended(known, GUINT_TO_POINTER(stack), NULL, &name))
    return name;
  OpfFunctionId entry = find_entry(profile, stack);
  name = entry == OPF_NONE ? NULL : (gpointer)entry_name(profile, entry, strings);
  g_hash_table_insert(known, GUINT_TO_POINTER(stack), name);
  return name;
}

OpfProfile *opf_profile_with_entry_names(const OpfProfile *profile)
{
  g_autofree guint8 *tries = g_new0(guint8, profile->n_threads);
  guint32 n_left = 0, n_cut = 0;

  for (OpfThreadId id = 0; id < profile->n_threads; id++) {
    tries[id] = lacks_name(profile, &profile->threads[id]) ? MAX_TRIES : 0;
    n_left += tries[id] > 0;
    n_cut += has_cut_name(profile, &profile->threads[id]) ? 1 : 0;
  }
  if (n_left + n_cut == 0)
    return opf_profile_ref(profile);

  g_autofree OpfThread *threads = g_memdup2(profile->threads, profile->n_threads * sizeof *threads);
  g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
  OpfStringPool *strings = opf_string_pool_new();
  for (OpfThreadId id = 0; id < profile->n_threads; id++)
    if (has_cut_name(profile, &threads[id]))
      threads[id].name = profile->processes[threads[id].process].name;
  for (OpfEventId event = 0; event < profile->n_events; event++) {
    const OpfSamples *samples = &profile->samples[event];
    for (gsize i = 0; i < samples->length && n_left > 0; i++) {
      OpfThreadId id = opf_samples_thread(samples, i);
      if (id == OPF_NONE || tries[id] == 0 || opf_samples_stack(samples, i) == OPF_NONE)
        continue;
      const char *name = name_by_stack(profile, opf_samples_stack(samples, i), known, strings);
      if (name)
        threads[id].name = name;
      tries[id] = name ? 0 : tries[id] - 1;
      n_left -= tries[id] == 0;
    }
  }
  OpfProfile *named = opf_profile_with_tables(
      profile, (const void *[OPF_N_TABLES]){[OPF_TABLE_THREADS] = threads}, strings);
  opf_string_pool_unref(strings);
  return named;
}
