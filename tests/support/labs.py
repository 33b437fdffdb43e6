"""For each lab, the line that Opflame should point to, and the fix that its guide leads to."""

import configparser
from dataclasses import dataclass

from support.programs import SOURCE

LABS = SOURCE / "data" / "labs"
# What a student of version 0.1.0 has: a fixed copy of the lock lab, two runs and a report.
RELEASED = SOURCE / "tests" / "labs" / "fixtures"
RELEASED_HOME = "/tmp/released-lab-work"


@dataclass(frozen=True)
class Answer:
    lab: str
    function: str
    marks: tuple  # a text on each line that the guide accepts as the finding
    edits: tuple  # (old, new)
    mistake: tuple  # (old, new) in the fixed program, which makes its answer wrong

    @property
    def keys(self):
        keys = configparser.ConfigParser(interpolation=None)
        keys.read(LABS / self.lab / "lab.ini")
        return keys["Lab"]

    @property
    def source(self):
        return self.keys["Source"]

    @property
    def lines(self):
        lines = (LABS / self.lab / self.source).read_text().splitlines()
        return [number for number, text in enumerate(lines, 1)
                if any(mark in text for mark in self.marks)]

    def fix(self, folder, *more):
        text = (folder / self.source).read_text()
        for old, new in (*self.edits, *more):
            assert text.count(old) == 1, old
            text = text.replace(old, new)
        (folder / self.source).write_text(text)


BY_COLUMN = "for (int column = 0; column < COLUMNS; column++)"
BY_ROW = "for (int row = 0; row < ROWS; row++)"
SEARCH = """\
  static char *seen[POPULATION];
  static int count;

  for (int i = 0; i < count; i++) {
    if (strcmp(seen[i], name) == 0) return false;
  }
  seen[count++] = strdup(name);
  return true;
"""
SENDING = """\
    pthread_mutex_lock(&tally_lock);
    send_to_board(tally);
    pthread_mutex_unlock(&tally_lock);
"""
COPYING = """\
    unsigned copy[SUMS];
    pthread_mutex_lock(&tally_lock);
    memcpy(copy, tally, sizeof copy);
    pthread_mutex_unlock(&tally_lock);
    send_to_board(copy);
"""
SORTING = """\
    places = []
    for time in times:
        places.append(sorted(times).index(time) + 1)
    return places
"""
LOOKING_UP = """\
    first = {}
    for place, time in enumerate(sorted(times), 1):
        first.setdefault(time, place)
    return [first[time] for time in times]
"""
SAVING_ALL = """\
  if (frame % PAGES == PAGES / 2) {
    for (unsigned page = 0; page < PAGES; page++) save_page(page);
  }
"""
PAUSING = """\
  struct timespec pause = to_timespec(PERIOD_NS);
  clock_nanosleep(CLOCK_MONOTONIC, 0, &pause, NULL);
"""
SLEEPING_UNTIL = """\
  struct timespec due = to_timespec(start + cycle * PERIOD_NS);
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
"""

ANSWERS = {answer.lab: answer for answer in (
    Answer("search", "is_new", ("strcmp(seen[i]",),
           ((SEARCH, "  static Set seen;\n  return set_add(&seen, name);\n"),),
           ("return set_add(", "return !set_add(")),
    Answer("cache", "add_columns", ("totals[column] +=",),
           ((f"{BY_COLUMN} {{\n    {BY_ROW}", f"{BY_ROW} {{\n    {BY_COLUMN}"),),
           ("+= table[row][column]", "+= table[column][row]")),
    Answer("branch", "keep_high", ("if (readings[i] >= limit)",),
           (("if (readings[i] >= limit) kept[count++] = readings[i];",
             "int reading = readings[i];\n    kept[count] = reading;\n"
             "    count += reading >= limit;"),),
           ("count += reading >= limit", "count += reading > limit")),
    Answer("lock", "play", ("pthread_mutex_lock(",), ((SENDING, COPYING),),
           ("send_to_board(copy)", "send_to_board(tally)")),
    Answer("writes", "put_text", ("write(fileno(file)",),
           (("if (write(fileno(file), text, strlen(text)) < 0) abort();", "fputs(text, file);"),
            ("  unsigned checksum = read_", "  fflush(file);\n  unsigned checksum = read_")),
           ("fflush(file);", "")),
    Answer("leak", "receive_request", ("malloc(REQUEST_BYTES)",),
           (("    return 400;", "    free(request);\n    return 400;"),),
           ("return 400;", "return 0;")),
    Answer("python", "find_places", ("places.append(",), ((SORTING, LOOKING_UP),),
           ("first.setdefault(time, place)", "first[time] = place")),
    Answer("stutter", "save_page", ("page = (page ^",),
           ((SAVING_ALL, "  save_page(frame % PAGES);\n"),),
           ("save_page(frame % PAGES)", "save_page(0)")),
    Answer("jitter", "wait_for_cycle", ("clock_nanosleep(",), ((PAUSING, SLEEPING_UNTIL),),
           ("start + cycle * PERIOD_NS", "cycle * PERIOD_NS")),
)}


def handed_in(name, lab="search", outcome="goal-reached", figures=(800, 100), answers=(), notes=""):
    """The parts of a lab's report that the teacher's table reads. The texts are markup."""
    questions = "".join(
        f'<li><p class="question">Why {number}?</p>'
        + (f'<div class="answer"><p>{answer}</p></div>' if answer else '<p class="help">No</p>')
        + "</li>" for number, answer in enumerate(answers, 1))
    return (f'<meta name="generator" content="Opflame 1"><main><header><h1>Lab {lab}</h1>'
            f'<p class="author">{name}</p><p class="lead">Faster</p></header><section id="lab">'
            f'<h2>Goal</h2><p class="outcome" data-lab="{lab}" data-outcome="{outcome}" '
            f'data-measure="cpu-time" data-unit="nanoseconds" data-before="{figures[0]}" '
            f'data-after="{figures[1]}"><strong>Done</strong></p><ol>{questions}</ol></section>'
            f'<section id="notes"><h2>Notes</h2><p>{notes}</p></section></main>')
