#include "symbols/names/short-name.h"
#include "symbols/names/demangle.h"

/* Each name, and what it becomes at each stage; NULL where it stays as it was. */
static const char *const stages[][OPF_N_NAME_STAGES] = {
    {"int ns::Box<int>::get<long>(long) const", "ns::Box<int>::get<long>(long) const",
     "ns::Box<int>::get<long>", "ns::Box::get", "get"},
    {"std::_Function_handler<void (int), void (*)(int)>::_M_invoke(std::_Any_data const&, int&&)",
     NULL, "std::_Function_handler<void (int), void (*)(int)>::_M_invoke",
     "std::_Function_handler::_M_invoke", "_M_invoke"},
    {"(anonymous namespace)::Both::ways(unsigned int)", NULL, "(anonymous namespace)::Both::ways",
     NULL, "ways"},
    {"ns::run(int)::{lambda(char const*)#2}::operator()(char const*) const", NULL,
     "ns::run::{lambda(char const*)#2}::operator()", "ns::run::{lambda#2}::operator()",
     "run::{lambda#2}::operator()"},
    {"main::$_0::operator()(int) const", NULL, "main::$_0::operator()"},
    {"A::size() const::Local::get() &&", NULL, "A::size::Local::get", NULL, "get"},
    {"std::ostream& std::operator<< <char>(std::ostream&, char)",
     "std::operator<< <char>(std::ostream&, char)", "std::operator<< <char>", "std::operator<<",
     "operator<<"},
    {"A<int>::operator<(A<int> const&) const", NULL, "A<int>::operator<", "A::operator<",
     "operator<"},
    {"A::operator->() const", NULL, "A::operator->", NULL, "operator->"},
    {"A::operator[](int)", NULL, "A::operator[]", NULL, "operator[]"},
    {"A::operator+=(int)", NULL, "A::operator+=", NULL, "operator+="},
    {"operator new[](unsigned long)", NULL, "operator new[]"},
    {"A::operator std::vector<int> const&() const", NULL, "A::operator std::vector<int> const&",
     NULL, "operator std::vector<int> const&"},
    {"void call<&(operator>(A, A))>()", "call<&(operator>(A, A))>()", "call<&(operator>(A, A))>",
     "call"},
    {"std::enable_if<(3)<(4), int>::type small<3>()", "small<3>()", "small<3>", "small"},
    {"decltype ({parm#1}.size()) count<V>(V&)", "count<V>(V&)", "count<V>", "count"},
    {"void (*get<int>(int))(long)", "get<int>(int)", "get<int>", "get"},
    {"A::name[abi:cxx11]() const", NULL, "A::name", NULL, "name"},
    {"A::~A()@plt", NULL, "A::~A@plt", NULL, "~A@plt"},
    {"score.<locals>.<genexpr>"},
    {"<module>"},
    {"work::f<[u8; 2]>", NULL, NULL, "work::f", "f"},
    {"work::f::<fn(u8) -> u8>::{closure#0}", NULL, NULL, "work::f::{closure#0}", "f::{closure#0}"},
    {"<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", NULL, NULL,
     "<alloc::vec::Vec as core::ops::drop::Drop>::drop", "drop"},
    {"std::rt::lang_start::{{closure}}", NULL, NULL, NULL, "lang_start::{{closure}}"},
    {"int Chain.leaf(int)", "Chain.leaf(int)", "Chain.leaf"},
    {"runtime.(*mheap).init"},
    {"leaf /home/a/chain.js:1:14"},
    {"run (work.py:12)"},
    {"[libfoo.so]"},
    {"libfoo.so+0x1234"},
    {"<module>"},
    {"broken<int(char"},
    {""},
};

static void test_stages(void)
{
  for (gsize i = 0; i < G_N_ELEMENTS(stages); i++) {
    const char *expected = NULL;
    for (OpfNameStage stage = 0; stage < OPF_N_NAME_STAGES; stage++) {
      g_autofree char *name = opf_short_name(stages[i][0], stage);
      expected = stages[i][stage] ?: expected;
      g_assert_cmpstr(name, ==, expected);
    }
  }
}

