"""record --allocations on real programs and allocators, and beside heaptrack."""

import ctypes.util
import subprocess

import pytest

from support.desktop import Desktop
from support.heaps import heaptrack_measures, measures, totals
from support.programs import WORKLOADS, cli, cli_json, folded, need, record, warning_codes

pytestmark = pytest.mark.slow

RUST = """
#[inline(never)]
fn gather(n: usize) -> Vec<String> {
    (0..n).map(|i| "x".repeat(1000 + i % 2)).collect()
}
fn main() { println!("{}", gather(5000).len()); }
"""
GTK = """
#include <gtk/gtk.h>
__attribute__((noipa)) static void add_labels(GtkWidget *box) {
  for (int i = 0; i < 300; i++) gtk_container_add(GTK_CONTAINER(box), gtk_label_new("label"));
}
__attribute__((noipa)) static void *load_picture(void) { return memset(g_malloc(9e7), 1, 9e7); }
int main(void) {
  gtk_init(NULL, NULL);
  GtkWidget *window = gtk_window_new(0), *box = gtk_flow_box_new();
  add_labels(box);
  void *picture = load_picture();
  gtk_container_add(GTK_CONTAINER(window), box);
  gtk_widget_show_all(window);
  g_timeout_add(200, G_SOURCE_FUNC(gtk_main_quit), NULL);
  gtk_main();
  g_free(picture);
  puts("shown");
}
"""
QT = """
#include <QtWidgets>
__attribute__((noipa)) static QByteArray load_picture() { return QByteArray(90000000, 'x'); }
int main(int argc, char **argv) {
  QApplication application(argc, argv);
  QTextEdit editor(QString("word ").repeated(2000));
  QByteArray picture = load_picture();
  editor.show();
  QTimer::singleShot(200, &application, &QApplication::quit);
  application.exec();
  puts("shown");
}
"""


def assert_whole_stacks(capture):
    stacks = folded(capture, "--event", "allocations")
    assert totals(stacks)["[truncated]"] < 0.01 * sum(weight for _, weight in stacks)
    assert not warning_codes(capture) & {"lost-allocations", "heap-unseen"}


@pytest.mark.parametrize("library", ["stdc++", "jemalloc", "tcmalloc_minimal"])
def test_each_allocator_gives_the_same_answers(workload, tmp_path, library):
    name = ctypes.util.find_library(library) or pytest.skip(f"lib{library} is not installed")
    flags = ["-Wl,--no-as-needed", f"-l:{name}"]
    result = cli("record", "-o", tmp_path / "c", "--allocations",
                 workload("operators.cpp", "-std=c++17", *flags))
    assert result.stdout == "handler\ncaught\naligned\n"
    found = measures(tmp_path / "c")
    assert [found[event]["each_form"] for event in ("allocated", "allocations", "leaked")] == [
        5096, 8, 0]
    assert found["leaked"]["fill_vector"] == 4000000

    found = measures(record(tmp_path / "c", "--allocations", workload("heap.c", *flags), "shares",
                            100))
    assert (found["allocated"]["share_80"], found["leaked"]["share_80"]) == (800000, 0)


def test_counts_equal_heaptracks(workload, tmp_path):
    program = workload("string-map.cpp")
    theirs = heaptrack_measures(tmp_path, program)
    exact = measures(record(tmp_path / "c", "--allocations=all", program))
    sampled = measures(record(tmp_path / "c", "--allocations", program))
    for event in "allocations", "peak", "leaked":
        for name in "fill_map", "make_key":
            assert exact[event][name] == theirs[event][name], (event, name)
            assert sampled[event][name] == pytest.approx(theirs[event][name], rel=0.1)


