/* Hardware encodings without the hardware: libpfm4's forced models and made-up sysfs trees. The
 * expected codes are those of the processors' manuals. */
#include <ftw.h>
#include <stdio.h>

#include "events/parser.h"

typedef const char *const Pair[2];

static Pair one_core[] = {
    {"cpu/type", "4"},
    {"cpu/format/event", "config:0-7,32-35"},
    {"cpu/format/umask", "config:8-15"},
    {"cpu/format/edge", "config:18"},
    {"cpu/format/ldlat", "config1:0-15"},
    {"cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"},
    {"uncore_imc_0/type", "20"},
    {"uncore_imc_0/cpumask", "0,8"},
    {"uncore_imc_0/format/event", "config:0-7"},
    {"uncore_imc_0/events/reads", "event=4"},
    {"uncore_imc_0/events/reads.unit", "MiB"},
    {"uncore_imc_0/events/reads.scale", "0.5"},
    {"uncore_imc_1/type", "21"},
    {"uncore_imc_1/cpumask", "0,8"},
    {"uncore_imc_1/format/event", "config:0-7"},
    {"uncore_imc_1/events/reads", "event=5"},
    {NULL},
};

static Pair hybrid[] = {
    {"cpu_atom/type", "10"},
    {"cpu_atom/cpus", "8-11"},
    {"cpu_atom/format/event", "config:0-7"},
    {"cpu_atom/events/topdown-retiring", "event=0xc2"},
    {"cpu_core/type", "4"},
    {"cpu_core/cpus", "0-7"},
    {"cpu_core/format/event", "config:0-7"},
    {"cpu_core/events/topdown-retiring", "event=0x80"},
    {NULL},
};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
  return remove(path);
}

static void remove_tree(gpointer root)
{
  g_assert_cmpint(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), ==, 0);
  g_free(root);
}

