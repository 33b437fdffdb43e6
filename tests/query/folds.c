/* What makes a flame graph readable: folds, the hues of libraries, and plain names. */
#include <math.h>

#include "present/colours/tree-colours.h"
#include "present/search.h"
#include "query/names.h"
#include "query/plain-name.h"
#include "query/thread-names.h"
#include "query/tree/flame.h"
#include "support/made-runs.h"

#define WIDTH 1000

static OpfProfile *profile_of(const char *const *stacks)
{
  MadeRuns runs = made_runs_new("program", 0);

  made_run(&runs, 100, 100, 0, (OpfRun){0});
  for (; *stacks; stacks++)
    made_work(&runs, *stacks, 10);
  return made_runs_end(&runs);
}

static OpfTree *tree_of(const OpfProfile *profile)
{
  g_autoptr(OpfQuery) query = opf_query_new();
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
  return opf_tree_new(filter, NULL, NULL);
}

/* Each box as its row, its first name and the number of further frames in it. */
static void assert_boxes(const OpfTree *tree, const GArray *boxes, const char *expected)
{
  g_autoptr(GString) text = g_string_new(NULL);

  for (guint i = 1; i < boxes->len; i++) {
    const OpfFlameBox *box = &g_array_index(boxes, OpfFlameBox, i);
    g_string_append_printf(text, "%s%u:%s", i > 1 ? " " : "", box->row,
                           opf_tree_name(tree, box->node));
    if (box->n_folded > 0)
      g_string_append_printf(text, "+%u", box->n_folded);
  }
  g_assert_cmpstr(text->str, ==, expected);
}

static void test_start_up(void)
{
  g_autoptr(OpfProfile) profile = profile_of((const char *[]){
      "clone3;start_thread;one:1;clone3;start_thread", "clone3;start_thread;two:2", NULL});
  g_autoptr(OpfTree) tree = tree_of(profile);
  g_autoptr(OpfFolds) folds = opf_folds_new();
  g_autoptr(GArray) boxes = opf_flame_layout_folded(tree, OPF_ROOT, WIDTH, 0, folds);

  assert_boxes(tree, boxes, "1:clone3+1 2:one 2:two 3:clone3 4:start_thread");
  guint32 two = g_array_index(boxes, OpfFlameBox, 3).node;
  g_autoptr(GArray) zoomed = opf_flame_layout_folded(tree, two, WIDTH, 0, folds);
  assert_boxes(tree, zoomed, "1:clone3+1 2:two");
  opf_flame_unfold(tree, &g_array_index(zoomed, OpfFlameBox, 1), folds);
  g_autoptr(GArray) opened = opf_flame_layout_folded(tree, two, WIDTH, 0, folds);
  assert_boxes(tree, opened, "1:clone3 2:start_thread 3:two");
}

static void test_start_up_of_java(void)
{
  g_autoptr(OpfProfile) profile = profile_of((const char *[]){
      "clone3;start_thread;ThreadJavaMain;JavaMain;com.sun.tools.javac.launcher.Main.run;"
      "java.lang.reflect.Method.invoke;Orders.main:3;java.lang.reflect.Method.invoke",
      NULL});
  g_autoptr(OpfTree) tree = tree_of(profile);
  g_autoptr(OpfFolds) folds = opf_folds_new();
  g_autoptr(GArray) boxes = opf_flame_layout_folded(tree, OPF_ROOT, WIDTH, 0, folds);

  assert_boxes(tree, boxes, "1:clone3+5 2:Orders.main 3:java.lang.reflect.Method.invoke");
}

static void test_unnamed_chains(void)
{
  g_autoptr(OpfProfile) profile =
      profile_of((const char *[]){"main:1;?a;?b;?c;?d", "main:1;?a;?b;?c;?e;read", NULL});
  g_autoptr(OpfTree) tree = tree_of(profile);
  g_autoptr(OpfFolds) folds = opf_folds_new();
  g_autoptr(GArray) boxes = opf_flame_layout_folded(tree, OPF_ROOT, WIDTH, 0, folds);

  assert_boxes(tree, boxes, "1:main 2:?a+2 3:?d 3:?e 4:read");
}