def test_a_twentieth_is_within_a_tenth_and_a_small_leak_is_found(workload, tmp_path):
    """Each run is right within three standard errors, so the middle one of three is taken."""
    runs = [measures(record(tmp_path / "c", "--allocations", workload("heap.c"), "shares", 10**6))
            for _ in range(3)]
    assert sorted(run["allocated"]["share_5"] for run in runs)[1] == pytest.approx(5e8, rel=0.1)
    assert sorted(run["leaked"]["drip"] for run in runs)[1] == pytest.approx(480000, rel=0.1)


def test_rust_is_charged_to_its_line(tmp_path):
    need("rustc")
    (tmp_path / "words.rs").write_text(RUST)
    subprocess.run(["rustc", "-g", "-O", "words.rs"], cwd=tmp_path, check=True)
    finding = cli_json("report", record(tmp_path / "c", "--allocations", tmp_path / "words"))[
        "finding"]
    assert "gather" in finding["function"] and finding["line"] == 4
    assert finding["weight"] == pytest.approx(5002500, rel=0.03)


def test_go_gets_a_reason(tmp_path):
    need("go")
    assert "Go manages its own heap" in cli("record", "-o", tmp_path / "c", "--allocations", "go",
                                            "version").stderr


def test_a_built_in_allocator_and_another_word_size_get_reasons(workload, tmp_path):
    (tmp_path / "own.c").write_text("void *__libc_malloc(unsigned long);\n"
                                    "void *malloc(unsigned long n) { return __libc_malloc(n); }\n")
    for flag, reason in (tmp_path / "own.c", "has an allocator built in"), ("-m32", "another type"):
        assert reason in cli("record", "-o", tmp_path / "c", "--allocations",
                             workload("split.c", flag), 1).stderr


def test_threads_that_are_killed_while_they_report_block_nobody(workload, tmp_path):
    capture = record(tmp_path / "c", "--allocations=all", workload("heap.c"), "killed")
    assert totals(folded(capture, "--event", "allocations"))["churn"] == 1000
    assert "lost-allocations" not in warning_codes(capture)


def test_a_compiler_makes_the_same_file(tmp_path, either_cli):
    need("g++")
    command = ["g++", "-c", WORKLOADS / "operators.cpp", "-std=c++17", "-o"]
    subprocess.run([*command, tmp_path / "plain.o"], check=True)
    record(tmp_path / "c", "--allocations", *command, tmp_path / "measured.o", program=either_cli)
    assert (tmp_path / "plain.o").read_bytes() == (tmp_path / "measured.o").read_bytes()
    assert_whole_stacks(tmp_path / "c")
    assert totals(folded(tmp_path / "c", "--event", "peak"))["cc1plus"] > 10e6


@pytest.mark.parametrize("source, text, package", [("a.c", GTK, "gtk+-3.0"),
                                                   ("a.cpp", QT, "Qt5Widgets")], ids=["gtk", "qt"])
def test_a_toolkit_runs_and_the_users_line_is_named(tmp_path, source, text, package):
    flags = subprocess.run(["pkg-config", "--cflags", "--libs", package], capture_output=True,
                           text=True).stdout.split() or pytest.skip(f"{package} is not installed")
    (tmp_path / source).write_text(text)
    subprocess.run(["g++" if "cpp" in source else "gcc", "-g", "-fPIC", source, *flags],
                   cwd=tmp_path, check=True)
    (tmp_path / "desktop").mkdir()
    with Desktop(tmp_path / "desktop") as desktop:
        result = cli("record", "-o", tmp_path / "c", "--allocations", tmp_path / "a.out",
                     env=desktop.environment())
    assert result.stdout == "shown\n"
    assert_whole_stacks(tmp_path / "c")
    finding = cli_json("report", tmp_path / "c")["finding"]
    assert finding["function"].startswith("load_picture")
    assert finding["weight"] == pytest.approx(9e7, rel=0.001)


def test_a_program_of_another_c_library_runs(workload, tmp_path):
    program = workload("split.c", compiler="musl-gcc")
    assert (cli("record", "-o", tmp_path / "c", "--allocations", program, 1).stdout ==
            subprocess.check_output([program, "1"], text=True))
