"""For each lab, the line that Opflame should point to, and the fix that its guide leads to."""

from dataclasses import dataclass

from support.programs import SOURCE

LABS = SOURCE / "data" / "labs"


@dataclass(frozen=True)
class Answer:
    lab: str
    program: str
    function: str
    marks: tuple  # a text on each line that the guide accepts as the finding
    edits: tuple  # (old, new)

    @property
    def source(self):
        return f"{self.program}.c"

    @property
    def lines(self):
        lines = (LABS / self.lab / self.source).read_text().splitlines()
        return [number for number, text in enumerate(lines, 1)
                if any(mark in text for mark in self.marks)]

    def fix(self, folder):
        text = (folder / self.source).read_text()
        for old, new in self.edits:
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
LOCKING = """\
    pthread_mutex_lock(&tally_lock);
    tally[sum]++;
    pthread_mutex_unlock(&tally_lock);
  }
"""
MERGING = """\
    mine[sum]++;
  }
  pthread_mutex_lock(&tally_lock);
  for (int sum = 0; sum < SUMS; sum++)
    tally[sum] += mine[sum];
  pthread_mutex_unlock(&tally_lock);
"""

ANSWERS = {answer.lab: answer for answer in (
    Answer("search", "visitors", "is_new", ("strcmp(seen[i]",),
           ((SEARCH, "  static Set seen;\n  return set_add(&seen, name);\n"),)),
    Answer("cache", "columns", "add_columns", ("totals[column] +=",),
           ((f"{BY_COLUMN} {{\n    {BY_ROW}", f"{BY_ROW} {{\n    {BY_COLUMN}"),)),
    Answer("branch", "filter", "keep_high", ("if (readings[i] >= limit)",),
           (("if (readings[i] >= limit) kept[count++] = readings[i];",
             "int reading = readings[i];\n    kept[count] = reading;\n"
             "    count += reading >= limit;"),)),
    Answer("lock", "dice", "play", ("pthread_mutex_lock(", "pthread_mutex_unlock("),
           (("  for (unsigned number =", "  unsigned mine[SUMS] = {0};\n  for (unsigned number ="),
            (LOCKING, MERGING))),
)}