static void test_any_text_gets_no_longer_and_stays_text(void)
{
  static const char *const parts[] = {
      "<", ">",        "(",     ")", "[", "]",  "{", "}", "::", " ", "a",  "é", "*",
      "-", "operator", "[abi:", "@", "=", "(*", "$", ".", "&",  "'", "\"", ":"};
  g_autoptr(GRand) dice = g_rand_new_with_seed(6);

  for (guint round = 0; round < 30000; round++) {
    g_autoptr(GString) name = g_string_new(NULL);
    for (int n = g_rand_int_range(dice, 1, 10); n > 0; n--)
      g_string_append(name, parts[g_rand_int_range(dice, 0, G_N_ELEMENTS(parts))]);
    g_autofree char *exact = g_strdup(name->str);
    g_autofree char *shorter = opf_short_name(exact, round % OPF_N_NAME_STAGES);
    g_assert_true(*shorter && strlen(shorter) <= name->len && g_utf8_validate(shorter, -1, NULL));
  }
}

static void test_demangling(void)
{
  static const char *const pairs[][2] = {
      {"_ZN2ns3runEi", "ns::run(int)"},
      {"_ZN2ns3runEi.isra.0.cold", "ns::run(int)"},
      {"_ZN2ns3runEi@@LIB_1.2", "ns::run(int)"},
      {"_ZN2ns3runEi@plt", "ns::run(int)@plt"},
      {"sum.constprop.0.part.12", "sum"},
      {"sum.llvm.1234567", "sum"},
      {"main._omp_fn.0", "main._omp_fn.0"},
      {"main.main.func1.2", "main.main.func1.2"},
      {"runtime.goexit.abi0", "runtime.goexit"},
      {"_ZN5chain4work1f17h0123456789abcdefE", "chain::work::f"},
      {"_RINvNtCs1234_5chain4work1fAhj2_EB4_", "chain::work::f::<[u8; 2]>"},
      {"_Znot a symbol", "_Znot a symbol"},
      {"camlWork__$2b$2b$2b_153", "Work.+++"},
      {"camlStdlib__List__map_at_12", "Stdlib.List.map_at"},
      {"camlWork.entry", "Work.entry"},
      {"camlWork__fun_957", "Work.fun_957"},
      {"caml_start_program", "caml_start_program"},
      {"i", "i"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(pairs); i++) {
    g_autofree char *name = opf_demangle(pairs[i][0]);
    g_assert_cmpstr(name, ==, pairs[i][1]);
  }
}

/* libiberty refuses symbols of over a thousand characters unless it is told otherwise. */
static void test_long_symbols(void)
{
  g_autoptr(GString) symbol = g_string_new("_Z1f");
  for (guint i = 0; i < 800; i++)
    g_string_append(symbol, "Pc");
  g_autofree char *name = opf_demangle(symbol->str);
  g_assert_true(g_str_has_prefix(name, "f(char*, char*") && g_str_has_suffix(name, "char*)"));
}

/* Each argument is a pair of the one before, so the name would have 2^34 parts. */
static void test_a_symbol_that_explodes_is_cut(void)
{
  g_autoptr(GString) symbol = g_string_new("_Z1f1PIiiE");
  for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWX"; *digit; digit++)
    g_string_append_printf(symbol, "S_IS%c_S%c_E", *digit, *digit);
  g_autofree char *name = opf_demangle(symbol->str);
  g_assert_true(g_str_has_prefix(name, "f(P<int, int>, P<P<int, int>"));
  g_assert_cmpuint(strlen(name), <, 100000);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/short-name/stages", test_stages);
  g_test_add_func("/short-name/any-text", test_any_text_gets_no_longer_and_stays_text);
  g_test_add_func("/demangle/symbols", test_demangling);
  g_test_add_func("/demangle/long", test_long_symbols);
  g_test_add_func("/demangle/exploding", test_a_symbol_that_explodes_is_cut);
  return g_test_run();
}
