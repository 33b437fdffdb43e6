#include "query/start-up.h"

#include "model/own-code.h"
#include "symbols/names/short-name.h"

/* Start-up code is never this deep. */
#define MAX_DEPTH 64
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

OpfFunctionId opf_stack_entry(const OpfProfile *profile, OpfStackId stack)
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