/* With any zoom, folding shows the same nodes once each, and every box within its parent. */
static void test_folds_lose_nothing(void)
{
  static const char *const frames[] = {"?a", "?b", "clone3", "start_thread", "work:1", "read"};
  g_autoptr(GRand) random = g_rand_new_with_seed(18);

  for (int round = 0; round < 200; round++) {
    g_auto(GStrv) stacks = g_new0(char *, 7);
    for (int i = 0; i < 6; i++) {
      GString *stack = g_string_new(frames[g_rand_int_range(random, 0, 3)]);
      for (int depth = g_rand_int_range(random, 0, 7); depth > 0; depth--)
        g_string_append_printf(stack, ";%s", frames[g_rand_int_range(random, 0, 6)]);
      stacks[i] = g_string_free(stack, FALSE);
    }
    g_autoptr(OpfProfile) profile = profile_of((const char *const *)stacks);
    g_autoptr(OpfTree) tree = tree_of(profile);
    g_autoptr(OpfFolds) folds = opf_folds_new();
    guint32 zoom = round % 2 ? g_rand_int(random) % tree->n_nodes : OPF_ROOT;
    g_autoptr(GArray) plain = opf_flame_layout(tree, zoom, WIDTH, 0);
    g_autoptr(GArray) boxes = opf_flame_layout_folded(tree, zoom, WIDTH, 0, folds);
    g_autofree guint8 *seen = g_new0(guint8, tree->n_nodes);

    g_assert_cmpuint(boxes->len + folds->nodes->len, ==, plain->len);
    for (guint i = 1; i < boxes->len; i++) {
      const OpfFlameBox *box = &g_array_index(boxes, OpfFlameBox, i);
      const OpfFlameBox *parent = &g_array_index(boxes, OpfFlameBox, box->parent);
      for (guint32 member = 0; member <= box->n_folded; member++)
        g_assert_cmpuint(seen[opf_flame_box_node(box, folds, member)]++, ==, 0);
      g_assert_cmpuint(box->row, ==, parent->row + 1);
      g_assert_true(box->x >= parent->x && box->x + box->width <= parent->x + parent->width + 1e-6);
      g_assert_true(opf_flame_box_at(boxes, box->row, box->x + box->width / 2) == box);
    }
  }
}

static void test_thread_names(void)
{
  static const struct {
    const char *name, *stack, *called;
  } cases[] = {
      {"thumbnail-serve", "_start;main:1", "thumbnail-server"},
      {"thumbnail-serve", "clone3;start_thread;serve:2;read", "serve"},
      {"thumbnail-server", "clone3;start_thread;serve:2;read", "serve"},
      {"indexer", "clone3;start_thread;serve:2", "indexer"},
      {"thumbnail", "clone3;start_thread;serve:2", "thumbnail"},
      {"thumbnail-serve", "serve:2;read", "thumbnail-server"},
      {"", "clone3;start_thread;ThreadJavaMain;JavaMain;InitializeJVM", "JavaMain"},
  };
  MadeRuns runs = made_runs_new("program", 0);
  g_autoptr(OpfThreadNamer) namer = opf_thread_namer_new();
  OpfThreadId ids[G_N_ELEMENTS(cases)];

  made_run(&runs, 100, 100, 0, (OpfRun){0});
  OpfProcessId process =
      opf_builder_add(runs.builder, OPF_TABLE_PROCESSES,
                      &(OpfProcess){"thumbnail-server", "", runs.run, OPF_NONE, 500});
  for (guint32 i = 0; i < G_N_ELEMENTS(cases); i++) {
    runs.thread = ids[i] = opf_builder_add(runs.builder, OPF_TABLE_THREADS,
                                           &(OpfThread){cases[i].name, process, 500 + i});
    made_work(&runs, cases[i].stack, 5);
    g_autoptr(OpfProfile) snapshot = opf_builder_snapshot(runs.builder);
    opf_profile_unref(opf_thread_namer_apply(namer, snapshot));
    made_work(&runs, "clone3;start_thread", 1);
  }
  g_autoptr(OpfProfile) profile = made_runs_end(&runs);
  g_autoptr(OpfProfile) named = opf_profile_with_entry_names(profile);
  g_autoptr(OpfProfile) live = opf_thread_namer_apply(namer, profile);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_assert_cmpstr(live->threads[ids[i]].name, ==, cases[i].called);
    g_assert_cmpstr(named->threads[ids[i]].name, ==, cases[i].called);
    g_assert_cmpstr(profile->threads[ids[i]].name, ==, cases[i].name);
  }
}