static void make_tree(const Pair *files)
{
  char *root = g_dir_make_tmp("opflame-units-XXXXXX", NULL);
  g_test_queue_destroy(remove_tree, root);
  g_setenv("OPFLAME_PMU_DIR", root, TRUE);
  for (; (*files)[0]; files++) {
    g_autofree char *path = g_build_filename(root, (*files)[0], NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *line = g_strconcat((*files)[1], "\n", NULL);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    g_assert_true(g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  }
}

/* " TYPE:CONFIG[+CONFIG1][@CPUS]", and then what is excluded and the precision. */
static void describe_encoding(GString *text, const OpfEncoding *encoding)
{
  const struct perf_event_attr *attr = &encoding->attr;
  g_string_append_printf(text, " %u:%llx", attr->type, attr->config);
  if (attr->config1)
    g_string_append_printf(text, "+%llx", attr->config1);
  if (encoding->cpus)
    g_string_append_printf(text, "@%s", encoding->cpus);
  g_string_append_printf(text, "%s%s%.*s", attr->exclude_user ? "-user" : "",
                         attr->exclude_kernel ? "-kernel" : "", (int)attr->precise_ip, "ppp");
}

static char *describe(const char *typed)
{
  g_autoptr(OpfAccess) access = opf_access_new();
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) events =
      opf_events_parse((const char *[]){typed, NULL}, OPF_EVENTS_SAMPLED, access, &error);
  GString *text = g_string_new(events ? "" : error->message);
  for (guint i = 0; events && i < events->len; i++) {
    const OpfParsedEvent *event = events->pdata[i];
    g_string_append_printf(text, "%s%s", i > 0 ? "; " : "", event->name);
    for (guint j = 0; j < event->n_encodings; j++)
      describe_encoding(text, &event->encodings[j]);
    if (event->period)
      g_string_append_printf(text, " every %u", (guint)event->period);
    if (event->leader != i)
      g_string_append_printf(text, " with %u", event->leader);
    if (event->flags & OPF_PARSED_WHOLE_SYSTEM)
      g_string_append_printf(text, " system-wide in %s", event->unit);
  }
  return g_string_free(text, FALSE);
}

/* What is expected may hold wildcards. */
static void check(const Pair *cases)
{
  for (; (*cases)[0]; cases++) {
    g_autofree char *found = describe((*cases)[0]);
    if (!g_pattern_match_simple((*cases)[1], found)) {
      g_printerr("%s gives “%s”, not “%s”\n", (*cases)[0], found, (*cases)[1]);
      g_test_fail();
    }
  }
}

/* libpfm4 picks its model once, so each one needs a process. Returns TRUE in that process. */
static gboolean enter_model(const char *model)
{
#ifdef __x86_64__
  if (g_test_subprocess())
    return g_setenv("LIBPFM_FORCE_PMU", model, TRUE);
  g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
  g_test_trap_assert_passed();
#else
  g_test_skip("libpfm4 has the tables of x86 processors only on x86");
#endif
  return FALSE;
}

static void test_generic(void)
{
  make_tree(one_core);
  check((Pair[]){
      {"cycles:u", "cycles:u 0:0-kernel"},
      {"Branch-Misses:kpp", "branch-misses:kpp 0:5-userpp"},
      {"l1-dcache-load-misses", "L1-dcache-load-misses 3:10000"},
      {"LLC-stores", "LLC-stores 3:102"},
      {"dTLB-prefetch-misses", "dTLB-prefetch-misses 3:10203"},
      {"r3f24", "r3f24 4:3f24"},
      {"faults,{cycles,instructions},{cycles,cs}",
       "faults 1:2; cycles 0:0; instructions 0:1 with 1; cycles#2 0:0; cs 1:3 with 3"},
      {"cpu_clk_unhalted:500000:0:1:1", "CPU_CLK_UNHALTED 0:0 every 500000"},
      {"LLC_MISSES:6000:0x41:0:1", "LLC_MISSES:u 0:3-kernel every 6000"},
      {"LLC_REFS:6000:79", "LLC_REFS 0:2 every 6000"},
      {"BR_MISS_PRED_RETIRED:500", "BR_MISS_PRED_RETIRED 0:5 every 500"},
      {"cycles:U", "“U” is neither*letter case"},
      {"cycles:1000:3", "cycles has no unit mask 0x3"},
      {"cycles/umask=1/", "*Only period=*"},
      {"cs:u", "*no samples*"},
      {NULL},
  });
}

static void test_sysfs(void)
{
  make_tree(one_core);
  check((Pair[]){
      {"cpu/event=0x24,umask=0x3f/", "cpu/event=0x24,umask=0x3f/ 4:3f24"},
      {"cpu/event=0x1c2,edge,period=9/u", "cpu/event=0x1c2,edge/u 4:1000400c2-kernel every 9"},
      {"cpu/config=0x3c,name=mine/", "mine 4:3c"},
      {"MEM-LOADS", "mem-loads 4:1cd+3"},
      {"cpu/mem-loads,ldlat=30/pp", "cpu/mem-loads,ldlat=30/pp 4:1cd+1epp"},
      {"cpu/instructions/", "cpu/instructions/ 0:1"},
      {"uncore_imc/reads/", "uncore_imc/reads/ 20:4@0,8 21:5@0,8 system-wide in 0.5 MiB"},
      {"cpu/umask=0x100/", "*“umask” can be 0xff at most"},
      {"cpu/event=x/", "*needs a number*"},
      {"cpu/evnt=1/", "*Its fields are: edge, event, ldlat, umask"},
      {"gpu/event=1/", "*It has: cpu, uncore_imc_0, uncore_imc_1"},
      {"mem-laods", "*nearest names are: mem-loads*"},
      {NULL},
  });
}

static void test_hybrid(void)
{
  if (!enter_model("skl"))
    return;
  make_tree(hybrid);
  check((Pair[]){
      {"instructions", "instructions 0:a00000001@8-11 0:400000001@0-7"},
      {"LLC-loads", "LLC-loads 3:a00000002@8-11 3:400000002@0-7"},
      {"r3c", "r3c 10:3c@8-11 4:3c@0-7"},
      {"cpu/event=0x3c/", "cpu/event=0x3c/ 10:3c@8-11 4:3c@0-7"},
      {"topdown-retiring", "topdown-retiring 10:c2@8-11 4:80@0-7"},
      {"cpu_atom/cycles/", "cpu_atom/cycles/ 0:a00000000@8-11"},
      {"page-faults", "page-faults 1:2"},
      {"L2_RQSTS:MISS:u", "cpu_core/L2_RQSTS:MISS/u 4:3f24@0-7-kernel"},
      {"cpu_core/L2_RQSTS:MISS/u", "cpu_core/L2_RQSTS:MISS/u 4:3f24@0-7-kernel"},
      {NULL},
  });
}

static void test_skylake(void)
{
  if (!enter_model("skl"))
    return;
  make_tree(one_core);
  check((Pair[]){
      {"L2_RQSTS:MISS", "L2_RQSTS:MISS 4:3f24"},
      {"l2_rqsts.miss:u", "L2_RQSTS:MISS:u 4:3f24-kernel"},
      {"skl::l2_rqsts:miss", "skl::L2_RQSTS:MISS 4:3f24"},
      {"L2_RQSTS:0x3f", "L2_RQSTS:0x3f 4:3f24"},
      {"l2_rqsts:100000:63:1:0", "L2_RQSTS:0x3f:k 4:3f24-user every 100000"},
      {"L2_RQSTS:100000:refer", "L2_RQSTS:REFERENCES 4:ff24 every 100000"},
      {"MEM_LOAD_RETIRED:L1_MISS:c=2", "MEM_LOAD_RETIRED:L1_MISS:c=2 4:20008d1"},
      {"FP_ARITH:SCALAR_DOUBLE:SCALAR_SINGLE", "* 4:3c7"},
      {"BR_INST_RETIRED:NEAR_CALL", "BR_INST_RETIRED:NEAR_CALL 4:2c4"},
      {"MEM_LOAD_RETIRED", "*needs a unit mask*L1_MISS*"},
      {"L2_RQSTS:DEMAND", "*could be any of: DEMAND_*"},
      {"L2_RQSTS:WRONG", "*no unit mask of this event*MISS*"},
      {"L2_RQSTS:MISS:k=0", "*no unit mask of this event*"},
      {"L2_RQSTS:0x1ff", "*no unit mask of this event*"},
      {"LONGEST_LAT_CACHE:0x80", "*no unit mask of this event*"},
      {"L2_RQSTS:MISS:REFERENCES", "*cannot be combined"},
      {"L2_RQST:MISS", "*nearest names are: L2_RQSTS*"},
      {NULL},
  });
}

static void test_zen(void)
{
  if (!enter_model("amd64_fam19h_zen3"))
    return;
  make_tree(one_core);
  check((Pair[]){
      {"RETIRED_NEAR_RETURNS:5000", "RETIRED_NEAR_RETURNS 4:c8 every 5000"},
      {"OP_CACHE_HIT_MISS:OC_MISS", "OP_CACHE_HIT_MISS:OC_MISS 4:20000048f"},
      {"RETIRED_NEAR_RETURNS:0x1", "*takes no unit mask*"},
      {NULL},
  });
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/encodings/generic", test_generic);
  g_test_add_func("/encodings/sysfs", test_sysfs);
  g_test_add_func("/encodings/hybrid", test_hybrid);
  g_test_add_func("/encodings/skylake", test_skylake);
  g_test_add_func("/encodings/zen", test_zen);
  return g_test_run();
}
