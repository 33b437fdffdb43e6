"""What recording costs the program, the recorder and the waiting user."""

import os
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.measuring import ROUNDS, report, run, skip
from benchmarks.opening import JOBS, PERF_RECORD
from support.polkit import status_of
from support.programs import CLI, WORKLOADS, cli, cli_json, compile_program, perf_command

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--inh-caps=-all"]
TIMED = ["bash", "-c", 'a=$EPOCHREALTIME; "$@" >/dev/null; echo $a $EPOCHREALTIME', "bash"]


def span(*wrapper, command):
    """When the command itself began and ended."""
    done = subprocess.run(list(map(str, [*wrapper, *TIMED, *command])), check=True,
                          capture_output=True)
    return tuple(map(float, done.stdout.split()))


def slowdown(folder, split, rounds, turns):
    def seconds(*wrapper):
        began, ended = span(*wrapper, command=[split, rounds])
        return ended - began

    pairs = [(seconds(), seconds(CLI, "record", "-o", folder / "c"),
              seconds(*PERF_RECORD, "-F", 999, "-o", folder / "p")) for _ in range(turns)]
    # The machine's speed drifts, so each run is held against the plain one just before it.
    ours, perfs = (statistics.median(100 * (pair[side] / pair[0] - 1) for pair in pairs)
                   for side in (1, 2))
    report(f"slowdown of a program of {statistics.median(pair[0] for pair in pairs):.1f} s", ours,
           f"perf with the same copies: {perfs:.2f} %", at_most=1, unit="%")


def switching(folder, where, command, user, turns):
    def seconds(*wrapper):
        began, ended = span(*wrapper, command=command)
        return ended - began

    perf = [*user, "perf", "record", "-q", "--switch-events", "-e", "cpu-clock", "-F", 999]
    runs = [(seconds(), seconds(*user, CLI, "record", "-o", folder / "switches"),
             seconds(*perf, "-o", folder / "switches.data")) for _ in range(turns)]
    alone, ours, perfs = map(statistics.median, zip(*runs))
    sizes = [(folder / name).stat().st_size // 1000 for name in ("switches", "switches.data")]
    report(f"passing a byte {where}, against perf record --switch-events", ours / perfs,
           f"{ours:.2f} s against {perfs:.2f} s, {alone:.2f} s alone; "
           f"{sizes[0]} kB against {sizes[1]} kB", at_most=1)


def creating(folder, command, user, turns):
    def seconds(*wrapper):
        began, ended = span(*wrapper, command=command)
        return ended - began

    perf = [*user, "perf", "record", "-q", "-e", "cpu-clock", "-F", 999]
    runs = [(seconds(), seconds(*user, CLI, "record", "-o", folder / "threads"),
             seconds(*perf, "-o", folder / "threads.data")) for _ in range(turns)]
    alone, ours, perfs = map(statistics.median, zip(*runs))
    report("creating 20,000 threads, against perf record", ours / perfs,
           f"{ours:.2f} s against {perfs:.2f} s, {alone:.2f} s alone", at_most=1)


def spinning(folder, turns):
    """The worst case for the breakpoints that find stalls: a loop whose turns do nothing."""
    command = [compile_program(WORKLOADS / "loops.c", folder / "loops"), "poll", "spin", 1000]

    def n_turns(*wrapper):
        done = subprocess.run(list(map(str, [*wrapper, *command])), check=True, capture_output=True)
        return int(done.stdout.split()[-1])

    ratios = [n_turns() / n_turns(CLI, "record", "-o", folder / "c") for _ in range(turns)]
    report("slowdown of an event loop with empty turns", 100 * (statistics.median(ratios) - 1),
           "against the turns that it makes alone", at_most=5, unit="%")


def child_of(pid):
    return next(int(name) for name in os.listdir("/proc")
                if name.isdigit() and status_of(name, "PPid") == [str(pid)])


def cpu_seconds(pid):
    """Of all threads, ended ones too. The clock's id is as clock_getcpuclockid() makes it."""
    return time.clock_gettime(~pid << 3 | 2)


def steady_state(folder, name, command):
    client = subprocess.Popen(list(map(str, [CLI, "record", "-q", "-o", folder / "c", *command])))
    time.sleep(10)
    recorder = child_of(client.pid)
    keeper = child_of(recorder)
    program = child_of(keeper)
    readings = []
    for pause in (10, 0):
        readings.append((cpu_seconds(recorder), cpu_seconds(program),
                         int(status_of(recorder, "VmRSS")[0])))
        time.sleep(pause)
    client.terminate()
    client.wait()
    ours, theirs, growth = (after - before for before, after in zip(*readings))
    report(f"recorder's CPU time on {name}", 100 * ours / theirs,
           f"seconds 10 to 20; its memory grew by {growth} KiB", at_most=1, unit="%")


def losses(folder, what, user, *arguments):
    capture = folder / f"losses-{len(user)}"
    cli("record", "-o", capture, *arguments, program=[*user, CLI])
    info = cli_json("info", capture)
    report(what, info["lost_samples"], f"{info['events'][0]['samples']} kept", at_most=0,
           unit="lost")


def time_to_graph(folder):
    job = [*JOBS["python"][:2], 20]
    waits = []
    for _ in range(ROUNDS):
        ended = span(CLI, "record", "-o", folder / "c", command=job)[1]
        cli("export", folder / "c", "--format", "svg", "-o", folder / "c.svg")
        waits.append(time.time() - ended)
    run(*PERF_RECORD, "-F", 999, "-o", folder / "p", *job)
    ours = statistics.median(waits)
    perfs = run(*perf_command(), "script", "--inline", "-i", folder / "p")
    report("from exit to SVG, against perf script --inline", perfs.seconds / ours,
           f"{ours:.2f} s against {perfs.seconds:.1f} s", at_least=10)


def main(folder):
    split = compile_program(WORKLOADS / "split.c", folder / "split")
    swarm = compile_program(WORKLOADS / "swarm.c", folder / "swarm")
    is_root = os.geteuid() == 0
    Path(folder).chmod(0o777 if is_root else 0o700)

    slowdown(folder, split, 200, 3 * ROUNDS)
    slowdown(folder, split, 1000, ROUNDS)
    pingpong = [compile_program(WORKLOADS / "elusive.c", folder / "elusive"), "pingpong", 30000]
    switching(folder, "on any CPU", pingpong, NOBODY if is_root else [], 3 * ROUNDS)
    switching(folder, "on one CPU", ["taskset", "-c", 0, *pingpong], NOBODY if is_root else [],
              3 * ROUNDS)
    creating(folder, [pingpong[0], "empty", 20000], NOBODY if is_root else [], 2 * ROUNDS)
    spinning(folder, ROUNDS)
    steady_state(folder, "split.c", [split, 10**9])
    steady_state(folder, "python", [*JOBS["python"][:2], 10**9])
    losses(folder, "200 busy threads as an ordinary user", NOBODY if is_root else [],
           swarm, 200, 0, 5000)
    losses(folder, "1,000 busy threads as an ordinary user", NOBODY if is_root else [],
           swarm, 1000, 0, 5000)
    if is_root:
        losses(folder, "10 kHz on every core", [], "-F", 10000, swarm, os.cpu_count(), 0, 5000)
    else:
        skip("10 kHz on every core", "it takes root")
    time_to_graph(folder)