/* The thread has many samples by the time that its function has a name. */
static void test_a_live_thread_is_named_late(void)
{
  MadeRuns runs = made_runs_new("program", 0);
  g_autoptr(OpfThreadNamer) namer = opf_thread_namer_new();

  made_run(&runs, 100, 100, 0, (OpfRun){0});
  runs.thread = opf_builder_add(runs.builder, OPF_TABLE_THREADS, &(OpfThread){"", 0, 500});
  for (guint i = 0; i < 40; i++)
    made_work(&runs, "clone3;start_thread;?worker", 1);
  g_autoptr(OpfProfile) early = opf_builder_snapshot(runs.builder);
  g_autoptr(OpfProfile) unnamed = opf_thread_namer_apply(namer, early);
  OpfFrameId id = early->stacks[opf_samples_stack(early->samples, 0)].frame;
  OpfFrame frame = early->frames[id];

  frame.module = opf_builder_module(runs.builder, "/home/u/server", NULL, OPF_MODULE_BINARY);
  frame.location = opf_builder_named_location(runs.builder, frame.module, "serve", 0);
  opf_builder_set(runs.builder, OPF_TABLE_FRAMES, id, &frame);
  g_autoptr(OpfProfile) late = made_runs_end(&runs);
  g_autoptr(OpfProfile) named = opf_thread_namer_apply(namer, late);

  g_assert_cmpstr(unnamed->threads[runs.thread].name, ==, "");
  g_assert_cmpstr(named->threads[runs.thread].name, ==, "serve");
}

/* To an eye without red or green cones, only the sum of those two and blue are left. */
static double distance_without_red_green(OpfColour a, OpfColour b)
{
  return hypot((a.red + 2 * a.green - b.red - 2 * b.green) / 3, a.blue - b.blue);
}

static void test_waits_take_no_key_from_the_legend(void)
{
  MadeRuns runs = made_runs_new("program", 0);
  g_autoptr(OpfQuery) query = opf_query_new();
  g_autoptr(GString) titles = g_string_new(NULL);

  made_run(&runs, 9000, 10, 0, (OpfRun){0});
  made_work(&runs, "main:1;read_[k]", 10);
  made_wait(&runs, "main:1", 8000, 0);
  opf_query_set_event(query, OPF_EVENT_WALL_CLOCK);
  g_autoptr(OpfProfile) profile = made_runs_end(&runs);
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
  g_autoptr(OpfTree) tree = opf_tree_new(filter, NULL, NULL);
  OpfLibraryHues hues = opf_library_hues(tree);
  g_autoptr(GArray) legend = opf_tree_legend(tree, &hues);

  for (guint i = 0; i < legend->len; i++)
    g_string_append_printf(titles, "%s. ", g_array_index(legend, OpfLegendKey, i).title);
  g_assert_cmpstr(titles->str, ==, "Your code. Kernel. Waiting. ");
}

static void test_library_hues(void)
{
  for (gboolean dark = FALSE; dark <= TRUE; dark++) {
    for (guint hue = 0; hue <= OPF_N_LIBRARY_HUES; hue++) {
      OpfColour colour = opf_palette_library(hue, NULL, FALSE, dark);
      g_assert_cmpfloat(colour.blue, >, colour.red);
      for (guint other = 0; other < hue; other++)
        g_assert_cmpfloat(
            distance_without_red_green(colour, opf_palette_library(other, NULL, FALSE, dark)), >,
            0.08);
    }
  }
}

static void test_branch_shades(void)
{
  MadeRuns runs = made_runs_new("program", 0);

  made_run(&runs, 100, 100, 0, (OpfRun){0});
  made_work(&runs, "compile;emit;write", 20);
  made_work(&runs, "compile;optimise;fold", 25);
  made_work(&runs, "compile;optimise;unroll", 25);
  made_work(&runs, "compile;parse;lex", 28);
  made_work(&runs, "compile;tidy", 2);
  g_autoptr(OpfProfile) profile = made_runs_end(&runs);
  g_autoptr(OpfTree) tree = tree_of(profile);
  OpfLibraryHues hues = opf_library_hues(tree);
  g_autoptr(GString) shades = g_string_new(NULL);

  for (guint32 node = 1; node < tree->n_nodes; node++)
    g_string_append_printf(shades, "%s:%u ", opf_tree_name(tree, node),
                           opf_tree_shade(tree, &hues, node));
  g_assert_cmpstr(shades->str, ==,
                  "compile:0 emit:1 write:1 optimise:2 fold:0 unroll:1 parse:1 lex:1 tidy:0 ");
  for (gboolean dark = FALSE; dark <= TRUE; dark++)
    for (guint shade = 0; shade < OPF_N_BRANCH_SHADES; shade++)
      for (guint other = 0; other < shade; other++)
        g_assert_cmpfloat(distance_without_red_green(opf_palette_branch(shade, NULL, TRUE, dark),
                                                     opf_palette_branch(other, NULL, FALSE, dark)),
                          >, 0.08);
}

static void test_strings(void)
{
#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
  static const char name[] = STRING "::append(" STRING " const&)";
  g_autofree char *whole = opf_short_name(name, OPF_NAME_WHOLE);
  g_autofree char *plain = opf_short_name(name, OPF_NAME_NO_RETURN);

  g_assert_cmpstr(whole, ==, name);
  g_assert_cmpstr(plain, ==, "std::string::append(std::string const&)");
}

static void test_plain_names(void)
{
  static const char *const cases[][2] = {
      {"std::__cxx11::to_string(int)", "std::to_string(int)"},
      {"std::__1::vector<int>::size() const", "std::vector<int>::size() const"},
      {"make_key[abi:cxx11](int)", "make_key(int)"},
      {"main::{lambda:43}::operator()", "lambda in main (line 43)"},
      {"ns::run(int)::{lambda(char)#2}::operator()(char) const", "lambda 2 in ns::run"},
      {"main::{lambda:3}::operator()::{lambda:5}::operator()", "lambda in main (line 5)"},
      {"main::$_0::operator()(int) const", "lambda 1 in main"},
      {"main::{lambda:3}::~<lambda>", "main::{lambda:3}::~<lambda>"},
      {"call<main::{lambda()#1}>()", "call<main::{lambda()#1}>()"},
      {"libgtk-3.so.0.2406.32+0x44aa0", "libgtk-3.so+0x44aa0"},
      {"[waiting for libc.so.6]", "[waiting for libc.so.6]"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *whole = opf_plain_name(cases[i][0], OPF_NAME_WHOLE);
    g_autofree char *plain = opf_plain_name(cases[i][0], OPF_NAME_NO_RETURN);
    g_autofree char *fitted = opf_fitted_name(cases[i][0]);
    g_autoptr(GRegex) search = opf_search_new(plain, FALSE, NULL);

    g_assert_cmpstr(whole, ==, cases[i][0]);
    g_assert_cmpstr(plain, ==, cases[i][1]);
    g_assert_true(opf_name_matches(plain, whole) && opf_name_matches(fitted, whole));
    g_assert_true(opf_search_matches(search, whole));
  }
}

static void test_any_name_stays_text(void)
{
  static const char *const parts[] = {"::{lambda",    ":",    "#",          "7", "}",
                                      "::operator()", "::$_", "[",          "]", "é",
                                      ".so.",         "+0x",  "std::__1::", "(", "[waiting for "};
  g_autoptr(GRand) dice = g_rand_new_with_seed(18);

  for (guint round = 0; round < 20000; round++) {
    g_autoptr(GString) name = g_string_new(NULL);
    for (int n = g_rand_int_range(dice, 1, 8); n > 0; n--)
      g_string_append(name, parts[g_rand_int_range(dice, 0, G_N_ELEMENTS(parts))]);
    g_autofree char *exact = g_strdup(name->str);
    g_autofree char *plain = opf_plain_name(exact, round % OPF_N_NAME_STAGES);
    g_assert_true(*plain && g_utf8_validate(plain, -1, NULL));
    g_assert_true(opf_name_matches(plain, exact));
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/folds/start-up", test_start_up);
  g_test_add_func("/folds/java", test_start_up_of_java);
  g_test_add_func("/folds/legend", test_waits_take_no_key_from_the_legend);
  g_test_add_func("/folds/unnamed-chains", test_unnamed_chains);
  g_test_add_func("/folds/lose-nothing", test_folds_lose_nothing);
  g_test_add_func("/names/threads", test_thread_names);
  g_test_add_func("/names/strings", test_strings);
  g_test_add_func("/names/plain", test_plain_names);
  g_test_add_func("/names/any", test_any_name_stays_text);
  g_test_add_func("/colours/library-hues", test_library_hues);
  g_test_add_func("/colours/branch-shades", test_branch_shades);
  g_test_add_func("/names/live-thread", test_a_live_thread_is_named_late);
  return g_test_run();
}
